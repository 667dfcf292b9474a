"""One op of a legacy program, as its translation sees it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from paddlewheel.formats.builder import LENGTHS, ProgramBuilder
from paddlewheel.formats.legacy.schema import LegacyOp, VariableReference
from paddlewheel.formats.records import DTYPE_BY_CODE
from paddlewheel.ir.dims import product
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import find
from paddlewheel.tensor.tensor import Tensor

Outputs: TypeAlias = Mapping[str, Any]
"""For each slot, a tensor or a list of them. A slot's name with `LENGTHS` holds their sequence lengths."""


def with_lengths(lengths: Any, **outputs: Any) -> Outputs:
    """Output slots whose tensors hold sequences of these lengths, or none if that is None."""
    return {**outputs, **{slot + LENGTHS: lengths for slot in outputs}}


class LegacyCall:
    """A legacy op with the current values of its variables.

    Its inputs come in named slots, such as `X`. Slots and attributes are looked up alike, since files give
    many settings as either.
    """

    def __init__(self, op: LegacyOp, builder: ProgramBuilder, values: Mapping[str, Any]) -> None:
        self.op, self.builder, self._values = op, builder, values
        self.attributes = {name: self._resolved(value) for name, value in op.attributes.items()}

    def variable(self, name: str) -> Any:
        if name not in self._values:
            raise ValueError(f"{name!r} is read before it is written")
        return self._values[name]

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

    def lengths(self, slot: str, index: int = 0) -> Tensor | None:
        """The lengths of the sequences in a variable of that slot, if it holds sequences."""
        names = self.op.inputs.get(slot)
        return self._values.get(names[index] + LENGTHS) if names else None

    def sequences(self, slot: str, index: int = 0) -> Tensor:
        """As `lengths`, but a tensor without any is one sequence."""
        if (lengths := self.lengths(slot, index)) is not None:
            return lengths
        return self.emit("full", (1,), product(self[f"{slot}*"][index].dims[:1]), DType.INT32)

    def dtype(self, name: str = "dtype", default: DType | None = DType.FLOAT32) -> DType | None:
        """The dtype whose code an attribute holds, or `default` if it is missing or -1."""
        code = self.attributes.get(name, -1)
        if code != -1 and code not in DTYPE_BY_CODE:
            raise ValueError(f"{code} is not the code of a dtype")
        return DTYPE_BY_CODE.get(code, default)

    def record(self, name: str, /, *operands: Any, **defaults: Any) -> tuple[Any, ...]:
        """Record a pd_op that has the attributes of this op, and return its results."""
        return self.builder.record(name, operands, {**defaults, **self.attributes})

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


class RewriteTable(dict[str, LegacyTranslation]):
    """Translations, by the type of legacy op."""

    def register(self, *names: str) -> Callable[[Callable[[LegacyCall], Any]], None]:
        """Decorator for a translation of these ops. It gives the value of the slot `Out`, or `Outputs`."""

        def add(function: Callable[[LegacyCall], Any]) -> None:
            def translate(call: LegacyCall) -> Outputs:
                result = function(call)
                return result if isinstance(result, dict) else {"Out": result}

            self.update(dict.fromkeys(names, LegacyTranslation(translate)))

        return add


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
