"""The table of legacy ops, with the translation of each into pd_ops."""

from __future__ import annotations

from collections.abc import Callable

from paddlewheel.formats.legacy.call import LegacyCall, LegacyTranslation, renamed
from paddlewheel.formats.legacy.detection import DETECTION_OPS
from paddlewheel.formats.legacy.quantization import QUANTIZATION_OPS
from paddlewheel.formats.legacy.recurrent import RECURRENT_OPS
from paddlewheel.formats.legacy.rewrites import REWRITES
from paddlewheel.formats.legacy.sequences import SEQUENCE_OPS
from paddlewheel.ir.dtypes import DType

_UNARY = """abs acos acosh asin asinh atan atanh bitwise_not ceil celu cos cosh cumsum elu erf exp expm1 flip
floor gelu log log10 log1p log2 log_softmax logical_not logsigmoid logsumexp maxout mish p_norm pad
channel_shuffle pixel_shuffle pixel_unshuffle reciprocal relu round rsqrt selu sigmoid sign silu sin sinh
softmax softplus softsign sqrt square stanh tan tanh tanh_shrink temporal_shift thresholded_relu trunc
share_data angle as_complex as_real bernoulli cholesky conj cumprod digamma erfinv fft_c2c fft_c2r fft_r2c
fill_diagonal frame gumbel_softmax imag is_empty lgamma logcumsumexp logit matrix_power overlap_add real
renorm"""
_BINARY = """bmm dot bitwise_and bitwise_or bitwise_xor logical_and logical_or logical_xor complex dist
equal_all fill_diagonal_tensor kron solve triangular_solve"""
_POOLING = {
    "ceil_mode": False,
    "exclusive": True,
    "global_pooling": False,
    "adaptive": False,
    "padding_algorithm": "EXPLICIT",
}
_NORMALISING = {"momentum": 0.9, "epsilon": 1e-5, "use_global_stats": False, "trainable_statistics": False}
_SHAPE = "ShapeTensor|ShapeTensorList*|shape"


def _layout(call: LegacyCall) -> str:
    """The data format of a call. Old files write "AnyLayout" for the default, NCHW."""
    layout = call.get("data_layout|data_format", "AnyLayout")
    return "NCHW" if layout == "AnyLayout" else layout


def _layout_3d(call: LegacyCall) -> str:
    return "NDHWC" if _layout(call) in ("NHWC", "NDHWC") else "NCDHW"


def _reduced_axes(call: LegacyCall) -> object:
    return () if call.get("reduce_all") else call.get("AxisTensor|AxisTensorList*|dim", (0,))


def _fill_value(call: LegacyCall) -> object:
    """The value of `fill_constant`. `str_value` is preferred, since `value` is rounded to float32."""
    if (text := call.get("str_value")) and "ValueTensor" not in call.op.inputs:
        return int(text) if text.lstrip("-").isdigit() else float(text)
    return call.get("ValueTensor|value", 0)


def _scale_factors(call: LegacyCall) -> tuple[float, ...]:
    """An interpolation's factor for each axis.

    Ops before `_v2` have one factor for all axes, or 0 for none.
    """
    scale = call.get("scale", ())
    return scale if isinstance(scale, tuple) else (scale,) * (call["X"].ndim - 2) * (scale > 0)


def _unfused_input(call: LegacyCall) -> object:
    """A convolution's input. Refuses a convolution into which oneDNN's passes have fused further ops."""
    if call.op.inputs.keys() - {"Input", "Filter"} or call.get("fuse_activation"):
        raise ValueError("other ops are fused into it; use the model as it was before optimisation")
    return call["Input"]


def _convolution(name: str, layout: Callable[[LegacyCall], object]) -> LegacyTranslation:
    return renamed(name, "", "Output", input=_unfused_input, x="Input", filter="Filter", data_format=layout)


def _in_test_mode(call: LegacyCall) -> bool:
    return bool(call.get("is_test", True))


_batch_norm = renamed(
    "batch_norm", "X Mean Variance Scale Bias", "Y", _NORMALISING, data_format=_layout, is_test=_in_test_mode
)

