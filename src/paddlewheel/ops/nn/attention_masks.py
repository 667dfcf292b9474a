"""Compact descriptions of which keys each query sees, as bool masks for `[batch, heads, queries, keys]`."""

from __future__ import annotations

from typing import NamedTuple

from paddlewheel.ir.dims import Extent, differ, product, shapes_differ
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.creation.constants import full, iota, positions
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.indexing.gather import index_select
from paddlewheel.ops.indexing.indices import as_index, checked_index
from paddlewheel.ops.indexing.scatter import index_add, put_along_axis
from paddlewheel.ops.rules import require_choice, require_rank
from paddlewheel.ops.search.searching import searchsorted
from paddlewheel.ops.shape.concat_split import unbind
from paddlewheel.ops.shape.manipulation import unsqueeze
from paddlewheel.ops.shape.views import broadcast_to, narrow, reshape_to
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.operand_device import on_operands_device
from paddlewheel.tensor.tensor import Tensor, on_device_of

BLOCK = 128
"""The queries and keys that one entry of a block mask covers."""


def _rows_and_columns(queries: Extent, keys: Extent) -> tuple[Tensor, Tensor]:
    return positions((queries, keys), 0), positions((queries, keys), 1)


def sliding_window_mask(
    queries: Extent, keys: Extent, shift: Tensor | Extent, before: int, after: int
) -> Tensor:
    """Query `i` sees the keys from `i + shift - before` to `i + shift + after`. -1 means no limit."""
    rows, columns = _rows_and_columns(queries, keys)
    ahead = columns - rows - shift
    return (ahead >= (-before if before >= 0 else ahead)) & (ahead <= (after if after >= 0 else ahead))


def row_range_mask(bounds: Tensor, queries: Extent, causal: bool) -> Tensor:
    """`bounds[batch, head, key]` holds the ends of one or two runs of queries that do not see the key."""
    require_rank(bounds, 4, "startend_row_indices")
    require_choice(bounds.dims[3], (1, 2) if causal else (2, 4), "startend_row_indices.shape[3]")
    rows = positions((queries, 1), 0)
    start, *ends = unbind(unsqueeze(as_index(bounds, "startend_row_indices"), (2,)), 4)
    if not ends:
        return rows < start
    if len(ends) == 3:
        return ((rows < start) | (rows >= ends[0])) & ((rows < ends[1]) | (rows >= ends[2]))
    return (rows < start) | (rows >= ends[0]) if causal else (rows < start) & (rows >= ends[0])


def block_sparse_mask(kept: Tensor, queries: Extent, keys: Extent) -> Tensor:
    """`kept[batch, head, i, j]` tells whether block `i` of the queries sees block `j` of the keys."""
    needed = (queries + BLOCK - 1) // BLOCK, (keys + BLOCK - 1) // BLOCK
    if shapes_differ(kept.dims[2:], needed):
        raise InvalidArgument(f"`block_mask` has shape {list(kept.dims)}, but needs {list(needed)} blocks")
    return index_select(index_select(kept, iota(queries) // BLOCK, 2), iota(keys) // BLOCK, 3) != 0


@on_operands_device
def csr_mask(offsets: Tensor, columns: Tensor, queries: Extent, keys: Extent) -> Tensor:
    """The mask of a matrix in compressed sparse rows. Columns past a head's last offset are padding."""
    require_rank(columns, 3, "sparse_csr_columns")
    heads = columns.dims[:2]
    if shapes_differ(offsets.dims, (*heads, queries + 1)):
        raise InvalidArgument(f"the offsets have shape {list(offsets.dims)}, not {[*heads, queries + 1]}")
    entries = broadcast_to(positions(columns.dims, 2), columns.dims)
    rows = searchsorted(narrow(as_index(offsets), 2, 1, queries), entries, False, True)
    slots = rows * keys + checked_index(where(rows < queries, as_index(columns), 0), keys)
    empty, ones = full((*heads, (queries + 1) * keys), 0, DType.INT32), full(slots.dims, 1, DType.INT32)
    marks = put_along_axis(empty, slots, ones, 2)
    return reshape_to(narrow(marks, 2, 0, queries * keys), (*heads, queries, keys)) != 0


class VarlenBatch(NamedTuple):
    """Sequences of varying lengths that lie one after another on the first axis of a tensor.

    Padding them into a batch keeps the cost of attention linear in their number.
    """

    lengths: Tensor
    is_filled: Tensor
    """`[sequences, longest]`: false at the padding."""
    rows: Tensor
    """`[sequences, longest]`: the row of the tensor that each step comes from."""

    @classmethod
    @on_operands_device
    def of(
        cls, bounds: Tensor, longest: Extent, used: Tensor | None = None, padded: bool = False
    ) -> VarlenBatch:
        """`bounds` are the running sums of the lengths. If `padded`, each sequence takes `longest` rows."""
        require_rank(bounds, 1, "cu_seqlens")
        count = bounds.dims[0] - 1
        if used is not None and differ(product(used.dims), count):
            raise InvalidArgument(f"`seqused` has shape {list(used.dims)}, but there are {count} sequences")
        starts, stops = (reshape_to(narrow(as_index(bounds), 0, at, count), (count, 1)) for at in (0, 1))
        lengths = stops - starts if used is None else reshape_to(as_index(used), (count, 1))
        lengths = checked_index(lengths, longest + 1)
        sequences, steps = _rows_and_columns(count, longest)
        is_filled = steps < lengths
        return cls(
            lengths, is_filled, where(is_filled, (sequences * longest if padded else starts) + steps, 0)
        )

    def _filled_part(self, x: Tensor) -> Tensor:
        return where(reshape_to(self.is_filled, (*self.rows.dims, *(1,) * (x.ndim - 2))), x, 0)

    def to_padded(self, x: Tensor) -> Tensor:
        """`[total, ...]` as `[sequences, longest, ...]`, padded with zeros."""
        taken = index_select(x, reshape_to(self.rows, (product(self.rows.dims),)))
        return self._filled_part(reshape_to(taken, (*self.rows.dims, *x.dims[1:])))

    def from_padded(self, x: Tensor, total: Extent) -> Tensor:
        """The inverse of `to_padded`. Rows that belong to no sequence are zero."""
        count = product(self.rows.dims)
        values = reshape_to(self._filled_part(x), (count, *x.dims[2:]))
        with on_device_of(x):
            zeros = full((total, *x.dims[2:]), 0, x.dtype)
        return index_add(zeros, reshape_to(self.rows, (count,)), values)
