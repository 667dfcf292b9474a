"""An optimizer that puts its Program in mixed precision, and scales the loss."""

from __future__ import annotations

from typing import Any

from paddle._arguments import DTypeLike, require_tensors
from paddle.amp import GradScaler
from paddle.amp.amp_lists import cast_policy
from paddle.amp.auto_cast import as_level, as_narrow_dtype
from paddle.base.mode import default_main_program, for_training_only, is_building_program, program_guard
from paddle.base.program import Program
from paddle.optimizer import Optimizer
from paddle.optimizer.groups import Pairs
from paddle.static.amp.fp16_lists import AutoMixedPrecisionLists
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Operation
from paddlewheel.recording.narrowing import narrow_program
from paddlewheel.support.errors import InvalidType, PreconditionNotMet
from paddlewheel.tensor.autocast import CastPolicy
from paddlewheel.tensor.tensor import Tensor

_CALLER = "static.amp.decorate"
_LEVEL_KEYWORDS = {"level", "dtype", "master_weight", "master_grad", "use_amp_guard"}


class OptimizerWithMixedPrecision:
    """What `decorate` gives. Parameters stay float32, and all other members are those of `optimizer`."""

    def __init__(
        self,
        optimizer: Optimizer,
        policy: CastPolicy | None,
        scaler: GradScaler,
        wide_variables: frozenset[str],
        needs_guard: bool,
    ) -> None:
        self._optimizer, self._policy, self._scaler = optimizer, policy, scaler
        self._wide_variables, self._needs_guard = wide_variables, needs_guard
        self._scaled_loss: Tensor | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_optimizer"), name)

    def get_loss_scaling(self) -> Tensor:
        """The variable that holds the scale."""
        return self._scaler._scale

    def get_scaled_loss(self) -> Tensor | None:
        """The loss times the scale, once `backward` has recorded it."""
        return self._scaled_loss

    def backward(
        self,
        loss: Tensor,
        startup_program: Program | None = None,
        parameter_list: Any = None,
        no_grad_set: Any = None,
        callbacks: Any = None,
    ) -> Pairs:
        """Record the gradients of the scaled loss, and narrow the main program."""
        require_tensors(_CALLER, loss=loss)
        if not is_building_program():
            raise PreconditionNotMet("needs static mode; in eager mode use paddle.amp.auto_cast", _CALLER)
        with for_training_only():
            self._scaled_loss = self._scaler.scale(loss)
        pairs = self._optimizer.backward(
            self._scaled_loss, startup_program, parameter_list, no_grad_set, callbacks
        )
        self._narrow(default_main_program())
        return pairs

    def apply_gradients(self, params_grads: Pairs) -> list[Any]:
        """Record a step with the scaled gradients, which is skipped if one is not finite."""
        return self._update(params_grads)[0]

    def apply_optimize(self, loss: Tensor, startup_program: Program | None, params_grads: Pairs) -> list[Any]:
        """`apply_gradients`, with the optimizer's state initialised by `startup_program`."""
        with program_guard(default_main_program(), startup_program):
            return self.apply_gradients(params_grads)

    def minimize(
        self,
        loss: Tensor,
        startup_program: Program | None = None,
        parameter_list: Any = None,
        no_grad_set: Any = None,
    ) -> tuple[list[Any], Pairs]:
        """`backward`, then `apply_gradients`. The gradients that it returns are unscaled."""
        with program_guard(default_main_program(), startup_program):
            return self._update(self.backward(loss, startup_program, parameter_list, no_grad_set))

    def amp_init(
        self,
        place: object,
        scope: object = None,
        test_program: Program | None = None,
        use_fp16_test: bool = False,
        rewrite_master_weight: bool = False,
    ) -> None:
        """With `use_fp16_test`, narrow `test_program` too. The rest are hints: parameters stay float32."""
        if test_program is not None and use_fp16_test:
            self._narrow(test_program)

    def _update(self, pairs: Pairs) -> tuple[list[Any], Pairs]:
        if not self._scaler.is_enable():
            return self._optimizer.apply_gradients(pairs), pairs
        return self._scaler._record_update(self._optimizer, [pair for pair in pairs if pair[1] is not None])

    def _narrow(self, program: Program) -> None:
        recorder = program.recorder
        named = {**recorder.feeds, **{x.initial._data: x.outer for x in recorder.captures.values()}}
        wide = {value for value, tensor in named.items() if tensor.name in self._wide_variables}

        def may_narrow(operation: Operation) -> bool:
            is_marked = not self._needs_guard or not recorder.narrowable.isdisjoint(operation.results)
            return is_marked and wide.isdisjoint(operation.operands)

        if self._policy is not None:
            narrow_program(recorder, self._policy, may_narrow)


