"""Recurrent networks: one step of each kind of cell, and stacks of them along sequences."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from paddlewheel.ir.dims import Dims, Extent, shapes_differ
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.casting import to_common_dtype
from paddlewheel.ops.control.assertion import checked
from paddlewheel.ops.control.scan import Tensors, scan
from paddlewheel.ops.creation.constants import full, positions
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.indexing.indices import as_index
from paddlewheel.ops.linalg.matmul import matmul
from paddlewheel.ops.math.transcendental import sigmoid, tanh
from paddlewheel.ops.nn.activation import relu
from paddlewheel.ops.nn.dropout import UPSCALE, dropout
from paddlewheel.ops.rules import FLOAT, require_choice, require_kind, require_rank
from paddlewheel.ops.shape.concat_split import concat, split_with_num, stack, unbind
from paddlewheel.ops.shape.views import reshape_to
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.autocast import with_bias
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.operand_device import on_operands_device
from paddlewheel.tensor.tensor import Tensor

Activation = Callable[[Tensor], Tensor]
GATES = {"LSTM": 4, "GRU": 3, "RNN_TANH": 1, "RNN_RELU": 1}


class Weights(NamedTuple):
    """The parameters of one cell, with the gates stacked by rows.

    `ih` applies to the input, and `hh` to the hidden state.
    """

    weight_ih: Tensor
    weight_hh: Tensor
    bias_ih: Tensor
    bias_hh: Tensor


def _project(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    return with_bias(matmul(x, weight, False, True), bias)


def _next_state(
    mode: str,
    from_input: Tensor,
    state: Tensors,
    weights: Weights,
    gate_activation: Activation = sigmoid,
    activation: Activation | None = None,
) -> list[Tensor]:
    """The next hidden state, and for an LSTM the next cell state. `from_input` is the projected input."""
    activation = activation or (relu if mode == "RNN_RELU" else tanh)
    from_hidden = _project(state[0], weights.weight_hh, weights.bias_hh)
    if mode == "LSTM":
        input_gate, forget_gate, candidate, output_gate = split_with_num(from_input + from_hidden, 4, -1)
        cell = gate_activation(forget_gate) * state[1] + gate_activation(input_gate) * activation(candidate)
        return [gate_activation(output_gate) * activation(cell), cell]
    if mode == "GRU":
        reset, update, new = zip(*(split_with_num(gates, 3, -1) for gates in (from_input, from_hidden)))
        candidate = activation(new[0] + gate_activation(reset[0] + reset[1]) * new[1])
        return [(state[0] - candidate) * gate_activation(update[0] + update[1]) + candidate]
    return [activation(from_input + from_hidden)]


def cell_step(
    x: Tensor, state: Sequence[Tensor], weight_list: Sequence[Tensor], mode: str, *activations: Activation
) -> Tensors:
    """One step, with the activations of the gates and of the state if they are not the usual ones."""
    weights = Weights(*weight_list)
    return tuple(
        _next_state(mode, _project(x, weights.weight_ih, weights.bias_ih), state, weights, *activations)
    )


@composite(internal=True, inline=True)
def recurrent_step(x: Tensor, state: Sequence[Tensor], weight_list: Sequence[Tensor], mode: str) -> Tensors:
    return cell_step(x, state, weight_list, mode)


def _require_dims(x: Tensor, dims: Dims, name: str) -> None:
    if shapes_differ(x.dims, dims):
        raise InvalidArgument(f"`{name}` has shape {list(x.dims)}, but must have shape {list(dims)}")


@on_operands_device
def valid_steps(sequence_length: Tensor, time: Extent, batch: Extent) -> Tensor:
    """A mask of shape `[time, batch]` that is false at the padding."""
    _require_dims(sequence_length, (batch,), "sequence_length")
    lengths = as_index(sequence_length, "sequence_length")
    is_valid = (lengths >= 0) & (lengths <= time)
    lengths = checked(lengths, is_valid, "each `sequence_length` must be from 0 to the number of steps")
    return positions((time, batch), 0) < lengths


def _run_layer(
    mode: str, x: Tensor, initial: Tensors, weights: Weights, valid: Tensor | None, reverse: bool
) -> tuple[Tensor, list[Tensor]]:
    """Run one cell along `[time, batch, features]`. The input is projected at once, outside the loop."""
    time, batch, features = x.dims
    hidden = initial[0].dims[1]
    rows = GATES[mode] * hidden
    for name, weight, dims in zip(
        Weights._fields, weights, ((rows, features), (rows, hidden), (rows,), (rows,))
    ):
        _require_dims(weight, dims, name)

    def step(steps: Tensors, state: Tensors) -> tuple[Tensors, Tensors]:
        following = _next_state(mode, steps[0], state, weights)
        if valid is not None:
            following = [where(steps[1], new, old) for new, old in zip(following, state)]
        return following[:1], following

    from_input = _project(reshape_to(x, (time * batch, features)), weights.weight_ih, weights.bias_ih)
    sequences = [reshape_to(from_input, (time, batch, rows))] + ([] if valid is None else [valid])
    (out,), final = scan(step, sequences, initial, reverse)
    return reshape_to(out, (time, batch, hidden)), final


def _promote(x: Tensor, pre_state: Tensors, weight_list: Tensors, *rest: object) -> tuple[object, ...]:
    return *to_common_dtype(x, pre_state, weight_list), *rest


@composite(promote=_promote, widens=True)
def rnn(
    x: Tensor,
    pre_state: Sequence[Tensor],
    weight_list: Sequence[Tensor],
    sequence_length: Tensor | None,
    dropout_state_in: Tensor | None,
    dropout_prob: float = 0.0,
    is_bidirec: bool = False,
    input_size: int = 10,
    hidden_size: int = 100,
    num_layers: int = 1,
    mode: str = "RNN_TANH",
    seed: int = 0,
    is_test: bool = False,
) -> tuple[Tensor, Tensor, tuple[Tensor, ...], Tensor]:
    """The outputs, which are 0 at the padding, and the final states. A placeholder follows each.

    `weight_list` has the two matrices of every cell, and then the two biases of every cell.
    """
    require_choice(mode, GATES, "mode")
    require_rank(x, 3)
    require_kind(x, FLOAT)
    (time, batch, _), directions = x.dims, 1 + is_bidirec
    cells, parts = num_layers * directions, 1 + (mode == "LSTM")
    if cells < 1 or len(weight_list) != 4 * cells or len(pre_state) != parts:
        raise InvalidArgument(
            f"{cells} {mode} cell(s) need {4 * cells} weights and {parts} initial state(s), "
            f"but got {len(weight_list)} and {len(pre_state)}"
        )
    _require_dims(x, (time, batch, input_size), "x")
    for state in pre_state:
        _require_dims(state, (cells, batch, hidden_size), "pre_state")
    initial = list(zip(*(unbind(reshape_to(state, (cells, batch, hidden_size))) for state in pre_state)))
    valid = None
    if sequence_length is not None:
        valid = reshape_to(valid_steps(sequence_length, time, batch), (time, batch, 1))
        x = where(valid, x, 0)  # a NaN in the padding would reach the gradients

    def run(cell: int, x: Tensor) -> tuple[Tensor, list[Tensor]]:
        weights = Weights(*weight_list[2 * cell :][:2], *weight_list[2 * (cells + cell) :][:2])
        return _run_layer(mode, x, initial[cell], weights, valid, reverse=cell % directions == 1)

    final: list[list[Tensor]] = []
    for layer in range(num_layers):
        if layer and dropout_prob and not is_test:
            x, _ = dropout(x, None, dropout_prob, False, UPSCALE, seed + layer, seed != 0)
        outputs, states = zip(*(run(layer * directions + way, x) for way in range(directions)))
        x = concat(outputs, 2) if is_bidirec else outputs[0]
        final += states
    nothing = full((0,), 0, DType.UINT8)
    return x if valid is None else where(valid, x, 0), nothing, tuple(map(stack, zip(*final))), nothing
