"""Small names that only toolkits use."""

import copy
import itertools
import zipfile

import numpy as np
import pytest
from paddle.hapi.static_flops import Table

import paddle
from paddle.distributed import fleet
from paddle.hapi.dynamic_flops import count_io_info, count_parameters, register_hooks
from paddle.utils.download import _get_unique_endpoints


@pytest.mark.parametrize("transposed", [False, True])
def test_fused_linear(transposed):
    layer = paddle.incubate.nn.FusedLinear(2, 3, None, paddle.nn.initializer.Constant(1), transposed)
    x, weight = paddle.rand([4, 2]), layer.weight.numpy()
    np.testing.assert_allclose(layer(x), x.numpy() @ (weight.T if transposed else weight) + 1, atol=1e-6)
    assert layer.weight.name.startswith("fused_linear_")


def test_a_parameter_from_a_tensor_is_a_copy():
    x = paddle.ones([2])
    parameter = paddle.base.framework.EagerParamBase.from_tensor(x, trainable=False, name="scale")
    x[:] = 5
    assert (parameter.tolist(), parameter.name, parameter.stop_gradient) == ([1, 1], "scale", True)


def test_the_counting_hooks_agree_with_flops(capsys):
    layer = paddle.nn.Conv2D(3, 4, 3)
    expected = paddle.flops(layer, [1, 3, 8, 8])
    for name in ("total_ops", "total_params"):
        layer.register_buffer(name, paddle.zeros([1], "int64"))
    for hook in (register_hooks[type(layer)], count_parameters, count_io_info):
        layer.register_forward_post_hook(hook)
    layer(paddle.ones([1, 3, 8, 8]))
    assert (int(layer.total_ops), int(layer.total_params)) == (expected, 112)
    table = Table(["In", "Out"])
    table.add_row([layer.input_shape.tolist(), layer.output_shape.tolist()])
    table.print_table()
    assert "[1, 3, 8, 8]  [1, 4, 6, 6]" in capsys.readouterr().out


def test_a_mapping_reader_keeps_the_order_and_reads_only_so_far_ahead():
    samples = itertools.count()
    mapped = paddle.reader.xmap_readers(lambda n: n * n, lambda: samples, 2, 3)()
    assert list(itertools.islice(mapped, 4)) == [0, 1, 4, 9] and next(samples) == 7
    assert list(paddle.reader.xmap_readers(str, lambda: range(2), 2, 3)()) == ["0", "1"]


def test_each_machine_has_one_rank_that_downloads():
    assert _get_unique_endpoints(["west:71", "east:72", "west:70", "east:73"]) == {"west:70", "east:72"}


def test_fleet_is_an_instance_of_its_class():
    assert isinstance(fleet.init(is_collective=True), fleet.Fleet)
    assert not paddle.distributed.parallel.parallel_helper._is_parallel_ctx_initialized()


def test_the_program_seed_reaches_both_programs():
    with paddle.static.program_guard(main := paddle.static.Program(), startup := paddle.static.Program()):
        paddle.framework.random._manual_program_seed(7)
    assert main.random_seed == startup.random_seed == 7


@pytest.mark.parametrize("refused", [paddle.utils.cpp_extension.load, paddle.pir_utils.OldIrGuard])
def test_a_refusal_gives_its_name(refused):
    with pytest.raises(NotImplementedError, match=refused.__name__):
        refused()


def test_scalars_join_into_a_vector():
    first = paddle.to_tensor(2.0, stop_gradient=False)
    (joined := paddle.concat([first, first * 3])).sum().backward()
    assert joined.tolist() == [2, 6] and first.grad.tolist() == 4


def test_an_export_takes_scalars_for_vectors_of_one(tmp_path):
    def at_least_one(counts):
        raised, given = [], []
        for count in counts:
            raised.append(paddle.ones([1], "int64") if count == 0 else count)
            given.append(count)
        return paddle.concat(raised), paddle.concat(given)

    paddle.jit.save(at_least_one, str(tmp_path / "m"), [paddle.static.InputSpec([None], "int64")])
    for function in at_least_one, paddle.jit.load(str(tmp_path / "m")):
        assert [x.tolist() for x in function(paddle.to_tensor([0, 3]))] == [[1, 3], [0, 3]]


def test_copied_buffers_count_in_the_names_of_copied_parameters():
    """An optimizer's checkpoint is keyed by these names."""
    with paddle.utils.unique_name.guard():
        layer = paddle.nn.Linear(1, 1, bias_attr=False)
        layer.register_buffer("scale", paddle.ones([1]))
        names = [copy.deepcopy(layer).weight.name for _ in range(2)]
    assert names == ["linear_0.w_0_deepcopy_0", "linear_0.w_0_deepcopy_2"]


def test_the_entries_of_a_list_of_layers_have_their_positions_as_names():
    layers = paddle.nn.LayerList([first := paddle.nn.PReLU(), second := paddle.nn.Tanh()])
    assert layers["1"] is second
    assert paddle.nn.ParameterList(first.parameters())["0"] is first._weight
    del layers["0"]
    assert list(layers.named_children()) == [("0", second)]


def test_parameter_server_classes_can_be_subclassed_but_not_used():
    from paddle.distributed.fleet.base import role_maker

    from paddle.distributed import fleet

    class Reader(fleet.MultiSlotDataGenerator):
        def __init__(self):
            pass

    with pytest.raises(NotImplementedError, match="MultiSlotDataGenerator"):
        Reader()
    with pytest.raises(NotImplementedError, match="parameter servers"):
        role_maker.PaddleCloudRoleMaker()


def test_a_step_is_kept_out_of_static_mode():
    for decorator in (paddle.framework.dygraph_only, paddle.base.framework.non_static_only):
        step = decorator(lambda x: x + 1)
        assert step(1) == 2
        with paddle.base.mode.static_guard(), pytest.raises(RuntimeError, match="eager mode"):
            step(1)


@pytest.mark.parametrize(
    ("members", "is_file", "is_folder", "result"),
    [(["x"], True, True, "x"), (["d/x", "d/y"], False, True, "d"), (["x", "y"], False, False, "pack")],
)
def test_the_private_helpers_for_archives(tmp_path, members, is_file, is_folder, result):
    download, path = paddle.utils.download, tmp_path / "pack.zip"
    with zipfile.ZipFile(path, "w") as archive:
        for member in members:
            archive.writestr(member, "text")
    assert (download._is_a_single_file(members), download._is_a_single_dir(members)) == (is_file, is_folder)
    assert download._decompress(str(path)) == str(tmp_path / result) and (tmp_path / result).exists()
    assert download._md5check(str(path)) and not download._md5check(str(path), "0" * 32)
