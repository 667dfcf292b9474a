"""Differentiable maps of random variables, with their inverses and Jacobians."""

from __future__ import annotations

import enum
import math
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import paddle
from paddle._arguments import require_tensors
from paddle.distribution import constraint, variable
from paddle.distribution._numerics import log_sigmoid, masked_fill, sum_last, xlogy
from paddle.distribution._parameters import expanded, require_axes, require_instance
from paddle.distribution.distribution import Distribution
from paddlewheel.ir.dims import Dims, Extent, broadcast, differ, product
from paddlewheel.support.errors import InvalidArgument, InvalidType, Unimplemented
from paddlewheel.tensor.operand_device import on_operands_device
from paddlewheel.tensor.tensor import Tensor

_VECTORS = variable.Independent(variable.real, 1)
_SIMPLEX = variable.Variable(False, 1, constraint.simplex)


class Type(enum.Enum):
    """How a transform maps its domain to its codomain."""

    BIJECTION = "bijection"
    INJECTION = "injection"
    SURJECTION = "surjection"
    OTHER = "other"

    @classmethod
    def is_injective(cls, _type: Type) -> bool:
        return _type in (cls.BIJECTION, cls.INJECTION)


class Transform:
    """A map `y = f(x)`.

    A subclass defines `_forward`, `_inverse`, and either `_forward_log_det_jacobian` or
    `_inverse_log_det_jacobian`. One that is not elementwise also has a `_domain` and a `_codomain`, and one
    that changes shapes has `_forward_shape` and `_inverse_shape`.
    """

    _type = Type.INJECTION
    _domain: variable.Variable = variable.real
    _codomain: variable.Variable = variable.real

    def __init__(self) -> None:
        super().__init__()

    def __call__(self, input: Tensor | Distribution | Transform) -> Any:
        """Transform a tensor or a distribution. Given a transform, chain it after this one."""
        if isinstance(input, Distribution):
            return paddle.distribution.TransformedDistribution(input, [self])
        return ChainTransform([self, input]) if isinstance(input, Transform) else self.forward(input)

    def forward(self, x: Tensor) -> Tensor:
        """`f(x)`."""
        _require_events(self._domain, x=x)
        return self._forward(x)

    def inverse(self, y: Tensor) -> Any:
        """The `x` for which `f(x) = y`."""
        _require_events(self._codomain, y=y)
        return self._inverse(y)

    def forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        """The logarithm of the factor by which `f` stretches volume, for each event of `x`."""
        _require_events(self._domain, x=x)
        if self._is_injective():
            if hasattr(self, "_forward_log_det_jacobian"):
                return self._forward_log_det_jacobian(x)
            if hasattr(self, "_inverse_log_det_jacobian"):
                return -self._inverse_log_det_jacobian(self.forward(x))
        raise Unimplemented("is not injective, or defines no Jacobian", type(self).__name__)

    def inverse_log_det_jacobian(self, y: Tensor) -> Any:
        """As `forward_log_det_jacobian`, for the inverse."""
        _require_events(self._codomain, y=y)
        if hasattr(self, "_inverse_log_det_jacobian"):
            return self._inverse_log_det_jacobian(y)
        return -self.forward_log_det_jacobian(self._inverse(y))

    def forward_shape(self, shape: Sequence[Extent]) -> Sequence[Extent]:
        """The shape of `f(x)` for an `x` of this shape."""
        _require_event_shape(self._domain, shape)
        return self._forward_shape(shape)

    def inverse_shape(self, shape: Sequence[Extent]) -> Sequence[Extent]:
        """The shape of `inverse(y)` for a `y` of this shape."""
        _require_event_shape(self._codomain, shape)
        return self._inverse_shape(shape)

    def _is_injective(self) -> bool:
        return Type.is_injective(self._type)

    @property
    def _rank_change(self) -> int:
        return self._codomain.event_rank - self._domain.event_rank

    def _log_det_of_events(self, x: Tensor, rank: int) -> Tensor:
        """For events of `rank` axes. A constant Jacobian is broadcast first, to count for every element."""
        own = self._domain.event_rank
        return sum_last(expanded(self.forward_log_det_jacobian(x), x.dims[: x.ndim - own]), rank - own)

    def _forward(self, x: Tensor) -> Tensor:
        raise Unimplemented("does not define `_forward`", type(self).__name__)

    def _inverse(self, y: Tensor) -> Any:
        raise Unimplemented("does not define `_inverse`", type(self).__name__)

    def _forward_shape(self, shape: Sequence[Extent]) -> Sequence[Extent]:
        return shape

    def _inverse_shape(self, shape: Sequence[Extent]) -> Sequence[Extent]:
        return shape


