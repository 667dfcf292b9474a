import multiprocessing
import os
import random
import subprocess
import sys
import time
import traceback
from pathlib import Path

import numpy as np
import pytest

import paddle
from paddle.io import ChainDataset, DataLoader, Dataset, IterableDataset, get_worker_info

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="forks, and looks at /proc"),
    pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning"),
]
in_any_process = pytest.mark.parametrize("workers", [0, 2])


@pytest.fixture(autouse=True)
def forking_and_leaving_nothing():
    multiprocessing.set_start_method("fork", force=True)
    yield
    multiprocessing.set_start_method(None, force=True)
    assert not multiprocessing.active_children()
    assert not [fd for fd in Path("/proc/self/fd").iterdir() if "memfd:batch" in os.path.realpath(fd)]


class Made(Dataset):
    def __init__(self, make, count=8):
        self.make, self.count = make, count

    def __getitem__(self, index):
        return self.make(index)

    def __len__(self):
        return self.count


class Shard(IterableDataset):
    def __iter__(self):
        info = get_worker_info()
        return iter([range(5), [10]][info.id] if info else range(3))


def values(loader):
    return [batch.tolist() for batch in loader]


@in_any_process
def test_fields_keep_their_structure_and_dtype(workers):
    def sample(i):
        return {"x": (np.full(2, i, "uint8"), paddle.full([], i, "bfloat16")), "y": i / 2, "name": f"é{i}"}

    loader = DataLoader(Made(sample, 5), batch_size=2, num_workers=workers)
    *_, batch, last = loader
    assert (len(loader), batch["name"], last["name"]) == (3, ["é2", "é3"], ["é4"])
    assert [(t.dtype, t.tolist()) for t in (*batch["x"], batch["y"])] == [
        (paddle.uint8, [[2, 2], [3, 3]]),
        (paddle.bfloat16, [2, 3]),
        (paddle.float64, [1, 1.5]),
    ]


@pytest.mark.parametrize(("workers", "shared"), [(0, False), (2, False), (2, True)])
def test_large_batches_own_their_memory(workers, shared):
    reused = np.zeros((2, 300_000), "float32")

    def sample(i):
        reused[:] = i
        return reused, -reused.T

    batches = list(DataLoader(Made(sample), batch_size=None, num_workers=workers, use_shared_memory=shared))
    for i, (x, y) in enumerate(batches):
        x[0] += 1
        assert (np.unique(x.numpy()).tolist(), np.unique(y.numpy()).tolist()) == ([i, i + 1], [-i])


def test_large_requests_and_replies_do_not_block_each_other():
    loader = DataLoader(
        range(900_000), batch_size=150_000, num_workers=1, use_shared_memory=False, timeout=60
    )
    assert [int(batch[0]) for batch in loader] == list(range(0, 900_000, 150_000))


def test_streams():
    assert values(DataLoader(ChainDataset([Shard(), Shard()]), batch_size=4)) == [[0, 1, 2, 0], [1, 2]]
    assert values(DataLoader(Shard(), batch_size=2, num_workers=2)) == [[0, 1], [10], [2, 3], [4]]
    assert values(DataLoader(Shard(), batch_size=2, num_workers=2, drop_last=True)) == [[0, 1], [2, 3]]
    assert len(list(DataLoader(Shard()))) == 3


@pytest.mark.parametrize("persistent", [False, True])
def test_seeds_are_distinct_and_reproducible(persistent):
    def two_epochs():
        paddle.seed(1), np.random.seed(1), random.seed(1)
        draws = Made(lambda _: np.array([paddle.rand([]).item(), np.random.rand(), random.random()]), 4)
        loader = DataLoader(draws, num_workers=2, persistent_workers=persistent)
        return values(loader) + values(loader)

    first = two_epochs()
    assert first == two_epochs()
    assert np.unique(first).size == 24


