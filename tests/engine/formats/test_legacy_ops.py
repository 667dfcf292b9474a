"""Legacy ops mean what they meant, whichever attributes a file has."""

import numpy as np
import pytest

from paddlewheel.formats.builder import is_supported
from paddlewheel.formats.legacy.table import TRANSLATIONS
from paddlewheel.formats.model import load_model

from engine.formats.legacy_programs import BlockEncoder, VariableName, noise, run

C, W, K = noise(4), noise(4, 3), noise(3, 4, 1, 1)
PER_CHANNEL = C[:, None, None]


def size(b, x, axis):
    shape = b("shape", Input=x)
    return b("slice", Input=shape, axes=[0], starts=[axis], ends=[axis + 1])


def assigned(x):
    x = x.copy()
    x[:, 1:3] = 2.5
    return x


def local_response(x):
    squares = np.pad(x * x, ((0, 0), (1, 1), (0, 0), (0, 0)))
    return x / (2 + 0.5 * (squares[:, :-2] + squares[:, 1:-1] + squares[:, 2:])) ** 0.75


def normalised(b, x):
    statistics = {"Mean": b.weight(C), "Variance": b.weight(C * C), "Scale": b.weight(2 * C)}
    return b("batch_norm", "Y", X=x, Bias=b.weight(-C), **statistics, is_test=1, data_layout="AnyLayout")


CASES = {
    "bias at an axis": (
        lambda b, x: b("elementwise_add", X=x, Y=b.weight(C), axis=1),
        lambda x: x + PER_CHANNEL,
    ),
    "the smaller operand first": (
        lambda b, x: b("elementwise_sub", X=b.weight(C), Y=x, axis=1),
        lambda x: PER_CHANNEL - x,
    ),
    "aligned at the front": (
        lambda b, x: b("elementwise_mul", X=x, Y=b("reduce_mean", X=x, dim=[2, 3]), axis=0),
        lambda x: x * x.mean((2, 3), keepdims=True),
    ),
    "convolution": (
        lambda b, x: b("conv2d", "Output", Input=x, Filter=b.weight(K), data_format="AnyLayout"),
        lambda x: np.einsum("nchw,oc->nohw", x, K[:, :, 0, 0]),
    ),
    "batch norm": (
        normalised,
        lambda x: (x - PER_CHANNEL) / np.sqrt(PER_CHANNEL**2 + 1e-5) * 2 * PER_CHANNEL - PER_CHANNEL,
    ),
    "affine channel": (
        lambda b, x: b("affine_channel", X=x, Scale=b.weight(C), Bias=b.weight(-C)),
        lambda x: (x - 1) * PER_CHANNEL,
    ),
    "pooling": (
        lambda b, x: b("pool2d", X=x, ksize=[1, 1], pooling_type="max", global_pooling=True),
        lambda x: x.max((2, 3), keepdims=True),
    ),
    "local response": (lambda b, x: b("lrn", X=x, n=3, alpha=0.5), local_response),
    "dropout": (lambda b, x: b("dropout", X=x, dropout_prob=0.25, is_test=True), lambda x: x * 0.75),
    "hard swish": (
        lambda b, x: b("hard_swish", X=x, threshold=2.0, scale=4.0, offset=1.0),
        lambda x: x * np.clip(x + 1, 0, 2) / 4,
    ),
    "swish": (lambda b, x: b("swish", X=x, beta=2.0), lambda x: x / (1 + np.exp(-2 * x))),
    "relu6": (lambda b, x: b("relu6", X=x, threshold=1.0), lambda x: np.clip(x, 0, 1)),
    "leaky relu": (lambda b, x: b("leaky_relu", X=x, alpha=0.5), lambda x: np.maximum(x, x / 2)),
    "pow": (lambda b, x: b("pow", X=x, FactorTensor=b.constant(2, "float32"), factor=3.0), np.square),
    "matmul": (
        lambda b, x: b("matmul", X=x, Y=x, transpose_Y=True, alpha=0.5),
        lambda x: x @ x.swapaxes(2, 3) / 2,
    ),
    "mul": (
        lambda b, x: b("mul", X=b("transpose2", X=x, axis=[0, 2, 3, 1]), Y=b.weight(W), x_num_col_dims=3),
        lambda x: x.transpose(0, 2, 3, 1) @ W,
    ),
    "norm": (lambda b, x: b("norm", X=x, axis=1), lambda x: x / np.linalg.norm(x, axis=1, keepdims=True)),
    "reduce all": (lambda b, x: b("reduce_max", X=x, dim=[1], reduce_all=True), np.max),
    "flatten": (lambda b, x: b("flatten2", X=x, axis=2), lambda x: x.reshape(len(x) * 4, -1)),
    "shape in a list": (
        lambda b, x: b("reshape2", X=x, ShapeTensor=[size(b, x, 3), b.constant(-1, "int32")], shape=[7, 7]),
        lambda x: x.reshape(x.shape[3], -1),
    ),
    "attribute in a variable": (
        lambda b, x: b("reduce_sum", X=x, dim=[VariableName(b.constant(2))]),
        lambda x: x.sum(2),
    ),
    "slice": (
        lambda b, x: b(
            "slice", Input=x, axes=[3], starts=[-1], ends=[2**31 - 1], decrease_axis=[3], infer_flags=[1]
        ),
        lambda x: x[..., -1],
    ),
    "strided slice": (
        lambda b, x: b("strided_slice", Input=x, axes=[2], starts=[1], EndsTensor=size(b, x, 2), strides=[2]),
        lambda x: x[:, :, 1::2],
    ),
    "split": (
        lambda b, x: b("concat", X=b("split", {"Out": ["p", "q"]}, X=x, num=2, axis=1)[::-1], axis=1),
        lambda x: np.roll(x, 2, 1),
    ),
    "expand repeats": (
        lambda b, x: b("expand", X=x, expand_times=[1, 2, 1, 1]),
        lambda x: np.tile(x, (2, 1, 1)),
    ),
    "set value": (
        lambda b, x: b("set_value", Input=x, axes=[1], starts=[1], ends=[3], shape=[1], fp32_values=[2.5]),
        assigned,
    ),
    "pad2d": (
        lambda b, x: b("pad2d", X=x, paddings=[1, 0, 0, 2], mode="edge"),
        lambda x: np.pad(x, ((0, 0), (0, 0), (1, 0), (0, 2)), "edge"),
    ),
    "one scale for both axes": (
        lambda b, x: b("nearest_interp", X=x, scale=2.0, align_corners=False),
        lambda x: x.repeat(2, 2).repeat(2, 3),
    ),
    "exact constant": (
        lambda b, x: b(
            "fill_constant", ShapeTensor=size(b, x, 0), dtype=3, value=0.0, str_value=str(2**60 + 1)
        ),
        lambda x: np.full(len(x), 2**60 + 1),
    ),
    "batch size like": (
        lambda b, x: b("fill_constant_batch_size_like", Input=x, shape=[-1, 2], value=3.0),
        lambda x: np.full((len(x), 2), 3, "float32"),
    ),
    "lookup": (
        lambda b, x: b("lookup_table", W=b.weight(W), Ids=b("top_k", "Indices", X=b.weight(W.T.copy()), k=1)),
        lambda x: W[W.argmax(0)],
    ),
    "repeats in a tensor": (
        lambda b, x: b("repeat_interleave", X=x, RepeatsTensor=b.weight(np.array([2, 0, 1, 3])), dim=1),
        lambda x: x.repeat([2, 0, 1, 3], 1),
    ),
    "integers clipped by floats": (
        lambda b, x: b("clip", X=b("cast", X=b("scale", X=x, scale=9.0), out_dtype=3), min=0.0, max=3e38),
        lambda x: (x * 9).astype("int64").clip(0),
    ),
    "integers divided": (
        lambda b, x: b(
            "elementwise_div", X=b("cast", X=b("scale", X=x, scale=9.0), out_dtype=3), Y=b.constant(4)
        ),
        lambda x: (x * 9 / 4).astype("int64"),
    ),
    "fused layer": (
        lambda b, x: b("fc", Input=b("reduce_sum", X=x, dim=[2, 3]), W=b.weight(W), activation_type="relu"),
        lambda x: np.maximum(x.sum((2, 3)) @ W, 0),
    ),
    "distinct elements": (lambda b, x: b("unique", X=x, is_sorted=True, dtype=3), np.unique),
    "emptiness": (lambda b, x: b("is_empty", X=x), lambda x: np.array(False)),
    "triangle": (lambda b, x: b("tril_triu", X=x, lower=True, diagonal=1), lambda x: np.tril(x, 1)),
}


