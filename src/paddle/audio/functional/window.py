"""Window functions."""

from __future__ import annotations

import operator
from typing import Any

from paddle._arguments import DTypeLike
from paddle.tensor.conversion import to_tensor
from paddlewheel.core.errors import InvalidArgument
from paddlewheel.core.tensor import Tensor

__all__ = ["get_window"]


def get_window(
    window: str | tuple[Any, ...], win_length: int, fftbins: bool = True, dtype: DTypeLike = "float64"
) -> Tensor:
    """Any of SciPy's windows, by name or as `(name, *parameters)`. `fftbins` makes it periodic."""
    import scipy.signal

    length = operator.index(win_length)
    if length < 0 or not isinstance(window, str | tuple | list):
        raise InvalidArgument(
            f"needs a window's name and a length, but got {window!r} and {length}", "get_window"
        )
    try:  # SciPy makes no empty window
        weights = scipy.signal.get_window(
            window if isinstance(window, str) else tuple(window), length or 1, fftbins
        )
    except (IndexError, TypeError, ValueError) as error:
        raise InvalidArgument(f"cannot make the window {window!r}: {error}", "get_window") from None
    return to_tensor(weights[:length], dtype)
