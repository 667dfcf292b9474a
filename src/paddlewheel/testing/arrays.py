"""Arrays to test with."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from paddlewheel.ir.dtypes import DType, Kind, from_numpy
from paddlewheel.ir.graph import Array


def convert_float_to_uint16(floats: ArrayLike) -> Array:
    """Round to bfloat16, and give the bits: Paddle spells that dtype uint16 in NumPy."""
    return np.asarray(floats).astype(DType.BFLOAT16.numpy).view(np.uint16)


def convert_uint16_to_float(bits: ArrayLike) -> Array:
    """The bfloat16 numbers with these bits, as float32."""
    return from_paddle(np.asarray(bits, np.uint16)).astype(np.float32)


def from_paddle(array: ArrayLike) -> Array:
    """`array`, with uint16 elements read as bfloat16, as Paddle's tests mean them."""
    array = np.asarray(array)
    return array.view(DType.BFLOAT16.numpy) if array.dtype == np.uint16 else array


def is_inexact(array: Array) -> bool:
    return from_numpy(array.dtype).is_inexact


def in_double(array: Array) -> Array:
    """Floats and complex numbers in double precision; other arrays as they are."""
    kind = from_numpy(array.dtype).kind
    return array.astype({Kind.FLOAT: np.float64, Kind.COMPLEX: np.complex128}.get(kind, array.dtype))


def noise_like(array: Array, seed: int = 0) -> Array:
    """Normal numbers with the shape and dtype of `array`, the same in every run."""
    real, imaginary = np.random.default_rng(seed).standard_normal((2, *array.shape))
    return np.asarray(real + 1j * imaginary if np.iscomplexobj(array) else real).astype(array.dtype)


def strided(array: Array) -> Array:
    """The same elements with gaps between them, and the axes in reverse order in memory."""
    spaced = np.zeros((*array.shape[::-1], 2), array.dtype)[..., 0].T
    spaced[...] = array
    return spaced
