"""The record of one piece of memory, which all the tensors over it share."""

from __future__ import annotations

from typing import Any

from paddlewheel.ir.graph import Array


class Storage:
    """What the tensors over one piece of memory have in common."""

    version = 0
    """Counts writes, so that views and caches notice a changed tensor."""
    inplace_version = 0
    """Counts the writes after which a backward pass refuses what it saved.

    As in Paddle, an optimizer's step and `set_value` are not among them: the pass reads the new elements.
    """
    whole: Array | None = None
    """All of the memory, once it is shared."""
    exported = False
    """Code outside the engine got a writable pointer, so `version` may miss writes."""
    derived: dict[object, Any] | None = None
    """Results computed from this version of the data, such as packed weights."""

    @property
    def shared(self) -> bool:
        """Whether a view or a holder of the address relies on the order of the elements in memory."""
        return self.whole is not None

    def mark_written(self, is_counted: bool = True) -> None:
        self.version += 1
        if is_counted:
            self.inplace_version += 1
        self.derived = None
