"""Recurrent layers: cells that run along sequences."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from paddle._arguments import require_tensor
from paddle.base.param_attr import ParamAttrLike
from paddle.nn import functional as F
from paddle.nn.layer.container import LayerList
from paddle.nn.layer.layers import Layer
from paddle.nn.layer.rnn_cells import GRUCell, LSTMCell, RNNCellBase, SimpleRNNCell
from paddlewheel.capture.structure import tree_leaves, tree_map
from paddlewheel.ir.dims import Dim, differ
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.control.scan import Tensors, scan
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.nn.recurrent import Weights, rnn, valid_steps
from paddlewheel.ops.rules import require_choice, require_rank
from paddlewheel.ops.shape.concat_split import concat, stack, unbind
from paddlewheel.ops.shape.manipulation import unsqueeze
from paddlewheel.ops.shape.views import move_axis, narrow
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.tensor import Tensor, on_device_of

__all__ = ["GRU", "LSTM", "RNN", "BiRNN", "SimpleRNN"]


def _nested_like(template: Any, tensors: Sequence[Tensor]) -> Any:
    remaining = iter(tensors)
    return tree_map(lambda _: next(remaining), template)


def _unrolled(
    step: Callable[[Tensors, Tensors], tuple[Tensors, Tensors]],
    sequences: Tensors,
    carried: Tensors,
    reverse: bool,
) -> tuple[list[Tensor], list[Tensor]]:
    """As `scan`, but it calls `step` every time, as a cell with Python state of its own expects."""
    order, outputs = -1 if reverse else 1, []
    for steps in list(zip(*map(unbind, sequences)))[::order]:
        output, carried = step(steps, carried)
        outputs.append(output)
    return [stack(each[::order]) for each in zip(*outputs)], list(carried)


def _run(
    cell: RNNCellBase,
    reverse: bool,
    time_major: bool,
    inputs: Any,
    initial_states: Any,
    sequence_length: Tensor | None,
    kwargs: dict[str, Any],
) -> tuple[Any, Any]:
    time_axis = 0 if time_major else 1
    if initial_states is None:
        initial_states = cell.get_initial_states(inputs, batch_dim_idx=1 - time_axis)
    sequences = [move_axis(x, time_axis, 0) for x in tree_leaves(inputs)]
    time, batch = sequences[0].dims[:2]
    if time == 0:
        raise InvalidArgument("the sequences have no steps, so the outputs have no shape", "RNN")
    if sequence_length is not None:
        sequences.append(valid_steps(sequence_length, time, batch))
    outputs = None

    def step(steps: Tensors, state: Tensors) -> tuple[Tensors, Tensors]:
        nonlocal outputs
        outputs, states = cell(_nested_like(inputs, steps), _nested_like(initial_states, state), **kwargs)
        following = list(tree_leaves(states))
        if sequence_length is not None:
            following = [
                where(unsqueeze(steps[-1], (-1,) * (new.ndim - 1)), new, old)
                for new, old in zip(following, state, strict=True)
            ]
        return list(tree_leaves(outputs)), following

    run = scan if isinstance(time, Dim) else _unrolled
    stacked, final = run(step, sequences, list(tree_leaves(initial_states)), reverse)
    return _nested_like(outputs, [move_axis(y, 0, time_axis) for y in stacked]), _nested_like(
        initial_states, final
    )


class RNN(Layer):
    """Runs any `cell` along sequences. Inputs, outputs and states may be nested."""

    def __init__(self, cell: RNNCellBase, is_reverse: bool = False, time_major: bool = False) -> None:
        super().__init__()
        self.cell, self.is_reverse, self.time_major = cell, is_reverse, time_major

    def forward(
        self, inputs: Any, initial_states: Any = None, sequence_length: Tensor | None = None, **kwargs: Any
    ) -> tuple[Any, Any]:
        """The outputs and the final states. Steps past `sequence_length` leave the states as they are."""
        return _run(
            self.cell, self.is_reverse, self.time_major, inputs, initial_states, sequence_length, kwargs
        )


class BiRNN(Layer):
    """Runs one cell forwards and another backwards, and joins their outputs on the last axis."""

    def __init__(self, cell_fw: RNNCellBase, cell_bw: RNNCellBase, time_major: bool = False) -> None:
        super().__init__()
        self.cell_fw, self.cell_bw, self.time_major = cell_fw, cell_bw, time_major

    def forward(
        self, inputs: Any, initial_states: Any = None, sequence_length: Tensor | None = None, **kwargs: Any
    ) -> tuple[Any, Any]:
        """The outputs, and the final states of both cells. `initial_states` is such a pair too."""
        first, second = (None, None) if initial_states is None else initial_states
        ahead, first = _run(self.cell_fw, False, self.time_major, inputs, first, sequence_length, kwargs)
        back, second = _run(self.cell_bw, True, self.time_major, inputs, second, sequence_length, kwargs)
        joined = [concat(pair, -1) for pair in zip(tree_leaves(ahead), tree_leaves(back))]
        return _nested_like(ahead, joined), (first, second)


class RNNBase(LayerList):
    """Layers of built-in cells, with dropout between them.

    Each parameter is also an attribute such as `weight_ih_l0_reverse`, so a state dict has it twice.
    """

    def __init__(
        self,
        cell: Callable[[int], Any],
        input_size: int,
        output_size: int,
        num_layers: int,
        direction: str,
        time_major: bool,
        dropout: float,
        attrs: Sequence[ParamAttrLike],
    ) -> None:
        super().__init__()
        require_choice(direction, ("forward", "bidirect", "bidirectional"), "direction")
        if num_layers < 1:
            raise InvalidArgument(f"`num_layers` is {num_layers}, but must be positive", type(self).__name__)
        self.input_size, self.num_layers, self.time_major, self.dropout = (
            input_size,
            num_layers,
            time_major,
            dropout,
        )
        self.num_directions = 1 if direction == "forward" else 2
        for layer in range(num_layers):
            cells = [
                cell(output_size * self.num_directions if layer else input_size)
                for _ in range(self.num_directions)
            ]
            self.append(
                RNN(cells[0], False, time_major) if len(cells) == 1 else BiRNN(cells[0], cells[1], time_major)
            )
        # Paddle assigns these names to all parameters in order, so a projection or an absent bias shifts
        # them.
        kinds = [kind for kind, attr in zip(Weights._fields, attrs) if attr is not False or "weight" in kind]
        suffixes = ("", "_reverse")[: self.num_directions]
        names = (f"{kind}_l{n}{suffix}" for n in range(num_layers) for suffix in suffixes for kind in kinds)
        for name, parameter in zip(names, self.parameters()):
            self.add_parameter(name, parameter)
        self.mode, self.hidden_size = cells[0]._mode, cells[0].hidden_size
        self.state_components, self.proj_size = 1 + (self.mode == "LSTM"), getattr(cells[0], "proj_size", 0)
        self.could_use_cudnn = not self.proj_size  # whether the `rnn` op runs, rather than the cells

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A pickle from release 0.1.0 lacks `could_use_cudnn`."""
        super().__setstate__({"could_use_cudnn": not state["proj_size"]} | state)

    def flatten_parameters(self) -> None:
        """A hint for cuDNN, which needs all weights in one buffer. It has no effect."""

    def forward(
        self, inputs: Tensor, initial_states: Any = None, sequence_length: Tensor | None = None
    ) -> tuple[Tensor, Any]:
        """The last layer's outputs, which are 0 past `sequence_length`, and the final states.

        A state has the shape `[num_layers * num_directions, batch, size]`. An LSTM has a pair of them.
        """
        require_tensor(type(self).__name__, inputs, "inputs")
        require_rank(inputs, 3, "inputs")
        x, directions = move_axis(inputs, 0 if self.time_major else 1, 0), self.num_directions
        initial, final = self._initial(x, initial_states), []
        for index, layer in enumerate(self):
            x = F.dropout(x, self.dropout, training=self.training) if index else x
            states = [
                narrow(state, 0, index * directions, directions) if len(self) > 1 else state
                for state in initial
            ]
            cells = [layer.cell] if directions == 1 else [layer.cell_fw, layer.cell_bw]
            x, states = (self._fused if self.could_use_cudnn else self._stepwise)(
                cells, x, states, sequence_length
            )
            final.append(states)
        joined = tuple(concat(parts) if len(parts) > 1 else parts[0] for parts in zip(*final))
        return move_axis(x, 0, 0 if self.time_major else 1), joined if len(joined) > 1 else joined[0]

    def _initial(self, x: Tensor, given: Any) -> list[Tensor]:
        count = self.num_layers * self.num_directions
        if given is None:
            sizes = (self.proj_size or self.hidden_size, self.hidden_size)[: self.state_components]
            with on_device_of(x):
                return [full((count, x.dims[1], size), 0, x.dtype) for size in sizes]
        states = list(tree_leaves(given))
        if len(states) != self.state_components or any(
            s.ndim != 3 or differ(s.dims[0], count) for s in states
        ):
            raise InvalidArgument(
                f"needs {self.state_components} initial state(s) of shape [{count}, batch, size], "
                f"but got shapes {[list(state.dims) for state in states]}",
                type(self).__name__,
            )
        return states

    def _fused(
        self, cells: list[Any], x: Tensor, states: list[Tensor], lengths: Tensor | None
    ) -> tuple[Tensor, list[Tensor]]:
        weights = [
            weight for part in (slice(2), slice(2, 4)) for cell in cells for weight in cell._weights[part]
        ]
        settings = len(cells) == 2, cells[0].input_size, self.hidden_size, 1, self.mode, 0, not self.training
        with on_device_of(x):
            out, _, final, _ = rnn(x, states, weights, lengths, full((0,), 0, DType.UINT8), 0.0, *settings)
        return out, list(final)

    def _stepwise(
        self, cells: list[Any], x: Tensor, states: list[Tensor], lengths: Tensor | None
    ) -> tuple[Tensor, list[Tensor]]:
        """Run one layer by calling its cells.

        As in Paddle, the outputs past `lengths` are then not zeroed.
        """
        runs = zip(cells, (False, True), zip(*map(unbind, states)))
        outputs, final = zip(
            *(_run(cell, reverse, True, x, state, lengths, {}) for cell, reverse, state in runs)
        )
        return concat(outputs, -1), list(map(stack, zip(*final)))

    def extra_repr(self) -> str:
        defaults = {"num_layers": 1, "time_major": False, "dropout": 0}
        changed = (
            f", {key}={value}" for key, usual in defaults.items() if (value := getattr(self, key)) != usual
        )
        return f"{self.input_size}, {self.hidden_size}{''.join(changed)}"


