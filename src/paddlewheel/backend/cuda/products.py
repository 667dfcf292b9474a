"""Matrix products and convolutions as calls of cuBLAS and cuDNN, with the copies that those need."""

from __future__ import annotations

import math
from collections.abc import Callable, Generator, Iterator, Sequence

from paddlewheel.backend.common.buffers import BufferView, Role, memory_order, temporary, zero
from paddlewheel.backend.common.formula import IDENTITY, BoundFormula, copy_loop
from paddlewheel.backend.common.launch import Launch, Materialisation
from paddlewheel.backend.common.product_views import channels_last, stack_rank_of
from paddlewheel.backend.cuda.c_api import ALIGNMENT, LibraryCall
from paddlewheel.backend.cuda.cublas import Matrix, Product, cublas_product
from paddlewheel.backend.cuda.cudnn import convolution as cudnn
from paddlewheel.backend.cuda.cudnn.convolution import Direction
from paddlewheel.backend.cuda.kernels.map_reduce import dense, map_reduce
from paddlewheel.ir.dims import smaller
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.casting import cast
from paddlewheel.ops.math.arithmetic import add
from paddlewheel.ops.nn.windows import Window


def is_aligned(x: BufferView) -> bool:
    return x.layout.offset % ALIGNMENT == 0


def _is_dense(x: BufferView, order: Sequence[int]) -> bool:
    return x.layout.transposed(order).is_row_major and is_aligned(x)


def _in_order(x: BufferView, order: Sequence[int]) -> Materialisation:
    return x if _is_dense(x, order) else (yield from dense(x, order))


def with_epilogue(
    epilogue: BoundFormula, order: Sequence[int], compute: Callable[[BufferView], Iterator[Launch]]
) -> Iterator[Launch]:
    """`compute` fills a dense tensor. A loop of our own follows, unless that can be the result itself."""
    out = epilogue.outputs[0]
    if epilogue.formula == IDENTITY and out.buffer.role is Role.TEMPORARY and _is_dense(out, order):
        yield from compute(out)
        return
    assert epilogue.produced is not None
    result = temporary(out.shape, epilogue.produced, order)
    yield from compute(result)
    yield from map_reduce(
        out.shape, order, BoundFormula(epilogue.formula, (result, *epilogue.inputs), epilogue.outputs)
    )


def _bias_of(epilogue: BoundFormula) -> BufferView | None:
    """The row that the epilogue adds to the product, if it does nothing else but widen and round."""
    formula, (out, *others), dtype = epilogue.formula, epilogue.outputs, epilogue.produced
    if others or len(epilogue.inputs) != 1 or not out.dtype is epilogue.inputs[0].dtype is dtype:
        return None
    terms: list[Sequence[int]] = [[0], [1]]
    for form, operands, attributes in formula.steps:
        if not (
            form is add.scalar_form or (form is cast.scalar_form and attributes[0] in (dtype, DType.FLOAT32))
        ):
            return None
        terms.append(sorted(term for number in operands for term in terms[number]))
    (bias,) = epilogue.inputs
    is_row = not any(bias.strides[:-1]) and bias.strides[-1] == bias.dtype.itemsize and is_aligned(bias)
    return bias if is_row and terms[formula.outputs[0]] == [0, 1] else None


