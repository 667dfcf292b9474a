"""From a recording to a SavedModel, and from a saved program to a Program."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import replace

from paddle.base.parameter import EagerParamBase, StaticParameter
from paddle.base.program import Program
from paddle.base.scope import stored_array
from paddlewheel.formats.builder import SAVED_WRITE
from paddlewheel.formats.model import SavedModel, Stored, read_program
from paddlewheel.ir.graph import Block, Value, dependencies, extract
from paddlewheel.recording.program import ProgramRecorder
from paddlewheel.recording.recorder import Capture, Recorder
from paddlewheel.recording.replay import replay
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.context import context
from paddlewheel.tensor.mutation import write
from paddlewheel.tensor.tape import snapshot
from paddlewheel.tensor.tensor import Tensor, wrap, wrap_value

_SAVED_WRITE_OPS = {"assign", "index_put", "replace_picked", "set_value", "set_value_with_tensor"}


def saved_writes(
    recorder: Recorder, inputs: Mapping[str, Tensor], outputs: Sequence[Tensor]
) -> list[Capture]:
    """The writes that a saved model keeps: `x[...] = y` and `assign(y, x)`, if an output then reads `x`."""
    needed, _ = dependencies(
        recorder.operations, [x._data for x in outputs], {x._data for x in inputs.values()}
    )
    kept = [each for each in needed if each.origin in _SAVED_WRITE_OPS]
    kept += [each for each in recorder.operations if each.origin == SAVED_WRITE]
    values = {value for each in kept for value in each.results}
    return [capture for capture in recorder.captures.values() if capture.current._data in values]


def as_model(
    recorder: Recorder,
    inputs: Mapping[str, Tensor],
    outputs: Sequence[Tensor],
    written: Sequence[Capture] = (),
) -> SavedModel:
    """What in a recording leads to `outputs` and `written`. Its parameters are the captured tensors."""
    results = [x._data for x in (*outputs, *(capture.current for capture in written))]
    arguments = [x._data for x in inputs.values()]
    sources = set(dependencies(recorder.operations, results, set(arguments))[1]) - set(arguments)
    sources.update(capture.initial._data for capture in written)
    captures = {}
    for capture in recorder.captures.values():
        if capture.initial._data in sources:
            sources.remove(capture.initial._data)
            names = (capture.outer.name + (f"_{n}" if n else "") for n in itertools.count())
            captures[next(x for x in names if x not in captures and x not in inputs)] = capture
    if sources:
        feeds = recorder.feeds if isinstance(recorder, ProgramRecorder) else {}
        lacking = sorted(feeds[value].name if value in feeds else repr(value) for value in sources)
        raise InvalidArgument(f"the outputs depend on {lacking}, which are not among the inputs")
    updated = set(map(id, written))
    arguments += [capture.initial._data for capture in captures.values()]
    return SavedModel(
        extract(recorder.operations, arguments, results, effects=False),
        tuple(inputs),
        tuple(vars(x).get("name") or f"fetch_name_{position}" for position, x in enumerate(outputs)),
        {name: capture.outer for name, capture in captures.items()},
        frozenset(name for name, each in captures.items() if not isinstance(each.outer, EagerParamBase)),
        tuple(name for name, capture in captures.items() if id(capture) in updated),
    )


def whole_model(program: Program) -> SavedModel:
    """All that a program computes and updates. Its outputs are the values that nothing reads."""
    recorder = program.recorder
    used = {value for operation in recorder.operations for value in operation.uses}
    used.update(each.value for each in recorder.writes)
    ends = [x.results[0] for x in recorder.operations if x.results and used.isdisjoint(x.results)]
    inputs = {tensor.name: wrap_value(value) for value, tensor in recorder.feeds.items()}
    written = [capture for capture in recorder.captures.values() if capture.is_written]
    return as_model(recorder, inputs, list(map(wrap_value, ends)), written)


def with_data(model: SavedModel) -> SavedModel:
    """`model` with the present elements of its parameters; those of static variables are in the scope."""
    parameters = {}
    with context.using(recorder=None):
        for name, variable in model.parameters.items():
            tensor = parameters[name] = wrap(stored_array(variable))
            tensor.name, tensor.persistable, tensor.stop_gradient = name, True, variable.stop_gradient
    return replace(model, parameters=parameters)


def read_as_program(stored: Stored) -> Program:
    """All of a program that was read, with variables that have no data yet."""
    builder = read_program(stored)
    variables = {}
    for name, each in builder.parameters.items():
        variable = variables[name] = wrap_value(Value(each.tensor.tensor_type))
        variable.stop_gradient = not each.trainable
    arguments = (*builder.inputs.values(), *(each.tensor for each in builder.parameters.values()))
    results = (*(tensor for _, tensor in builder.outputs), *builder.updates.values())
    operations = tuple(builder.recorder.operations)
    model = SavedModel(
        Block(tuple(x._data for x in arguments), operations, tuple(x._data for x in results)),
        tuple(builder.inputs),
        tuple(name for name, _ in builder.outputs),
        variables,
        frozenset(name for name, each in builder.parameters.items() if each.is_buffer),
        tuple(builder.updates),
    )
    return as_program(model)


def as_program(model: SavedModel) -> Program:
    """A Program whose `outputs` are the model's. It looks for its variables in the scope, by name."""
    program = Program()
    for name, tensor in reversed(model.parameters.items()):  # a program lists the latest first
        variable = program.variables[name] = wrap_value(Value(tensor.tensor_type))
        if name not in model.buffers:
            variable.__class__ = StaticParameter
            vars(variable).update(optimize_attr={"learning_rate": 1.0})
        variable.name, variable.persistable, variable.stop_gradient = name, True, tensor.stop_gradient
    with program.recorder.active(grad_enabled=True):
        inputs = [program.recorder.feed(name, type) for name, type in model.input_types.items()]
        results = replay(model.block, [*inputs, *(program.variables[name] for name in model.parameters)])
        for name, result in zip(model.outputs, results):
            program.outputs.append(output := snapshot(program.recorder.symbolic(result)))
            output.name = name
        with context.using(grad_enabled=False):
            for name, value in zip(model.updated, results[len(model.outputs) :]):
                write(program.variables[name], value)
    return program
