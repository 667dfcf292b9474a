"""The operations of a program, as users inspect them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from paddlewheel.ir.graph import Block, Operation, Value, find
from paddlewheel.tensor.tensor import Tensor, wrap_value


@dataclass(eq=False, repr=False)
class Operator:
    """A read-only view of one operation."""

    _name: str
    _results: Sequence[Tensor]
    _operands: Sequence[Value] = ()
    _attributes: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, operation: Operation) -> Operator:
        attributes = {
            name: list(arg) if isinstance(arg, tuple) else arg
            for name, arg in operation.op.schema.by_name(operation.args).items()
            if arg is not None and not any(True for _ in find((Value, Block), [arg]))
        }
        results = list(map(wrap_value, operation.results))
        return cls(f"pd_op.{operation.op.name}", results, operation.operands, attributes)

    @classmethod
    def of_parameter(cls, tensor: Tensor) -> Operator:
        return cls("builtin.parameter", [tensor], (), {"parameter_name": tensor.name})

    @classmethod
    def of_feed(cls, tensor: Tensor) -> Operator:
        attributes = {"name": tensor.name, "shape": list(tensor.shape), "dtype": tensor.dtype}
        return cls("pd_op.data", [tensor], (), attributes)

    def name(self) -> str:
        return self._name

    def attrs(self) -> dict[str, Any]:
        return dict(self._attributes)

    def results(self) -> list[Tensor]:
        return list(self._results)

    def result(self, index: int) -> Tensor:
        return self._results[index]

    def num_results(self) -> int:
        return len(self._results)

    def operands_source(self) -> list[Tensor]:
        return list(map(wrap_value, self._operands))

    def operand_source(self, index: int) -> Tensor:
        return wrap_value(self._operands[index])

    def num_operands(self) -> int:
        return len(self._operands)

    def __repr__(self) -> str:
        return self._name
