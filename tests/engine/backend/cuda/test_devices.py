"""Choosing a device, moving between devices, and what programs see of a GPU."""

import copy
import ctypes
import gc
import multiprocessing
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import cupy
import numpy as np
import pytest

import paddle
import paddle.nn.functional as F
from paddle import inference, nn
from paddle.tensor.exchange import _address_in

from engine.ops.sample import noise

GPU, CPU = paddle.CUDAPlace(0), paddle.CPUPlace()
IMAGES, LABELS = noise(4, 3, 6, 6).astype("float32"), np.array([0, 1, 2, 1])


def network():
    paddle.seed(1)
    return nn.Sequential(
        nn.Conv2D(3, 8, 3), nn.BatchNorm2D(8), nn.ReLU(), nn.Dropout(0.2), nn.Flatten(), nn.Linear(128, 9)
    )


def trained(net, place, steps=3):
    optimizer = paddle.optimizer.Adam(0.01, parameters=net.parameters(), grad_clip=nn.ClipGradByGlobalNorm(1))
    x, y = (paddle.to_tensor(array, place=place) for array in (IMAGES, LABELS))
    for _ in range(steps):
        loss = F.cross_entropy(net(x), y)
        loss.backward()
        optimizer.step()
        optimizer.clear_grad()
    return loss, optimizer


def test_the_cpu_is_the_default_until_a_gpu_is_chosen():
    assert paddle.is_compiled_with_cuda() and paddle.get_device() == "cpu"
    before = paddle.ones([2])
    assert paddle.set_device("gpu") == GPU and paddle.get_device() == "gpu:0"
    made = paddle.ones([2]), paddle.full([], 3.5), paddle.rand([2]), paddle.to_tensor(1), paddle.arange(3)
    assert all(x.place == GPU and x.is_cuda and x.device == "cuda:0" for x in made)
    assert "Place(gpu:0)" in repr(made[0])
    assert (
        (before * 2)[[1]].place
        == paddle.zeros_like(before).place
        == paddle.ones([2], device="cpu").place
        == CPU
    )
    with paddle.device.device_guard("cpu"):
        assert paddle.ones([2]).place == CPU


def test_gradients_flow_back_through_a_move():
    x = paddle.to_tensor([1.0, 2.0], stop_gradient=False)
    moved = x.cuda()
    assert moved.cuda() is moved and moved.to("cpu").place == CPU
    ((moved * moved)[1:].sum() + moved[0]).backward()
    assert x.grad.place == CPU and x.grad.tolist() == [1, 4]


def test_views_and_writes_share_memory():
    x = paddle.arange(6.0).cuda()
    view = x.reshape([2, 3]).T
    view[[0, 2], 1] = -1
    view[1].fill_(7)
    x[:2] = x[1:3]
    assert x.tolist() == [7, 2, 2, -1, 7, -1] and view.data_ptr() == x.data_ptr() and not view.is_contiguous()
    assert paddle.as_complex(x[1:5].reshape([2, 2])).tolist() == [2 + 2j, -1 + 7j]


@pytest.mark.parametrize("way", ["set_device", "to", "to_static"])
def test_training_matches_the_cpu(way):
    expected, _ = trained(network(), CPU)
    if way == "set_device":
        paddle.set_device("gpu")
    net = network().to("gpu")
    loss, optimizer = trained(paddle.jit.to_static(net, full_graph=True) if way == "to_static" else net, GPU)
    assert all(x.place == GPU for x in (loss, *net.state_dict().values(), *optimizer.state_dict().values()))
    np.testing.assert_allclose(loss.item(), expected.item(), rtol=1e-3)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_mixed_precision(dtype):
    paddle.set_device("gpu")
    net, scaler = network().eval(), paddle.amp.GradScaler(init_loss_scaling=8)
    optimizer, x = paddle.optimizer.SGD(0.1, parameters=net.parameters()), paddle.to_tensor(IMAGES)
    exact = net(x).square().mean()
    with paddle.amp.auto_cast(dtype=dtype):
        loss = net(x).astype("float32").square().mean()
    scaler.scale(loss).backward()
    scaler.step(optimizer)
    scaler.update()
    np.testing.assert_allclose(loss.item(), exact.item(), rtol=0.03)
    assert net(x).square().mean() < exact


