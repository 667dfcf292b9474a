"""Window functions."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from paddle._arguments import DTypeLike, as_axis
from paddle.device import PlaceLike
from paddle.tensor._elementwise import named
from paddle.tensor.conversion import to_tensor
from paddle.tensor.creation import with_creation_options
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.tensor import Tensor

__all__ = ["get_window"]


def get_window(
    window: str | tuple[Any, ...], win_length: int, fftbins: bool = True, dtype: DTypeLike = "float64"
) -> Tensor:
    """Any of SciPy's windows, by name or as `(name, *parameters)`. `fftbins` makes it periodic."""
    import scipy.signal

    length = as_axis(win_length)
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


def _dense_window(
    window: str | tuple[Any, ...], length: int, periodic: bool, dtype: DTypeLike | None, layout: str | None
) -> Tensor:
    if layout not in (None, "strided"):
        raise InvalidArgument(f"`layout` is {layout!r}, but windows are always dense")
    return get_window(window, length, periodic, dtype or "float32")


def _without_parameters(window: str) -> Callable[..., Tensor]:
    def function(
        window_length: int,
        periodic: bool = True,
        *,
        dtype: DTypeLike | None = "float32",
        layout: str | None = None,
        device: PlaceLike = None,
        pin_memory: bool = False,
        requires_grad: bool = False,
    ) -> Tensor:
        return with_creation_options(
            _dense_window(window, window_length, periodic, dtype, layout), None, device, requires_grad
        )

    return named(function, f"{window}_window", f"The {window.title()} window.", __name__)


bartlett_window = _without_parameters("bartlett")
blackman_window = _without_parameters("blackman")
hann_window = _without_parameters("hann")


def hamming_window(
    window_length: int,
    periodic: bool = True,
    alpha: float = 0.54,
    beta: float = 0.46,
    *,
    dtype: DTypeLike | None = "float32",
    layout: str | None = None,
    device: PlaceLike = None,
    pin_memory: bool = False,
    requires_grad: bool = False,
) -> Tensor:
    """The window `alpha - beta * cos(t)`, for `t` from 0 to 2π."""
    window = _dense_window(("general_cosine", [alpha, beta]), window_length, periodic, dtype, layout)
    return with_creation_options(window, None, device, requires_grad)


def kaiser_window(
    window_length: int,
    periodic: bool = True,
    beta: float = 12.0,
    *,
    dtype: DTypeLike | None = "float32",
    layout: str | None = None,
    device: PlaceLike = None,
    pin_memory: bool = False,
    requires_grad: bool = False,
) -> Tensor:
    """The Kaiser window, which narrows as `beta` grows."""
    return with_creation_options(
        _dense_window(("kaiser", beta), window_length, periodic, dtype, layout), None, device, requires_grad
    )
