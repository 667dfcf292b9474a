"""Recurrent cells: layers that take one step."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Sequence
from typing import Any

from paddle._arguments import DTypeLike, as_dims
from paddle.base.param_attr import ParamAttr, ParamAttrLike
from paddle.nn import functional as F
from paddle.nn.initializer import Constant, Uniform
from paddle.nn.layer._settings import alias
from paddle.nn.layer.layers import Layer
from paddlewheel.capture.structure import tree_leaves
from paddlewheel.ir.dtypes import as_dtype, default_float
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.linalg.matmul import matmul
from paddlewheel.ops.nn.recurrent import GATES, Weights, cell_step, recurrent_step
from paddlewheel.ops.rules import require_choice
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.tensor import Tensor, on_device_of

__all__ = ["GRUCell", "LSTMCell", "RNNCellBase", "SimpleRNNCell"]


class RNNCellBase(Layer):
    """A cell's `forward(inputs, states)` gives its output and its next states, which may be nested."""

    def get_initial_states(
        self,
        batch_ref: Any,
        shape: Any = None,
        dtype: Any = None,
        init_value: float = 0.0,
        batch_dim_idx: int = 0,
    ) -> Any:
        """States full of `init_value`, nested as `shape` is, for the batch that `batch_ref` has."""
        reference = next(tree_leaves(batch_ref))
        batch = reference.dims[batch_dim_idx]

        def filled(shape: Any, dtype: Any) -> Any:
            if isinstance(shape, dict):
                return {
                    key: filled(shape[key], dtype[key] if isinstance(dtype, dict) else dtype) for key in shape
                }
            if any(isinstance(part, list | tuple | dict) for part in shape):
                dtypes = dtype if isinstance(dtype, list | tuple) else [dtype] * len(shape)
                return type(shape)(map(filled, shape, dtypes))
            dims = as_dims(shape)
            with on_device_of(reference):
                return full((batch, *dims[dims[:1] == (-1,) :]), init_value, as_dtype(dtype))

        return filled(
            self.state_shape if shape is None else shape, self.state_dtype if dtype is None else dtype
        )

    @property
    def state_shape(self) -> Any:
        """The shapes of the states, without the batch."""
        raise NotImplementedError(f"{type(self).__name__} must define `state_shape`, or be given its states")

    @property
    def state_dtype(self) -> DTypeLike:
        """By default that of the first parameter."""
        return next((parameter.dtype for parameter in self.parameters()), default_float())


def _usual_activations(mode: str) -> tuple[Any, Any]:
    return F.sigmoid, F.relu if mode == "RNN_RELU" else F.tanh


