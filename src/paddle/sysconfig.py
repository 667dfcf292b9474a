"""Where Paddle keeps its C++ headers and libraries. There are none here, so the folders do not exist."""

from pathlib import Path

__all__ = ["get_include", "get_lib"]


def get_include() -> str:
    """The folder for headers."""
    return str(Path(__file__).with_name("include"))


def get_lib() -> str:
    """The folder for shared libraries."""
    return str(Path(__file__).with_name("libs"))
