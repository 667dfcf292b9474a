"""Which modes and defaults reach other threads."""

import threading
from concurrent.futures import ThreadPoolExecutor

from numpy.testing import assert_array_equal

import paddle
from paddle import static


def in_new_thread(function):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function).result()


def test_a_thread_starts_in_the_mode_that_was_chosen_last_and_keeps_it():
    with ThreadPoolExecutor(1) as pool:
        assert not pool.submit(paddle.in_dynamic_mode).result()
        with paddle.base.dygraph.guard():
            assert in_new_thread(paddle.in_dynamic_mode)
        assert not in_new_thread(paddle.in_dynamic_mode)
        paddle.disable_static()
        assert in_new_thread(paddle.in_dynamic_mode)
        assert not pool.submit(paddle.in_dynamic_mode).result()


def test_a_worker_follows_the_latest_guards():
    with ThreadPoolExecutor(1) as pool:
        for factor in 2, 3:
            with (
                static.program_guard(program := static.Program()),
                static.scope_guard(scope := static.Scope()),
            ):
                y = pool.submit(lambda factor: static.data("x", [1]) * factor, factor).result() + 1
                assert pool.submit(static.global_scope).result() is scope
            assert_array_equal(static.Executor().run(program, {"x": [5.0]}, [y]), [[5 * factor + 1]])


def test_threads_keep_to_their_own_guards(main):
    together, outer = threading.Barrier(3), static.global_scope()

    def build_and_run(factor):
        with (
            static.program_guard(static.Program(), startup := static.Program()),
            static.scope_guard(static.Scope()),
        ):
            together.wait()
            y = static.create_global_var([1], factor, "float32", name="shared name") * 2
            static.Executor().run(startup)
            together.wait()
            return static.Executor().run(fetch_list=[y])[0].item()

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(build_and_run, [1, 2, 3])) == [2, 4, 6]
    assert (static.default_main_program(), static.global_scope()) == (main, outer)
