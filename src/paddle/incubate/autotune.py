"""Paddle's search for fast settings. Here plans depend on sizes alone, so that runs repeat."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from paddlewheel.support.errors import InvalidType

__all__ = ["set_config"]


def set_config(config: Mapping[str, Any] | str | None = None) -> None:
    """A hint to tune "kernel", "layout" or "dataloader": a dict of settings, or the path of a JSON file."""
    settings = json.loads(Path(config).read_bytes()) if isinstance(config, str) else config
    if not isinstance(settings, Mapping | None):
        raise InvalidType(f"needs a dict, but got {type(settings).__name__}", "set_config")
