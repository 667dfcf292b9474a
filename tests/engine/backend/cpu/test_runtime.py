"""The kernel cache, the thread pool and the memory pool, mostly in processes of their own."""

import ctypes
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest

import paddle
from paddlewheel.backend.cpu import memory
from paddlewheel.backend.cpu.runtime import Pool
from paddlewheel.support import threads

from engine.backend.cpu.processes import JOB, answer, run


def test_results_do_not_depend_on_the_thread_count():
    assert answer(OMP_NUM_THREADS=1) == answer(OMP_NUM_THREADS=2)


def test_winograds_method_sums_alike_in_one_launch_and_in_three():
    """One thread takes the first way for these 64 tiles, and two take the second."""
    job = "image, filter = x.flatten()[:204_800].reshape([1, 200, 32, 32]), x.reshape([-1, 200, 3, 1])[:60]\n"
    job += "print(hashlib.sha256(paddle.nn.functional.conv2d(image, filter.tile([3])).numpy()).hexdigest())"
    assert run(JOB + job, OMP_NUM_THREADS=1).stdout == run(JOB + job, OMP_NUM_THREADS=2).stdout


def test_a_cache_is_reused_and_a_damaged_or_unusable_one_costs_only_time(tmp_path):
    folder = tmp_path / "缓存"
    expected = answer(PADDLEWHEEL_CACHE=folder)
    files = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    assert len(files) > 2
    no_compiler = "from paddlewheel.backend.cpu import jit; jit.compile_object = None"
    assert run(no_compiler + JOB + "print(job())", PADDLEWHEEL_CACHE=folder).stdout == expected

    for number, (path, content) in enumerate(files.items()):
        path.write_bytes([b"", content[:-9], content[:49] + bytes(len(content) - 49)][number % 3])
    assert answer(PADDLEWHEEL_CACHE=folder) == expected
    assert {path: path.read_bytes() for path in files} == files
    assert answer(PADDLEWHEEL_CACHE=next(iter(files))) == expected


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_computes_too():
    fork = "import os; first = job(); pid = os.fork(); same = job() == first\n"
    fork += "print(same and os.waitpid(pid, 0)[1] == 0) if pid else exit(not same)"
    assert run(JOB + fork).stdout == "True\n"


def test_small_programs_and_the_off_switch_never_load_llvm():
    loaded = "; import sys; print('llvmlite' in sys.modules)"
    small = (
        "import paddle; paddle.nn.Linear(3, 4)(paddle.rand([2, 3])).softmax(1).clip(0, 1).sum().backward()"
    )
    assert run(small + loaded).stdout == "False\n"
    assert run(JOB + "job()" + loaded, PADDLEWHEEL_NATIVE=0).stdout == "False\n"


def test_the_ir_is_printed_on_request():
    printed = run(JOB + "job()", PADDLEWHEEL_PRINT_IR=1).stderr
    assert "# after fold_constants" in printed and "tanh(%0)  # loop 0" in printed


@pytest.mark.parametrize("cap", [1, 2, 3])
def test_a_cap_keeps_the_other_workers_out(cap, monkeypatch):
    monkeypatch.setattr(threads, "thread_count", lambda: 4)
    ran, meeting = [], threading.Barrier(cap)

    @ctypes.CFUNCTYPE(*[ctypes.c_int64] * 5)
    def kernel(parameters, bases, task, thread):
        if thread not in dict(ran).values():  # each thread's first task waits for the whole team
            meeting.wait(30)
        ran.append((task, thread))
        return 0

    table = np.int64([ctypes.cast(kernel, ctypes.c_void_p).value, 200, 0, 0]).tobytes()
    with closing(Pool(4)) as pool, threads.at_most(cap):
        assert pool.run(table, 0, 1, []) == 1 and threads.usable_threads() == cap
    assert sorted(task for task, _ in ran) == list(range(200))
    assert {thread for _, thread in ran} == set(range(cap)) and threads.usable_threads() == 4


def test_threads_share_plans_and_the_pool():
    layer = paddle.nn.Conv2D(16, 16, 3)
    inputs = [paddle.randn([2, 16, 20, 20]) for _ in range(8)]
    expected = [layer(x).numpy() for x in inputs]
    with ThreadPoolExecutor(8) as callers:
        for actual, wanted in zip(callers.map(lambda x: layer(x).numpy(), inputs * 40), expected * 40):
            np.testing.assert_array_equal(actual, wanted)


def test_memory_is_reused_only_once_its_last_view_is_gone():
    def allocate():
        return memory.new_array(3_333_333, (3_333_333,), np.dtype("uint8"), (1,))

    first = allocate()
    address, view = first.ctypes.data, np.ndarray(4, "float32", first, 64)[1:]
    assert address % memory.ALIGNMENT == 0
    del first
    second = allocate()
    assert second.ctypes.data != address
    del view
    assert allocate().ctypes.data == address
