"""Sampling neighbours. The edges to node `n` come from the nodes `row[colptr[n] : colptr[n + 1]]`."""

from __future__ import annotations

import numpy as np

from paddlewheel.ir.dims import UNKNOWN, below
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Array, TensorType
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.control.assertion import checked
from paddlewheel.ops.creation.constants import full, iota
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.graphs.reindexing import renumbered
from paddlewheel.ops.indexing.indices import as_index, checked_index, integer_vector
from paddlewheel.ops.indexing.masks import masked_select
from paddlewheel.ops.indexing.take_put import take
from paddlewheel.ops.math.arithmetic import minimum
from paddlewheel.ops.math.cumulative import cumsum
from paddlewheel.ops.math.transcendental import log
from paddlewheel.ops.random.generation import key_from, random_unit
from paddlewheel.ops.rules import REAL, require_kind
from paddlewheel.ops.search.sets import distinct, isin
from paddlewheel.ops.search.sorting import ranking
from paddlewheel.ops.shape.concat_split import concat
from paddlewheel.ops.shape.repetition import repeated_positions
from paddlewheel.ops.shape.views import narrow, raveled, reshape_to
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite, primitive
from paddlewheel.tensor.tensor import Tensor


@primitive(internal=True)
def random_subsets(key: Tensor, sizes: Tensor, most: int) -> TensorType:
    """For each of `sizes` in turn, `most` distinct numbers below it in order, or all if there are fewer."""
    return TensorType((UNKNOWN,), DType.INT64)


@random_subsets.kernel
def _(key: Array, sizes: Array, most: int) -> Array:
    """The work follows the numbers that are drawn, however large the sizes are."""
    generator, counts = np.random.Generator(np.random.PCG64(int(key))), np.minimum(sizes, most)
    out = np.arange(counts.sum()) - (counts.cumsum() - counts).repeat(counts)
    is_sparse = sizes // 2 > most
    for rows, choose in ((is_sparse, _by_rejection), ((sizes > most) & ~is_sparse, _by_shuffling)):
        if most and rows.any():
            out[rows.repeat(counts)] = choose(generator, sizes[rows, None], most).ravel()
    return out


def _by_rejection(generator: np.random.Generator, sizes: Array, count: int) -> Array:
    """Repeats are drawn again. With sizes above twice `count`, each round mends most of them."""
    out, rows = generator.integers(sizes, size=(len(sizes), count)), np.arange(len(sizes))
    while len(rows):
        drawn = np.sort(out[rows])
        row, column = np.nonzero(drawn[:, 1:] == drawn[:, :-1])
        drawn[row, column] = generator.integers(sizes[rows[row], 0])
        out[rows], rows = drawn, rows[np.unique(row)]
    return out


def _by_shuffling(generator: np.random.Generator, sizes: Array, count: int) -> Array:
    numbers = np.arange(sizes.max())
    keys = np.where(numbers < sizes, generator.random((len(sizes), len(numbers))), 1)
    return np.sort(keys.argpartition(count - 1)[:, :count])


def _spans(row: Tensor, colptr: Tensor, nodes: Tensor) -> tuple[Tensor, Tensor]:
    """Where the edges to each node start, and how many they are."""
    colptr, edges = integer_vector(colptr, "colptr"), integer_vector(row, "row").dims[0]
    nodes = checked_index(as_index(integer_vector(nodes, "input_nodes")), colptr.dims[0] - 1)
    starts, ends = (as_index(take(colptr, [each], 0)) for each in (nodes, nodes + 1))
    is_valid = (starts >= 0) & (starts <= ends) & (ends <= full((), edges, DType.INT64))
    return starts, checked(
        ends - starts, is_valid, "`colptr` must rise from 0 to at most the length of `row`"
    )


def _runs(counts: Tensor) -> tuple[Tensor, Tensor]:
    """For runs of these lengths one after another, the run of each element and its place in that run."""
    owners = repeated_positions(counts, -1)
    return owners, iota(owners.dims[0]) - take(cumsum(counts, 0) - counts, [owners], 0)


def _uniform_edges(row: Tensor, colptr: Tensor, nodes: Tensor, size: int) -> tuple[Tensor, Tensor]:
    """The places in `row` of up to `size` edges to each node, and how many each has."""
    starts, degrees = _spans(row, colptr, nodes)
    counts = degrees if size < 0 else minimum(degrees, size)
    owners, places = _runs(counts)
    if size >= 0:
        places = reshape_to(random_subsets(key_from(), degrees, size), owners.dims)
    return take(starts, [owners], 0) + places, counts


