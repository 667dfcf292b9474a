"""Convolution and pooling of the occupied sites of `[batch, *spatial, channel]`.

Both follow a rulebook, which pairs each input site with the output site that it reaches through each tap.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from paddlewheel.ir.dims import Dims, Extent, product
from paddlewheel.ops.indexing.take_put import put, take
from paddlewheel.ops.linalg.matmul import matmul
from paddlewheel.ops.math import reduction
from paddlewheel.ops.math.arithmetic import minimum
from paddlewheel.ops.math.cumulative import cumsum
from paddlewheel.ops.nn.windows import Window
from paddlewheel.ops.rules import FLOAT, require_kind
from paddlewheel.ops.search.searching import searchsorted
from paddlewheel.ops.shape.views import narrow, raveled, reshape_to
from paddlewheel.ops.sparse.layouts import coalesce, coo, coordinates_of, keys_of, laid_out_as, true_places
from paddlewheel.ops.sparse.patterns import compress_rows, filled, group, numbered, unravel
from paddlewheel.ops.sparse.products import coo_product
from paddlewheel.tensor.sparse import SparseTensor, with_values
from paddlewheel.tensor.tensor import Tensor, item_of

_BLOCK = 128
"""The pairs of one tap that are multiplied as one matrix."""


class Rulebook(NamedTuple):
    """Vectors with an element for each pair, in the order of the taps."""

    taps: Tensor
    sources: Tensor
    targets: Tensor


def _reached(x: SparseTensor, window: Window, spatial: Dims) -> tuple[Tensor, Tensor]:
    """As `[tap, site]`: the key of the output that a site reaches, and whether there is such an output."""
    keys, *coordinates = coordinates_of(x)
    is_reached, rank = keys >= 0, len(spatial)
    for axis, (coordinate, extent, size, stride, dilation, before, _) in enumerate(
        zip(coordinates, spatial, *window)
    ):
        shifts = reshape_to(numbered(size, keys) * dilation - before, (size, *(1,) * (rank - axis)))
        distance = coordinate - shifts
        place = distance // stride
        is_reached = is_reached & ((distance >= 0) & (place < extent) & (place * stride == distance))
        keys = keys * extent + place
    dims = product(window.size), x._values.dims[0]
    return reshape_to(keys, dims), reshape_to(is_reached, dims)


def _pairs(targets: Tensor, is_pair: Tensor) -> Rulebook:
    """The rulebook of `[tap, site]` tables."""
    places = true_places(is_pair)
    taps, sources = unravel(places, is_pair.dims)
    return Rulebook(taps, sources, take(raveled(targets), [places], 0))


def _spread(x: SparseTensor, window: Window) -> tuple[Rulebook, list[Tensor], Dims]:
    """The rulebook to every output whose window has a site; those outputs; and the sparse axes' sizes."""
    dims = (x.dims[0], *window.output_size(x.dims[1:-1]))
    rules = _pairs(*_reached(x, window, dims[1:]))
    keys, targets = group(rules.targets)
    return rules._replace(targets=targets), unravel(keys, dims), dims


def _apply_filter(values: Tensor, weight: Tensor, rules: Rulebook, outputs: Extent) -> Tensor:
    """Gather, multiply and scatter. Each tap's pairs are padded to whole blocks, for one batched product."""
    taps, (*_, inputs, channels) = product(weight.dims[:-2]), weight.dims
    offsets = compress_rows(rules.taps, taps)
    firsts = narrow(offsets, 0, 0, taps)
    sizes = (narrow(offsets, 0, 1, taps) - firsts + (_BLOCK - 1)) // _BLOCK
    ends, blocks = cumsum(sizes, 0), item_of(reduction.sum(sizes))
    slots = numbered(rules.taps.dims[0], sizes) + take((ends - sizes) * _BLOCK - firsts, [rules.taps], 0)
    owners = searchsorted(ends, numbered(blocks, ends), False, True)
    filters = take(reshape_to(weight, (taps, inputs, channels)), [owners], 0)
    gathered = coo_product(slots, rules.sources, filled(slots.dims, 1, values), values, blocks * _BLOCK)
    terms = matmul(reshape_to(gathered, (blocks, _BLOCK, inputs)), filters)
    terms = reshape_to(terms, (blocks * _BLOCK, channels))
    return coo_product(rules.targets, slots, filled(slots.dims, 1, terms), terms, outputs)


def convolve(x: SparseTensor, weight: Tensor, window: Window) -> SparseTensor:
    """`weight` is `[*taps, in, out]`. An output is stored if its window has a site."""
    rules, coordinates, dims = _spread(x, window)
    values = _apply_filter(x._values, weight, rules, coordinates[0].dims[0])
    return laid_out_as(coo(coordinates, values, (*dims, weight.dims[-1]), True), x)


def convolve_submanifold(x: SparseTensor, weight: Tensor, dilation: Dims) -> SparseTensor:
    """A centred convolution at the sites of `x` alone, so that layers of it leave `x` as sparse as it is."""
    x, size = coalesce(x), weight.dims[:-2]
    sides = tuple(taps // 2 * step for taps, step in zip(size, dilation))
    window = Window.padded(x.dims[1:-1], size, (1,) * len(size), dilation, sides, "EXPLICIT")
    sites, (keys, is_reached) = keys_of(x), _reached(x, window, x.dims[1:-1])
    nearest = minimum(searchsorted(sites, keys), sites.dims[0] - 1)
    rules = _pairs(nearest, is_reached & (take(sites, [nearest], 0) == keys))
    return with_values(x, _apply_filter(x._values, weight, rules, sites.dims[0]))


def max_pool(x: SparseTensor, window: Window) -> SparseTensor:
    """The maximum of the sites in each window that has any. Empty sites do not count as zeros."""
    require_kind(x._values, FLOAT)
    x = coalesce(x)
    rules, coordinates, dims = _spread(x, window)
    lowest = filled((coordinates[0].dims[0], x.dims[-1]), -math.inf, x._values)
    values = put(lowest, [rules.targets], take(x._values, [rules.sources], 0), 0, "maximum")
    return laid_out_as(coo(coordinates, values, (*dims, x.dims[-1]), True), x)
