from collections import Counter
from math import comb

import numpy as np
import pytest

import paddle
from paddle import geometric, incubate, to_tensor

from modes import in_every_mode

ROW = np.array([3, 7, 0, 9, 1, 4, 2, 9, 3, 9, 1, 9, 7], "int32")
COLPTR = np.array([0, 2, 4, 5, 6, 7, 9, 11, 11, 13, 13], "int32")


@in_every_mode
def test_a_sampled_subgraph(run):
    def function(row, colptr, nodes, ids):
        neighbors, count, edges = geometric.sample_neighbors(row, colptr, nodes, 1, ids, True)
        return neighbors, count, edges, *geometric.reindex_graph(nodes, neighbors, count)

    batch = np.array([8, 7, 0, 2], "int32")
    neighbors, count, edges, src, dst, nodes = run(function, ROW, COLPTR, batch, np.arange(13))
    assert count.tolist() == [1, 0, 1, 1] and count.dtype == src.dtype == nodes.dtype == "int32"
    assert ROW[edges].tolist() == neighbors.tolist() == nodes[src].tolist()
    assert nodes[dst].tolist() == (COLPTR.searchsorted(edges, "right") - 1).tolist() == [8, 0, 2]


@pytest.mark.parametrize("degree", [3, 5, 7])
def test_all_subsets_are_as_likely(degree):
    def draw():
        paddle.seed(1)
        return geometric.sample_neighbors(paddle.arange(degree), to_tensor([0, degree]), nodes, 2)[0].numpy()

    nodes = paddle.zeros([20_000], "int64")
    pairs = Counter(map(frozenset, draw().reshape(-1, 2).tolist()))
    assert set(map(len, pairs)) == {2} and np.array_equal(draw(), draw())
    np.testing.assert_allclose(list(pairs.values()), [20_000 / comb(degree, 2)] * comb(degree, 2), 0.15)


def test_draws_follow_the_weights():
    paddle.seed(1)
    graph = paddle.arange(4), to_tensor([0, 4]), to_tensor([1.0, 0, 3, 6]), paddle.zeros([20_000], "int64")
    drawn, _ = geometric.weighted_sample_neighbors(*graph, 1)
    np.testing.assert_allclose(np.bincount(drawn.numpy()) / 20_000, [0.1, 0, 0.3, 0.6], 0.07)


def test_reindexing():
    neighbors, counts = [to_tensor([8, 9, 0]), to_tensor([2, 8])], [to_tensor([1, 2]), to_tensor([2, 0])]
    found = geometric.reindex_heter_graph(to_tensor([0, 2]), neighbors, counts)
    assert [x.tolist() for x in found] == [[2, 3, 0, 1, 2], [0, 1, 1, 0, 0], [0, 2, 8, 9]]
    repeated = incubate.graph_reindex(to_tensor([5, 5, 2]), to_tensor([8, 5, 2]), to_tensor([1, 1, 1]))
    assert [x.tolist() for x in repeated] == [[3, 1, 2], [1, 1, 2], [5, 5, 2, 8]]


@in_every_mode
def test_several_hops_take_no_edge_twice(run):
    def function(row, colptr, nodes, ids):
        return incubate.graph_khop_sampler(row, colptr, nodes, [2] * 3, ids, True)

    src, dst, nodes, own, edges = run(function, ROW, COLPTR, np.array([2, 3, 2]), np.arange(13))
    assert (nodes[own].tolist(), edges.tolist()) == ([2, 3, 2], [4, 5, 2, 3, 6, 0, 1])
    assert nodes[src[:, 0]].tolist() == ROW[edges].tolist()
    assert nodes[dst[:, 0]].tolist() == [2, 3, 1, 1, 4, 0, 0]


def test_bad_graphs():
    row, colptr, nodes = to_tensor(ROW), to_tensor(COLPTR), to_tensor([0, 8])
    sample, weighted = geometric.sample_neighbors, geometric.weighted_sample_neighbors
    for error, text, call in (
        (
            IndexError,
            r"index 10 .*\[0, 10\)",
            lambda: incubate.graph_sample_neighbors(row, colptr, nodes + 2),
        ),
        (ValueError, "`colptr` must rise", lambda: sample(row[:5], colptr, nodes)),
        (ValueError, "`colptr` must rise", lambda: sample(row, colptr.flip(0), nodes + 1, 1)),
        (ValueError, "`return_eids`", lambda: sample(row, colptr, nodes, return_eids=True)),
        (ValueError, "`eids` has 2 entries", lambda: sample(row, colptr, nodes, 1, nodes, True)),
        (ValueError, "must not be negative", lambda: weighted(row, colptr, -paddle.ones([13]), nodes, 1)),
        (ValueError, "must add up", lambda: geometric.reindex_graph(nodes, row, nodes)),
        (ValueError, "for each node", lambda: geometric.reindex_graph(nodes, row, to_tensor([13]))),
    ):
        with pytest.raises(error, match=text):
            call()
