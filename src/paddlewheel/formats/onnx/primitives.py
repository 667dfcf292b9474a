"""The primitives as ONNX nodes, in the forms that `rewrites` leaves them in."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from paddlewheel.formats.onnx.graph import Graph, Wire, translates, value_info
from paddlewheel.formats.onnx.windows import output_padding
from paddlewheel.ir.dims import Dims, Extent, are_known, if_negative, product, smaller
from paddlewheel.ir.dtypes import DType, Kind
from paddlewheel.ir.graph import Block, TensorType
from paddlewheel.ops.nn.windows import Window
from paddlewheel.ops.rules import with_size
from paddlewheel.tensor.tensor import Tensor

_BEFORE_THE_START = -(2**31)
_FLAG, _COUNT = TensorType((), DType.BOOL), TensorType((), DType.INT64)
_SAME_NAME = """
    abs add floor ceil sign sqrt exp log erf sigmoid equal where
    sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh
"""
_NODES = {
    **{name: name.title() for name in _SAME_NAME.split()},
    "subtract": "Sub",
    "multiply": "Mul",
    "divide": "Div",
    "negative": "Neg",
    "rint": "Round",
    "maximum": "Max",
    "minimum": "Min",
    "elementwise_pow": "Pow",
    "less_than": "Less",
    "greater_than": "Greater",
    "isnan": "IsNaN",
    "isinf": "IsInf",
    "matrix_product": "MatMul",
}


def _plain(kind: str, graph: Graph, *operands: Tensor) -> Wire:
    return graph.node(kind, *operands)


def _bitwise(kind: str, graph: Graph, *operands: Tensor) -> Wire:
    if operands[0].dtype is DType.BOOL:
        return graph.node(kind, *operands)
    graph.require(18)
    return graph.node(f"Bitwise{kind}", *operands)


def _reduce(kind: str, graph: Graph, x: Tensor, axes: tuple[int, ...]) -> Wire:
    if not axes:
        return x
    if graph.opset >= (13 if kind == "ReduceSum" else 18):
        return graph.node(kind, x, graph.sizes(axes))
    return graph.node(kind, x, axes=axes)


def _arg_extreme(
    kind: str, graph: Graph, x: Tensor, axis: int, keepdims: bool, flatten: bool, dtype: DType
) -> Wire:
    if flatten or not x.ndim:
        found = graph.reshape(graph.node(kind, graph.reshape(x, [-1])), (1,) * x.ndim * keepdims)
    else:
        found = graph.node(kind, x, axis=axis % x.ndim, keepdims=int(keepdims))
    return found if dtype is DType.INT64 else graph.cast(found, dtype)


for _name, _kind in _NODES.items():
    translates(_name)(partial(_plain, _kind))
for _name in ("and", "or", "xor", "not"):
    translates(f"bitwise_{_name}")(partial(_bitwise, _name.title()))
for _name in ("sum", "prod", "max", "min"):
    translates(f"reduce_{_name}")(partial(_reduce, f"Reduce{_name.title()}"))
for _name in ("max", "min"):
    translates(f"arg{_name}")(partial(_arg_extreme, f"Arg{_name.title()}"))

translates("constant")(lambda graph, literal: literal.array)
translates("cast")(Graph.cast)
translates("reshape_to")(Graph.reshape)
translates("reshape")(lambda graph, x, shape: graph.node("Reshape", x, graph.sizes(shape)))
translates("concat")(lambda graph, x, axis: graph.node("Concat", *x, axis=axis))
translates("size_as_tensor")(lambda graph, size: graph.reshape(graph.sizes([size]), ()))


@translates("broadcast_to")
def _(graph: Graph, x: Tensor, shape: Dims) -> Wire:
    if 0 in shape:  # ONNX Runtime would drop an Expand to an empty shape as a no-op
        nothing = np.empty(0, x.dtype.numpy)
        return nothing.reshape(shape) if are_known(shape) else graph.reshape(nothing, shape)
    return graph.node("Expand", x, graph.sizes(shape))


def _divisor(graph: Graph, y: Tensor) -> Wire:
    """`y` with 1 in place of -1, since dividing the lowest integer by -1 would crash the runtime."""
    if y.dtype.numpy.kind == "u" or (y._data.constant is not None and -1 not in y._data.constant):
        return y
    return graph.node("Where", graph.node("Equal", y, np.array(-1, y.dtype.numpy)), graph.node("Neg", y), y)


@translates("remainder")
def _(graph: Graph, x: Tensor, y: Tensor) -> Wire:
    if x.dtype.kind is not Kind.FLOAT:
        return graph.node("Mod", x, _divisor(graph, y))
    rest = graph.node("Mod", x, y, fmod=1)  # with the sign of `x`
    signs = graph.node("Mul", graph.node("Sign", rest), graph.node("Sign", y))
    is_opposed = graph.node("Less", signs, np.zeros((), x.dtype.numpy))
    return graph.node("Where", is_opposed, graph.node("Add", rest, y), rest)


@translates("floor_divide")
def _(graph: Graph, x: Tensor, y: Tensor) -> Wire:
    """Only integers get here.

    Div rounds toward zero, so it is 1 too high where its remainder is not Mod's.
    """
    divisor = _divisor(graph, y)
    quotient = graph.node("Div", x, divisor)
    rest = graph.node("Sub", x, graph.node("Mul", quotient, divisor))
    is_high = graph.node("Not", graph.node("Equal", rest, graph.node("Mod", x, divisor)))
    floored = graph.node("Sub", quotient, graph.cast(is_high, x.dtype))
    return floored if divisor is y else graph.node("Mul", floored, graph.node("Div", y, divisor))


@translates("transpose")
def _(graph: Graph, x: Tensor, perm: tuple[int, ...]) -> Wire:
    return graph.node("Transpose", x, perm=[axis % x.ndim for axis in perm]) if perm else x


@translates("extract_slice")
def _(graph: Graph, x: Tensor, starts: Dims, sizes: Dims, steps: Dims) -> Wire:
    cuts = []
    for axis, (start, size, step) in enumerate(zip(starts, sizes, steps)):
        stop = start + size * step
        if not (isinstance(step, int) and step > 0):  # ONNX would count a negative bound from the end
            start, stop = (
                smaller(size, 1) * at for at in (start, if_negative(stop, _BEFORE_THE_START, stop))
            )
        if (start, size, step) != (0, x.dims[axis], 1):
            cuts.append((start, stop, axis, step))
    return graph.node("Slice", x, *map(graph.sizes, zip(*cuts))) if cuts else x


@translates("iota")
def _(graph: Graph, length: Extent) -> Wire:
    stop = graph.reshape(graph.sizes([length]), ())
    return graph.node("Range", np.array(0, np.int64), stop, np.array(1, np.int64))


@translates("cumsum")
def _(graph: Graph, x: Tensor, axis: int, flatten: bool, exclusive: bool, reverse: bool) -> Wire:
    terms = graph.reshape(x, [product(x.dims)]) if flatten or not x.ndim else x
    sums = graph.node(
        "CumSum", terms, np.array(axis, np.int64), exclusive=int(exclusive), reverse=int(reverse)
    )
    return sums if x.ndim or flatten else graph.reshape(sums, ())


@translates("take")
def _(graph: Graph, x: Tensor, indices: Sequence[Tensor], axis: int) -> Wire:
    return graph.node("Gather", x, graph.cast(indices[0], DType.INT64), axis=axis)


@translates("put")
def _(graph: Graph, x: Tensor, indices: Sequence[Tensor], values: Tensor, axis: int, combine: str) -> Wire:
    """ScatterND is avoided, because ONNX Runtime runs it on several threads even where indices repeat."""
    (count,), attributes = indices[0].dims, {}
    if combine != "assign":
        graph.require(16 if combine in ("add", "multiply") else 18)
        attributes["reduction"] = combine[:3]
    index = graph.reshape(graph.cast(indices[0], DType.INT64), with_size((1,) * x.ndim, axis, count))
    shape = graph.sizes(with_size(x.dims, axis, count))
    spread = (graph.node("Expand", each, shape) for each in (index, values))
    return graph.node("ScatterElements", x, *spread, axis=axis, **attributes)


@translates("ranking")
def _(graph: Graph, x: Tensor, count: Extent, descending: bool) -> Wire:
    return graph.node_of_several(2, "TopK", x, graph.sizes([count]), largest=int(descending))[1]


@translates("nonzero", when=lambda condition: condition.ndim)
def _(graph: Graph, condition: Tensor) -> Wire:
    return graph.node("Transpose", graph.node("NonZero", graph.cast(condition, DType.BOOL)))


@translates("append")
def _(graph: Graph, flat: Tensor, x: Tensor) -> Wire:
    return graph.node("Concat", flat, graph.node("Reshape", x, graph.sizes([-1])), axis=0)


def window_attributes(window: Window) -> dict[str, Any]:
    dilated = {"dilations": window.dilation} if set(window.dilation) != {1} else {}
    return {
        "kernel_shape": window.size,
        "strides": window.stride,
        "pads": window.before + window.after,
    } | dilated


def _has_fixed_window(*args: Any) -> bool:
    return all(are_known(part) for arg in args if isinstance(arg, Window) for part in arg)


@translates("convolve", when=_has_fixed_window)
def _(graph: Graph, x: Tensor, filter: Tensor, window: Window, groups: int) -> Wire:
    return graph.node("Conv", x, filter, group=groups, **window_attributes(window))


@translates("convolve_transposed", when=_has_fixed_window)
def _(graph: Graph, g: Tensor, filter: Tensor, window: Window, groups: int, shape: Dims) -> Wire:
    extra = output_padding(g, window, shape)
    return graph.node(
        "ConvTranspose", g, filter, group=groups, output_padding=extra, **window_attributes(window)
    )


@translates("window_max", when=_has_fixed_window)
def _(graph: Graph, x: Tensor, window: Window) -> Wire:
    return graph.node("MaxPool", x, **window_attributes(window))


def _result_types(block: Block) -> list[TensorType]:
    return [value.type for value in block.results]


@translates("if")
def _(
    graph: Graph, condition: Tensor, operands: Sequence[Tensor], then: Block, otherwise: Block
) -> list[str]:
    branches = {}
    for name, block in (("then_branch", then), ("else_branch", otherwise)):
        inner = graph.nested()
        branches[name] = inner.finish([], inner.translate(block, operands), _result_types(block))
    return graph.node_of_several(len(then.results), "If", graph.reshape(condition, ()), **branches)


@translates("while")
def _(
    graph: Graph, condition: Tensor, carried: Sequence[Tensor], captured: Sequence[Tensor], body: Block
) -> list[str]:
    types = [_COUNT, _FLAG, *(value.type for value in body.arguments[: len(carried)])]
    names = [graph.shared.unique_name("carried") for _ in types]
    inner = graph.nested()
    flag, *following = inner.translate(body, [*names[2:], *captured])
    proto = inner.finish([*map(value_info, names, types)], [inner.reshape(flag, ()), *following], types[1:])
    return graph.node_of_several(len(carried), "Loop", "", graph.reshape(condition, ()), *carried, body=proto)


@translates("scan")
def _(
    graph: Graph,
    sequences: Sequence[Tensor],
    carried: Sequence[Tensor],
    captured: Sequence[Tensor],
    body: Block,
) -> list[str]:
    """Written as a counted Loop, which unlike Scan allows zero steps. Loop gives the carried values first."""
    types = [_COUNT, _FLAG, *(value.type for value in body.arguments[len(sequences) :][: len(carried)])]
    names, stacked = [graph.shared.unique_name("carried") for _ in types], len(body.results) - len(carried)
    inner = graph.nested()
    steps = [inner.node("Gather", x, names[0]) for x in sequences]
    results = [*zip(inner.translate(body, [*steps, *names[2:], *captured]), _result_types(body))]
    ordered = [(names[1], _FLAG), *results[stacked:], *results[:stacked]]
    proto = inner.finish([*map(value_info, names, types)], *zip(*ordered))
    count = graph.reshape(graph.sizes(sequences[0].dims[:1]), ())
    outputs = graph.node_of_several(len(results), "Loop", count, np.array(True), *carried, body=proto)
    return [*outputs[len(carried) :], *outputs[: len(carried)]]
