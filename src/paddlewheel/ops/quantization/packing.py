"""How `weight_quantize` stores the levels of a `[rows, columns]` matrix: in Paddle's order, so files agree.

That order suits one generation of GPU, the `arch`. It splits the matrix into small tiles, and permutes their
axes. Levels are stored with an offset that makes them unsigned; two 4-bit levels share a byte, the first in
the low half. The bytes are labelled int8, of shape `[columns * bits / 8, rows]`.
"""

from __future__ import annotations

from paddlewheel.ir.dims import Dims, Extent, are_known
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.rules import require_choice
from paddlewheel.ops.shape.concat_split import concat
from paddlewheel.ops.shape.views import narrow, reshape_to, transpose
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.tensor import Tensor

ARCHITECTURES = (70, 75, 80, 86, 89, 90, 100)


def _tiling(rows: Extent, columns: Extent, bits: int, arch: int) -> tuple[Dims, tuple[int, ...]]:
    """The axes that the matrix is split into, and their order in memory."""
    require_choice(arch, ARCHITECTURES, "arch")
    if are_known((rows, columns)) and (rows % 64 != 0 or columns % 16 != 0):
        raise InvalidArgument(
            f"the weight has {rows} inputs and {columns} outputs, but needs multiples of 64 and of 16"
        )
    lanes = 16 // bits
    if arch == 70:
        return (rows, columns // (2 * lanes), lanes, 2), (0, 1, 3, 2)
    return (rows // 64, 8 // lanes, lanes, 8, columns // lanes, lanes), (4, 0, 5, 1, 3, 2)


def pack(levels: Tensor, bits: int, arch: int) -> Tensor:
    rows, columns = levels.dims
    tiles, order = _tiling(rows, columns, bits, arch)
    codes = transpose(reshape_to(as_type(levels, DType.INT32) + (1 << (bits - 1)), tiles), order)
    if bits == 4:
        pairs = reshape_to(codes, (rows * columns // 2, 2))
        codes = narrow(pairs, 1, 0, 1) + narrow(pairs, 1, 1, 1) * 16
    signed = as_type(where(codes > 127, codes - 256, codes), DType.INT8)
    return reshape_to(signed, (columns * bits // 8, rows))


def unpack(packed: Tensor, bits: int, arch: int) -> Tensor:
    """The int32 levels that `pack` was given."""
    rows, columns = packed.dims[1], packed.dims[0] * (8 // bits)
    tiles, order = _tiling(rows, columns, bits, arch)
    codes = as_type(packed, DType.INT32) % 256
    if bits == 4:
        codes = reshape_to(codes, (*packed.dims, 1))
        codes = concat([codes % 16, codes // 16], 2)
    codes = reshape_to(codes, tuple(tiles[axis] for axis in order))
    codes = transpose(codes, tuple(map(order.index, range(len(order)))))
    return reshape_to(codes, (rows, columns)) - (1 << (bits - 1))
