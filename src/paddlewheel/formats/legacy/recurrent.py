"""Translations of Paddle 1's recurrent layers and tagger, which run along sequences that lie end to end."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from paddlewheel.formats.legacy.call import LegacyCall, Outputs, RewriteTable
from paddlewheel.formats.legacy.sequences import Sequences
from paddlewheel.ops.control.scan import Tensors, scan
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.linalg.matmul import matmul
from paddlewheel.ops.nn.viterbi import best_paths
from paddlewheel.ops.shape.concat_split import split, split_with_num
from paddlewheel.ops.shape.views import move_axis, raveled, reshape_to
from paddlewheel.tensor.tensor import Tensor

RECURRENT_OPS = RewriteTable()


def _activation(call: LegacyCall, attribute: str, default: str) -> Callable[[Tensor], Tensor]:
    name = call.get(attribute, default)
    if name not in ("sigmoid", "tanh", "relu", "identity"):
        raise ValueError(f"`{attribute}` is {name!r}, which is no activation of a recurrent layer")
    return partial(call.emit, "assign" if name == "identity" else name)


def _states(call: LegacyCall, gates: Tensor, slots: str, step: Callable[..., Tensors]) -> list[Tensor]:
    """The states at every row. `step` takes a row of `gates` and the states, which start from `slots`."""
    sequences = Sequences.of(call, "Input")
    in_order = sequences.reversed if call.get("is_reverse") else lambda x: x
    zeros = full((sequences.count, call["Weight"].dims[0]), 0, gates.dtype)

    def advance(steps: Tensors, states: Tensors) -> tuple[Tensors, Tensors]:
        following = step(*steps, *states)
        return following, following

    by_time = move_axis(sequences.padded(in_order(gates)), 0, 1)
    stacks, _ = scan(advance, [by_time], [call.get(slot, zeros) for slot in slots.split()])
    rows = (in_order(sequences.packed(move_axis(stack, 0, 1))) for stack in stacks)
    return [reshape_to(x, (gates.dims[0], zeros.dims[1])) for x in rows]


@RECURRENT_OPS.register("gru")
def _(call: LegacyCall) -> Outputs:
    """`Input` is already projected, to the update gate, the reset gate and the candidate."""
    gate, activation = (
        _activation(call, "gate_activation", "sigmoid"),
        _activation(call, "activation", "tanh"),
    )
    size = call["Weight"].dims[0]
    # The two matrices lie one after the other in memory, and not side by side as the shape suggests.
    matrices = split(raveled(call["Weight"]), (2 * size * size, size * size), 0)
    to_gates, to_candidate = (reshape_to(x, (size, n * size)) for x, n in zip(matrices, (2, 1)))

    def step(projected: Tensor, hidden: Tensor) -> Tensors:
        gates, new = split(projected, (2 * size, size), 1)
        update, reset = split_with_num(gate(gates + matmul(hidden, to_gates)), 2, 1)
        candidate = activation(new + matmul(reset * hidden, to_candidate))
        start, end = (candidate, hidden) if call.get("origin_mode") else (hidden, candidate)
        return [start + update * (end - start)]

    return {"Hidden": _states(call, call["Input"] + call.get("Bias", 0), "H0", step)}


@RECURRENT_OPS.register("lstm")
def _(call: LegacyCall) -> Outputs:
    """`Input` is already projected, to the candidate and the input, forget and output gates."""
    gate = _activation(call, "gate_activation", "sigmoid")
    of_cell, of_candidate = (_activation(call, f"{x}_activation", "tanh") for x in ("cell", "candidate"))
    weight, bias = call["Weight"], call["Bias"]
    size, peepholes = weight.dims[0], []
    if call.get("use_peepholes", True):  # weights from the cell to the three gates follow the biases
        bias, *peepholes = split(bias, (4 * size, size, size, size), 1)

    def step(projected: Tensor, hidden: Tensor, cell: Tensor) -> Tensors:
        candidate, *gates = split_with_num(projected + matmul(hidden, weight), 4, 1)

        def opened(index: int, cell: Tensor) -> Tensor:
            return gate(gates[index] + cell * peepholes[index] if peepholes else gates[index])

        cell = opened(0, cell) * of_candidate(candidate) + opened(1, cell) * cell
        return [opened(2, cell) * of_cell(cell), cell]

    return dict(zip(("Hidden", "Cell"), _states(call, call["Input"] + bias, "H0 C0", step)))


@RECURRENT_OPS.register("crf_decoding")
def _(call: LegacyCall) -> Outputs:
    """The best tags. The first two rows of `Transition` score the two ends."""
    emissions, scores = call["Emission"], call["Transition"]
    first, last, transitions = split(scores, (1, 1, scores.dims[1]), 0)
    if "Label" in call.op.inputs:
        raise ValueError("comparing the tags with labels is not supported")
    if (lengths := call.get("Length")) is not None:
        return {"ViterbiPath": best_paths(emissions, transitions, raveled(lengths), (first, last))[1]}
    sequences = Sequences.of(call, "Emission")
    _, paths = best_paths(sequences.padded(emissions), transitions, sequences.lengths, (first, last))
    return {"ViterbiPath": reshape_to(sequences.packed(paths), (emissions.dims[0], 1))}
