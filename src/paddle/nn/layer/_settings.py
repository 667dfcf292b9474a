"""How layers show their settings."""

from __future__ import annotations


def describe(name: str | None = None, /, **settings: object) -> str:
    """`key=value, ...` for `extra_repr`, ending with the layer's name if it has one."""
    if name:
        settings["name"] = name
    return ", ".join(f"{key}={value}" for key, value in settings.items())