def test_workers_draw_paddles_numbers_from_numpys_seed():
    np.random.seed(0)
    draws = Made(lambda _: np.array([np.random.rand(), random.random()]), 4)
    found = np.reshape(values(DataLoader(draws, batch_size=2, num_workers=2)), (4, 2)).T
    expected = [[0.83716, 0.38757, 0.67027, 0.07589], [0.21315, 0.27644, 0.77338, 0.16342]]
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_persistent_workers_start_afresh_after_a_break():
    loader = DataLoader(Shard(), batch_size=2, num_workers=2, persistent_workers=True)
    next(iter(loader))
    workers = set(multiprocessing.active_children())
    assert values(loader) == [[0, 1], [10], [2, 3], [4]]
    assert len(workers) == 2 and set(multiprocessing.active_children()) == workers
    assert all(a.tolist() == b.tolist() for a, b in zip(loader, loader))


def test_a_break_ends_the_workers():
    loader = DataLoader(Made(lambda i: np.zeros(100_000), 99), num_workers=2)
    for _ in loader:
        assert len(multiprocessing.active_children()) == 2
        break
    assert not multiprocessing.active_children()


@in_any_process
def test_an_error_arrives_in_turn_with_its_traceback(workers):
    def read_sample(i):
        return {0: 0, 1: 1}[i]

    epoch = iter(DataLoader(Made(read_sample), num_workers=workers))
    assert [next(epoch).item(), next(epoch).item()] == [0, 1]
    with pytest.raises(KeyError) as caught:
        next(epoch)
    assert "in read_sample" in "".join(traceback.format_exception(caught.value))
    assert not multiprocessing.active_children()


def raise_local_error(_):
    raise type("Local", (Exception,), {})("no way back")


@pytest.mark.parametrize(
    ("make", "options", "message"),
    [
        (lambda i: os._exit(3), {}, "died with exit code 3"),
        (lambda i: os.kill(os.getpid(), 9), {}, "died with signal 9"),
        (lambda i: time.sleep(99), {"timeout": 0.1}, "timed out"),
        (lambda i: next(iter(())), {}, "StopIteration"),
        (raise_local_error, {}, "Local: no way back"),
        (int, {"worker_init_fn": raise_local_error}, "Local: no way back"),
        (lambda i: [0] * i, {"batch_size": 2}, "same number of fields"),
    ],
)
def test_a_failing_worker_is_an_error(make, options, message):
    with pytest.raises(RuntimeError, match=message):
        list(DataLoader(Made(make), num_workers=2, **options))


@in_any_process
def test_feeding_a_program(workers):
    paddle.enable_static()
    try:
        with paddle.static.program_guard(paddle.static.Program()):
            x = paddle.static.data("x", [None], "int64")
            total, executor = x.sum(), paddle.static.Executor()
            data = Made(lambda i: paddle.full([], i, "int64"))
            loader = DataLoader(data, [x], return_list=False, batch_size=4, num_workers=workers)
            assert [executor.run(feed=feed, fetch_list=[total])[0] for feed in loader()] == [6, 22]
    finally:
        paddle.disable_static()


SCRIPT = """
import multiprocessing, os, sys, threading, time
import numpy as np, paddle
from paddle.vision import transforms as T

class Images(paddle.io.Dataset):
    def __len__(self):
        return 8
    def __getitem__(self, i):
        time.sleep(99 * (i > 1))
        image = T.normalize(T.to_tensor(np.full((400, 400, 3), 255, "uint8")), [0.5] * 3, [0.25] * 3)
        return image, os.getpid(), paddlewheel.support.threads.thread_count()

import paddlewheel
if __name__ == "__main__":
    multiprocessing.set_start_method(sys.argv[1])
    Images()[0]
    epoch = iter(paddle.io.DataLoader(Images(), num_workers=2))
    for _ in range(2):
        image, pid, threads = next(epoch)
        print(int(image.mean()), int(threads), int(pid), flush=True)
    time.sleep(99)
"""


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_tensor_transforms_run_in_workers_that_end_with_a_killed_parent(tmp_path, method):
    (tmp_path / "train.py").write_text(SCRIPT)
    command, environment = (
        [sys.executable, tmp_path / "train.py", method],
        os.environ | {"OMP_NUM_THREADS": "2"},
    )
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as parent:
        reports = [parent.stdout.readline().split() for _ in range(2)]
        parent.kill()
        parent.communicate(timeout=30)  # the workers hold the pipe open for as long as they live
    assert [report[:2] for report in reports] == [["2", "1"]] * 2
    assert reports[0][2] != reports[1][2]
