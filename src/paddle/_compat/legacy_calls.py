"""Calling ops as Paddle 2 did: by their legacy names, with operands in named slots.

The translations are those that read `.pdmodel` files.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from paddle.utils import unique_name
from paddlewheel.formats.builder import ProgramBuilder
from paddlewheel.formats.legacy.call import LegacyCall, Outputs
from paddlewheel.formats.legacy.schema import LegacyOp
from paddlewheel.formats.legacy.table import TRANSLATIONS
from paddlewheel.formats.records import DTYPE_BY_CODE
from paddlewheel.formats.sizes import SizeTracker
from paddlewheel.ir.dtypes import DType, as_dtype, default_float
from paddlewheel.ir.graph import TensorType, Value, find
from paddlewheel.ops.creation.constants import full
from paddlewheel.support.errors import InvalidArgument, Unimplemented
from paddlewheel.tensor.context import context
from paddlewheel.tensor.mutation import write
from paddlewheel.tensor.tape import attach, edge_of
from paddlewheel.tensor.tensor import Tensor, wrap_value

SIGNATURES = {
    "anchor_generator": ("Input", "Anchors Variances"),
    "argsort": ("X", "Out Indices"),
    "box_coder": ("PriorBox PriorBoxVar TargetBox", "OutputBox"),
    "deformable_conv": ("Input Offset Filter Mask", "Output"),
    "distribute_fpn_proposals": ("FpnRois RoisNum _ _", "MultiFpnRois RestoreIndex MultiLevelRoIsNum"),
    "fake_channel_wise_quantize_dequantize_abs_max": ("X _ OutScale", "Out OutScale"),
    "generate_proposals_v2": (
        "Scores BboxDeltas ImShape Anchors Variances",
        "RpnRois RpnRoiProbs RpnRoisNum",
    ),
    "matrix_nms": ("BBoxes Scores", "Out Index RoisNum"),
    "multiclass_nms3": ("BBoxes Scores RoisNum", "Out Index NmsRoisNum"),
    "prior_box": ("Input Image", "Boxes Variances"),
    "roi_align": ("X ROIs RoisNum", "Out"),
    "top_k_v2": ("X", "Out Indices"),
    "yolo_box": ("X ImgSize", "Boxes Scores"),
    **dict.fromkeys(("cast", "reduce_mean", "reduce_sum", "scale", "softmax"), ("X", "Out")),
    **dict.fromkeys(
        ("elementwise_add", "elementwise_div", "elementwise_mul", "elementwise_sub", "matmul_v2"),
        ("X Y", "Out"),
    ),
}
"""The slots of each function's arguments and results. An argument in a result's slot is overwritten with it.

`_` is the length of a list of results, or a placeholder for a result.
"""

_CODES = {dtype: code for code, dtype in DTYPE_BY_CODE.items()}


class _NoSizes(SizeTracker):
    """A single call has no shape arithmetic to follow."""

    def known(self, x: Tensor) -> None:
        return None

    def note_constant(self, *args: Any) -> None:
        pass

    def track(self, *args: Any) -> None:
        pass


def call_legacy(
    name: str, inputs: Mapping[str, Any], outputs: Iterable[str], attributes: Mapping[str, Any]
) -> Outputs:
    """Run or record one legacy op. A slot holds a tensor, a list of them, or None."""
    if name not in TRANSLATIONS:
        raise Unimplemented(f"there is no legacy op named {name!r}")
    slots = {slot: find(Tensor, [given]) for slot, given in inputs.items()}
    variables = {f"{slot}.{n}": x for slot, tensors in slots.items() for n, x in enumerate(tensors)}
    names = {slot: [f"{slot}.{n}" for n in range(len(tensors))] for slot, tensors in slots.items() if tensors}
    stored = {key: _as_stored(x) for key, x in attributes.items() if x is not None}
    op = LegacyOp(name, names, {slot: [slot] for slot in outputs}, stored)
    builder = ProgramBuilder()
    builder.sizes = _NoSizes()
    return TRANSLATIONS[name].translate(LegacyCall(op, builder, variables))


def _as_stored(attribute: Any) -> Any:
    """An attribute in the form that a file has."""
    if isinstance(attribute, DType):
        return _CODES[attribute]
    return tuple(attribute) if isinstance(attribute, list) else attribute


def function_for(name: str) -> Callable[..., Any]:
    """The function of `_legacy_C_ops`: it takes the operands, then each attribute's name and value."""
    inputs, outputs = (slots.split() for slots in SIGNATURES[name])

    def call(*args: Any) -> Any:
        keys, values = args[len(inputs) :: 2], args[len(inputs) + 1 :: 2]
        if len(args) < len(inputs) or len(keys) != len(values) or not all(isinstance(x, str) for x in keys):
            raise InvalidArgument(
                f"needs the arguments {inputs}, and then the name and the value of each attribute", name
            )
        found = call_legacy(name, dict(zip(inputs, args)), outputs, dict(zip(keys, values)))
        for slot, given in zip(inputs, args):
            if slot in outputs:
                with context.using(grad_enabled=False):
                    write(given, found[slot], is_counted=False)
        results = tuple(found[slot] for slot in outputs)
        return results if len(results) > 1 else results[0]

    call.__name__ = call.__qualname__ = name
    return call


def create_result(
    type: Any = None,
    name: str | None = None,
    shape: Any = None,
    dtype: Any = None,
    persistable: bool | None = None,
) -> Tensor:
    """An empty tensor, which callers pass in the place of a result that a legacy function returns."""
    return full((0,), 0, as_dtype(dtype or "float32"))


class LayerHelper:
    """Adds a legacy op to what is being recorded. The results go to values that were declared beforehand."""

    def __init__(self, layer_type: str, **kwargs: Any) -> None:
        self.layer_type, self.kwargs = layer_type, kwargs
        self.name = kwargs.get("name") or unique_name.generate(layer_type)

    def get_default_dtype(self) -> str:
        return default_float().label

    def input_dtype(self, input_param_name: str = "input") -> DType:
        """The dtype of the tensors that the helper was given under that name."""
        dtypes = {x.dtype for x in find(Tensor, [self.kwargs.get(input_param_name)])}
        if len(dtypes) != 1:
            raise InvalidArgument(f"`{input_param_name}` must be tensors of one dtype", self.layer_type)
        return dtypes.pop()

    def create_variable_for_type_inference(self, dtype: Any, stop_gradient: bool = False) -> Tensor:
        """A value for `append_op` to fill. It takes the type of the op's result."""
        return wrap_value(Value(TensorType((), as_dtype(dtype))))

    def append_op(
        self,
        type: str,
        inputs: Mapping[str, Any] | None = None,
        outputs: Mapping[str, Tensor | Sequence[Tensor]] | None = None,
        attrs: Mapping[str, Any] | None = None,
    ) -> None:
        """Call the op, and make the tensors of `outputs` its results."""
        found = call_legacy(type, inputs or {}, outputs or (), attrs or {})
        for slot, declared in (outputs or {}).items():
            targets, results = find(Tensor, [declared]), find(Tensor, [found.get(slot)])
            if len(targets) != len(results):
                raise InvalidArgument(f"gives {len(results)} tensors as `{slot}`, not {len(targets)}", type)
            for target, result in zip(targets, results):
                target.__class__, target._data = result.__class__, result._data
                attach(target, edge_of(result))
