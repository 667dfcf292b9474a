"""Sharded checkpoints between jobs of different sizes."""

import numpy as np

import paddle
import paddle.distributed as dist
from tests.api.distributed.jobs import mpiexec, run, succeed

WHOLE = np.arange(360).reshape(12, 6, 5)


def assert_holds_the_first_state(folder):
    merged = dist.load_merged_state_dict(folder)
    assert list(merged) == list("abcd") and all(np.array_equal(x, WHOLE) for x in merged.values())


def test_a_checkpoint_of_two_ranks_loads_on_three_and_on_one(tmp_path):
    succeed(*mpiexec(2, "checkpoints.py", "save", tmp_path))
    succeed(*mpiexec(3, "checkpoints.py", "load", tmp_path))
    assert_holds_the_first_state(tmp_path / "pickled")
    for name, pattern, copies in ("pickled", "*.distcp", 4), ("safe", "*.safetensors", 5):
        files = map(paddle.load, (tmp_path / name).glob(pattern))
        assert sum(x.size for file in files for x in file.values()) == copies * WHOLE.size


def test_a_killed_rank_leaves_the_earlier_checkpoint(tmp_path):
    assert run(*mpiexec(2, "checkpoints.py", "die_while_saving", tmp_path)).returncode
    assert list(tmp_path.glob(".*.part"))
    assert_holds_the_first_state(tmp_path)
    dist.save_state_dict({"a": paddle.ones([1])}, tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["0.metadata", "0_0.distcp"]