def test_checkpoints_move_between_devices(tmp_path):
    path, net = str(tmp_path / "net.pdparams"), network().cuda()
    trained(net, GPU, steps=1)
    paddle.save(net.state_dict(), path)
    other = network()
    other.set_state_dict(paddle.load(path))
    paddle.set_device("gpu")
    for name, loaded in paddle.load(path).items():
        assert loaded.place == GPU and other.state_dict()[name].place == CPU
        assert loaded.tolist() == other.state_dict()[name].tolist() == net.state_dict()[name].tolist()
    weight = net[0].weight
    assert copy.deepcopy(weight).place == pickle.loads(pickle.dumps(weight)).place == GPU
    assert net.cpu()[0].weight is weight and weight.place == CPU


def test_a_predictor_and_a_loaded_model(tmp_path):
    net, prefix = network().eval().cuda(), str(tmp_path / "net")
    expected = net(paddle.to_tensor(IMAGES).cuda()).numpy()
    paddle.jit.save(net, prefix, [paddle.static.InputSpec([None, 3, 6, 6])])
    config = inference.Config(f"{prefix}.json", f"{prefix}.pdiparams")
    config.enable_use_gpu(100, 0)
    predictor = inference.create_predictor(config)
    for batch in (4, 4, 2):
        predictor.get_input_handle(predictor.get_input_names()[0]).copy_from_cpu(IMAGES[:batch])
        predictor.run()
        found = predictor.get_output_handle(predictor.get_output_names()[0]).copy_to_cpu()
        np.testing.assert_allclose(found, expected[:batch], atol=1e-5)
    assert config.use_gpu() and predictor.run([paddle.to_tensor(IMAGES)])[0].place == GPU
    paddle.set_device("gpu")
    np.testing.assert_allclose(paddle.jit.load(prefix)(paddle.to_tensor(IMAGES)).numpy(), expected, atol=1e-5)


def test_an_executor_runs_at_its_place():
    def losses(place):
        main, startup = paddle.static.Program(), paddle.static.Program()
        with paddle.static.program_guard(main, startup), paddle.static.scope_guard(paddle.static.Scope()):
            x = paddle.static.data("x", [None, 6])
            layer = nn.Linear(6, 1, nn.initializer.Constant(0.5))
            _, y = paddle.static.nn.while_loop(
                lambda n, y: n < 3, lambda n, y: [n + 1, y.tanh()], [paddle.zeros([]), layer(x)]
            )
            paddle.optimizer.Adam(0.1).minimize(loss := y.square().mean())
            executor = paddle.static.Executor(place)
            executor.run(startup)
            return [executor.run(main, {"x": IMAGES[0, 0]}, [loss], return_numpy=False)[0] for _ in range(3)]

    paddle.enable_static()
    try:
        found, expected = losses(GPU), losses(CPU)
    finally:
        paddle.disable_static()
    assert (found[0].place, expected[0].place) == (GPU, CPU)
    np.testing.assert_allclose([x.item() for x in found], [x.item() for x in expected], rtol=1e-4)


@pytest.mark.parametrize("workers", [0, 1])
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_loader_gives_batches_on_the_current_device(workers):
    paddle.set_device("gpu")
    dataset = paddle.io.Subset(list(zip(IMAGES, LABELS)), range(4))
    ((images, labels),) = paddle.io.DataLoader(dataset, batch_size=4, num_workers=workers)
    assert images.place == labels.place == GPU and labels.tolist() == LABELS.tolist()


@pytest.mark.skipif(multiprocessing.get_all_start_methods()[0] != "fork", reason="workers are not forked")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_forked_workers_keep_off_the_gpu():
    class Made(paddle.io.IterableDataset):
        def __iter__(self):
            paddle.device.synchronize()
            paddle.device.empty_cache()
            yield paddle.ones([2]) + 1

    with paddle.device.device_guard("gpu"):
        (batch,) = paddle.io.DataLoader(Made(), num_workers=1)
        assert batch.tolist() == [[2, 2]]
        with pytest.raises(Exception, match=r"forked process.*num_workers=0"):
            list(paddle.io.DataLoader(paddle.io.TensorDataset([paddle.ones([4, 2])]), num_workers=1))


def test_one_thread_may_wait_for_the_gpu_while_another_captures_a_graph():
    is_done = threading.Event()

    def wait():
        while not is_done.wait(0.0001):
            paddle.device.synchronize()

    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(wait)
        try:
            loss, _ = trained(paddle.jit.to_static(network().cuda(), full_graph=True), GPU)
        finally:
            is_done.set()
    waiting.result()
    np.testing.assert_allclose(loss.item(), trained(network(), CPU)[0].item(), rtol=1e-3)


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_memory_is_shared_through_dlpack(dtype):
    x = paddle.zeros([2, 3], dtype).cuda()
    for y in (paddle.from_dlpack(paddle.to_dlpack(x)), paddle.from_dlpack(x.__dlpack__(max_version=(1, 0)))):
        y.add_(paddle.ones_like(y))
        assert (y.place, y.dtype, y.data_ptr()) == (GPU, x.dtype, x.data_ptr())
    assert x.sum() == 12
    assert x.__dlpack_device__() == (2, 0) and paddle.from_dlpack(x, device="cpu").place == CPU