def _of_edges(values: Tensor, row: Tensor, edges: Tensor, name: str) -> Tensor:
    values, needed = raveled(values), row.dims[0]
    if below(values.dims[0], needed):  # Paddle ignores any surplus
        raise InvalidArgument(f"`{name}` has {values.dims[0]} entries, but `row` has {needed}")
    return take(values, [edges], 0)


def _ids(eids: Tensor | None, row: Tensor, edges: Tensor, is_wanted: bool) -> Tensor:
    if not is_wanted:
        return full((0,), 0, row.dtype)
    if eids is None:
        raise InvalidArgument("`return_eids` is set, but the ids of the edges are not given")
    return _of_edges(eids, row, edges, "eids")


def _sampled(
    row: Tensor, edges: Tensor, counts: Tensor, eids: Tensor | None, return_eids: bool
) -> tuple[Tensor, Tensor, Tensor]:
    neighbours = _of_edges(row, row, edges, "row")
    return neighbours, as_type(counts, DType.INT32), _ids(eids, row, edges, return_eids)


@composite()
def graph_sample_neighbors(
    row: Tensor,
    colptr: Tensor,
    x: Tensor,
    eids: Tensor | None = None,
    perm_buffer: Tensor | None = None,
    sample_size: int = -1,
    return_eids: bool = False,
    flag_perm_buffer: bool = False,
) -> tuple[Tensor, Tensor, Tensor]:
    """Up to `sample_size` neighbours of each node in turn, how many each has, and the ids of their edges."""
    edges, counts = _uniform_edges(row, colptr, x, sample_size)
    return _sampled(row, edges, counts, eids, return_eids)


@composite()
def weighted_sample_neighbors(
    row: Tensor,
    colptr: Tensor,
    edge_weight: Tensor,
    input_nodes: Tensor,
    eids: Tensor | None = None,
    sample_size: int = -1,
    return_eids: bool = False,
) -> tuple[Tensor, Tensor, Tensor]:
    """As `graph_sample_neighbors`. Each draw takes a remaining edge in proportion to its weight."""
    require_kind(edge_weight, REAL, "edge_weight")
    starts, counts = _spans(row, colptr, input_nodes)
    owners, places = _runs(counts)
    edges = take(starts, [owners], 0) + places
    weights = as_type(_of_edges(edge_weight, row, edges, "edge_weight"), DType.FLOAT64)
    if sample_size >= 0:
        weights = checked(weights, weights >= 0, "`edge_weight` must not be negative or NaN")
        # The first few of exponential waiting times are such draws (Efraimidis and Spirakis).
        waits = -log(random_unit(key_from(), edges.dims, DType.FLOAT64)) / weights
        order = ranking(where(take(counts, [owners], 0) > sample_size, waits, 0), edges.dims[0], False)
        order = take(order, [ranking(take(owners, [order], 0), edges.dims[0], False)], 0)
        edges = masked_select(take(edges, [order], 0), places < sample_size)
        counts = minimum(counts, sample_size)
    return _sampled(row, edges, counts, eids, return_eids)


@composite()
def graph_khop_sampler(
    row: Tensor,
    colptr: Tensor,
    x: Tensor,
    eids: Tensor | None = None,
    sample_sizes: tuple[int, ...] = (),
    return_eids: bool = False,
) -> tuple[Tensor, ...]:
    """The renumbered edges of several hops as two columns, the nodes, the numbers of `x`, and edge ids."""
    if not sample_sizes:
        raise InvalidArgument("`sample_sizes` must have a size for at least one hop")
    seeds = as_index(integer_vector(x, "input_nodes"))
    _, own, frontier = renumbered(full((0,), 0, DType.INT64), seeds)
    centres, visited, hops = frontier, frontier, []
    for size in sample_sizes:
        edges, counts = _uniform_edges(row, colptr, frontier, size)
        found = as_index(_of_edges(row, row, edges, "row"))
        hops.append((edges, found, take(frontier, [repeated_positions(counts, -1)], 0)))
        reached = take(found, distinct(found, 0)[:1], 0)
        frontier = masked_select(reached, ~isin(reached, visited))
        visited = concat([visited, frontier], 0)
    edges, sources, targets = (concat(list(each), 0) for each in zip(*hops))
    _, numbers, nodes = renumbered(centres, concat([sources, targets], 0))
    total = edges.dims[0]
    columns = [reshape_to(narrow(numbers, 0, start, total), (total, 1)) for start in (0, total)]
    return *(as_type(each, row.dtype) for each in (*columns, nodes, own)), _ids(eids, row, edges, return_eids)