def _require_events(side: variable.Variable, **given: Tensor) -> None:
    require_instance(Tensor, **given)
    require_axes(side.event_rank, **{name: x.dims for name, x in given.items()})


def _require_event_shape(side: variable.Variable, shape: Sequence[Extent]) -> None:
    require_instance(Sequence, shape=shape)
    require_axes(side.event_rank, input=shape)


def _require_transforms(transforms: Sequence[Transform]) -> None:
    require_instance(Sequence, transforms=transforms)
    require_instance(Transform, **{f"transforms[{i}]": x for i, x in enumerate(transforms)})


class AbsTransform(Transform):
    """`|x|`. The inverse and its Jacobian are pairs, for the negative and the positive branch."""

    _type = Type.SURJECTION
    _codomain = variable.positive

    def _forward(self, x: Tensor) -> Tensor:
        return paddle.abs(x)

    def _inverse(self, y: Tensor) -> tuple[Tensor, Tensor]:
        return -y, y

    @on_operands_device
    def _inverse_log_det_jacobian(self, y: Tensor) -> tuple[Tensor, Tensor]:
        return paddle.zeros([], y.dtype), paddle.zeros([], y.dtype)


class AffineTransform(Transform):
    """`loc + scale * x`. Its Jacobian has the shape of `scale`."""

    _type = Type.BIJECTION

    def __init__(self, loc: Tensor, scale: Tensor) -> None:
        require_tensors("AffineTransform", loc=loc, scale=scale)
        self.loc, self.scale = loc, scale

    def _forward(self, x: Tensor) -> Tensor:
        return self.loc + self.scale * x

    def _inverse(self, y: Tensor) -> Tensor:
        return (y - self.loc) / self.scale

    def _forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        return paddle.log(paddle.abs(self.scale))

    def _forward_shape(self, shape: Sequence[Extent]) -> Sequence[Extent]:
        return broadcast(tuple(shape), self.loc.dims, self.scale.dims)

    _inverse_shape = _forward_shape


class ExpTransform(Transform):
    """`exp(x)`."""

    _type = Type.BIJECTION
    _codomain = variable.positive

    def _forward(self, x: Tensor) -> Tensor:
        return paddle.exp(x)

    def _inverse(self, y: Tensor) -> Tensor:
        return paddle.log(y)

    def _forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        return x


class PowerTransform(Transform):
    """`x ** power`."""

    _type = Type.BIJECTION
    _codomain = variable.positive

    def __init__(self, power: Tensor) -> None:
        require_tensors("PowerTransform", power=power)
        self.power = power

    def _forward(self, x: Tensor) -> Tensor:
        return x**self.power

    def _inverse(self, y: Tensor) -> Tensor:
        return y ** (1 / self.power)

    def _forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        return paddle.log(paddle.abs(self.power)) + xlogy(self.power - 1, paddle.abs(x))

    def _forward_shape(self, shape: Sequence[Extent]) -> Sequence[Extent]:
        return broadcast(tuple(shape), self.power.dims)

    _inverse_shape = _forward_shape


class SigmoidTransform(Transform):
    """`1 / (1 + exp(-x))`."""

    _codomain = variable.Variable(False, 0, constraint.Range(0.0, 1.0))

    def _forward(self, x: Tensor) -> Tensor:
        return paddle.sigmoid(x)

    def _inverse(self, y: Tensor) -> Tensor:
        return paddle.log(y) - paddle.log1p(-y)

    def _forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        return log_sigmoid(x) + log_sigmoid(-x)


