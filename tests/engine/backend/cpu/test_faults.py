"""Signals, full disks, failed allocations and neighbours that share the cache."""

import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import paddle
from paddle import inference, nn
from paddlewheel.backend.common import cache as kernel_cache

from engine.backend.cpu.processes import JOB, answer, run

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs signals, rlimits and /proc")

SMALL_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({0}, {0}))\n"


def test_ctrl_c_stops_an_endless_compiled_loop_and_the_function_still_works():
    code = """
import os, signal, threading, paddle
@paddle.jit.to_static(full_graph=True)
def spin(x, count):
    body = lambda x, count: (paddle.tanh(x @ x), count - 1)
    return paddle.static.nn.while_loop(lambda x, count: count != 0, body, [x, count])[0]
x = paddle.full([64, 64], 0.1)
before = spin(x, paddle.to_tensor(3))
try:
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    spin(x, paddle.to_tensor(-1))
except KeyboardInterrupt:
    print(bool((spin(x, paddle.to_tensor(3)) == before).all()))
"""
    handler = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    assert run(handler + code, OMP_NUM_THREADS=2).stdout == "True\n"


def test_a_fork_while_another_thread_computes():
    code = """
import os, signal, threading
expected, done = job(), threading.Event()
def work():
    while not done.is_set():
        job()
threading.Thread(target=work).start()
statuses = []
for _ in range(10):
    if not (child := os.fork()):
        signal.alarm(60)
        os._exit(job() != expected)
    statuses.append(os.waitpid(child, 0)[1])
done.set()
print(any(statuses))
"""
    assert run(JOB + code, OMP_NUM_THREADS=2).stdout == "False\n"


def test_eight_threads_run_predictors_on_new_sizes(tmp_path):
    layer = nn.Sequential(nn.Conv2D(8, 16, 3), nn.ReLU(), nn.Conv2D(16, 8, 1))
    paddle.jit.save(layer, tmp_path / "m", [paddle.static.InputSpec([1, 8, None, None])])
    first = inference.create_predictor(inference.Config(tmp_path, "m"))
    inputs = [paddle.randn([1, 8, 20, width]) for width in range(20, 28)]

    def serve(predictor):
        return [predictor.run([x])[0].numpy() for x in inputs * 3]

    with ThreadPoolExecutor(8) as threads:
        for outputs in threads.map(serve, [first.clone() for _ in range(8)]):
            for x, y in zip(inputs * 3, outputs, strict=True):
                np.testing.assert_allclose(y, layer(x).numpy(), atol=1e-4)


def test_processes_fill_one_cache_at_once(tmp_path):
    with ThreadPoolExecutor(3) as threads:
        assert len(set(threads.map(lambda _: answer(PADDLEWHEEL_CACHE=tmp_path), range(3)))) == 1
    run(
        "from paddlewheel.backend.cpu import jit; jit.compile_object = None" + JOB + "job()",
        PADDLEWHEEL_CACHE=tmp_path,
    )


def test_a_full_or_read_only_cache_costs_only_time(tmp_path):
    full = run(JOB + SMALL_DISK.format(40) + "print(job())", PADDLEWHEEL_CACHE=tmp_path)
    assert full.stdout == answer(PADDLEWHEEL_CACHE="/proc/self")  # not even root can write there
    assert not list((tmp_path / "kernels").iterdir())


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PADDLEWHEEL_CACHE", str(tmp_path))
    return kernel_cache.cache_folder()


def test_another_users_kernel_is_not_loaded(cache, monkeypatch):
    kernel_cache.write("kernel", b"code")
    assert kernel_cache.read("kernel") == b"code"
    monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
    assert kernel_cache.read("kernel") is None


def test_the_least_recently_used_kernels_are_pruned(cache, monkeypatch):
    symbols = [f"kernel_{number:032x}" for number in range(5)]
    for age, symbol in enumerate(symbols[:4]):
        kernel_cache.write(symbol, bytes(1000))
        os.utime(cache / symbol, (age, age))
    (cache / "notes.txt").write_bytes(bytes(5000))
    kernel_cache.read(symbols[0])
    monkeypatch.setattr(kernel_cache, "MAX_CACHED_BYTES", 9000)
    monkeypatch.setattr(kernel_cache, "_WRITES_PER_PRUNING", 1)
    kernel_cache.write(symbols[4], bytes(1000))
    assert sorted(os.listdir(cache)) == [symbols[0], symbols[3], symbols[4], "notes.txt"]


def test_a_failed_allocation_is_a_memory_error_and_leaves_nothing_behind():
    code = """
import resource
from paddlewheel.backend.cpu import memory
expected, column = job(), paddle.ones([40_000, 1])
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**30, -1))
in_the_arena = paddle.jit.to_static(lambda x: (x @ x.T).cumsum(0) @ x, full_graph=True)
for attempt in lambda x: x + x.T, lambda x: x @ x.T, lambda x: paddle.zeros([2**40]), in_the_arena:
    try:
        print(attempt(column).shape)
    except MemoryError:
        pass
print(job() == expected, memory._peak < 2**30)
"""
    assert run(JOB + code).stdout == "True True\n"


@pytest.mark.parametrize("is_killed", [False, True])
@pytest.mark.parametrize(
    "save",
    ["paddle.save(layer.state_dict(), prefix)", "paddle.jit.save(layer, prefix, [paddle.ones([1, 200])])"],
)
def test_a_save_that_is_killed_or_fills_the_disk_keeps_the_earlier_files(save, is_killed, tmp_path):
    first = f"import paddle; prefix = {str(tmp_path / 'm')!r}; layer = paddle.nn.Linear(200, 200)\n"
    run(first + save)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    fatal = "import signal; signal.signal(signal.SIGXFSZ, signal.SIG_DFL)\n" * is_killed
    no_core = "resource.setrlimit(resource.RLIMIT_CORE, (0, 0))\n"
    code = first + fatal + SMALL_DISK.format(100_000) + no_core + save
    done = run(code, -signal.SIGXFSZ if is_killed else 1, PYTHONDONTWRITEBYTECODE=1)
    assert {path: path.read_bytes() for path in before} == before
    assert is_killed or ("File too large" in done.stderr and set(tmp_path.iterdir()) == set(before))
