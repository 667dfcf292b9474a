"""Translations of the legacy ops that need more than a renaming of their arguments."""

from __future__ import annotations

from functools import partial
from typing import Any

from paddlewheel.capture.arrays import TensorArray
from paddlewheel.formats.legacy.call import LegacyCall, Outputs, RewriteTable
from paddlewheel.ir.dims import product
from paddlewheel.ir.dtypes import DType
from paddlewheel.tensor.tensor import Tensor

REWRITES = RewriteTable()

_STARTS, _ENDS = "StartsTensor|StartsTensorList*|starts", "EndsTensor|EndsTensorList*|ends"
_COMPARISONS = "equal", "not_equal", "less_than", "less_equal", "greater_than", "greater_equal"
_VALUES = "bool_values", "fp16_values", "fp32_values", "fp64_values", "int32_values", "int64_values", "values"


def _aligned(call: LegacyCall, x: Tensor, rank: int, axis: int) -> Tensor:
    """`x` reshaped so that, when it is broadcast to `rank` axes, its first axis is at `axis`."""
    after = rank - axis - x.ndim
    if axis < 0 or x.ndim == rank or not after:
        return x
    # Paddle 1 allowed trailing axes of size 1 to reach past the last axis; those are dropped.
    return call.emit("reshape", x, shape=(*x.dims, *(1,) * after) if after > 0 else x.dims[:after])


def _broadcasting(name: str, call: LegacyCall) -> Tensor:
    operands = call["X"], call["Y"]
    rank = max(x.ndim for x in operands)
    return call.emit(name, *(_aligned(call, x, rank, call.get("axis", -1)) for x in operands))


for _legacy, _name in {
    "elementwise_add": "add",
    "elementwise_sub": "subtract",
    "elementwise_mul": "multiply",
    "elementwise_floordiv": "floor_divide",
    "elementwise_mod": "remainder",
    "elementwise_max": "maximum",
    "elementwise_min": "minimum",
    "elementwise_fmax": "fmax",
    "elementwise_fmin": "fmin",
    "elementwise_heaviside": "heaviside",
    "elementwise_pow": "elementwise_pow",
    **{name: name for name in _COMPARISONS},
}.items():
    REWRITES.register(_legacy)(partial(_broadcasting, _name))


@REWRITES.register("elementwise_div")
def _(call: LegacyCall) -> Tensor:
    """Integers are divided as in C."""
    is_exact = not (call["X"].dtype.is_inexact or call["Y"].dtype.is_inexact)
    return _broadcasting("trunc_divide" if is_exact else "divide", call)


@REWRITES.register("assign")
def _(call: LegacyCall) -> Any:
    x = call["X"]
    return x if isinstance(x, TensorArray) else call.emit("assign", x)


@REWRITES.register("affine_channel")
def _(call: LegacyCall) -> Tensor:
    x, axis = call["X"], -1 if call.get("data_layout") == "NHWC" else 1
    scale, bias = (_aligned(call, call[slot], x.ndim, axis) for slot in ("Scale", "Bias"))
    return x * scale + bias


@REWRITES.register("hard_swish")
def _(call: LegacyCall) -> Tensor:
    x = call["X"]
    limit, scale, offset = call.get("threshold", 6), call.get("scale", 6), call.get("offset", 3)
    if (limit, scale, offset) == (6, 6, 3):
        return call.emit("hardswish", x)
    return x * call.emit("clip", x + offset, min=0, max=limit) / scale


@REWRITES.register("swish")
def _(call: LegacyCall) -> Tensor:
    x, beta = call["X"], call.get("beta", 1)
    return call.emit("swish", x) if beta == 1 else x * call.emit("sigmoid", x * beta)


@REWRITES.register("relu6")
def _(call: LegacyCall) -> Tensor:
    x, limit = call["X"], call.get("threshold", 6)
    return call.emit("relu6", x) if limit == 6 else call.emit("clip", x, min=0, max=limit)


@REWRITES.register("pow")
def _(call: LegacyCall) -> Tensor:
    x, factor = call["X"], call.get("FactorTensor|factor", 1)
    return call.emit("elementwise_pow" if isinstance(factor, Tensor) else "pow", x, factor)


@REWRITES.register("matmul")
def _(call: LegacyCall) -> Tensor:
    out = call.emit("matmul", call["X"], call["Y"], *(call.get(f"transpose_{x}", False) for x in "XY"))
    return out if (alpha := call.get("alpha", 1)) == 1 else call.emit("scale", out, alpha)


def _as_matrix(call: LegacyCall, x: Tensor, axis: int) -> Tensor:
    return call.emit("reshape", x, shape=(product(x.dims[:axis]), product(x.dims[axis:])))


@REWRITES.register("mul")
def _(call: LegacyCall) -> Tensor:
    x, y, x_axis, y_axis = call["X"], call["Y"], call.get("x_num_col_dims", 1), call.get("y_num_col_dims", 1)
    out = call.emit("matmul", _as_matrix(call, x, x_axis), _as_matrix(call, y, y_axis))
    return call.emit("reshape", out, shape=x.dims[:x_axis] + y.dims[y_axis:])


@REWRITES.register("fc")
def _(call: LegacyCall) -> Tensor:
    if call.get("padding_weights"):
        raise ValueError("its weights are padded; use the model as it was before optimisation")
    x, weight, axis = call["Input"], call["W"], call.get("in_num_col_dims", 1)
    out = call.emit("matmul", _as_matrix(call, x, axis), weight) + call.get("Bias", 0)
    out = call.emit("reshape", out, shape=x.dims[:axis] + weight.dims[1:])
    return call.emit(activation, out) if (activation := call.get("activation_type")) else out