class TanhTransform(Transform):
    """`tanh(x)`."""

    _type = Type.BIJECTION
    _codomain = variable.Variable(False, 0, constraint.Range(-1.0, 1.0))

    def _forward(self, x: Tensor) -> Tensor:
        return paddle.tanh(x)

    def _inverse(self, y: Tensor) -> Tensor:
        return paddle.atanh(y)

    def _forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        return math.log(4) + log_sigmoid(2 * x) + log_sigmoid(-2 * x)


class SoftmaxTransform(Transform):
    """Softmax on the last axis. It is not injective; `inverse` gives the logarithms."""

    _type = Type.OTHER
    _domain, _codomain = _VECTORS, _SIMPLEX

    def _forward(self, x: Tensor) -> Tensor:
        return paddle.nn.functional.softmax(x, -1)

    def _inverse(self, y: Tensor) -> Tensor:
        return paddle.log(y)


class StickBreakingTransform(Transform):
    """K numbers as K + 1 shares of 1: each takes a part of what is left. Zeros give equal shares."""

    _type = Type.BIJECTION
    _domain, _codomain = _VECTORS, _SIMPLEX

    def _forward(self, x: Tensor) -> Tensor:
        return paddle.exp(self._log_shares(x))

    def _inverse(self, y: Tensor) -> Tensor:
        # Summed from the far end, because 1 - cumsum(y) cancels.
        left = paddle.cumsum(y[..., 1:].flip(-1), -1).flip(-1)
        missing = 1 - y.sum(-1, keepdim=True)  # as in Paddle, it counts towards the last share
        left = left + masked_fill(missing, missing.abs() < 16 * float(y.dtype.limits.eps), 0)
        return paddle.log(y[..., :-1]) - paddle.log(left) + self._offsets(left)

    def _forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        return self._log_shares(x).sum(-1)

    def _forward_shape(self, shape: Sequence[Extent]) -> Sequence[Extent]:
        return (*shape[:-1], shape[-1] + 1)

    def _inverse_shape(self, shape: Sequence[Extent]) -> Sequence[Extent]:
        return (*shape[:-1], shape[-1] - 1)

    @on_operands_device
    def _log_shares(self, x: Tensor) -> Tensor:
        logits, whole = x - self._offsets(x), paddle.zeros((*x.dims[:-1], 1), x.dtype)
        left = paddle.cumsum(log_sigmoid(-logits), -1)
        return paddle.concat([log_sigmoid(logits), whole], -1) + paddle.concat([whole, left], -1)

    @on_operands_device
    def _offsets(self, x: Tensor) -> Tensor:
        return paddle.log1p(paddle.arange(x.dims[-1], dtype=x.dtype)).flip(0)


class ReshapeTransform(Transform):
    """Gives the last axes, of `in_event_shape`, the shape `out_event_shape`."""

    _type = Type.BIJECTION

    def __init__(self, in_event_shape: Sequence[Extent], out_event_shape: Sequence[Extent]) -> None:
        require_instance(Sequence, in_event_shape=in_event_shape, out_event_shape=out_event_shape)
        self.in_event_shape, self.out_event_shape = tuple(in_event_shape), tuple(out_event_shape)
        if product(in_event_shape) != product(out_event_shape):
            raise InvalidArgument(f"shapes {in_event_shape} and {out_event_shape} differ in size")
        self._domain = variable.Independent(variable.real, len(in_event_shape))
        self._codomain = variable.Independent(variable.real, len(out_event_shape))

    def _forward(self, x: Tensor) -> Tensor:
        return x.reshape(self._forward_shape(x.dims))

    def _inverse(self, y: Tensor) -> Tensor:
        return y.reshape(self._inverse_shape(y.dims))

    @on_operands_device
    def _forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        return paddle.zeros(self._batch_of(x.dims, self.in_event_shape), x.dtype)

    def _forward_shape(self, shape: Sequence[Extent]) -> Sequence[Extent]:
        return self._batch_of(shape, self.in_event_shape) + self.out_event_shape

    def _inverse_shape(self, shape: Sequence[Extent]) -> Sequence[Extent]:
        return self._batch_of(shape, self.out_event_shape) + self.in_event_shape

    def _batch_of(self, shape: Sequence[Extent], event: Dims) -> Dims:
        rank = len(shape) - len(event)
        if any(map(differ, shape[rank:], event)):
            raise InvalidArgument(f"shape {list(shape)} must end in {list(event)}", "ReshapeTransform")
        return tuple(shape[:rank])


