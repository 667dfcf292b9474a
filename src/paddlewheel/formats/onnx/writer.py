"""From a model to a checked ONNX file."""

from __future__ import annotations

import os

import onnx
from onnx import helper

import paddlewheel
from paddlewheel.formats.files import replacing
from paddlewheel.formats.model import SavedModel
from paddlewheel.formats.onnx import layers, primitives, sampling  # noqa: F401  (they register the translations)
from paddlewheel.formats.onnx.graph import ExportState, Graph, value_info
from paddlewheel.formats.onnx.lowering import lower
from paddlewheel.ir.graph import Block, Value, extract
from paddlewheel.support.errors import InvalidArgument, Unimplemented
from paddlewheel.tensor.tensor import read

OPSETS = range(11, 22)
DEFAULT_OPSET = 18


def to_onnx(model: SavedModel, opset: int = DEFAULT_OPSET) -> onnx.ModelProto:
    """The model with its weights. One error names all the ops that cannot be exported."""
    if opset not in OPSETS:
        raise InvalidArgument(f"`opset_version` is {opset!r}, but must be from {OPSETS[0]} to {OPSETS[-1]}")
    block = _stateless(model, lower(model.block, [value.type for value in model.block.arguments], opset))
    weights = {
        value: (name, read(tensor))
        for value, (name, tensor) in zip(block.arguments[len(model.inputs) :], model.parameters.items())
        if _is_read(value, block)
    }
    if (size := sum(array.nbytes for _, array in weights.values())) >= onnx.checker.MAXIMUM_PROTOBUF:
        raise Unimplemented(f"the weights take {size} bytes, but an ONNX file holds less than 2 GiB")
    shared = ExportState(opset)
    graph = Graph(shared)
    inputs, outputs = (
        [shared.unique_name(name) for name in names] for names in (model.inputs, model.outputs)
    )
    stored = [shared.initializer(*weights[x]) if x in weights else "" for x in block.arguments[len(inputs) :]]
    results = graph.translate(block, inputs + stored)
    described = [
        value_info(name, value.type, symbolic_sizes=True) for name, value in zip(inputs, block.arguments)
    ]
    proto = graph.finish(described, results, [value.type for value in block.results], outputs)
    if shared.refused:
        raise Unimplemented(
            f"cannot export these ops to ONNX opset {opset}: {', '.join(sorted(shared.refused))}"
        )
    proto.initializer.extend(shared.initializers)
    exported = helper.make_model_gen_version(
        proto,
        opset_imports=[helper.make_opsetid("", opset)],
        producer_name="paddlewheel",
        producer_version=paddlewheel.__version__,
    )
    try:
        onnx.checker.check_model(exported, full_check=True)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError) as error:
        raise Unimplemented(f"cannot export this model to ONNX opset {opset}: {error}") from error
    return exported


def _stateless(model: SavedModel, block: Block) -> Block:
    """The model's block without its writes to parameters. Those must not matter to a later run."""
    count = len(model.outputs)
    pure = extract(block.operations, block.arguments, block.results[:count], effects=False)
    state = [
        name
        for name, index, written in zip(model.updated, model.updated_indices, block.results[count:])
        if written is not block.arguments[index] and _is_read(block.arguments[index], pure)
    ]
    if state:
        raise Unimplemented(
            f"an ONNX model keeps no state between runs, but this one updates {', '.join(state)}"
        )
    return pure


def _is_read(value: Value, block: Block) -> bool:
    return bool(block.consumers[value]) or value in block.results


def save_onnx(model: SavedModel, path: str | os.PathLike[str], opset: int = DEFAULT_OPSET) -> None:
    """Write the file whole, or leave what was there."""
    content = to_onnx(model, opset).SerializeToString()
    with replacing(path) as stream:
        stream.write(content)
