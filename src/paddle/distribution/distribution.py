"""What every distribution has: shapes, a dtype, and the methods that follow from the others."""

from __future__ import annotations

from typing import Any, ClassVar

import paddle
from paddle.distribution._kl_registry import formula_for
from paddle.distribution._parameters import Shape, Values, as_floats, as_shape, expanded, parameters
from paddlewheel.ir.dims import Dims, differ
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.casting import as_type
from paddlewheel.support.errors import InvalidArgument, Unimplemented
from paddlewheel.tensor.operand_device import on_operands_device
from paddlewheel.tensor.tensor import Tensor


class Distribution:
    """A batch of probability distributions. Draws have the shape `shape + batch_shape + event_shape`."""

    dtype: DType
    _widens_to_values: ClassVar[bool] = False
    """Whether a value of a wider float type gives results of that type. Paddle's classes differ in this."""

    def __init__(self, batch_shape: Shape = (), event_shape: Shape = ()) -> None:
        self._batch_shape, self._event_shape = as_shape(batch_shape), as_shape(event_shape)

    @property
    def batch_shape(self) -> tuple[int, ...]:
        """The axes along which the parameters differ."""
        return _as_users_see(self._batch_shape)

    @property
    def event_shape(self) -> tuple[int, ...]:
        """The shape of one draw from one distribution."""
        return _as_users_see(self._event_shape)

    @property
    def mean(self) -> Tensor:
        raise self._lacks("mean")

    @property
    def variance(self) -> Tensor:
        raise self._lacks("variance")

    def sample(self, shape: Shape = []) -> Tensor:
        """Draws without gradients."""
        with paddle.no_grad():
            return self.rsample(shape)

    def rsample(self, shape: Shape = []) -> Tensor:
        """Draws through which gradients reach the parameters."""
        raise self._lacks("rsample")

    def entropy(self) -> Tensor:
        """In nats."""
        raise self._lacks("entropy")

    def log_prob(self, value: Tensor) -> Tensor:
        """The logarithm of the density, or of the mass, at `value`."""
        raise self._lacks("log_prob")

    def prob(self, value: Tensor) -> Tensor:
        """The density, or the mass, at `value`."""
        return paddle.exp(self.log_prob(value))

    probs: Any = prob  # the older name, which some distributions use for a parameter

    def kl_divergence(self, other: Distribution) -> Tensor:
        """KL(self || other), by the formula that `register_kl` has for the pair."""
        return formula_for(self, other)(self, other)

    def _log_prob_of_draws(self, value: Tensor) -> Tensor:
        """`log_prob` of a `value` that is laid out as `sample` gives it."""
        return self.log_prob(value)

    def _set_up(self, **given: Values) -> list[Tensor]:
        """Initialise a distribution of scalars from its parameters, and give these back as tensors."""
        tensors = parameters(**given)
        self.dtype = tensors[0].dtype
        Distribution.__init__(self, tensors[0].dims)
        return tensors

    def _set_up_unstretched(self, **given: Values) -> list[Tensor]:
        """As `_set_up`, but if all parameters are tensors, each keeps its shape."""
        tensors = self._set_up(**given)
        return as_floats(**given) if all(isinstance(x, Tensor) for x in given.values()) else tensors

    def _extend_shape(self, sample_shape: Shape) -> Dims:
        return as_shape(sample_shape) + self._batch_shape + self._event_shape

    @on_operands_device
    def _value(self, value: Values) -> Tensor:
        """An outcome, in the distribution's dtype."""
        x = value if isinstance(value, Tensor) else paddle.to_tensor(value, self.dtype)
        widens = self._widens_to_values and x.dtype is DType.FLOAT64
        x, event = x if widens else as_type(x, self.dtype), self._event_shape
        if any(size != 1 and differ(size, wanted) for size, wanted in zip(x.dims[::-1], event[::-1])):
            raise InvalidArgument(
                f"`value` has shape {list(x.dims)}, but must end in {list(event)}", type(self).__name__
            )
        return expanded(x, event)

    # Subclasses that were written for Paddle call these five.
    def _validate_args(self, *args: Values) -> bool:
        """Whether the parameters are tensors, as all or none must be."""
        kinds = {isinstance(x, Tensor) for x in args}
        if len(kinds) > 1:
            raise InvalidArgument("if one parameter is a Tensor, all must be", type(self).__name__)
        return True in kinds

    def _to_tensor(self, *args: Values) -> tuple[Tensor, ...]:
        tensors = parameters(**{f"args[{index}]": x for index, x in enumerate(args)})
        return tuple(as_type(x, DType.FLOAT32) for x in tensors)

    def _check_values_dtype_in_probs(self, param: Tensor, value: Tensor) -> Tensor:
        return as_type(value, param.dtype) if value.dtype.is_inexact else value

    def _probs_to_logits(self, probs: Tensor, is_binary: bool = False) -> Tensor:
        return paddle.log(probs) - paddle.log1p(-probs) if is_binary else paddle.log(probs)

    def _logits_to_probs(self, logits: Tensor, is_binary: bool = False) -> Tensor:
        return paddle.nn.functional.sigmoid(logits) if is_binary else paddle.nn.functional.softmax(logits, -1)

    def _lacks(self, what: str) -> Unimplemented:
        return Unimplemented(f"does not define `{what}`", type(self).__name__)


def _as_users_see(dims: Dims) -> tuple[int, ...]:
    return tuple(size if isinstance(size, int) else -1 for size in dims)
