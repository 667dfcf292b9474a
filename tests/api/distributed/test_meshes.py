"""Meshes and placements as values, and the refusal of what would distribute tensors by them."""

import copy
import pickle

import pytest

import paddle
import paddle.distributed as dist


@pytest.fixture
def mesh():
    return dist.ProcessMesh([[2, 4, 5], [0, 1, 3]], dim_names=["x", "y"])


def test_a_mesh_describes_itself(mesh):
    assert (mesh.shape, mesh.ndim, mesh.size, mesh.process_ids) == ([2, 3], 2, 6, [2, 4, 5, 0, 1, 3])
    assert mesh.get_dim_size("y") == 3 and mesh.contains(4) and not mesh.empty()
    assert [mesh.get_rank_by_dim_and_process_id("y", rank) for rank in (4, 9)] == [1, -1]
    assert {mesh, dist.ProcessMesh(shape=[2, 3], process_ids=mesh.process_ids)} == {copy.deepcopy(mesh)}


@pytest.mark.parametrize(
    ("part", "ranks", "names"),
    [
        (lambda m: m[0], [2, 4, 5], ["y"]),
        (lambda m: m[:, 1], [4, 1], ["x"]),
        (lambda m: m[0, 1], [4], ["d0"]),
        (lambda m: m[:1], [[2, 4, 5]], ["x", "y"]),
        (lambda m: m["x"], [2, 0], ["x"]),
        (lambda m: m.get_mesh_with_dim("y"), [[2, 0], [4, 1], [5, 3]], ["y", "x"]),
        (lambda m: m.get_mesh_with_dim("y", 1), [4, 1], ["x"]),
    ],
)
def test_parts_of_a_mesh(mesh, part, ranks, names):
    assert (part(mesh).mesh.tolist(), part(mesh).dim_names) == (ranks, names)


@pytest.mark.parametrize("arguments", [([0, 0],), ([-1],), ([0.5],), (3,), ([0, 1], ["a", "b"])])
def test_a_bad_mesh_is_refused(arguments):
    with pytest.raises(ValueError, match="ProcessMesh"):
        dist.ProcessMesh(*arguments)


def test_the_global_mesh_and_its_group():
    mesh = dist.fleet.auto.create_mesh([("dp", 1), ("mp", 1)])
    assert dist.get_mesh() is mesh and mesh.get_group("mp").ranks == [0]
    dist.set_mesh(None)


def test_placements_are_values():
    placements = [dist.Shard(1), dist.Shard(0), dist.Replicate(), dist.Partial(dist.ReduceType.kRedMax)]
    assert pickle.loads(pickle.dumps(placements)) == placements and len(set(placements * 2)) == 4
    assert str(placements) == "[Shard(dim=1), Shard(dim=0), Replicate(), Partial(reduce_type=MAX)]"
    assert [p.is_shard(1) for p in placements] == [True, False, False, False]
    assert placements[2].is_replicated() and placements[3].is_partial()


def test_automatic_parallelism_and_rpc_refuse_by_name(mesh):
    with pytest.raises(NotImplementedError, match=r"shard_tensor.*fleet"):
        dist.shard_tensor(paddle.ones([2]), mesh, [dist.Replicate()])
    with pytest.raises(NotImplementedError, match="init_rpc"):
        dist.rpc.init_rpc("worker")