def test_overlap_is_seen_between_two_imports_of_the_same_memory():
    x = paddle.arange(8.0).cuda()
    middle = paddle.from_dlpack(paddle.to_dlpack(x[3:5]))._data
    backwards = x._data.laid_out(x._data.layout.sliced([7], [4], [-1]), middle.dtype)
    others = x[:3]._data, x[:4]._data, x[4:]._data, x[5:]._data, x[4:4]._data, backwards, np.ones(2)
    assert [np.may_share_memory(middle, other) for other in others] == [0, 1, 1, 0, 0, 1, 0]


def patched_capsule(x, offset, change):
    capsule = x.__dlpack__(max_version=(1, 0))
    ctypes.c_uint64.from_address(_address_in(capsule, b"dltensor_versioned") + offset).value += change
    return capsule


def test_read_only_memory_is_copied_and_misaligned_memory_is_refused():
    x, flags, address = paddle.ones([2]).cuda(), 24, 32
    assert paddle.from_dlpack(patched_capsule(x, flags, 1)).zero_().place == GPU and x.tolist() == [1, 1]
    with pytest.raises(BufferError, match="read-only"):
        paddle.from_dlpack(patched_capsule(x, flags, 1), copy=False)
    with pytest.raises(BufferError, match="aligned"):
        paddle.from_dlpack(patched_capsule(x[:1], address, 2))


def test_a_producer_is_told_to_finish_its_work_first():
    def export(stream=-1, **options):  # PyTorch's default, which asks for no order
        assert stream is None
        return paddle.ones([2]).cuda().__dlpack__(**options)

    assert paddle.from_dlpack(SimpleNamespace(__dlpack__=export)).tolist() == [1, 1]


def test_an_export_to_the_cpu_is_a_copy():
    x = paddle.arange(3.0).cuda()
    assert np.from_dlpack(x, device="cpu").tolist() == [0, 1, 2]
    with pytest.raises((ValueError, BufferError), match="copy"):
        np.from_dlpack(x, device="cpu", copy=False)


def test_a_trace_refuses_memory_from_another_library():
    def add(x):
        return x + paddle.from_dlpack(capsule)

    x = paddle.ones([2]).cuda()
    capsule = paddle.to_dlpack(x)
    with pytest.raises(Exception, match="traced function cannot share memory"):
        paddle.jit.to_static(add, full_graph=True)(x)


def test_only_a_tensor_on_the_gpu_has_cudas_array_interface():
    x = paddle.arange(3.0).cuda()
    interface = x.__cuda_array_interface__
    assert (interface["data"][0], interface["shape"], interface["typestr"]) == (x.data_ptr(), (3,), "<f4")
    assert not hasattr(x.cpu(), "__cuda_array_interface__")
    assert cupy.from_dlpack(x).get().tolist() == [0, 1, 2]


def test_memory_statistics():
    gc.collect()
    paddle.device.reset_peak_memory_stats()
    before = paddle.device.cuda.memory_allocated()
    x = paddle.to_tensor(np.zeros(1 << 20, "uint8"), place="gpu")
    assert paddle.device.memory_reserved() >= paddle.device.memory_allocated() == before + x.size
    del x
    paddle.device.synchronize()
    paddle.device.empty_cache()
    assert paddle.device.memory_allocated() == before < paddle.device.max_memory_allocated()
    assert paddle.device.get_device_name() and paddle.device.get_device_capability() >= (7, 5)


def test_mixed_devices_are_refused_but_numbers_are_not():
    x = paddle.ones([2])
    with pytest.raises(ValueError, match=r"shape \[1\] on the GPU and one of shape \[2\] on the CPU"):
        x + x[:1].cuda()
    assert (x.cuda() + x.sum()).tolist() == [3, 3]
    with pytest.raises(ValueError, match="gpu:99"):
        x.cuda(99)


def test_a_process_has_one_gpu():
    paddle.set_device("gpu:0")
    with pytest.raises(NotImplementedError if paddle.device.device_count() > 1 else ValueError, match="GPU"):
        paddle.set_device("gpu:1")


def test_running_out_of_memory_loses_nothing():
    paddle.set_device("gpu")
    with pytest.raises(MemoryError, match="GPU 0 has no room"):
        paddle.ones([1 << 40])
    assert paddle.ones([2]).sum() == 2
