"""Bringing a block down to the ops that have a translation."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

from paddlewheel.compiler.passes.canonicalization import canonicalize
from paddlewheel.compiler.passes.common_subexpressions import merge_common_subexpressions
from paddlewheel.compiler.passes.constant_folding import FoldingRecorder
from paddlewheel.formats.onnx.graph import TRANSLATIONS
from paddlewheel.formats.onnx.rewrites import rewritten
from paddlewheel.ir.dims import UNKNOWN, Dim
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Block, TensorType, extract, find, substitute
from paddlewheel.ir.op import Op
from paddlewheel.ops.shape.views import reshape
from paddlewheel.recording.recorder import Recorder
from paddlewheel.recording.replay import rebuild
from paddlewheel.tensor.tensor import Tensor


def lower(block: Block, types: Sequence[TensorType], opset: int) -> Block:
    """`block` with only ops that have a translation, as far as that is possible.

    The result must not be run: a composite that is not decomposed may have fewer results than its op gives.
    """
    block = merge_common_subexpressions(canonicalize(rebuild(block, types, recorder=_OnnxLowering(opset))))
    return extract(block.operations, block.arguments, block.results, effects=False)


class _OnnxLowering(FoldingRecorder):
    """Decomposes every op, and records a composite whole as well if ONNX has a node for it.

    The part of the decomposition that the whole op replaces is dead code, which `lower` removes.
    """

    def __init__(self, opset: int) -> None:
        super().__init__(lowers=True, waits_for_sizes=False)
        self._opset = opset

    def _call(self, op: Op[..., Any], args: tuple[Any, ...]) -> Any:
        if op.specialize_regions is not None:
            return Recorder._call(self, op, op.specialize_regions(partial(lower, opset=self._opset), *args))
        if op is reshape and any(isinstance(size, Dim) and size.function == "item" for size in args[1]):
            # A size that is read from a tensor may turn out to be -1 or 0.
            dims = tuple(size if isinstance(size, int) and size > 0 else UNKNOWN for size in args[1])
            return self.emit(op, args, TensorType(dims, args[0].dtype))
        widens = op.widens and any(x.dtype.is_narrow for x in find(Tensor, args))
        if not widens and (result := rewritten(op, args)) is not None:
            return result
        start = len(self.operations)
        result = super()._call(op, args)
        translation = TRANSLATIONS.get(op.name)
        if widens or op.decomposition is None or op is reshape or translation is None:
            return result
        tensors: list[Tensor] = find(Tensor, [result])
        # Runtimes implement these nodes for float32, and for few other dtypes.
        if tensors[0].dtype is not DType.FLOAT32 or not translation.suits(self._opset, args):
            return result
        effects = Block((), tuple(self.operations[start:]), ()).effects
        args = translation.prepare(*args) if translation.prepare else args
        whole = iter(self.emit(op, args, [x.tensor_type for x in tensors[: translation.results]], effects))
        return substitute(Tensor, lambda decomposed: next(whole, decomposed), [result])[0]
