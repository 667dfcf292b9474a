"""A block as a differentiable function of tensors, for code that has no Python source to trace."""

from __future__ import annotations

from collections.abc import Sequence

from paddlewheel.ir.graph import Block, TensorType
from paddlewheel.recording.recorder import Capture, Recorder
from paddlewheel.recording.replay import replay
from paddlewheel.runtime.staging import StagedFunction
from paddlewheel.tensor.context import context
from paddlewheel.tensor.tape import snapshot
from paddlewheel.tensor.tensor import Tensor


class BlockFunction:
    """Calls a block. It is staged with the block's unknown sizes, so a new input size needs only a plan."""

    def __init__(self, block: Block) -> None:
        self.block = block
        self._staged: dict[object, StagedFunction] = {}

    def __deepcopy__(self, memo: object) -> BlockFunction:
        return self

    def __call__(self, tensors: Sequence[Tensor]) -> list[Tensor]:
        if context.recorder is not None:
            return replay(self.block, tensors)
        tracked = [context.grad_enabled and not x.stop_gradient and x.dtype.is_inexact for x in tensors]
        key = tuple((flag, x.persistable, x.dtype) for flag, x in zip(tracked, tensors))
        if key not in self._staged:
            self._staged[key] = self._stage(tensors, tracked)
        return self._staged[key](list(tensors))

    def _stage(self, tensors: Sequence[Tensor], tracked: Sequence[bool]) -> StagedFunction:
        recorder = Recorder(lowers=True)
        with recorder.active(grad_enabled=True):
            types = [TensorType(value.shape, x.dtype) for value, x in zip(self.block.arguments, tensors)]
            inputs = list(map(recorder.argument, types, tracked))
            captures = [Capture(outer, snapshot(x), x) for outer, x in zip(tensors, inputs)]
            outputs = replay(self.block, inputs)
        return StagedFunction(recorder, captures, outputs)
