"""Real jobs. Each launch checks many things, since starting ranks is the slow part."""

import os
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from paddlewheel.support.threads import thread_count

from api.distributed.jobs import LAUNCH, SCRIPTS, mpiexec, run, succeed


def test_exchanges_on_four_ranks_that_share_the_cores():
    output = succeed(*mpiexec(4, "exchanges.py"))
    assert all(f"rank {rank} agrees" in output for rank in range(4))
    assert output.count("on 1 threads") == 4 or thread_count() > 7


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    folder = tmp_path_factory.mktemp("alone")
    succeed(sys.executable, SCRIPTS / "training.py", folder)
    with np.load(folder / "0.npz") as states:
        return dict(states)


@pytest.mark.parametrize("count", [2, 4])
def test_training_matches_one_process_on_the_combined_batch(count, alone, tmp_path):
    succeed(*LAUNCH, "--nproc_per_node", count, SCRIPTS / "training.py", tmp_path)
    for rank in range(count):
        with np.load(tmp_path / f"{rank}.npz") as states:
            assert list(states) == list(alone)
            for name, expected in alone.items():
                np.testing.assert_allclose(states[name], expected, 1e-9, 1e-12, err_msg=name)


@pytest.mark.parametrize("count", [2, 4])
def test_split_models_end_at_the_weights_of_one_process(count):
    assert succeed(*mpiexec(count, "hybrid.py")).count("agrees") == count


def test_the_memory_state_and_mistakes_of_split_models(tmp_path):
    assert succeed(*mpiexec(4, "split_models.py", tmp_path)).count("agrees") == 4


def test_row_sparse_gradients_are_averaged():
    assert succeed(*mpiexec(2, "tables.py")).count("agrees") == 2


def is_running(process):
    try:
        os.kill(process, 0)
    except ProcessLookupError:
        return False
    status = Path(f"/proc/{process}/status")  # in a container, nobody may collect an orphan that has ended
    return not (status.exists() and "zombie" in status.read_text())


def assert_no_rank_is_left(folder):
    processes = [int(path.stem) for path in folder.glob("*.pid")]
    assert len(processes) == 2
    deadline = time.monotonic() + 10
    while any(map(is_running, processes)):
        assert time.monotonic() < deadline
        time.sleep(0.1)


@pytest.mark.parametrize(
    ("way", "words"),
    [
        ("raise", "the data is damaged"),
        ("early", "there is no data"),
        ("kill", "signal 9"),
        ("return", "rank 1 has ended without taking part"),
    ],
)
def test_a_failing_rank_ends_the_job(way, words, tmp_path):
    result = run(*mpiexec(2, "failing.py", way, tmp_path))
    assert result.returncode != 0 and words in result.stdout + result.stderr
    assert_no_rank_is_left(tmp_path)


def test_the_launcher_passes_arguments_keeps_logs_and_gives_the_status(tmp_path):
    logs, arguments = tmp_path / "日志 1", [":", "--log_dir", "é $HOME"]
    result = run(
        *LAUNCH, "--gpus=0,1", "--log_dir", logs, SCRIPTS / "failing.py", "exit", tmp_path, *arguments
    )
    assert (result.returncode, result.stdout.splitlines()[0]) == (3, f"arguments 0 {arguments}")
    assert (logs / "workerlog.1").read_text() == f"arguments 1 {arguments}\nRank 1 of 2 exited: 3\n"
    assert_no_rank_is_left(tmp_path)


def test_spawn_gives_results_and_raises_a_ranks_error(tmp_path):
    result = run(sys.executable, SCRIPTS / "failing.py", "spawn", tmp_path)
    assert result.stdout.startswith("[(10, [0, 1]), (11, [0, 1])]"), result.stderr
    assert "the data is damaged" in result.stderr.partition("RuntimeError: rank 1 failed")[2]
    assert_no_rank_is_left(tmp_path)
