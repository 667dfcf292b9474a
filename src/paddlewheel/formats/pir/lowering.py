"""Rewriting a block until all its ops are ones that a file can hold."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from paddlewheel.core.dims import Dim, are_known
from paddlewheel.core.errors import Unimplemented
from paddlewheel.core.ir import Block, find, substitute
from paddlewheel.core.op import Op
from paddlewheel.core.recorder import Recorder
from paddlewheel.core.replay import rebuild
from paddlewheel.core.tensor import Tensor
from paddlewheel.formats.pir.equivalents import EQUIVALENTS
from paddlewheel.formats.pir.signatures import OPERAND_KINDS, signature_of
from paddlewheel.ops import table

SPELLED_BY_WRITER = frozenset({"constant", "detach", "full", "if", "size_as_tensor", "while"})
STREAM_KEEPING = frozenset({"skip_keys", "stream_position"})
"""They count the random keys that regions draw. In a file each random op draws its own."""

_MUST_DECOMPOSE: dict[str, Callable[..., bool]] = {
    "batch_norm": lambda is_test, use_global_stats, trainable_statistics, **_: (
        not (use_global_stats or (is_test and not trainable_statistics))  # Paddle's updates in place
    ),
}


def in_pd_ops(block: Block) -> Block:
    """The same function, of nothing but ops that the writer can spell."""
    table()
    return rebuild(block, recorder=_Lowering())


class _Lowering(Recorder):
    def _call(self, op: Op[..., Any], args: tuple[Any, ...]) -> Any:
        if self.lowers:  # a composite's body, recorded only for its types
            return super()._call(op, args)
        if op.name in SPELLED_BY_WRITER | STREAM_KEEPING or _fits(op, args):
            return super()._call(op, substitute(Block, in_pd_ops, args))
        if op.name in EQUIVALENTS:
            return EQUIVALENTS[op.name](*args)
        if op.decomposition is None:
            raise Unimplemented(f"cannot be saved, since Paddle's files have no op for its {op.name}")
        if op.type_rule is not None and not all(are_known(x.dims) for x in find(Tensor, args)):
            raise Unimplemented(
                f"cannot be saved with unknown sizes, since its {op.name} is no op of Paddle's"
            )
        return self.decompose(op, args)


def _fits(op: Op[..., Any], args: tuple[Any, ...]) -> bool:
    """Whether the op is a pd_op, and this call has a constant wherever a file needs one."""
    signature = signature_of(op)
    if signature is None:
        return False
    named = dict(zip(signature.kinds, args))
    if op.name in _MUST_DECOMPOSE and _MUST_DECOMPOSE[op.name](**named):
        return False
    if op.name.endswith("_interp"):  # the writer gives unknown sizes as operands
        return True
    return all(_is_of_kind(named[name], kind) for name, kind in signature.kinds.items())


def _is_of_kind(value: Any, kind: str) -> bool:
    if value is None:
        return kind in ("tensor", "dtype", "place")
    return kind in OPERAND_KINDS or not any(True for _ in find((Tensor, Dim), [value]))