class _Cell(RNNCellBase):
    def __init__(
        self, mode: str, input_size: int, hidden_size: int, proj_size: int, *attrs: ParamAttrLike
    ) -> None:
        super().__init__(dtype=default_float().label)
        if hidden_size < 1:
            raise InvalidArgument(
                f"`hidden_size` is {hidden_size}, but must be positive", type(self).__name__
            )
        self._mode, self.input_size, self.hidden_size = mode, input_size, hidden_size
        self._gate_activation, self._activation = _usual_activations(mode)
        rows = GATES[mode] * hidden_size
        shapes = [rows, input_size], [rows, proj_size or hidden_size], [rows], [rows]
        for name, shape, attr in zip(Weights._fields, shapes, attrs):
            self.add_parameter(name, self._drawn(shape, attr))

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A pickle from release 0.1.0 lacks the activations."""
        gate, candidate = _usual_activations(state["_mode"])
        super().__setstate__({"_gate_activation": gate, "_activation": candidate} | state)

    def _drawn(self, shape: list[int], attr: ParamAttrLike) -> Any:
        """As in Paddle, an `attr` of False gives frozen ones for a weight, and frozen zeros for a bias."""
        is_bias, bound = len(shape) == 1, 1 / math.sqrt(self.hidden_size)
        if attr is False:
            attr = ParamAttr(initializer=Constant(0.0 if is_bias else 1.0), trainable=False)
        return self.create_parameter(shape, attr, None, is_bias, Uniform(-bound, bound))

    @property
    def _weights(self) -> tuple[Tensor, ...]:
        return self.weight_ih, self.weight_hh, self.bias_ih, self.bias_hh

    @property
    def state_shape(self) -> Any:
        return (self.hidden_size,)

    def _step(self, inputs: Tensor, state: list[Tensor]) -> Sequence[Tensor]:
        """As one fused op, unless a model has set other activations."""
        activations = self._gate_activation, self._activation
        if activations == _usual_activations(self._mode):
            return recurrent_step(inputs, state, self._weights, self._mode)
        return cell_step(inputs, state, self._weights, self._mode, *activations)

    def forward(self, inputs: Tensor, states: Any = None) -> tuple[Tensor, Any]:
        previous = self.get_initial_states(inputs) if states is None else states
        (hidden,) = self._step(inputs, [previous])
        return hidden, hidden

    def extra_repr(self) -> str:
        return f"{self.input_size}, {self.hidden_size}"


class SimpleRNNCell(_Cell):
    """Elman's cell: an activation of the sum of two linear maps, of the input and of the state."""

    _activation_fn = alias("_activation")

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        activation: str = "tanh",
        weight_ih_attr: ParamAttrLike = None,
        weight_hh_attr: ParamAttrLike = None,
        bias_ih_attr: ParamAttrLike = None,
        bias_hh_attr: ParamAttrLike = None,
        name: str | None = None,
    ) -> None:
        require_choice(activation, ("tanh", "relu"), "activation")
        attrs = weight_ih_attr, weight_hh_attr, bias_ih_attr, bias_hh_attr
        super().__init__(f"RNN_{activation.upper()}", input_size, hidden_size, 0, *attrs)
        self.activation = activation

    def extra_repr(self) -> str:
        return super().extra_repr() + ("" if self.activation == "tanh" else f", activation={self.activation}")


class GRUCell(_Cell):
    """A gated recurrent unit. The weights' rows are the reset gate, the update gate and the candidate."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        weight_ih_attr: ParamAttrLike = None,
        weight_hh_attr: ParamAttrLike = None,
        bias_ih_attr: ParamAttrLike = None,
        bias_hh_attr: ParamAttrLike = None,
        name: str | None = None,
    ) -> None:
        attrs = weight_ih_attr, weight_hh_attr, bias_ih_attr, bias_hh_attr
        super().__init__("GRU", input_size, hidden_size, 0, *attrs)


class LSTMCell(_Cell):
    """Long short-term memory, with states `(hidden, memory)`.

    The weights' rows are the input gate, the forget gate, the candidate and the output gate. With a
    `proj_size`, the hidden state is projected to that size.
    """

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        weight_ih_attr: ParamAttrLike = None,
        weight_hh_attr: ParamAttrLike = None,
        bias_ih_attr: ParamAttrLike = None,
        bias_hh_attr: ParamAttrLike = None,
        proj_size: int = 0,
        name: str | None = None,
    ) -> None:
        if proj_size and not 0 < proj_size < hidden_size:
            raise InvalidArgument(
                f"`proj_size` is {proj_size}, but must be 0 or below `hidden_size` ({hidden_size})",
                "LSTMCell",
            )
        attrs = weight_ih_attr, weight_hh_attr, bias_ih_attr, bias_hh_attr
        super().__init__("LSTM", input_size, hidden_size, proj_size, *attrs)
        self.proj_size = proj_size
        if proj_size:
            attr = ParamAttr._to_attr(weight_hh_attr)
            unnamed = dataclasses.replace(attr, name=None) if isinstance(attr, ParamAttr) else None
            self.weight_ho = self._drawn([hidden_size, proj_size], unnamed)

    @property
    def state_shape(self) -> Any:
        return (self.proj_size or self.hidden_size,), (self.hidden_size,)

    def forward(self, inputs: Tensor, states: Any = None) -> tuple[Tensor, Any]:
        previous_hidden, previous_memory = self.get_initial_states(inputs) if states is None else states
        hidden, memory = self._step(inputs, [previous_hidden, previous_memory])
        hidden = matmul(hidden, self.weight_ho) if self.proj_size else hidden
        return hidden, (hidden, memory)
