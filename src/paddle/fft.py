"""Discrete Fourier transforms.

`n` or `s` is the length of the signal on each transformed axis; the input is cut off or continued with zeros
to fit. `norm` says which direction divides by that length: "backward", "forward", or "ortho" for both by its
square root.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from paddle._arguments import (
    DTypeLike,
    ShapeLike,
    SizeLike,
    as_axes,
    as_dims,
    as_extent,
    require_tensor,
)
from paddle._keywords import also_named
from paddle.device import PlaceLike
from paddle.tensor._elementwise import named
from paddle.tensor.creation import dtype_or, with_creation_options
from paddle.tensor.inplace import into
from paddlewheel.ir.dims import Dims
from paddlewheel.ir.dtypes import default_float
from paddlewheel.ops.signal.fft import bin_frequencies, fourier_transform, shift_spectrum
from paddlewheel.support.errors import InvalidArgument, InvalidType
from paddlewheel.tensor.tensor import Tensor

__all__ = [
    "fft",
    "fft2",
    "fftfreq",
    "fftn",
    "fftshift",
    "hfft",
    "hfft2",
    "hfftn",
    "ifft",
    "ifft2",
    "ifftn",
    "ifftshift",
    "ihfft",
    "ihfft2",
    "ihfftn",
    "irfft",
    "irfft2",
    "irfftn",
    "rfft",
    "rfft2",
    "rfftfreq",
    "rfftn",
]


def _integers(convert: Callable[[Any], Any], values: Any, name: str) -> Any:
    if not isinstance(values, str) and hasattr(values, "__len__"):
        try:
            if integers := convert(values):
                return integers
        except InvalidType:
            pass
    raise InvalidArgument(f"`{name}` must hold integers, but got {values!r}")


def _sizes_and_axes(x: Tensor, s: Any, axes: Any) -> tuple[Dims, tuple[int, ...]]:
    """Without `axes`, the last ones: as many as there are sizes, or all."""
    sizes = () if s is None else _integers(as_dims, s, "s")
    if axes is not None:
        return sizes, _integers(as_axes, axes, "axes")
    require_tensor("fft", x)
    return sizes, tuple(range(-(len(sizes) or x.ndim), 0))


def _family(stem: str, kind: str, forward: bool, meaning: str) -> list[Callable[..., Tensor]]:
    """One transform's functions for one axis, for two, and for any number."""

    def one(
        x: Tensor,
        n: SizeLike | None = None,
        axis: int = -1,
        norm: str = "backward",
        name: str | None = None,
        *,
        out: Tensor | None = None,
    ) -> Tensor:
        return several(x, None if n is None else (n,), (-1 if axis is None else axis,), norm, out=out)

    def two(
        x: Tensor,
        s: ShapeLike | None = None,
        axes: Sequence[int] | None = (-2, -1),
        norm: str = "backward",
        name: str | None = None,
        *,
        out: Tensor | None = None,
    ) -> Tensor:
        if axes is not None and len(axes := _integers(as_axes, axes, "axes")) != 2:
            raise InvalidArgument(f"`axes` is {list(axes)}, but must name 2 axes", f"{stem}2")
        return several(x, s, axes, norm, out=out)

    def several(
        x: Tensor,
        s: ShapeLike | None = None,
        axes: Sequence[int] | None = None,
        norm: str = "backward",
        name: str | None = None,
        *,
        out: Tensor | None = None,
    ) -> Tensor:
        return into(out, fourier_transform(x, kind, *_sizes_and_axes(x, s, axes), norm, forward))

    forms = [
        (one, "", "one axis", "axis"),
        (two, "2", "two axes", "axes"),
        (several, "n", "any axes", "axes"),
    ]
    return [
        also_named(input="x", dim=keyword)(
            named(function, stem + suffix, f"Over {extent}: {meaning}.", __name__)
        )
        for function, suffix, extent, keyword in forms
    ]


fft, fft2, fftn = _family("fft", "c2c", True, "the spectrum of a signal")
ifft, ifft2, ifftn = _family("ifft", "c2c", False, "the signal that has a spectrum")
rfft, rfft2, rfftn = _family("rfft", "r2c", True, "half the spectrum of a real signal")
irfft, irfft2, irfftn = _family("irfft", "c2r", False, "the real signal that has this half of a spectrum")
hfft, hfft2, hfftn = _family("hfft", "c2r", True, "the real spectrum of half a Hermitian signal")
ihfft, ihfft2, ihfftn = _family("ihfft", "r2c", False, "half the Hermitian signal that has a real spectrum")


def fftfreq(
    n: SizeLike,
    d: float = 1.0,
    dtype: DTypeLike | None = None,
    name: str | None = None,
    *,
    out: Tensor | None = None,
    device: PlaceLike = None,
    requires_grad: bool = False,
) -> Tensor:
    """The frequency of each bin of `fft`, for `n` samples that are `d` apart."""
    frequencies = bin_frequencies(as_extent(n), float(d), False, dtype_or(default_float(), dtype))
    return with_creation_options(frequencies, out, device, requires_grad)


def rfftfreq(
    n: SizeLike,
    d: float = 1.0,
    dtype: DTypeLike | None = None,
    name: str | None = None,
    *,
    out: Tensor | None = None,
    device: PlaceLike = None,
    requires_grad: bool = False,
) -> Tensor:
    """The frequency of each bin of `rfft`, for `n` samples that are `d` apart."""
    frequencies = bin_frequencies(as_extent(n), float(d), True, dtype_or(default_float(), dtype))
    return with_creation_options(frequencies, out, device, requires_grad)


@also_named(input="x", dim="axes")
def fftshift(x: Tensor, axes: int | Sequence[int] | None = None, name: str | None = None) -> Tensor:
    """Move frequency 0 to the centre of `axes`, by default of all."""
    require_tensor("fftshift", x)
    return shift_spectrum(x, as_axes(range(x.ndim) if axes is None else axes), True)


@also_named(input="x", dim="axes")
def ifftshift(x: Tensor, axes: int | Sequence[int] | None = None, name: str | None = None) -> Tensor:
    """Undo `fftshift`."""
    require_tensor("ifftshift", x)
    return shift_spectrum(x, as_axes(range(x.ndim) if axes is None else axes), False)
