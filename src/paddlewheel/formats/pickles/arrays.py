"""Rebuilding NumPy's arrays, dtypes and random generators, with the checks that its own unpickling lacks."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from paddlewheel.formats.pickles.values import require

_BIT_GENERATORS = ("MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64")


def _dtype(state: Any, code: Any, align: Any = False, copy: Any = False) -> np.dtype[Any]:
    require(isinstance(code, str) and re.fullmatch(r"[biufcSUMmOV]\d+", code))
    _, order, subarray, names, fields, size, *rest = state
    require(subarray is None)
    if names is not None:
        formats, offsets = ([fields[name][part] for name in names] for part in (0, 1))
        require(all(isinstance(x, np.dtype) and x.names is None and not x.hasobject for x in formats))
        return np.dtype({"names": names, "formats": formats, "offsets": offsets, "itemsize": size})
    if code[0] in "Mm":
        unit, count = rest[2][1][:2]
        require(isinstance(unit, bytes) and unit.isalpha() and isinstance(count, int))
        code += "" if unit == b"generic" else f"[{count}{unit.decode()}]"
    return np.dtype("O" if code[0] == "O" else code).newbyteorder(order)


def _elements(dtype: Any, data: Any) -> Any:
    require(isinstance(dtype, np.dtype))
    if dtype.hasobject:
        require(type(data) is list)
        return np.fromiter(data, object, len(data))
    # Python 2 had one type for bytes and text.
    return np.frombuffer(bytearray(data, "latin1") if isinstance(data, str) else data, dtype)


def _shaped(shape: Any, dtype: Any, is_fortran: Any, data: Any) -> Any:
    elements = _elements(dtype, data).reshape(shape, order="F" if is_fortran else "C")
    native = elements.dtype.newbyteorder("=")
    is_usable = elements.flags.writeable or isinstance(data, memoryview)  # a mapped file is only read
    return elements.astype(native, order="C", copy=not is_usable)


def _array(state: Any, kind: Any, *placeholder: Any) -> Any:
    require(kind is np.ndarray)
    return _shaped(*state[1:])


def _from_buffer(state: None, data: Any, dtype: Any, shape: Any, order: Any, axes: Any = None) -> Any:
    """An array as protocol 5 stores it.

    With `axes`, the result is the transpose of an array of this `shape`.
    """
    array = _shaped(shape, dtype, order == "F", data)
    return array if axes is None else array.transpose(axes).copy()


def _scalar(state: None, dtype: Any, data: Any) -> Any:
    require(isinstance(dtype, np.dtype))
    return _elements(dtype, data)[0] if data else dtype.type()


def _seed_sequence(state: Any, *placeholder: Any) -> Any:
    entropy, spawned, _, pool_size, spawn_key = state
    words = [*(entropy if isinstance(entropy, list | tuple | np.ndarray) else [entropy]), *spawn_key]
    require(pool_size == 4 and len(words) <= 64)  # mixing the words costs more than reading them
    require(all(isinstance(word, int | np.integer) and int(word).bit_length() <= 1024 for word in words))
    return np.random.SeedSequence(entropy, spawn_key=spawn_key, n_children_spawned=spawned)


def _checked(state: Any) -> Any:
    """A generator's state, refused if its position is damaged: NumPy would read outside the buffer."""
    if not (0 <= state["state"].get("pos", 0) <= 624 and 0 <= state.get("buffer_pos", 0) <= 4):
        raise ValueError("a random generator's position is outside its buffer")
    return state


def _bit_generator(state: Any, kind: Any = "MT19937") -> Any:
    name = kind if isinstance(kind, str) else getattr(kind, "__name__", None)
    require(isinstance(name, str) and name in _BIT_GENERATORS)
    state, seeds = state if isinstance(state, tuple) else (state, None)
    generator = getattr(np.random, str(name))(seeds if isinstance(seeds, np.random.SeedSequence) else 0)
    if state is not None:
        generator.state = _checked(state)
    return generator


def _generator(state: Any, source: Any = "MT19937", *placeholder: Any) -> Any:
    """In pickles of NumPy 1, `source` is the name of the bit generator, and `state` is that one's state."""
    is_made = isinstance(source, np.random.BitGenerator)
    return np.random.Generator(source if is_made else _bit_generator(state, source))


def _random_state(state: Any, *args: Any) -> Any:
    generator = np.random.RandomState(_generator(None, *args).bit_generator)
    generator.set_state(_checked(state))
    return generator


ARRAYS: dict[str, Callable[..., Any]] = {
    "numpy._core.multiarray._reconstruct": _array,
    "numpy._core.numeric._frombuffer": _from_buffer,
}
"""Constructors like those of `VALUES`, except that they take over the memory of the bytes they are given."""

NUMPY_VALUES: dict[str, Callable[..., Any]] = {
    "numpy._core.multiarray.scalar": _scalar,
    "numpy.dtype": _dtype,
    "numpy.random._pickle.__bit_generator_ctor": _bit_generator,
    "numpy.random._pickle.__generator_ctor": _generator,
    "numpy.random._pickle.__randomstate_ctor": _random_state,
    "numpy.random.bit_generator.__pyx_unpickle_SeedSequence": _seed_sequence,
}

NUMPY_NAMES: dict[str, Any] = {f"numpy.{kind.__name__}": kind for kind in np.sctypeDict.values()}
NUMPY_NAMES["numpy.ndarray"] = np.ndarray
