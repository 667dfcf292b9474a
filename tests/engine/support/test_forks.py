import gc
import os
import signal
import sys
import threading
import time
from contextlib import contextmanager

import pytest

from paddlewheel.support.caching import cached_property
from paddlewheel.support.forks import ForkSafeLock, collector_paused

pytestmark = [
    pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork"),
    pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning"),
]


def holds_in_child(check):
    if not (child := os.fork()):
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(20)
        try:
            os._exit(0 if check() else 1)
        finally:
            os._exit(2)
    return os.waitpid(child, 0)[1] == 0


@contextmanager
def thread_paused_in(work):
    """Run `work(pause)` in a thread, which stays in `pause` for the length of the block."""
    arrived, done = threading.Event(), threading.Event()
    thread = threading.Thread(target=work, args=(lambda: (arrived.set(), done.wait()),))
    thread.start()
    arrived.wait()
    try:
        yield
    finally:
        done.set()
        thread.join()


def inside(manager):
    def work(pause):
        with manager:
            pause()

    return thread_paused_in(work)


def test_a_lock_that_another_thread_held_is_free_in_the_child():
    lock = ForkSafeLock()

    def check():
        with lock, lock:
            return True

    with inside(lock):
        assert holds_in_child(check)


def test_the_forking_thread_keeps_its_lock():
    lock = ForkSafeLock()

    def check():
        rival = threading.Thread(target=lock.__enter__)
        rival.start()
        rival.join(0.1)
        was_kept_out = rival.is_alive()
        lock.__exit__()
        rival.join()
        return was_kept_out

    with lock:
        assert holds_in_child(check)


def test_a_fork_waits_for_an_update_to_finish():
    lock, steps = ForkSafeLock(delays_forks=True), []
    begun = threading.Event()

    def update():
        with lock:
            begun.set()
            time.sleep(0.2)
            steps.append("done")

    threading.Thread(target=update).start()
    begun.wait()
    assert holds_in_child(lambda: steps == ["done"])


def test_a_fork_waits_for_an_import_to_finish(tmp_path, monkeypatch):
    import paddlewheel

    (tmp_path / "slow.py").write_text("import time\ntime.sleep(0.3)\nanswer = 42\n")
    monkeypatch.setattr(paddlewheel, "__path__", [*paddlewheel.__path__, str(tmp_path)])
    thread = threading.Thread(target=__import__, args=("paddlewheel.slow",))
    thread.start()
    while "paddlewheel.slow" not in sys.modules:
        time.sleep(0.001)
    try:
        assert holds_in_child(lambda: __import__("paddlewheel.slow").slow.answer == 42)
    finally:
        thread.join()
        del sys.modules["paddlewheel.slow"], paddlewheel.slow


def test_the_collector_resumes_after_the_last_pause_and_in_a_child():
    with collector_paused():
        other = inside(collector_paused())
        other.__enter__()
    assert not gc.isenabled()
    assert holds_in_child(gc.isenabled)
    other.__exit__(None, None, None)
    assert gc.isenabled()


def test_a_collector_that_was_off_stays_off():
    gc.disable()
    try:
        with collector_paused():
            pass
        assert not gc.isenabled()
    finally:
        gc.enable()


def test_a_cached_property_in_flight_does_not_block_the_child():
    class Holder:
        def __init__(self, compute):
            self.compute = compute

        @cached_property
        def value(self):
            return self.compute()

    with thread_paused_in(lambda pause: Holder(pause).value):
        assert holds_in_child(lambda: Holder(lambda: 3).value == 3)
