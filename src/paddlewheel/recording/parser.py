"""Reads the text of `ir/printer.py` back into a block, by recording each operation again.

So types, unknown sizes and effects come from the ops' own rules, and malformed text cannot give a malformed
block. A result's type may be left out, except a constant's. A value may have any name, such as `%bias`.
"""

from __future__ import annotations

import ast
import math
import re
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np

from paddlewheel.ir.dims import SIZE_FUNCTIONS, UNKNOWN, Dim
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Block, Literal, TensorType, find
from paddlewheel.ir.op import Op
from paddlewheel.recording.recorder import Recorder
from paddlewheel.support.errors import InvalidArgument, PaddleError
from paddlewheel.tensor.tensor import Tensor

_STRING = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_DEFINITION = re.compile(rf"%(\w+)(?: (?:{_STRING}))?(?:: (\w+)\[([-\d, ]*)\])?")
_HEADER = re.compile(r"\((.*)\) \{")
_OPERATION = re.compile(r"(?:(%[^=]*) = )?(\w+)(\(.*)")
_VALUE_OR_STRING = re.compile(rf"%(\w+)|{_STRING}")
_VALUE_PREFIX = "value_"  # in place of %, it makes the arguments a Python expression

_DTYPES = {dtype.label: dtype for dtype in DType}
_WORDS = {"inf": math.inf, "nan": math.nan, "infj": complex(0, math.inf), "nanj": complex(0, math.nan)}
_OPERATORS = {
    ast.Add: SIZE_FUNCTIONS["+"],
    ast.Sub: lambda first, second: first - second,
    ast.Mult: SIZE_FUNCTIONS["*"],
    ast.FloorDiv: SIZE_FUNCTIONS["//"],
}


def parse_block(text: str, ops: Mapping[str, Op[..., Any]]) -> Block:
    """The block that `text` spells, with all its operations, used or not. `ops` is the op table."""
    lines = deque((number, line.strip()) for number, line in enumerate(text.splitlines(), 1))
    lines = deque((number, line) for number, line in lines if line and not line.startswith("#"))
    block = _BlockParser(lines, ops).parse()
    if lines:
        raise InvalidArgument(f"line {lines[0][0]} comes after the end of the block", "parse_block")
    return block


