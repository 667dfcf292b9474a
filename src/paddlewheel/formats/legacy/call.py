"""One op of a legacy program, as its translation sees it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from paddlewheel.formats.builder import ProgramBuilder
from paddlewheel.formats.legacy.schema import LegacyOp, VariableReference
from paddlewheel.formats.records import DTYPE_BY_CODE
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import find
from paddlewheel.tensor.tensor import Tensor

Outputs: TypeAlias = Mapping[str, Any]
"""For each slot, a tensor or a list of them."""


class LegacyCall:
    """A legacy op with the current values of its variables.

    Its inputs come in named slots, such as `X`. Slots and attributes are looked up alike, since files give
    many settings as either.
    """

    def __init__(self, op: LegacyOp, builder: ProgramBuilder, variable: Callable[[str], Any]) -> None:
        self.op, self.builder, self.variable = op, builder, variable
        self.attributes = {name: self._resolved(value) for name, value in op.attributes.items()}

    def _resolved(self, value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(self._resolved, value))
        return self.variable(value) if isinstance(value, VariableReference) else value

    def get(self, sources: str, default: Any = None) -> Any:
        """The value of the first alternative in `sources` that the op has, or `default`.

        In `A|B*|c`, `A` is the first variable of a slot, `B*` all the variables of a slot, and `c` an
        attribute.
        """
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
        """The dtype whose code an attribute holds, or `default` if it is missing or -1."""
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
class LegacyTranslation:
    """How one type of legacy op is recorded."""

    translate: Callable[[LegacyCall], Outputs]
    needs: str = ""
    """The pd_op that it records, if it is one. The legacy op is supported only if that pd_op is."""


def renamed(
    name: str,
    inputs: str = "X",
    outputs: str = "Out",
    /,
    defaults: Mapping[str, Any] | None = None,
    **sources: str | Callable[[LegacyCall], Any],
) -> LegacyTranslation:
    """The translation of a legacy op that is the pd_op `name` with other names for its arguments.

    `inputs` and `outputs` list the slots in the order of the pd_op's operands and results. A lone output slot
    with a star takes all results. `sources` tell where to find the arguments that are not attributes of the
    same name.
    """

    def translate(call: LegacyCall) -> Outputs:
        found = {
            key: call.get(source) if isinstance(source, str) else source(call)
            for key, source in sources.items()
        }
        given = {key: value for key, value in found.items() if value is not None}
        attributes = {**(defaults or {}), **call.attributes, **given}
        results = call.builder.record(name, [call.get(slot) for slot in inputs.split()], attributes)
        return {outputs[:-1]: results} if outputs.endswith("*") else dict(zip(outputs.split(), results))

    return LegacyTranslation(translate, name)
