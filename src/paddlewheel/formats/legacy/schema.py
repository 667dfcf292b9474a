"""The protobuf messages of a legacy program, and the plain objects that they decode to."""

from __future__ import annotations

from functools import cache
from typing import Any, NamedTuple

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

# `name:type=number`, with * after a type that repeats. Fields that inference does not need are left out.
_MESSAGES = {
    "Program": "blocks:Block*=1",
    "Block": "vars:Variable*=3 ops:Op*=4",
    "Variable": "name:string=1 type:Type=2 persistable:bool=3",
    "Type": "kind:int32=1 tensor:Dense=3 array:Dense=4",
    "Dense": "element:Element=1 lod_level:int32=2",
    "Element": "dtype:int32=1 dims:int64*=2",
    "Op": "inputs:Slot*=1 outputs:Slot*=2 type:string=3 attrs:bytes*=4",
    "Slot": "name:string=1 variables:string*=2",
    "Attribute": "name:string=1 kind:int32=2 i:int32=3 f:float=4 s:string=5 ints:int32*=6 floats:float*=7 "
    "strings:string*=8 b:bool=10 bools:bool*=11 block:int32=12 l:int64=13 blocks:int32*=14 longs:int64*=15 "
    "doubles:double*=16 var:string=17 vars:string*=18 d:double=19 scalar:Scalar=20 scalars:Scalar*=21",
    "Scalar": "kind:int32=1 b:bool=2 i:int64=3 d:double=4 c:Complex=5",
    "Complex": "real:double=1 imag:double=2",
    "Properties": "entries:Property*=1",  # a `.meta` file, which PIR models have too
    "Property": "name:string=1 kind:int32=2 f:float=3 i:int64=4 s:string=5 floats:float*=7 ints:int64*=8 "
    "strings:string*=9",
}
_FIELD_BY_KIND = (
    *("i", "f", "s", "ints", "floats", "strings", "b", "bools", "block", "l", "blocks", "longs", "doubles"),
    *("var", "vars", "d", "scalar", "scalars"),
)
DENSE_TENSOR, TENSOR_ARRAY = 7, 13


class LegacyVariable(NamedTuple):
    kind: int
    dtype_code: int
    shape: tuple[int, ...]
    """-1 is a size that is unknown."""
    persistable: bool
    lod_level: int
    """How many levels of sequence offsets come with the tensor."""


class VariableReference(str):
    """An attribute, or an item of one, that is given by the variable of this name."""


class LegacyOp(NamedTuple):
    type: str
    inputs: dict[str, list[str]]
    outputs: dict[str, list[str]]
    attributes: dict[str, Any]


class LegacyBlock(NamedTuple):
    variables: dict[str, LegacyVariable]
    ops: list[LegacyOp]


@cache
def message_class(name: str) -> Any:
    return message_factory.GetMessageClass(_pool().FindMessageTypeByName(name))


@cache
def _pool() -> Any:
    fields = descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(name="legacy.proto")
    for name, layout in _MESSAGES.items():
        message = file.message_type.add(name=name)
        for entry in layout.split():
            label, type, number = entry.replace("=", ":").split(":")
            field = message.field.add(name=label, number=int(number))
            field.label = fields.LABEL_REPEATED if type.endswith("*") else fields.LABEL_OPTIONAL
            if (type := type.removesuffix("*")) in _MESSAGES:
                field.type, field.type_name = fields.TYPE_MESSAGE, f".{type}"
            else:
                field.type = fields.Type.Value(f"TYPE_{type.upper()}")
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return pool


def decode(data: bytes) -> list[LegacyBlock]:
    """The blocks of a program, the outermost first."""
    return [
        LegacyBlock({each.name: _variable(each) for each in block.vars}, list(map(_op, block.ops)))
        for block in message_class("Program").FromString(data).blocks
    ]


def _variable(message: Any) -> LegacyVariable:
    type = message.type
    dense = type.array if type.kind == TENSOR_ARRAY else type.tensor
    shape = tuple(dense.element.dims)
    return LegacyVariable(type.kind, dense.element.dtype, shape, message.persistable, dense.lod_level)


def _op(message: Any) -> LegacyOp:
    inputs, outputs = (
        {slot.name: list(slot.variables) for slot in slots if slot.variables}
        for slots in (message.inputs, message.outputs)
    )
    # Attributes named `op_*`, such as `op_callstack`, are most of a file's bytes, so they are skipped
    # unparsed. The name starts at byte 2, after a tag and a length.
    wanted = (data for data in message.attrs if not data.startswith(b"op_", 2))
    attributes = {each.name: _attribute(each) for each in map(message_class("Attribute").FromString, wanted)}
    return LegacyOp(message.type, inputs, outputs, attributes)


def _attribute(message: Any) -> Any:
    field = _FIELD_BY_KIND[message.kind]
    value = getattr(message, field)
    match field:
        case "var":
            return VariableReference(value)
        case "vars":
            return tuple(map(VariableReference, value))
        case "scalar":
            return _scalar(value)
        case "scalars":
            return tuple(map(_scalar, value))
    return value if isinstance(value, int | float | str) else tuple(value)


def _scalar(message: Any) -> complex:
    return (message.b, message.i, message.d, complex(message.c.real, message.c.imag))[message.kind - 1]
