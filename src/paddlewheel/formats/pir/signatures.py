"""What a file must say of each pd_op, beyond what the op's own signature tells."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from importlib import resources
from typing import Any, NamedTuple

from paddlewheel.core.op import Op

OPERAND_KINDS = ("tensor", "sizes", "scalar")
"""A tensor or a list of them; and the two mutable attributes, which files hold as tensors."""
ATTRIBUTE_NAMES = {("mish", "threshold"): "lambda"}
"""Those that are no name in Python."""
PRINT_ATTRIBUTES = {"first_n": "i32", "message": "str", "summarize": "i32"} | {
    f"print_tensor_{part}": "bool" for part in ("name", "type", "shape", "layout", "lod")
}
"""Those of `print` that a Printer has."""

_KIND_BY_ANNOTATION = {
    "bool": "bool",
    "str": "str",
    "int": "i32",
    "Extent": "i32",
    "float": "f32",
    "DType": "dtype",
    "Dims": "i32[]",
    "Axes": "i32[]",
    "tuple[int, ...]": "i32[]",
    "Sequence[int]": "i32[]",
    "Sequence[float]": "f32[]",
    "tuple[float, ...]": "f32[]",
    "Tensor": "tensor",
    "Sequence[Tensor]": "tensor",
    "object": "place",
}


class Signature(NamedTuple):
    kinds: Mapping[str, str]
    """For each parameter in order, its kind of operand or of attribute."""
    results: str
    """A letter for each result: `t` for a tensor, `l` for a list."""


def usual_kind(annotation: object) -> str | None:
    return _KIND_BY_ANNOTATION.get(str(annotation).removesuffix(" | None"))


@cache
def listed() -> dict[str, list[str]]:
    """The ops that Paddle has, each with what is unusual about it."""
    lines = resources.files(__package__).joinpath("pd_ops.txt").read_text("ascii").splitlines()
    entries = (entry.split() for line in lines for entry in line.partition("#")[0].split(","))
    return {entry[0]: entry[1:] for entry in entries if entry}


@cache
def signature_of(op: Op[..., Any]) -> Signature | None:
    """None for an op of the engine's own."""
    if op.name not in listed():
        return None
    unusual = dict(note.split(":") for note in listed()[op.name])
    parameters = op.signature.parameters.items()
    kinds = {name: unusual.get(name) or usual_kind(p.annotation) for name, p in parameters}
    assert all(kinds.values()), f"pd_ops.txt leaves a kind of {op.name} open: {kinds}"
    return Signature(kinds, unusual.get("->", "t"))  # type: ignore[arg-type]
