"""Finding where infinities and NaNs arise, and which precision ops run in. All of it needs eager mode."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import paddle
from paddle._arguments import require_tensors
from paddle.amp.accuracy_comparison import compare_accuracy
from paddle.amp.amp_lists import ops_named
from paddle.amp.auto_cast import as_op_names
from paddle.amp.operator_stats import (
    collect_operator_stats,
    disable_operator_stats_collection,
    enable_operator_stats_collection,
)
from paddle.base.numerics import DebugMode, Report, TensorChecker
from paddlewheel.ir.dtypes import DType, Kind
from paddlewheel.ir.graph import find
from paddlewheel.ops.rules import FLOAT, require_kind
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.operand_device import on_operands_device
from paddlewheel.tensor.tensor import Tensor

__all__ = [
    "DebugMode",
    "TensorCheckerConfig",
    "check_layer_numerics",
    "check_numerics",
    "collect_operator_stats",
    "compare_accuracy",
    "disable_operator_stats_collection",
    "disable_tensor_checker",
    "enable_operator_stats_collection",
    "enable_tensor_checker",
]


@on_operands_device
def check_numerics(
    tensor: Tensor, op_type: str, var_name: str, debug_mode: DebugMode = DebugMode.CHECK_NAN_INF_AND_ABORT
) -> tuple[Tensor, Tensor]:
    """The counts of NaNs, infinities and zeros, and the maximum, minimum and mean.

    `debug_mode` says whether to print them, or to raise; `op_type` and `var_name` label that report.
    """
    require_tensors("check_numerics", tensor=tensor)
    require_kind(tensor, FLOAT, "tensor")
    report = Report.of(tensor, op_type, var_name)
    report.publish(DebugMode(debug_mode))
    counts = paddle.to_tensor([report.num_nan, report.num_inf, report.num_zero])
    return counts, paddle.to_tensor([report.max, report.min, report.mean], DType.FLOAT64).astype(
        DType.FLOAT32
    )


def check_layer_numerics(func: Callable[..., Any]) -> Callable[..., Any]:
    """Decorator for `forward`, which then raises if a float input or output is not finite.

    The gradient of the first argument is checked too. As in Paddle, that tensor is made to need one.
    """

    def check(layer: object, role: str, values: list[Any]) -> None:
        for index, tensor in enumerate(find(Tensor, values)):
            if tensor.dtype.kind is Kind.FLOAT:
                check_numerics(tensor, type(layer).__name__, f"{role} {index}")

    @functools.wraps(func)
    def forward(self: object, *args: Any, **kwargs: Any) -> Any:
        check(self, "input", [*args, *kwargs.values()])
        if args and isinstance(args[0], Tensor) and args[0].dtype.kind is Kind.FLOAT:
            first = args[0].requires_grad_().clone()  # the hook is for this call alone
            if not first.stop_gradient:
                first.register_hook(lambda gradient: check(self, "gradient of input", [gradient]))
            args = (first, *args[1:])
        result = func(self, *args, **kwargs)
        check(self, "output", list(result.values()) if isinstance(result, dict) else [result])
        return result

    return forward


class TensorCheckerConfig:
    """What `enable_tensor_checker` checks, and whether its reports go to logs in `output_dir`.

    An op in one of the lists stands for its gradient too. Each call of `enable_tensor_checker` is a step, and
    `debug_step` is the `[start, stop]` of the range that is checked. `stack_height_limit` is a hint.
    """

    def __init__(
        self,
        enable: bool,
        debug_mode: DebugMode = DebugMode.CHECK_NAN_INF_AND_ABORT,
        output_dir: str | os.PathLike[str] | None = None,
        checked_op_list: Sequence[str] | None = None,
        skipped_op_list: Sequence[str] | None = None,
        debug_step: Sequence[int] | None = None,
        stack_height_limit: int = 1,
    ) -> None:
        if debug_step is not None and (len(debug_step) != 2 or debug_step[0] >= debug_step[1]):
            raise InvalidArgument(
                f"`debug_step` must be a start and a later stop, but is {debug_step}", "TensorCheckerConfig"
            )
        self.enable, self.debug_mode, self.output_dir = enable, DebugMode(debug_mode), output_dir
        self.checked_op_list, self.skipped_op_list = checked_op_list, skipped_op_list
        self.debug_step, self.current_step_id = debug_step, 0

    def _next_checker(self) -> TensorChecker | None:
        """The checker for the step that begins now, if it has one."""
        step, self.current_step_id = self.current_step_id, self.current_step_id + 1
        if not self.enable or (self.debug_step is not None and step not in range(*self.debug_step)):
            return None
        checked, skipped = (
            ops_named(as_op_names(names, "TensorCheckerConfig"))
            for names in (self.checked_op_list, self.skipped_op_list)
        )

        def is_checked(op: str) -> bool:
            names = {op, op.removesuffix("_grad")}
            return not names & skipped and (not checked or bool(names & checked))

        folder = None if self.output_dir is None else Path(self.output_dir).absolute()
        if folder is not None:
            folder.mkdir(parents=True, exist_ok=True)
        return TensorChecker(self.debug_mode, folder, is_checked)


def enable_tensor_checker(checker_config: TensorCheckerConfig) -> None:
    """Check the results of ops and of their gradients from now on, in all threads."""
    TensorChecker.use(checker_config._next_checker())


def disable_tensor_checker() -> None:
    """Stop checking the results of ops."""
    TensorChecker.use(None)