def _as_stack(
    x: BufferView, shape: tuple[int, int, int]
) -> Generator[Launch, None, tuple[BufferView, Matrix]]:
    """`x` as `[batch, rows, columns]`, with one of the last two axes contiguous."""
    for _ in range(2):
        if (layout := x.layout.reshaped(shape)) is not None and is_aligned(x):
            batch_stride, *strides = (stride // layout.itemsize for stride in layout.strides)
            for is_row_major, step in ((True, 1), (False, -1)):
                (lines, length), (leading, inner) = shape[1:][::step], strides[::step]
                leading = length if lines == 1 else leading
                if (inner == 1 or length == 1) and leading >= length and batch_stride >= 0:
                    return x, Matrix(is_row_major, leading, batch_stride)
        *batch, rows, columns = range(len(x.shape))
        keeps_columns = x.shape[-2] == shape[1] and memory_order(x)[-1] == rows
        x = yield from dense(x, (*batch, columns, rows) if keeps_columns else None)
    raise AssertionError("a dense stack suits cuBLAS")


def matrix_product(
    epilogue: BoundFormula, x: BufferView, y: BufferView, is_convolution: bool = False
) -> Iterator[Launch]:
    *batch, rows, columns = epilogue.outputs[0].shape
    depth, rank = x.shape[-1], len(batch)
    x, y = x.stretched((*batch, rows, depth)), y.stretched((*batch, depth, columns))
    stacked = stack_rank_of(y)
    count, rows = math.prod(batch[:stacked]), math.prod(batch[stacked:]) * rows
    x, left = yield from _as_stack(x, (count, rows, depth))
    y, right = yield from _as_stack(y.transposed(*range(stacked), rank, rank + 1), (count, depth, columns))
    has_bias_kernel = count == 1 and rows > 1 and x.dtype is epilogue.produced is not DType.FLOAT64
    bias = _bias_of(epilogue) if has_bias_kernel else None

    def multiply(out: BufferView) -> Iterator[Launch]:
        sizes = count, rows, columns, depth
        problem = Product(*sizes, left, right, x.dtype, out.dtype, bias is not None, is_convolution)
        yield LibraryCall.of(cublas_product, problem, [x, y, *([bias] if bias else [])], [out])

    rest = epilogue._replace(formula=IDENTITY, inputs=()) if bias else epilogue
    yield from with_epilogue(rest, range(rank + 2), multiply)


def _call(direction: Direction, window: Window, padding: Sequence[int], *tensors: BufferView) -> LibraryCall:
    """cuDNN knows two and three spatial axes, so a single one gets a second of size 1."""
    one = (1,) * (len(padding) == 1)
    shapes = tuple((*x.shape, *one) for x in tensors)
    geometry = (*window.stride, *one), (*window.dilation, *one), (*padding, *(0,) * len(one))
    problem = cudnn.Convolution(direction, shapes, *geometry, tensors[0].dtype)
    return LibraryCall.of(cudnn.cudnn_convolution, problem, tensors[:2], tensors[2:])


def _with_margins(x: BufferView, window: Window) -> tuple[BufferView, BufferView, list[int]]:
    """cuDNN pads symmetrically. Gives an image with room for the rest, `x`'s part of it, and the padding."""
    padding = [*map(smaller, window.before, window.after)]
    spatial = (
        size + a + b - 2 * p for size, a, b, p in zip(x.shape[2:], window.before, window.after, padding)
    )
    whole = temporary((*x.shape[:2], *spatial), x.dtype, cudnn.memory_order(len(x.shape), x.dtype))
    starts = 0, 0, *(before - p for before, p in zip(window.before, padding))
    return whole, whole.laid_out(whole.layout.sliced(starts, x.shape, (1,) * len(starts))), padding


def _padded(x: BufferView, window: Window) -> Generator[Launch, None, tuple[BufferView, Sequence[int]]]:
    if window.before == window.after:
        return (yield from _in_order(x, cudnn.memory_order(len(x.shape), x.dtype))), window.before
    whole, inner, padding = _with_margins(x, window)
    yield from map_reduce(*copy_loop(zero(x.dtype), whole))
    yield from map_reduce(*copy_loop(x, inner))
    return whole, padding


def convolve(
    epilogue: BoundFormula, x: BufferView, filter: BufferView, window: Window, groups: int
) -> Iterator[Launch]:
    if (
        groups == 1
        and all(n == 1 for n in (*window.size, *window.stride))
        and not any(window.before + window.after)
    ):
        # cuBLAS plans a new size sooner than cuDNN, and adds the bias.
        yield from matrix_product(
            epilogue.map(channels_last), channels_last(x), filter.transposed(1, 0), True
        )
        return
    order = cudnn.memory_order(len(x.shape), x.dtype)
    x, padding = yield from _padded(x, window)
    filter = yield from _in_order(filter, order)
    yield from with_epilogue(
        epilogue, order, lambda out: iter([_call(Direction.FORWARD, window, padding, x, filter, out)])
    )


def convolve_transposed(
    epilogue: BoundFormula, g: BufferView, filter: BufferView, window: Window, *_: object
) -> Iterator[Launch]:
    order = cudnn.memory_order(len(g.shape), g.dtype)
    g, filter = (yield from _in_order(g, order)), (yield from _in_order(filter, order))

    def spread(out: BufferView) -> Iterator[Launch]:
        if window.before == window.after:
            yield _call(Direction.DATA_GRADIENT, window, window.before, g, filter, out)
            return
        whole, inner, padding = _with_margins(out, window)
        yield _call(Direction.DATA_GRADIENT, window, padding, g, filter, whole)
        yield from map_reduce(*copy_loop(inner, out))

    yield from with_epilogue(epilogue, order, spread)


def correlate(
    epilogue: BoundFormula, x: BufferView, g: BufferView, window: Window, _: int
) -> Iterator[Launch]:
    order = cudnn.memory_order(len(x.shape), x.dtype)
    (x, padding), g = (yield from _padded(x, window)), (yield from _in_order(g, order))
    yield from with_epilogue(
        epilogue, order, lambda out: iter([_call(Direction.FILTER_GRADIENT, window, padding, x, g, out)])
    )