def decorate(optimizer: Optimizer, *args: Any, **kwargs: Any) -> OptimizerWithMixedPrecision:
    """Wrap an optimizer, so that `minimize` puts the main program in mixed precision.

    As in Paddle, it has two forms: with `level` and `dtype`, and an older one with `use_pure_fp16`.
    """
    has_level = kwargs.keys() & _LEVEL_KEYWORDS or (len(args) > 1 and isinstance(args[1], str))
    return (_decorate if has_level else _decorate_by_flags)(optimizer, *args, **kwargs)


def _decorate(
    optimizer: Optimizer,
    amp_lists: AutoMixedPrecisionLists | None = None,
    level: str = "O1",
    dtype: DTypeLike = "float16",
    master_weight: bool | None = None,
    master_grad: bool = False,
    init_loss_scaling: float = 65536,
    incr_every_n_steps: int = 2000,
    decr_every_n_nan_or_inf: int = 1,
    incr_ratio: float = 2.0,
    decr_ratio: float = 0.5,
    use_dynamic_loss_scaling: bool | None = None,
    use_amp_guard: bool = False,
    use_promote: bool = False,
) -> OptimizerWithMixedPrecision:
    """`master_weight` and `master_grad` are hints, since weights and their gradients are always float32."""
    level, narrow = as_level(level, _CALLER), as_narrow_dtype(dtype, _CALLER)
    lists = AutoMixedPrecisionLists() if amp_lists is None else amp_lists
    if not isinstance(lists, AutoMixedPrecisionLists):
        raise InvalidType(f"`amp_lists` must be a CustomOpLists, but got {type(lists).__name__}", _CALLER)
    policy = None if level == "O0" else cast_policy(level, narrow, lists._white, lists._black, use_promote)
    scaler = GradScaler(
        policy is not None and narrow is DType.FLOAT16,
        init_loss_scaling,
        incr_ratio,
        decr_ratio,
        incr_every_n_steps,
        decr_every_n_nan_or_inf,
        use_dynamic_loss_scaling is not False,
    )
    return OptimizerWithMixedPrecision(
        optimizer, policy, scaler, lists.black_varnames, use_amp_guard and level == "O2"
    )


def _decorate_by_flags(
    optimizer: Optimizer,
    amp_lists: AutoMixedPrecisionLists | None = None,
    init_loss_scaling: float = 32768,
    incr_every_n_steps: int = 1000,
    decr_every_n_nan_or_inf: int = 2,
    incr_ratio: float = 2.0,
    decr_ratio: float = 0.8,
    use_dynamic_loss_scaling: bool = True,
    use_pure_fp16: bool = False,
    use_fp16_guard: bool | None = None,
    use_bf16: bool = False,
    use_promote: bool = False,
) -> OptimizerWithMixedPrecision:
    return _decorate(
        optimizer,
        amp_lists,
        "O2" if use_pure_fp16 else "O1",
        "bfloat16" if use_bf16 else "float16",
        init_loss_scaling=init_loss_scaling,
        incr_every_n_steps=incr_every_n_steps,
        decr_every_n_nan_or_inf=decr_every_n_nan_or_inf,
        incr_ratio=incr_ratio,
        decr_ratio=decr_ratio,
        use_dynamic_loss_scaling=use_dynamic_loss_scaling,
        use_amp_guard=use_fp16_guard is not False,
        use_promote=use_promote,
    )
