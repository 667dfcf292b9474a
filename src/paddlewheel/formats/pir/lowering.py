"""Rewriting a block until all its ops are ones that a file can hold."""

from __future__ import annotations

from typing import Any

from paddlewheel.formats.pir.equivalents import EQUIVALENTS
from paddlewheel.formats.pir.restrictions import ACCEPTS, ARGUMENT_FIXES
from paddlewheel.formats.pir.signatures import OPERAND_KINDS, signature_of
from paddlewheel.ir.dims import Dim, are_known
from paddlewheel.ir.graph import Block, find, substitute
from paddlewheel.ir.op import Op
from paddlewheel.ops.control.printing import Printer
from paddlewheel.ops.table import table
from paddlewheel.recording.recorder import Recorder
from paddlewheel.recording.replay import rebuild
from paddlewheel.support.errors import Unimplemented
from paddlewheel.tensor.tensor import Tensor

SPELLED_BY_WRITER = frozenset({"assert", "constant", "detach", "full", "if", "size_as_tensor", "while"})
"""The ops that `writer` has code of its own for."""
LEFT_OUT = frozenset({"skip_keys", "stream_position"})
"""The ops that count the random keys drawn in regions.

They are not saved: in a file, each op draws its own.
"""


def in_pd_ops(block: Block) -> Block:
    """The same function as `block`, with only ops that the writer can spell."""
    table()
    return rebuild(block, recorder=_PirLowering())


class _PirLowering(Recorder):
    def _call(self, op: Op[..., Any], args: tuple[Any, ...]) -> Any:
        if self.lowers:  # a composite's body, recorded only for its types
            return super()._call(op, args)
        is_print = op.name == "debug_callback" and isinstance(args[1] or args[2], Printer)
        if is_print or op.name in SPELLED_BY_WRITER | LEFT_OUT:
            return super()._call(op, substitute(Block, in_pd_ops, args))
        if _fits(op, named := op.schema.by_name(args)):
            named |= ARGUMENT_FIXES[op.name](named) if op.name in ARGUMENT_FIXES else {}
            return super()._call(op, tuple(named.values()))
        if op.name in EQUIVALENTS:
            return EQUIVALENTS[op.name](*args)
        if op.decomposition is None:
            raise Unimplemented(f"cannot be saved, since Paddle's files have no op for its {op.name}")
        if op.type_rule is not None and not all(are_known(x.dims) for x in find(Tensor, args)):
            raise Unimplemented(
                f"cannot be saved with unknown sizes, since its {op.name} is no op of Paddle's"
            )
        return self.decompose(op, args)


def _fits(op: Op[..., Any], named: dict[str, Any]) -> bool:
    """Whether the op is a pd_op, and this call has a constant wherever a file needs one."""
    signature = signature_of(op)
    if signature is None:
        return False
    if op.decomposition and op.name in ACCEPTS and not ACCEPTS[op.name](**named):
        return False
    if op.name.endswith("_interp"):  # the writer gives unknown sizes as operands
        return True
    return all(_is_of_kind(named[name], kind) for name, kind in signature.kinds.items())


def _is_of_kind(value: Any, kind: str) -> bool:
    if value is None:
        return kind in ("tensor", "dtype", "place")
    if kind.startswith("i32") and any(not -(2**31) <= x < 2**31 for x in find(int, [value])):
        return False
    return kind in OPERAND_KINDS or not any(True for _ in find((Tensor, Dim), [value]))
