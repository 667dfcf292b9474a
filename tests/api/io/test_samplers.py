import numpy as np
import pytest

import paddle
from paddle import io


def test_datasets_combine():
    joined = io.ConcatDataset([range(2), [], "abc"])
    assert (list(joined), joined[-3]) == ([0, 1, "a", "b", "c"], "a")
    assert io.ComposeDataset([[(1, 2)], ["x"]])[0] == (1, 2, "x")
    rows = io.TensorDataset([paddle.arange(6).reshape([3, 2]), np.arange(3)])
    assert [field.tolist() for field in io.Subset(rows, [2])[0]] == [[4, 5], 2]
    with pytest.raises(AssertionError, match=r"\[3, 2\]"):
        io.TensorDataset([np.ones(3), np.ones(2)])


def test_a_split_is_disjoint_and_follows_the_seed():
    first, second = (io.random_split(range(11), [0.3, 0.3, 0.4], paddle.seed(1)) for _ in range(2))
    assert [len(part) for part in first] == [4, 3, 4]
    assert sorted(index for part in first for index in part) == list(range(11))
    assert [part.indices for part in first] == [part.indices for part in second]
    with pytest.raises(ValueError, match="cannot split"):
        io.random_split(range(4), [5, -1])


def test_random_samplers():
    np.random.seed(0)
    assert list(io.RandomSampler(range(8))) == [6, 2, 1, 7, 3, 0, 5, 4]
    assert list(io.RandomSampler([])) == []
    assert list(io.RandomSampler(range(3), generator=iter(range(5, 99)))) == [5, 6, 7]
    assert sorted(io.SubsetRandomSampler([7, 3, 9])) == [3, 7, 9]
    assert sorted(io.WeightedRandomSampler(paddle.to_tensor([0.0, 1, 9]), 2, replacement=False)) == [1, 2]
    assert np.mean(list(io.WeightedRandomSampler([1, 3], 4000))) == pytest.approx(0.75, abs=0.03)


@pytest.mark.parametrize(("count", "size", "ranks"), [(11, 2, 2), (13, 4, 3), (2, 2, 5), (0, 2, 2)])
@pytest.mark.parametrize("drop_last", [False, True])
def test_ranks_share_the_samples_equally(count, size, ranks, drop_last):
    samplers = [
        io.DistributedBatchSampler(range(count), size, ranks, r, True, drop_last) for r in range(ranks)
    ]
    shares = [list(sampler) for sampler in samplers]
    assert {len(share) for share in shares} == {len(samplers[0])}
    if drop_last:
        assert all(len(batch) == size for share in shares for batch in share)
    else:
        assert {index for share in shares for batch in share for index in batch} == set(range(count))


def test_a_distributed_shuffle_follows_the_epoch_and_the_launcher(monkeypatch):
    assert (paddle.distributed.get_rank(), paddle.distributed.get_world_size()) == (0, 1)
    monkeypatch.setenv("PADDLE_TRAINERS_NUM", "2")
    sampler = io.DistributedBatchSampler(range(7), 2, shuffle=True)
    assert (list(sampler), list(sampler)) == ([[6, 2], [3, 0]], [[0, 2], [0, 4]])
    sampler.set_epoch(0)
    assert list(sampler) == [[6, 2], [3, 0]]


def test_batches_are_joined_for_accumulation():
    alone, shared = io.BatchSampler(range(5), batch_size=2), io.DistributedBatchSampler(range(10), 2, 2, 1)
    alone._acc_steps = shared._acc_steps = 2
    assert (list(alone), len(alone)) == ([[0, 1, 2, 3], [4]], 2)
    assert (list(shared), len(shared)) == ([[2, 3, 6, 7], [9]], 2)
