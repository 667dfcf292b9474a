"""Saves and loads sharded checkpoints on several ranks. The arguments are a function's name and a folder."""

import itertools
import os
import signal
import sys
from pathlib import Path

import numpy as np
import pytest
from paddle.distributed.flex_checkpoint.dcp.full_param import full_param
from paddle.distributed.flex_checkpoint.dcp.save_state_dict import clear_async_save_task_queue

import paddle
import paddle.distributed as dist
from paddle.distributed import fleet
from paddle.distributed.sharding import group_sharded_parallel
from paddle.distributed.sharding.optimizers import DygraphShardingOptimizerV2

SHARDINGS = None, "ranges", "os_g", "p_g_os", None
WORLD = dist.init_parallel_env()
RANK, SIZE = WORLD.rank, WORLD.nranks
WHOLE = np.arange(12 * 6 * 5, dtype="float32").reshape(12, 6, 5)


def sliced(key, array, axis):
    return dist.shard_weight(key, paddle.to_tensor(np.split(array, SIZE, axis)[RANK]), axis, WORLD)


def flat(key, array):
    """Ranges of unequal lengths, which begin and end within rows."""
    start, stop = (array.size * rank**2 // SIZE**2 + (0 < rank < SIZE) for rank in (RANK, RANK + 1))
    local = paddle.to_tensor(array.ravel()[start:stop])
    return dist.ShardedWeight(key, local, array.shape, array.shape, (0, 0, 0), True, slice(start, stop))


def state(array, turn=0):
    """Each turn gives every key another kind of split."""
    splits = [
        lambda key: sliced(key, array, 0),
        lambda key: sliced(key, array, 1),
        lambda key: flat(key, array),
        lambda key: paddle.to_tensor(array),
    ]
    return {key: splits[(index + turn) % 4](key) for index, key in enumerate("abcd")}


def assert_same(found, expected):
    for key, entry in expected.items():
        np.testing.assert_array_equal(*(getattr(x, "local_tensor", x).numpy() for x in (found[key], entry)))


def assert_holds(folder, array):
    for turn in range(4):
        dist.load_state_dict(loaded := state(0 * array, turn), folder)
        assert_same(loaded, state(array, turn))


def save(folder):
    dist.save_state_dict(state(WHOLE), folder / "pickled")
    dist.save_state_dict(state(WHOLE), folder / "safe", safetensors=True, save_replicas=True)
    dist.save_state_dict(changing := state(WHOLE), folder / "async", async_save=True)
    changing["d"].zero_()
    assert_holds(folder / "async", WHOLE)
    clear_async_save_task_queue()
    gathering()
    fused_weights(folder / "fused")
    errors(folder / "errors")
    resuming(folder / "training")
    dist.save_state_dict(state(WHOLE), folder / "at_exit", async_save=True)


def load(folder):
    separate_disks(folder / "disks")
    for name in ("pickled", "safe", "async", "at_exit"):
        assert_holds(folder / name, WHOLE)
    dist.load_state_dict(
        target := {"f": fused(0 * WHOLE)}, folder / "fused", aoa_config=aoa("f -> f, fused_ffn")
    )
    assert_same(target, {"f": fused(WHOLE)})


def separate_disks(folder):
    """As on machines that share no folder. A group of some ranks saves without the others."""
    for value, async_save in (1, False), (2, True):
        own = folder / str(RANK)
        dist.save_state_dict(state(value * WHOLE), own, save_replicas=True, async_save=async_save)
        dist.load_state_dict(loaded := state(0 * WHOLE), own)
        assert_same(loaded, state(value * WHOLE))
        assert sorted(os.listdir(own)) == ["0.metadata", f"{RANK}_0.distcp"]
    if (others := dist.new_group(range(1, SIZE))).is_member():
        dist.save_state_dict({"a": paddle.ones([1])}, folder / "some", others)
        dist.load_state_dict(loaded := {"a": paddle.zeros([1])}, folder / "some", others)
        assert loaded["a"].item() == 1


def gathering():
    own = state(WHOLE) | {f"only{RANK}": paddle.to_tensor(WHOLE)}
    whole = dict(full_param(own, aoa("a^T -> a", "b, c -> e, axis=1")))
    expected = {"a": WHOLE.T, "d": WHOLE, "e": np.concatenate([WHOLE, WHOLE], 1)}
    expected |= {f"only{rank}": WHOLE for rank in range(SIZE)}
    assert list(whole) == list(expected)
    assert_same(whole, {key: paddle.to_tensor(array) for key, array in expected.items()})


def aoa(*statements):
    return {"aoa_statements": list(statements)}


def fused(gate):
    """As under tensor parallelism: each rank has its columns of the gate, and then those of `up`."""
    local = np.concatenate([np.split(x, SIZE, 1)[RANK] for x in (gate, -gate)], 1)
    return dist.shard_weight("f", paddle.to_tensor(local), 1, WORLD)


def fused_weights(folder):
    apart = dict(full_param({"f": fused(WHOLE)}, aoa("f -> gate, up, fused_ffn")))
    assert_same(apart, {"gate": paddle.to_tensor(WHOLE), "up": paddle.to_tensor(-WHOLE)})
    turned = dict(full_param({"f": fused(WHOLE[..., 0])}, aoa("f^T -> f, fused_ffn")))
    assert_same(turned, {"f": paddle.to_tensor(np.hstack([WHOLE[..., 0], -WHOLE[..., 0]]).T)})
    dist.save_state_dict(apart, folder)
    target = {"f": fused(0 * WHOLE)}
    dist.load_state_dict(target, folder, aoa_config=aoa("gate, up -> joined, fused_ffn", "joined -> f"))
    assert_same(target, {"f": fused(WHOLE)})
    dist.save_state_dict(target, folder)


def errors(folder):
    """What is wrong for the last rank alone stops all, and changes nothing."""
    is_last = RANK == SIZE - 1
    dist.save_state_dict({"a": sliced("a", WHOLE, 0)}, folder)
    with pytest.raises(ValueError, match="is a int"):
        dist.save_state_dict({"a": sliced("a", -WHOLE, 0)} | ({"step": 1} if is_last else {}), folder)
    with pytest.raises(ValueError, match="disagree"):
        dist.save_state_dict({"a": paddle.ones([2 + is_last])}, folder)
    dist.load_state_dict(target := {"a": sliced("a", 0 * WHOLE, 0)}, folder)
    assert_same(target, {"a": sliced("a", WHOLE, 0)})

    target = {"a": sliced("a", 0 * WHOLE, 0)}
    with pytest.raises(RuntimeError, match="no tensor 'z'"):
        dist.load_state_dict(target | ({"z": paddle.ones([1])} if is_last else {}), folder)
    if is_last:
        (folder / f"{RANK}_0.distcp").unlink()
    with pytest.raises(RuntimeError, match=f"{SIZE - 1}_0.distcp is missing"):
        dist.load_state_dict(target, folder)
    assert not target["a"].local_tensor.any()


def training(sharding, is_new=False):
    """The sharded state of a model and its optimizer, after one step or none, and a function that steps."""
    paddle.seed(0)
    model = paddle.nn.Sequential(paddle.nn.Linear(3, 5), paddle.nn.Linear(5, 1))
    optimizer = paddle.optimizer.AdamW(0.1, parameters=model.parameters())
    if sharding == "ranges":
        optimizer = DygraphShardingOptimizerV2(optimizer, fleet.get_hybrid_communicate_group())
    elif sharding:
        model, optimizer, _ = group_sharded_parallel(model, optimizer, sharding, segment_size=4)

    def step():
        (loss := model(paddle.ones([2, 3])).square().sum()).backward()
        optimizer.step()
        optimizer.clear_grad()
        return loss.item()

    if not is_new:
        step()
    weights = model.sharded_state_dict()
    return weights | optimizer.sharded_state_dict(weights), step


def resuming(folder):
    """From each kind of sharding to the next."""
    strategy = fleet.DistributedStrategy()
    strategy.hybrid_configs = {"sharding_degree": SIZE}
    fleet.init(is_collective=True, strategy=strategy)
    for before, after in itertools.pairwise(SHARDINGS):
        saved, step = training(before)
        step()
        dist.save_state_dict(saved, folder)
        loaded, resumed_step = training(after, is_new=True)
        dist.load_state_dict(loaded, folder)
        assert [resumed_step() for _ in range(3)] == pytest.approx([step() for _ in range(3)], rel=1e-4)


def die_while_saving(folder):
    dist.save_state_dict(state(WHOLE), folder)
    if RANK == 1:
        os.fsync = lambda file: os.kill(os.getpid(), signal.SIGKILL)
    dist.save_state_dict(state(-WHOLE), folder)


globals()[sys.argv[1]](Path(sys.argv[2]))