class _BlockParser:
    """Takes the lines of one block. A region sees no outer value, so it has a parser of its own."""

    def __init__(self, lines: deque[tuple[int, str]], ops: Mapping[str, Op[..., Any]]) -> None:
        self._lines, self._ops = lines, ops
        self._recorder = Recorder()
        self._tensors: dict[str, Tensor] = {}
        self._regions: deque[Block] = deque()
        """Those of the present operation that no argument has taken yet."""
        self._line = 0, ""

    def parse(self) -> Block:
        try:
            arguments = self._header(self._next_line())
            while not re.match(r"yield\b", line := self._next_line()):
                self._operation(line)
            results = self._arguments(f"({line.removeprefix('yield')})")
            if not all(isinstance(x, Tensor) for x in results) or self._next_line() != "}":
                raise ValueError("a block ends in a `yield` of values, and then `}`")
        except (PaddleError, SyntaxError, TypeError, ValueError) as error:
            if getattr(error, "op", "") == "parse_block":  # from a region, with its own line
                raise
            number, line = self._line
            raise InvalidArgument(f"line {number}, `{line}`: {error}", "parse_block") from None
        given, returned = (tuple(x._data for x in tensors) for tensors in (arguments, results))
        return Block(given, tuple(self._recorder.operations), returned)

    def _next_line(self) -> str:
        if not self._lines:
            raise ValueError("the text ends inside a block")
        self._line = self._lines.popleft()
        return self._line[1]

    def _header(self, line: str) -> list[Tensor]:
        if (header := _HEADER.fullmatch(line)) is None:
            raise ValueError("a block begins as in `(%0: float32[2]) {`")
        arguments = []
        for name, type in _definitions(header[1]):
            if type is None:
                raise ValueError(f"the argument %{name} needs a type")
            arguments.append(self._define(name, self._recorder.argument(type)))
        return arguments

    def _operation(self, line: str) -> None:
        if (parts := _OPERATION.fullmatch(line)) is None:
            raise ValueError("an operation reads as in `%1 = exp(%0)`")
        op, declared = self._ops.get(parts[2]), list(_definitions(parts[1] or ""))
        if op is None or op.inline:
            raise ValueError(f"a block cannot hold an op named {parts[2]}")
        while self._lines and self._lines[0][1].startswith("("):
            self._regions.append(_BlockParser(self._lines, self._ops).parse())
        args = (*self._arguments(parts[3]), *self._regions)
        self._regions.clear()
        if op.name == "constant":
            args = (_literal(args, declared),)
        with self._recorder.active(grad_enabled=False, autocast=None):
            results = list(find(Tensor, [op(*_with_records(op, args))]))
        if len(results) != len(declared):
            raise ValueError(f"the op has {len(results)} results")
        for (name, type), result in zip(declared, results):
            if type is not None and not _fits(result.tensor_type, type):
                raise ValueError(f"%{name} is {result.dtype.label}{list(result.dims)}")
            self._define(name, result)

    def _define(self, name: str, tensor: Tensor) -> Tensor:
        if self._tensors.setdefault(name, tensor) is not tensor:
            raise ValueError(f"%{name} is defined twice")
        return tensor

    def _arguments(self, text: str) -> tuple[Any, ...]:
        """`text` is in parentheses, and may end in a comment."""
        source = _VALUE_OR_STRING.sub(lambda found: _VALUE_PREFIX + found[1] if found[1] else found[0], text)
        match ast.parse(f"arguments{source}", mode="eval").body:
            case ast.Call(ast.Name(), args, []):
                return tuple(map(self._evaluate, args))
        raise ValueError("arguments are given by position")

    def _evaluate(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(value) if value is not ...:
                return value
            case ast.Name(name):
                return self._look_up(name)
            case ast.List(items):
                return tuple(map(self._evaluate, items))
            case ast.UnaryOp(ast.USub(), operand):
                return -self._evaluate(operand)
            case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
                operands = self._evaluate(left), self._evaluate(right)
                if all(isinstance(x, int | float | complex | Dim) for x in operands):
                    return _OPERATORS[type(operator)](*operands)
            case ast.Call(ast.Name(function), args, []):
                return _size(function, list(map(self._evaluate, args)))
        raise ValueError(f"`{ast.unparse(node)}` is no argument that text can hold")

    def _look_up(self, name: str) -> Any:
        if name.startswith(_VALUE_PREFIX):
            if (name := name.removeprefix(_VALUE_PREFIX)) not in self._tensors:
                raise ValueError(f"%{name} is not defined")
            return self._tensors[name]
        if name == "region" and self._regions:
            return self._regions.popleft()
        for known in (_DTYPES, _WORDS, self._ops):
            if name in known:
                return known[name]
        raise ValueError(f"`{name}` is no dtype, number or op")


def _definitions(text: str) -> Iterator[tuple[str, TensorType | None]]:
    if _DEFINITION.sub("", text).strip(", "):
        raise ValueError("a value is defined as in `%0: float32[2, -1]`")
    for name, dtype, sizes in _DEFINITION.findall(text):
        if dtype and dtype not in _DTYPES:
            raise ValueError(f"`{dtype}` is no dtype")
        dims = tuple(UNKNOWN if int(size) < 0 else int(size) for size in sizes.split(",") if size)
        yield name, TensorType(dims, _DTYPES[dtype]) if dtype else None


def _fits(found: TensorType, declared: TensorType) -> bool:
    same_rank = len(found.dims) == len(declared.dims)
    sizes_fit = all(due is UNKNOWN or size == due for size, due in zip(found.dims, declared.dims))
    return found.dtype is declared.dtype and same_rank and sizes_fit


def _literal(args: Sequence[Any], declared: Sequence[tuple[str, TensorType | None]]) -> Literal:
    match args, declared:
        case [elements], [(_, TensorType(dims, dtype))]:
            return Literal(np.array(elements, dtype.numpy).reshape(dims))
    raise ValueError("a constant reads as in `%1: float32[2] = constant([1.0, 2.0])`")


def _size(function: str, operands: list[Any]) -> Any:
    match function, operands:
        case "size", [Tensor() as tensor, int(axis)] if 0 <= axis < tensor.ndim:
            return tensor.dims[axis]
        case "item", [Tensor() as tensor, int(index)]:
            return Dim("item", (tensor._data, index))
        case _, [_, _] if function in SIZE_FUNCTIONS:
            return reduce(SIZE_FUNCTIONS[function], operands)
    raise ValueError(f"`{function}(...)` is no size")


def _with_records(op: Op[..., Any], args: tuple[Any, ...]) -> tuple[Any, ...]:
    """A NamedTuple, such as a window, is printed as a list. The schema tells which it was."""
    restored = list(args)
    for position, (parameter, arg) in enumerate(zip(op.schema.parameters, args)):
        if parameter.record_type is not None:
            restored[position] = parameter.record_type._make(arg)
        elif position and isinstance(wrapped := args[position - 1], Op):  # an op, then its arguments
            restored[position] = _with_records(wrapped, arg)
    return tuple(restored)
