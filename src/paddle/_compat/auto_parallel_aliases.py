"""The rows of `aliases.py` for sharded checkpoints and automatic parallelism."""

from __future__ import annotations

from paddlewheel.support.aliases import Alias

AUTO_PARALLEL_ALIASES: dict[str, Alias] = {}
