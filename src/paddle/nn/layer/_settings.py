"""How layers show and name their settings."""

from __future__ import annotations

from operator import attrgetter
from typing import Any


def describe(name: str | None = None, /, **settings: object) -> str:
    """`key=value, ...` for `extra_repr`, ending with the layer's name if it has one."""
    if name:
        settings["name"] = name
    return ", ".join(f"{key}={value}" for key, value in settings.items())


def alias(setting: str) -> Any:
    """A property that is another name for the attribute `setting`."""
    return property(attrgetter(setting), lambda layer, value: setattr(layer, setting, value))