class SimpleRNN(RNNBase):
    """Layers of `SimpleRNNCell`."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        direction: str = "forward",
        time_major: bool = False,
        dropout: float = 0.0,
        activation: str = "tanh",
        weight_ih_attr: ParamAttrLike = None,
        weight_hh_attr: ParamAttrLike = None,
        bias_ih_attr: ParamAttrLike = None,
        bias_hh_attr: ParamAttrLike = None,
        name: str | None = None,
    ) -> None:
        attrs = weight_ih_attr, weight_hh_attr, bias_ih_attr, bias_hh_attr
        settings = input_size, hidden_size, num_layers, direction, time_major, dropout, attrs
        super().__init__(lambda size: SimpleRNNCell(size, hidden_size, activation, *attrs), *settings)
        self.activation = activation


class LSTM(RNNBase):
    """Layers of `LSTMCell`."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        direction: str = "forward",
        time_major: bool = False,
        dropout: float = 0.0,
        weight_ih_attr: ParamAttrLike = None,
        weight_hh_attr: ParamAttrLike = None,
        bias_ih_attr: ParamAttrLike = None,
        bias_hh_attr: ParamAttrLike = None,
        proj_size: int = 0,
        name: str | None = None,
    ) -> None:
        attrs = weight_ih_attr, weight_hh_attr, bias_ih_attr, bias_hh_attr
        settings = input_size, proj_size or hidden_size, num_layers, direction, time_major, dropout, attrs
        super().__init__(lambda size: LSTMCell(size, hidden_size, *attrs, proj_size), *settings)


class GRU(RNNBase):
    """Layers of `GRUCell`."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        direction: str = "forward",
        time_major: bool = False,
        dropout: float = 0.0,
        weight_ih_attr: ParamAttrLike = None,
        weight_hh_attr: ParamAttrLike = None,
        bias_ih_attr: ParamAttrLike = None,
        bias_hh_attr: ParamAttrLike = None,
        name: str | None = None,
    ) -> None:
        attrs = weight_ih_attr, weight_hh_attr, bias_ih_attr, bias_hh_attr
        settings = input_size, hidden_size, num_layers, direction, time_major, dropout, attrs
        super().__init__(lambda size: GRUCell(size, hidden_size, *attrs), *settings)
