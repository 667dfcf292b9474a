"""Choosing a sound backend. Programs do so in Paddle to open more formats; here every backend opens all."""

from __future__ import annotations

from paddlewheel.support.errors import Unimplemented

__all__ = ["get_current_backend", "list_available_backends", "set_backend"]

_BACKENDS = ("wave_backend", "soundfile")
_current = _BACKENDS[0]


def list_available_backends() -> list[str]:
    """The names that `set_backend` takes."""
    return list(_BACKENDS)


def get_current_backend() -> str:
    """The name that was set last."""
    return _current


def set_backend(backend_name: str) -> None:
    """Choose a backend by name. All of them read and write through soundfile."""
    global _current
    if backend_name not in _BACKENDS:
        raise Unimplemented(f"{backend_name!r} is not one of {', '.join(_BACKENDS)}", "set_backend")
    _current = backend_name
