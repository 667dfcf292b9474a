"""Composite ops that ONNX has one node for. Where `when` does not hold, the decomposition is exported."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from paddlewheel.formats.onnx.graph import Graph, Wire, element_type, translates
from paddlewheel.formats.onnx.primitives import window_attributes
from paddlewheel.formats.onnx.windows import is_pool_padding
from paddlewheel.ir.dims import Dims, Extent, are_known
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import find
from paddlewheel.ops.nn.windows import Window
from paddlewheel.tensor.tensor import Tensor

_ACTIVATIONS = {
    "relu": ("Relu",),
    "leaky_relu": ("LeakyRelu", "alpha"),
    "elu": ("Elu", "alpha"),
    "selu": ("Selu", "gamma", "alpha"),
    "hardsigmoid": ("HardSigmoid", "alpha", "beta"),
    "hardswish": ("HardSwish",),
}
"""For each op: the kind of node, then the node's names for the op's attributes."""
_CELLS = {
    "LSTM": ("LSTM", (0, 3, 1, 2)),
    "GRU": ("GRU", (1, 0, 2)),
    "RNN_TANH": ("RNN", (0,)),
    "RNN_RELU": ("RNN", (0,)),
}
"""For each mode of `rnn`: the kind of node, and the indices of Paddle's gates in the node's order."""


def _float(number: Any) -> Wire:
    return np.array(number, np.float32)


def _are_numbers(*args: Any) -> bool:
    return all(isinstance(arg, int | float) for arg in args)


def _all_float32(*args: Any) -> bool:
    return all(x.dtype is DType.FLOAT32 for x in find(Tensor, args))


def _activation(kind: str, names: Sequence[str], graph: Graph, x: Tensor, *settings: float) -> Wire:
    return graph.node(kind, x, **dict(zip(names, map(float, settings))))


for _name, (_kind, *_names) in _ACTIVATIONS.items():
    translates(_name, since=14 * (_name == "hardswish"), when=lambda x, *rest: _are_numbers(*rest))(
        partial(_activation, _kind, _names)
    )


@translates("relu6", "hardtanh", when=lambda x, *bounds: _are_numbers(*bounds))
def _(graph: Graph, x: Tensor, low: float = 0, high: float = 6) -> Wire:
    return graph.node("Clip", x, _float(low), _float(high))


def _softmax(kind: str, graph: Graph, x: Tensor, axis: int) -> Wire:
    if graph.opset >= 13 or axis in (-1, x.ndim - 1):
        return graph.node(kind, x, axis=axis)
    swap = list(range(x.ndim))  # the older node spans all axes from `axis` on
    swap[axis], swap[-1] = swap[-1], swap[axis]
    return graph.node(
        "Transpose", graph.node(kind, graph.node("Transpose", x, perm=swap), axis=-1), perm=swap
    )


translates("softmax", when=lambda x, axis: x.ndim)(partial(_softmax, "Softmax"))
translates("log_softmax", when=lambda x, axis: x.ndim)(partial(_softmax, "LogSoftmax"))


def _parameter(graph: Graph, x: Tensor | None, dims: Dims, default: float) -> Wire:
    if x is None:
        return graph.node("Expand", _float(default), graph.sizes(dims))
    return x if x.dims == dims else graph.reshape(x, dims)


def _uses_running_statistics(x: Tensor, *args: Any) -> bool:
    is_test, _, _, data_format, use_global_stats, trainable_statistics = args[4:]
    is_fixed = use_global_stats or (is_test and not trainable_statistics)
    return is_fixed and (x.ndim == 2 or not data_format.endswith("C")) and _all_float32(*args)


@translates("batch_norm", when=_uses_running_statistics, results=1)
def _(graph: Graph, x: Tensor, mean: Tensor, variance: Tensor, scale: Any, bias: Any, *settings: Any) -> Wire:
    given = zip((scale, bias, mean, variance), (1, 0, 0, 1))
    parameters = (_parameter(graph, each, x.dims[1:2], default) for each, default in given)
    return graph.node("BatchNormalization", x, *parameters, epsilon=float(settings[2]))


@translates("layer_norm", since=17, when=_all_float32, results=1)
def _(graph: Graph, x: Tensor, scale: Tensor | None, bias: Tensor | None, epsilon: float, axis: int) -> Wire:
    affine = _parameter(graph, scale, x.dims[axis:], 1), _parameter(graph, bias, x.dims[axis:], 0)
    return graph.node("LayerNormalization", x, *affine, axis=axis, epsilon=float(epsilon))


def _average_pool(
    x: Tensor, size: Dims, strides: Dims, paddings: Dims, *settings: Any
) -> dict[str, Any] | None:
    """The kind and attributes of the one node that computes this pooling, or None if there is no such node.

    Max pooling is exported through its decomposition into `window_max`.
    """
    ceil_mode, exclusive, data_format, pooling_type, global_pooling, adaptive, algorithm = settings
    if pooling_type != "avg" or data_format.endswith("C"):
        return None
    if global_pooling or (adaptive and set(size) == {1}):
        return {"kind": "GlobalAveragePool"}
    if adaptive or ceil_mode:
        return None
    window = Window.padded(x.dims[2:], size, strides, (1,) * len(size), paddings, algorithm)
    counts_alike = exclusive or window.before == window.after
    if not (is_pool_padding(window) and are_known(strides) and counts_alike):
        return None
    return {"kind": "AveragePool", "count_include_pad": int(not exclusive), **window_attributes(window)}


@translates("pool2d", "pool3d", when=_average_pool)
def _(graph: Graph, x: Tensor, *settings: Any) -> Wire:
    attributes = _average_pool(x, *settings) or {}
    return graph.node(attributes.pop("kind"), x, **attributes)


@translates("pad", when=lambda x, paddings, value: x.ndim and _are_numbers(value))
def _(graph: Graph, x: Tensor, paddings: Dims, value: float) -> Wire:
    return graph.node("Pad", x, graph.sizes(paddings[::2] + paddings[1::2]), _float(value))


def _may_leave_one_pixel(x: Tensor, sizes: Dims, scale: Sequence[float]) -> bool:
    if not scale:
        return 1 in sizes or not are_known(sizes)
    return min(scale) < 1 and any(not isinstance(size, int) or size * min(scale) < 2 for size in x.dims[2:])


def _resize_is_exact(mode: str, x: Tensor, *args: Any) -> bool:
    """Whether the Resize node gives the op's result.

    Runtimes compute positions and sizes in float32, so wherever they round, the scale factors must be exact.
    """
    data_format, _, _, _, scale, _, align_corners, _ = args[3:]
    if find(Tensor, args) or data_format.endswith("C"):
        return False
    if mode == "nearest":
        return bool(scale) and not align_corners and all(factor in range(1, 11) for factor in scale)
    if mode == "cubic" and not align_corners and _may_leave_one_pixel(x, args[5:7], scale):
        return False  # Paddle samples that pixel at -0.5, which no mode of ONNX does
    return all(float(factor).is_integer() or math.log2(factor).is_integer() for factor in scale)


def _resize(mode: str, graph: Graph, x: Tensor, *args: Any) -> Wire:
    *sizes, scale, _, align_corners, align_mode = args[4:]
    from_zero = mode == "nearest" or (mode == "linear" and align_mode == 1)
    centred = "pytorch_half_pixel" if x.ndim == 4 else "half_pixel"  # they differ for an output size of 1
    placing = "align_corners" if align_corners else "asymmetric" if from_zero else centred
    absent = "" if graph.opset >= 13 else _float([])
    if scale:
        target = [_float([1, 1, *scale * ((x.ndim - 2) // len(scale))])]
    else:
        target = [absent, graph.sizes([*x.dims[:2], *sizes[5 - x.ndim :]])]
    return graph.node(
        "Resize", x, absent, *target, mode=mode, coordinate_transformation_mode=placing, nearest_mode="floor"
    )


for _name, _kind in {
    "nearest": "nearest",
    "bilinear": "linear",
    "trilinear": "linear",
    "bicubic": "cubic",
}.items():
    translates(f"{_name}_interp", when=partial(_resize_is_exact, _kind))(partial(_resize, _kind))


def _is_plain_rnn(
    x: Tensor, state: Any, weights: Any, lengths: Any, _: Any, dropout: float, *rest: Any
) -> bool:
    """Whether the call has no active dropout and no sequence lengths.

    With lengths, runtimes differ on the final state of an empty sequence.
    """
    return lengths is None and (rest[-1] or not dropout)


@translates("rnn", when=_is_plain_rnn)
def _(
    graph: Graph, x: Tensor, state: Sequence[Tensor], weights: Sequence[Tensor], *settings: Any
) -> list[Wire]:
    is_bidirec, _, hidden, layers, mode = settings[3:8]
    (kind, gates), directions = _CELLS[mode], 1 + is_bidirec
    rows = np.concatenate([np.arange(hidden, dtype=np.int64) + gate * hidden for gate in gates])
    attributes = {
        "hidden_size": hidden,
        "direction": "bidirectional" if is_bidirec else "forward",
        "linear_before_reset": 1 if mode == "GRU" else None,
        "activations": ["Relu"] * directions if mode == "RNN_RELU" else None,
    }

    def stacked(parts: Sequence[Tensor], *dims: Extent) -> Wire:
        reordered = (graph.node("Gather", part, rows) for part in parts)
        return graph.reshape(graph.node("Concat", *reordered, axis=0), (directions, *dims))

    out: Wire = x
    finals = []
    for layer in range(layers):
        matrices, biases = (
            weights[2 * directions * at :][: 2 * directions] for at in (layer, layers + layer)
        )
        cell_weights = (
            stacked(matrices[::2], rows.size, -1),
            stacked(matrices[1::2], -1, hidden),
            stacked(biases, -1),
        )
        cells = np.arange(directions, dtype=np.int64) + layer * directions
        initial = (graph.node("Gather", part, cells) for part in state)
        steps, *final = graph.node_of_several(
            1 + len(state), kind, out, *cell_weights, "", *initial, **attributes
        )
        out = graph.reshape(
            graph.node("Transpose", steps, perm=(0, 2, 1, 3)), (*x.dims[:2], directions * hidden)
        )
        finals.append(final)
    last = [graph.node("Concat", *parts, axis=0) for parts in zip(*finals)]
    if x.dims[0] == 0 or not are_known(x.dims[:1]):  # after no steps, ONNX Runtime gives zeros
        has_steps = graph.cast(graph.sizes(x.dims[:1]), DType.BOOL)
        last = [graph.node("Where", has_steps, *pair) for pair in zip(last, state)]
    nothing = np.empty(0, np.uint8)
    return [out, nothing, *last, nothing]


def _random(graph: Graph, kind: str, shape: Dims, **attributes: Any) -> Wire:
    like = graph.node("ConstantOfShape", graph.sizes(shape))
    return graph.node(kind, like, dtype=element_type(DType.FLOAT32), **attributes)


@translates("uniform", when=lambda shape, dtype, low, high, seed, place: _are_numbers(low, high) and not seed)
def _(graph: Graph, shape: Dims, dtype: DType, low: float, high: float, *_: Any) -> Wire:
    return _random(graph, "RandomUniformLike", shape, low=float(low), high=float(high))


@translates("gaussian", when=lambda shape, mean, std, seed, *_: _are_numbers(mean, std) and not seed)
def _(graph: Graph, shape: Dims, mean: float, std: float, *_: Any) -> Wire:
    return _random(graph, "RandomNormalLike", shape, mean=float(mean), scale=float(std))