@pytest.mark.parametrize("name", CASES)
def test_op(name):
    build, oracle = CASES[name]
    b = BlockEncoder()
    predictor = b.fetch(build(b, b.feed("x", [-1, 4, -1, -1]))).predictor()
    for x in noise(2, 4, 5, 3), noise(1, 4, 2, 6):
        (found,), expected = run(predictor, x), oracle(x)
        assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
        if found.dtype.kind == "f":
            np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-5)
        else:
            np.testing.assert_array_equal(found, expected)


def test_every_translation_has_its_op():
    assert [name for name, each in TRANSLATIONS.items() if each.needs and not is_supported(each.needs)] == []


def test_a_scalar_has_the_shape_that_an_old_file_declares():
    b = BlockEncoder()
    shape = b("shape", Input=b.feed("x", [-1, 3]))
    rows = b.declare("rows", [1], "int32")
    b("slice", {"Out": rows}, Input=shape, axes=[0], starts=[0], ends=[1], decrease_axis=[0])
    (found,) = run(b.fetch(b("concat", X=[rows, shape])).predictor(), noise(5, 3))
    assert found.tolist() == [5, 5, 3]


def test_shape_arithmetic_needs_no_data():
    b = BlockEncoder()
    x = b.feed("x", [-1, 4, -1])
    twice = b("scale", X=size(b, x, 0), scale=2.0)
    b.fetch(b("reshape2", X=x, Shape=b("concat", X=[twice, b.constant(2, "int32"), size(b, x, 2)])))
    assert [each.op.name for each in load_model(b.program()).block.operations] == ["reshape"]


@pytest.mark.parametrize("slot", ["StartsTensor", "StartsTensorList"])
def test_a_bound_may_have_a_size_that_is_unknown_until_it_is_given(slot):
    b = BlockEncoder()
    x, start = b.feed("x", [5]), b.feed("start", [-1], "int64")
    predictor = b.fetch(b("slice", Input=x, axes=[0], ends=[5], **{slot: start})).predictor()
    assert run(predictor, noise(5), [2])[0].tolist() == noise(5)[2:].tolist()
    with pytest.raises(ValueError, match="shape"):
        run(predictor, noise(5), [2, 3])