TRANSLATIONS: dict[str, LegacyTranslation] = {
    **REWRITES,
    **DETECTION_OPS,
    **SEQUENCE_OPS,
    **RECURRENT_OPS,
    **QUANTIZATION_OPS,
    **{name: renamed(name) for name in _UNARY.split()},
    **{name: renamed(name, "X Y") for name in _BINARY.split()},
    **{f"{name}_v2": renamed(name) for name in ("isfinite", "isinf", "isnan")},
    # Activations
    "brelu": renamed("hardtanh"),
    "hard_shrink": renamed("hardshrink"),
    "hard_sigmoid": renamed("hardsigmoid"),
    "leaky_relu": renamed("leaky_relu", negative_slope="alpha"),
    "prelu": renamed("prelu", "X Alpha"),
    "softshrink": renamed("softshrink", threshold="lambda"),
    # Layers
    **{
        name: _convolution(name, _layout)
        for name in ("conv2d", "depthwise_conv2d", "conv2d_transpose", "depthwise_conv2d_transpose")
    },
    **{name: _convolution(name, _layout_3d) for name in ("conv3d", "conv3d_transpose")},
    "pool2d": renamed(
        "pool2d",
        defaults={**_POOLING, "strides": (1, 1), "paddings": (0, 0)},
        kernel_size="ksize",
        data_format=_layout,
    ),
    "pool3d": renamed(
        "pool3d",
        defaults={**_POOLING, "strides": (1, 1, 1), "paddings": (0, 0, 0)},
        kernel_size="ksize",
        data_format=_layout_3d,
    ),
    **{
        name: renamed(name, "X", "Out Mask", kernel_size="ksize")
        for name in ("max_pool2d_with_index", "max_pool3d_with_index")
    },
    "batch_norm": _batch_norm,
    "sync_batch_norm": _batch_norm,
    "layer_norm": renamed("layer_norm", "X Scale Bias", "Y"),
    "group_norm": renamed("group_norm", "X Scale Bias", "Y", data_format=_layout),
    "instance_norm": renamed("instance_norm", "X Scale Bias", "Y"),
    "norm": renamed("norm", "X", "Out Norm", defaults={"epsilon": 1e-10}),
    "lrn": renamed("lrn", "X", "Out MidOut"),
    "bilinear_tensor_product": renamed("bilinear", "X Y Weight Bias"),
    "dropout": renamed("dropout", p="dropout_prob", mode="dropout_implementation", is_test=_in_test_mode),
    "lookup_table_v2": renamed("embedding", "Ids W"),
    "rnn": renamed("rnn", "Input PreState* WeightList* SequenceLength", "Out DropoutState State"),
    "viterbi_decode": renamed("viterbi_decode", "Input Transition Length", "Scores Path"),
    "matmul_v2": renamed("matmul", "X Y", transpose_x="trans_x", transpose_y="trans_y"),
    "spectral_norm": renamed("spectral_norm", "Weight U V"),
    "gather_tree": renamed("gather_tree", "Ids Parents"),
    "stft": renamed("stft", "X Window"),
    # Linear algebra
    "addmm": renamed("addmm", "Input X Y", alpha="Alpha", beta="Beta"),
    "cross": renamed("cross", "X Y", axis="dim"),
    "determinant": renamed("det", "Input"),
    "diag_v2": renamed("diag"),
    **{name: renamed(name, "Input") for name in ("diag_embed", "diagonal", "trace")},
    "frobenius_norm": renamed("frobenius_norm", axis=_reduced_axes),
    "inverse": renamed("inverse", "Input", "Output"),
    "multi_dot": renamed("multi_dot", "X*"),
    "mv": renamed("mv", "X Vec"),
    "svd": renamed("svd", "X", "U S VH"),
    "einsum": renamed("einsum", "Operands*"),
    # Images
    **{
        f"{method}_interp{version}": renamed(
            f"{method}_interp",
            "X OutSize SizeTensor* Scale",
            defaults={"interp_method": method},
            data_format=_layout,
            scale=_scale_factors,
        )
        for method in ("nearest", "linear", "bilinear", "bicubic", "trilinear")
        for version in ("", "_v2")
    },
    "grid_sampler": renamed("grid_sample", "X Grid", "Output"),
    "affine_grid": renamed("affine_grid", "Theta", "Output", output_shape="OutputShape"),
    "pad3d": renamed("pad3d", paddings="Paddings", pad_value="value"),
    "shuffle_channel": renamed("channel_shuffle", groups="group"),
    **{name: renamed(name, "X", "Y") for name in ("fold", "unfold")},
    "unpool": renamed("unpool", "X Indices", padding="paddings"),
    # Arithmetic and reductions
    "atan2": renamed("atan2", "X1 X2"),
    "lerp": renamed("lerp", "X Y Weight"),
    "cast": renamed("cast", dtype=lambda call: call.dtype("out_dtype")),
    "clip": renamed("clip", min="Min", max="Max"),
    "increment": renamed("increment", value="step"),
    "mean": renamed("mean"),
    "scale": renamed("scale", scale="ScaleTensor", bias="BiasTensor"),
    "sum": renamed("add_n", "X*"),
    "where": renamed("where", "Condition X Y"),
    **{
        f"reduce_{name}": renamed(
            name, axis=_reduced_axes, keepdim="keep_dim", dtype=lambda call: call.dtype("out_dtype", None)
        )
        for name in ("all", "amax", "amin", "any", "max", "mean", "min", "prod", "sum")
    },
    **{
        f"arg_{name}": renamed(f"arg{name}", dtype=lambda call: call.dtype(default=DType.INT64))
        for name in ("max", "min")
    },
    **{name: renamed(name, "x", "out indices", dtype=LegacyCall.dtype) for name in ("cummax", "cummin")},
    **{name: renamed(name, "X", "Out Indices") for name in ("kthvalue", "mode")},
    "bincount": renamed("bincount", "X Weights"),
    "searchsorted": renamed("searchsorted", "SortedSequence Values"),
    "segment_pool": renamed("segment_pool", "X SegmentIds"),
    "graph_send_recv": renamed(
        "send_u_recv", "X Src_index Dst_index", out_size="Out_size", reduce_op="reduce_op|pool_type"
    ),
    "argsort": renamed("argsort", "X", "Out Indices"),
    **{name: renamed("topk", "X", "Out Indices", k="K") for name in ("top_k", "top_k_v2")},
    # Shapes
    "shape": renamed("shape", "Input"),
    "size": renamed("numel", "Input"),
    **{name: renamed("reshape", shape="ShapeTensor*|Shape") for name in ("reshape", "reshape2")},
    **{name: renamed("transpose", perm="axis") for name in ("transpose", "transpose2")},
    **{name: renamed("squeeze", axis="axes") for name in ("squeeze", "squeeze2")},
    **{
        name: renamed("unsqueeze", axis="AxesTensor|AxesTensorList*|axes")
        for name in ("unsqueeze", "unsqueeze2")
    },
    "flatten_contiguous_range": renamed("flatten"),
    "concat": renamed("concat", "X*", axis="AxisTensor"),
    "stack": renamed("stack", "X*", "Y"),
    "unstack": renamed("unstack", "X", "Y*"),
    "unbind": renamed("unbind", "X", "Out*"),
    "expand": renamed("tile", repeat_times="ExpandTimes|expand_times_tensor*|expand_times"),
    "expand_v2": renamed("expand", shape="Shape|expand_shapes_tensor*"),
    "expand_as_v2": renamed("expand_as", "X Y|target_tensor"),
    "tile": renamed("tile", repeat_times="RepeatTimes|repeat_times_tensor*"),
    "meshgrid": renamed("meshgrid", "X*", "Out*"),
    "broadcast_tensors": renamed("broadcast_tensors", "X*", "Out*"),
    "crop_tensor": renamed("crop", shape="ShapeTensor*|Shape", offsets="OffsetsTensor*|Offsets"),
    "reverse": renamed("flip"),
    "roll": renamed("roll", shifts="ShiftsTensor"),
    # Indexing
    "gather": renamed("gather", "X Index", axis="Axis"),
    "gather_nd": renamed("gather_nd", "X Index"),
    "index_select": renamed("index_select", "X Index", axis="dim"),
    "index_add": renamed("index_add", "X Index AddValue"),
    "index_put": renamed("index_put", "x indices* value", "out"),
    "multiplex": renamed("multiplex", "X* Ids"),
    "index_sample": renamed("take_along_axis", "X Index", defaults={"axis": 1}),
    "masked_select": renamed("masked_select", "X Mask", "Y"),
    "take_along_axis": renamed("take_along_axis", "Input Index", "Result", axis="Axis"),
    "put_along_axis": renamed(
        "put_along_axis",
        "Input Index Value",
        "Result",
        axis="Axis",
        reduce="Reduce",
        include_self="Include_self",
    ),
    "scatter": renamed("scatter", "X Ids Updates"),
    "scatter_nd_add": renamed("scatter_nd_add", "X Index Updates"),
    "where_index": renamed("nonzero", "Condition"),
    "one_hot_v2": renamed("one_hot", num_classes="depth_tensor|depth"),
    "sequence_mask": renamed(
        "sequence_mask",
        "X",
        "Y",
        max_len="MaxLenTensor|maxlen",
        out_dtype=lambda call: call.dtype("out_dtype"),
    ),
    # Creation
    "empty": renamed("full", "", defaults={"value": 0}, shape=_SHAPE, dtype=LegacyCall.dtype),
    "randint": renamed("randint", "", shape=_SHAPE, dtype=LegacyCall.dtype),
    "randperm": renamed("randperm", "", dtype=LegacyCall.dtype),
    "fill_constant": renamed("full", "", shape=_SHAPE, value=_fill_value, dtype=LegacyCall.dtype),
    "fill_any_like": renamed("full_like", dtype=lambda call: call.dtype(default=None)),
    "fill_zeros_like": renamed("full_like", defaults={"value": 0}),
    "range": renamed("arange", "Start End Step", dtype=lambda call: call["Start"].dtype),
    "linspace": renamed("linspace", "Start Stop Num", dtype=LegacyCall.dtype),
    "multinomial": renamed("multinomial", defaults={"num_samples": 1}),
    "gaussian_random": renamed("gaussian", "", shape=_SHAPE, dtype=LegacyCall.dtype),
    "uniform_random": renamed("uniform", "", shape=_SHAPE, dtype=LegacyCall.dtype),
}
