"""One op of a legacy program, as its translation sees it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from paddlewheel.formats.binding import Builder
from paddlewheel.formats.legacy.schema import LegacyOp, Reference
from paddlewheel.formats.records import DTYPE_BY_CODE
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import find
from paddlewheel.tensor.tensor import Tensor

Outputs: TypeAlias = Mapping[str, Any]
"""For each slot, a tensor or a list of them."""


class Call:
    """Looks up slots and attributes alike, since files give many a setting as either."""

    def __init__(self, op: LegacyOp, builder: Builder, variable: Callable[[str], Any]) -> None:
        self.op, self.builder, self.variable = op, builder, variable
        self.attributes = {name: self._resolved(value) for name, value in op.attributes.items()}

    def _resolved(self, value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(self._resolved, value))
        return self.variable(value) if isinstance(value, Reference) else value

    def get(self, sources: str, default: Any = None) -> Any:
        """The first of `A|B*|c` that the op has. A star asks for a slot's whole list."""
        for source in sources.split("|"):
            if names := self.op.inputs.get(source.removesuffix("*")):
                return list(map(self.variable, names)) if source.endswith("*") else self.variable(names[0])
            if source in self.attributes:
                return self.attributes[source]
        return default

    def __getitem__(self, sources: str) -> Any:
        if (found := self.get(sources)) is None:
            raise ValueError(f"`{sources.rpartition('|')[2].removesuffix('*')}` is missing")
        return found

    def dtype(self, name: str = "dtype", default: DType | None = DType.FLOAT32) -> DType | None:
        code = self.attributes.get(name, -1)
        if code != -1 and code not in DTYPE_BY_CODE:
            raise ValueError(f"{code} is not the code of a dtype")
        return DTYPE_BY_CODE.get(code, default)

    def emit(self, name: str, /, *operands: Any, **attributes: Any) -> Any:
        """Record a pd_op, and return its first result."""
        return self.builder.record(name, operands, attributes)[0]

    def emit_list(self, name: str, /, *operands: Any, **attributes: Any) -> list[Tensor]:
        """Record a pd_op whose result is a list."""
        return list(find(Tensor, self.builder.record(name, operands, attributes)))


@dataclass(frozen=True)
class Translation:
    translate: Callable[[Call], Outputs]
    needs: str = ""
    """A pd_op without which it cannot work."""


def renamed(
    name: str,
    inputs: str = "X",
    outputs: str = "Out",
    /,
    defaults: Mapping[str, Any] | None = None,
    **sources: str | Callable[[Call], Any],
) -> Translation:
    """The pd_op `name`, with operands and results in the order of the slots that are listed.

    A lone output slot with a star takes all results. `sources` tell where to find the arguments that are not
    attributes of the same name.
    """

    def translate(call: Call) -> Outputs:
        found = {key: call.get(way) if isinstance(way, str) else way(call) for key, way in sources.items()}
        given = {key: value for key, value in found.items() if value is not None}
        attributes = {**(defaults or {}), **call.attributes, **given}
        results = call.builder.record(name, [call.get(slot) for slot in inputs.split()], attributes)
        return {outputs[:-1]: results} if outputs.endswith("*") else dict(zip(outputs.split(), results))

    return Translation(translate, name)