class ChainTransform(Transform):
    """`transforms`, applied from first to last."""

    def __init__(self, transforms: Sequence[Transform]) -> None:
        _require_transforms(transforms)
        self.transforms = transforms
        rank = 0  # the fewest event axes with which every step gets enough of them
        for step in reversed(transforms):
            rank = max(rank - step._rank_change, step._domain.event_rank)
        if transforms:
            first, last = transforms[0]._domain, transforms[-1]._codomain
            final_rank = rank + sum(step._rank_change for step in transforms)
            self._domain = variable.Independent(first, rank - first.event_rank)
            self._codomain = variable.Independent(last, final_rank - last.event_rank)

    def _is_injective(self) -> bool:
        return all(step._is_injective() for step in self.transforms)

    def _forward(self, x: Tensor) -> Tensor:
        return reduce(lambda x, step: step.forward(x), self.transforms, x)

    def _inverse(self, y: Tensor) -> Tensor:
        return reduce(lambda y, step: step.inverse(y), reversed(self.transforms), y)

    @on_operands_device
    def _forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        total, rank = paddle.zeros([], x.dtype), self._domain.event_rank
        for step in self.transforms:
            total = total + step._log_det_of_events(x, rank)
            x, rank = step.forward(x), rank + step._rank_change
        return total

    def _forward_shape(self, shape: Sequence[Extent]) -> Sequence[Extent]:
        return reduce(lambda shape, step: step.forward_shape(shape), self.transforms, shape)

    def _inverse_shape(self, shape: Sequence[Extent]) -> Sequence[Extent]:
        return reduce(lambda shape, step: step.inverse_shape(shape), reversed(self.transforms), shape)


class IndependentTransform(ChainTransform):
    """`base`, with its Jacobian summed over `reinterpreted_batch_rank` more axes."""

    def __init__(self, base: Transform, reinterpreted_batch_rank: int) -> None:
        require_instance(Transform, base=base)
        if reinterpreted_batch_rank < 1:
            raise InvalidArgument(
                f"`reinterpreted_batch_rank` is {reinterpreted_batch_rank}, but must be positive"
            )
        super().__init__([base])
        self._domain = variable.Independent(base._domain, reinterpreted_batch_rank)
        self._codomain = variable.Independent(base._codomain, reinterpreted_batch_rank)


class StackTransform(Transform):
    """One of `transforms` for each slice along `axis`."""

    _domain: variable.Stack
    _codomain: variable.Stack

    def __init__(self, transforms: Sequence[Transform], axis: int = 0) -> None:
        _require_transforms(transforms)
        require_instance(int, axis=axis)
        if not transforms:
            raise InvalidType("needs at least one transform", "StackTransform")
        self.transforms, self.axis = transforms, axis
        self._domain = variable.Stack([part._domain for part in transforms], axis)
        self._codomain = variable.Stack([part._codomain for part in transforms], axis)

    def _is_injective(self) -> bool:
        return all(part._is_injective() for part in self.transforms)

    def _forward(self, x: Tensor) -> Tensor:
        return self._on_slices(self._domain, x, lambda part, x: part.forward(x))

    def _inverse(self, y: Tensor) -> Tensor:
        return self._on_slices(self._codomain, y, lambda part, y: part.inverse(y))

    def _forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        rank = self._domain.event_rank
        return self._on_slices(self._domain, x, lambda part, x: part._log_det_of_events(x, rank))

    def _forward_shape(self, shape: Sequence[Extent]) -> Sequence[Extent]:
        return self.transforms[0].forward_shape(shape) if self._domain.event_rank else shape

    def _inverse_shape(self, shape: Sequence[Extent]) -> Sequence[Extent]:
        return self.transforms[0].inverse_shape(shape) if self._codomain.event_rank else shape

    def _on_slices(
        self, side: variable.Stack, x: Tensor, apply: Callable[[Transform, Tensor], Tensor]
    ) -> Tensor:
        return paddle.stack(list(map(apply, self.transforms, side._slices(x))), self.axis % x.ndim)
