"""Passing what staged functions save through a user's hooks."""

from __future__ import annotations

from paddlewheel.compiler.staging import Staged, StagedNode
from paddlewheel.core.autodiff import Edge
from paddlewheel.core.context import context
from paddlewheel.core.saved import SavedTensor
from paddlewheel.core.tensor import Tensor


class _PackedNode(StagedNode):
    def __init__(self, staged: Staged, edges: list[Edge | None], saved: list[Tensor]) -> None:
        super().__init__(staged, edges, [])
        self._packed = list(map(SavedTensor, saved))

    def unpack(self, places: list[int]) -> list[Tensor]:
        if self.saved is None:
            return super().unpack(places)
        return [self._packed[place].restore(self.staged.name) for place in places]

    def release(self) -> None:
        super().release()
        self._packed = []


def _node(staged: Staged, edges: list[Edge | None], saved: list[Tensor]) -> StagedNode:
    return (StagedNode if context.packing is None else _PackedNode)(staged, edges, saved)


def heed_packing() -> None:
    """Have each recorded call look at `context.packing` from now on. Until then, none pays for that."""
    Staged.new_node = _node
