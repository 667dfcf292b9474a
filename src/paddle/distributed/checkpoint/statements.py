"""Parsing the statements of an `aoa_config`, such as `gate^T, up^T -> fused, fused_ffn`."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from paddlewheel.support.errors import InvalidArgument, Unimplemented

NOTHING = "_"
FUSIONS = "fused_ffn", "fused_qkv", "fused_qkv_old"
_OPTIONS = "axis", "dst_dtype", "dtype", "num_heads", "num_key_value_groups", "permute", "src_dtype"
_PLACEHOLDER = re.compile(r"\$(LAYER_ID|EXPERT_ID)(?![A-Z]|_OFFSET)")
_NAME = re.compile(r"[^\s,=^\[\]$]+")
_ITEM = re.compile(r"""(?:"[^"]*"|'[^']*'|[^,])+""")


@dataclass(frozen=True)
class Operand:
    name: str
    is_transposed: bool = False


@dataclass(frozen=True)
class Statement:
    text: str
    inputs: tuple[Operand, ...]
    outputs: tuple[Operand, ...]
    fusion: str | None
    options: dict[str, str]

    @property
    def permutation(self) -> list[int] | None:
        text = self.options.get("permute")
        return None if text is None else list(map(int, re.findall(r"-?\d+", text)))

    def inverse(self) -> Statement:
        """The statement that undoes this one."""
        options = dict(self.options)
        if "dtype" in options or ("src_dtype" in options) != ("dst_dtype" in options):
            raise InvalidArgument(f"cannot reverse {self.text!r}: it needs `src_dtype` and `dst_dtype`")
        if "src_dtype" in options:
            options.update(src_dtype=options["dst_dtype"], dst_dtype=options["src_dtype"])
        if order := self.permutation:
            options["permute"] = str(sorted(range(len(order)), key=order.__getitem__))
        return replace(self, inputs=self.outputs, outputs=self.inputs, options=options)

    def instances(self, keys: Collection[str]) -> Iterator[Statement]:
        """One statement for each of `keys` that fits the first input's placeholders, if it has any."""
        literals = _PLACEHOLDER.split(self.inputs[0].name)
        if len(literals) == 1:
            yield self._unstarred(keys)
            return
        pattern = re.compile(r"(\d+)".join(map(re.escape, literals[::2])))
        for match in filter(None, map(pattern.fullmatch, keys)):
            numbers = dict(zip(literals[1::2], match.groups()))
            filled = replace(
                self, inputs=_filled(self.inputs, numbers), outputs=_filled(self.outputs, numbers)
            )
            yield filled._unstarred(keys)

    def _unstarred(self, keys: Collection[str]) -> Statement:
        """An input with a `*` stands for all keys that have a number there, in the numbers' order."""
        if any("*" in x.name for x in self.outputs):
            raise Unimplemented(f"{self.text!r} has a `*` in a result; list the names")
        inputs = []
        for operand in self.inputs:
            before, star, after = map(re.escape, operand.name.partition("*"))
            matches = filter(None, map(re.compile(rf"{before}(\d+){after}").fullmatch, keys)) if star else ()
            names = [match[0] for match in sorted(matches, key=lambda match: int(match[1]))]
            inputs += [Operand(name, operand.is_transposed) for name in names or [operand.name]]
        return replace(self, inputs=tuple(inputs))


def _filled(operands: tuple[Operand, ...], numbers: dict[str, str]) -> tuple[Operand, ...]:
    return tuple(
        Operand(_PLACEHOLDER.sub(lambda found: numbers[found[1]], x.name), x.is_transposed) for x in operands
    )


def parse(text: str) -> Statement:
    left, _, right = text.partition("->")
    items = [item.strip() for item in _ITEM.findall(right) if item.strip()]
    settings = (item.partition("=") for item in items if "=" in item)
    options = {key.strip(): value.strip().strip("'\"") for key, _, value in settings}
    fusion = next((item for item in items if item in FUSIONS), None)
    inputs = tuple(_operand(item, text) for item in left.split(","))
    outputs = tuple(_operand(item, text) for item in items if "=" not in item and item != fusion)
    if unknown := options.keys() - _OPTIONS:
        raise Unimplemented(f"{text!r} has the option `{min(unknown)}`; known are {', '.join(_OPTIONS)}")
    if min(len(inputs), len(outputs)) != 1:
        raise InvalidArgument(f"{text!r} needs one name on one side of `->`, and any number on the other")
    known = set(_PLACEHOLDER.findall(inputs[0].name))
    if not all(known.issuperset(_PLACEHOLDER.findall(x.name)) for x in (*inputs, *outputs)):
        raise InvalidArgument(f"{text!r} has a placeholder that its first name lacks")
    return Statement(text, inputs, outputs, fusion, options)


def _operand(item: str, text: str) -> Operand:
    name = item.strip().removesuffix("^T")
    if not _NAME.fullmatch(_PLACEHOLDER.sub("0", name)):
        raise InvalidArgument(f"in {text!r}, {name!r} is not a name with at most $LAYER_ID and $EXPERT_ID")
    return Operand(name, name != item.strip())
