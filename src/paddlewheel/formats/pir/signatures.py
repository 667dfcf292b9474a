"""What a file must say of each pd_op, beyond what the op's schema tells."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from importlib import resources
from typing import Any, NamedTuple

from paddlewheel.ir.op import Op
from paddlewheel.ir.schema import ParameterKind

OPERAND_KINDS = ("tensor", "sizes", "scalar")
"""The kinds that a file holds as operands.

"tensor" is a tensor or a list of them. "sizes" and "scalar" are the mutable attributes, which files hold as
tensors.
"""
ATTRIBUTE_NAMES = {("mish", "threshold"): "lambda"}
"""For an op and a parameter, the attribute's name in files where that is not valid in Python."""
PRINT_ATTRIBUTES = {"first_n": "i32", "message": "str", "summarize": "i32"} | {
    f"print_tensor_{part}": "bool" for part in ("name", "type", "shape", "layout", "lod")
}
"""The kinds of those attributes of `print` that a Printer has."""

_USUAL_ENCODING = {
    ParameterKind.BOOL: "bool",
    ParameterKind.STRING: "str",
    ParameterKind.INT: "i32",
    ParameterKind.EXTENT: "i32",
    ParameterKind.FLOAT: "f32",
    ParameterKind.DTYPE: "dtype",
    ParameterKind.DIMS: "i32[]",
    ParameterKind.INTS: "i32[]",
    ParameterKind.FLOATS: "f32[]",
    ParameterKind.TENSOR: "tensor",
    ParameterKind.TENSORS: "tensor",
    ParameterKind.PLACE: "place",
}


class FileSignature(NamedTuple):
    """How a file holds the arguments and the results of a pd_op."""

    kinds: Mapping[str, str]
    """For each parameter in order, its kind of operand or of attribute."""
    results: str
    """A letter for each result: `t` for a tensor, `l` for a list."""


@cache
def listed_ops() -> dict[str, list[str]]:
    """The ops of `pd_ops.txt`, which files may hold, each with its notes such as `axis:scalar`."""
    lines = resources.files(__package__).joinpath("pd_ops.txt").read_text("ascii").splitlines()
    entries = (entry.split() for line in lines for entry in line.partition("#")[0].split(","))
    return {entry[0]: entry[1:] for entry in entries if entry}


@cache
def signature_of(op: Op[..., Any]) -> FileSignature | None:
    """The op's signature in files, or None if it must be lowered before it is saved."""
    if op.name not in listed_ops():
        return None
    unusual = dict(note.split(":") for note in listed_ops()[op.name])
    kinds = {p.name: unusual.get(p.name) or _USUAL_ENCODING.get(p.kind) for p in op.schema.parameters}
    assert all(kinds.values()), f"pd_ops.txt leaves a kind of {op.name} open: {kinds}"
    return FileSignature(kinds, unusual.get("->", "t"))  # type: ignore[arg-type]