@REWRITES.register("flatten", "flatten2")
def _(call: LegacyCall) -> Tensor:
    return _as_matrix(call, call["X"], call.get("axis", 1))


@REWRITES.register("lookup_table")
def _(call: LegacyCall) -> Tensor:
    ids = call.emit("squeeze", call["Ids"], axis=-1)
    return call.emit("embedding", ids, call["W"], padding_idx=call.get("padding_idx", -1))


@REWRITES.register("pad2d")
def _(call: LegacyCall) -> Tensor:
    given = call["Paddings|paddings"]
    top, bottom, left, right = call.builder.sizes.as_dims(given) if isinstance(given, Tensor) else given
    mode = call.get("mode", "constant")
    depth, layout = (1, "NDHWC") if call.get("data_format") == "NHWC" else (2, "NCDHW")
    padded = call.emit(
        "pad3d",
        call.emit("unsqueeze", call["X"], axis=depth),
        paddings=(left, right, top, bottom, 0, 0),
        mode="replicate" if mode == "edge" else mode,
        pad_value=call.get("pad_value", 0.0),
        data_format=layout,
    )
    return call.emit("squeeze", padded, axis=depth)


@REWRITES.register("split")
def _(call: LegacyCall) -> Any:
    x, axis = call["X"], call.get("AxisTensor|axis", 0)
    if sections := call.get("SectionsTensorList*|sections"):
        return call.emit_list("split", x, sections=sections, axis=axis)
    return call.emit_list("split_with_num", x, num=call["num"], axis=axis)


@REWRITES.register("slice")
def _(call: LegacyCall) -> Tensor:
    x, starts, dropped = call["Input"], call[_STARTS], call.get("decrease_axis", ())
    if not isinstance(x, TensorArray):
        return call.emit(
            "slice", x, axes=call["axes"], starts=starts, ends=call[_ENDS], decrease_axis=dropped
        )
    if not dropped:
        raise ValueError("only one tensor at a time can be taken from an array")
    return x[starts if isinstance(starts, Tensor) else starts[0]]


@REWRITES.register("strided_slice")
def _(call: LegacyCall) -> Tensor:
    steps = call["StridesTensor|StridesTensorList*|strides"]
    out = call.emit("strided_slice", call["Input"], call["axes"], call[_STARTS], call[_ENDS], steps)
    return call.emit("squeeze", out, axis=axes) if (axes := call.get("decrease_axis")) else out


def _values(call: LegacyCall) -> tuple[Any, ...]:
    """The constant elements of an op. Before Paddle 2.5, each dtype had an attribute of its own for them."""
    return next(filter(None, map(call.get, _VALUES)), ())


@REWRITES.register("set_value")
def _(call: LegacyCall) -> Tensor:
    x, axes = call["Input"], call["axes"]
    where = {
        "starts": call[_STARTS],
        "ends": call[_ENDS],
        "steps": call.get("StepsTensorList*|steps") or (1,) * len(axes),
        "axes": axes,
        "decrease_axes": call.get("decrease_axes", ()),
        "none_axes": call.get("none_axes", ()),
    }
    if (value := call.get("ValueTensor")) is not None:
        return call.emit("set_value_with_tensor", x, value, **where)
    return call.emit("set_value", x, **where, shape=call["shape"], values=_values(call))


@REWRITES.register("assign_value")
def _(call: LegacyCall) -> Tensor:
    return call.emit("assign_value", shape=call["shape"], dtype=call.dtype(), values=_values(call))


@REWRITES.register("fill_constant_batch_size_like")
def _(call: LegacyCall) -> Tensor:
    shape = list(call["shape"])
    shape[call.get("output_dim_idx", 0)] = call["Input"].dims[call.get("input_dim_idx", 0)]
    return call.emit("full", shape, float(call.get("str_value") or call.get("value", 0)), call.dtype())


@REWRITES.register("eye")
def _(call: LegacyCall) -> Tensor:
    rows, columns = call["num_rows"], call.get("num_columns", -1)
    return call.emit("eye", rows, rows if isinstance(columns, int) and columns < 0 else columns, call.dtype())


@REWRITES.register("repeat_interleave")
def _(call: LegacyCall) -> Tensor:
    repeats = call["RepeatsTensor|Repeats"]
    name = "repeat_interleave_with_tensor_index" if isinstance(repeats, Tensor) else "repeat_interleave"
    return call.emit(name, call["X"], repeats, axis=call.get("dim", 0))


@REWRITES.register("unique")
def _(call: LegacyCall) -> Outputs:
    if not call.get("is_sorted"):
        raise ValueError("Paddle 1's form, which does not sort, is not supported")
    results = call.builder.record(
        "unique", [call["X"], True, True, True, call.get("axis", ()), call.dtype()], {}
    )
    return dict(zip(("Out", "Indices", "Index", "Counts"), results))


@REWRITES.register("tril_triu")
def _(call: LegacyCall) -> Tensor:
    return call.emit("tril" if call.get("lower") else "triu", call["X"], diagonal=call.get("diagonal", 0))


@REWRITES.register("write_to_array")
def _(call: LegacyCall) -> TensorArray:
    array = call.variable(call.op.outputs["Out"][0])
    array[call["I"]] = call["X"]
    return array


@REWRITES.register("read_from_array")
def _(call: LegacyCall) -> Tensor:
    return call["X"][call["I"]]


@REWRITES.register("lod_array_length")
def _(call: LegacyCall) -> Tensor:
    return call["X"].length()


@REWRITES.register("tensor_array_to_tensor")
def _(call: LegacyCall) -> Outputs:
    joined, sizes = call["X"].joined(call.get("axis", 0), call.get("use_stack", False))
    return {"Out": joined, "OutIndex": call.emit("cast", sizes, DType.INT32)}
