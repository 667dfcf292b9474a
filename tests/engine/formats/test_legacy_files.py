"""Legacy models as they lie on disk, whole or damaged."""

import numpy as np
import pytest

from paddle import inference

from engine.formats.legacy_programs import BlockEncoder, noise, records, run


def linear(shape=(-1, 3)):
    b = BlockEncoder()
    y = b("matmul_v2", X=b.feed("x", shape), Y=b.weight(noise(3, 2), "fc_2.w"), op_callstack=["a frame"])
    return b.fetch(b("elementwise_add", X=y, Y=b.weight(noise(2), "fc_10.b")))


def assert_is_linear(predictor, rows=4):
    x = noise(rows, 3)
    np.testing.assert_allclose(run(predictor, x)[0], x @ noise(3, 2) + noise(2), atol=1e-6)


def load(*names):
    return inference.create_predictor(inference.Config(*names))


def saved(folder, program, params):
    (folder / "模型.pdmodel").write_bytes(program)
    (folder / "模型.pdiparams").write_bytes(params)
    return folder / "模型.pdmodel", folder / "模型.pdiparams"


def test_two_files_by_path_or_by_prefix(tmp_path):
    assert_is_linear(load(*saved(tmp_path, linear().program(), linear().params())))
    assert_is_linear(load(tmp_path, "模型"))


def test_a_folder_with_a_file_for_each_parameter(tmp_path):
    (tmp_path / "__model__").write_bytes(linear().program())
    for name, array in linear().weights.items():
        (tmp_path / name).write_bytes(records([array]))
    assert_is_linear(load(tmp_path))


def test_declared_sizes_are_only_those_of_the_export():
    predictor = linear((1, 3)).predictor()
    for rows in 1, 5, 2:
        assert_is_linear(predictor, rows)
    with pytest.raises(ValueError, match="matmul"):
        run(predictor, noise(2, 4))
    assert_is_linear(predictor)


def test_all_unsupported_ops_are_named():
    b = BlockEncoder()
    BlockEncoder(b)("warpctc", X="x")
    b.fetch(b("beam_search", X=b("relu", X=b.feed("x", [3]))))
    with pytest.raises(NotImplementedError, match=r"not supported: beam_search, warpctc$"):
        b.predictor()


def test_a_faulty_op_is_named():
    b = BlockEncoder()
    with pytest.raises(ValueError, match="in a `relu`: 'nothing' is read before it is written"):
        b.fetch(b("relu", X="nothing")).predictor()


def test_a_convolution_with_fused_ops_is_refused():
    b = BlockEncoder()
    x, filter = b.feed("x", [1, 1, 2, 2]), b.weight(noise(1, 1, 1, 1))
    with pytest.raises(ValueError, match="other ops are fused into it"):
        b.fetch(b("conv2d", "Output", Input=x, Filter=filter, Bias=b.weight(noise(1)))).predictor()


def test_a_program_that_is_cut_anywhere_is_refused(tmp_path):
    program, params = linear().program(), linear().params()
    for length in range(0, len(program), 7):
        with pytest.raises(ValueError, match=r"模型\.pdmodel"):
            load(*saved(tmp_path, program[:length], params))


def test_weights_that_are_cut_are_refused(tmp_path):
    with pytest.raises(ValueError, match=r"模型\.pdiparams"):
        load(*saved(tmp_path, linear().program(), linear().params()[:-1]))
