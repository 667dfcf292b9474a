"""A saved model as a Layer."""

from __future__ import annotations

import functools
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

import paddle
from paddle.base.parameter import EagerParamBase
from paddle.base.program import Program
from paddle.nn import Layer
from paddle.static.input import InputSpec
from paddle.static.models import as_program
from paddle.utils import unique_name
from paddlewheel.capture.block_function import BlockFunction
from paddlewheel.capture.structure import flatten_sorted
from paddlewheel.formats.model import SavedModel
from paddlewheel.formats.shape_relaxation import ShapeVariants, conformed
from paddlewheel.ir.graph import TensorType
from paddlewheel.support.errors import InvalidArgument, InvalidType
from paddlewheel.tensor.context import context
from paddlewheel.tensor.mutation import write
from paddlewheel.tensor.tensor import Tensor

__all__ = ["TranslatedLayer"]


class TranslatedLayer(Layer):
    """What `jit.load` gives. It can be run, trained further, put in another layer and saved again.

    Dropout and batch norms stay as they were saved, in `train` mode too.
    """

    def __init__(self, models: Mapping[str, SavedModel]) -> None:
        super().__init__()
        self._methods: dict[str, _Method] = {}
        attributes: dict[str, str] = {}
        for method, model in models.items():
            for name in sorted(model.parameters.keys() - attributes.keys()):
                attributes[name] = self._keep_variable(model.parameters[name], len(attributes))
            self._methods[method] = _Method(model, [attributes[name] for name in model.parameters])
            if method != "forward":
                setattr(self, method, functools.partial(self._run, method))
        self.eval()

    def _keep_variable(self, tensor: Tensor, number: int) -> str:
        """As in Paddle, a buffer too becomes a parameter, which does not train."""
        parameter = EagerParamBase(tensor, not tensor.stop_gradient)
        parameter.name = unique_name.generate(tensor.name)  # optimizers tell two loaded copies apart by name
        self.add_parameter(attribute := f"param_{number}", parameter)
        return attribute

    def set_state_dict(self, state_dict: Mapping[str, Any], use_structured_name: bool = True) -> Any:
        """As `Layer.set_state_dict`. In checkpoints of release 0.1.0, a buffer's key is `buffer_n`."""
        renamed = {re.sub(r"^buffer_(?=\d+$)", "param_", key): value for key, value in state_dict.items()}
        return super().set_state_dict(renamed, use_structured_name)

    set_dict = load_dict = set_state_dict

    def forward(self, *inputs: Any, **named: Any) -> Any:
        """One tensor, or a flat list of several. Inputs may be nested as they were, or given by name."""
        return self._run("forward", *inputs, **named)

    def program(self, method_name: str = "forward") -> Program:
        """The method as a static program, whose variables have the names in the file."""
        return as_program(self._method(method_name).model)

    def _input_spec(self, method_name: str = "forward") -> list[InputSpec]:
        types = self._method(method_name).model.input_types
        return [InputSpec(dims, dtype, name) for name, (dims, dtype) in types.items()]

    def _output_spec(self, method_name: str = "forward") -> list[InputSpec]:
        model = self._method(method_name).model
        return [InputSpec(x.shape, x.type.dtype, name) for name, x in zip(model.outputs, model.block.results)]

    def _method(self, name: str) -> _Method:
        if name not in self._methods:
            raise InvalidArgument(f"the model has no method {name!r}, only {list(self._methods)}")
        return self._methods[name]

    def _run(self, name: str, /, *inputs: Any, **named: Any) -> Any:
        method = self._method(name)
        types, given = method.model.input_types, list(flatten_sorted(inputs, (Tensor, np.ndarray)))
        if len(given) > len(types) or named.keys() != set(list(types)[len(given) :]):
            raise InvalidArgument(
                f"the model takes {list(types)}, but got {len(given)} tensors and the names {list(named)}"
            )
        named.update(zip(types, given))
        tensors = [_checked(name, named[name], type) for name, type in types.items()]
        variables = [getattr(self, attribute) for attribute in method.attributes]
        results = method.functions.fitting(tensors)([*tensors, *variables])
        outputs = results[: len(method.model.outputs)]
        for position, value in zip(method.updated, results[len(outputs) :]):
            with context.using(grad_enabled=False):
                write(variables[position], value)
        return outputs[0] if len(outputs) == 1 else outputs


class _Method:
    """One saved method, and the attributes of the layer that hold its parameters."""

    def __init__(self, model: SavedModel, attributes: list[str]) -> None:
        self.model, self.attributes = model, attributes
        self.functions = ShapeVariants(model.block, model.inputs, BlockFunction, model.reread)
        self.updated = [position - len(model.inputs) for position in model.updated_indices]

    def __deepcopy__(self, memo: object) -> _Method:
        return self


def _checked(name: str, value: Any, type: TensorType) -> Tensor:
    x = paddle.to_tensor(value) if isinstance(value, np.ndarray) else value
    if not isinstance(x, Tensor):
        raise InvalidType(f"the input {name!r} must be a Tensor, but got {value!r}")
    return conformed(name, x, type)
