"""CuPy's arrays over NumPy's. As strict as the real ones, whose signatures each call is held to."""

import importlib
import inspect
import weakref
from collections import Counter
from functools import reduce
from types import SimpleNamespace

import cupy as real
import numpy as np
from numpy.lib.array_utils import byte_bounds
from numpy.lib.mixins import NDArrayOperatorsMixin

from paddlewheel.ir.graph import find, substitute

traffic = Counter()
"""Bytes that were uploaded and downloaded, and the launches of graphs."""
live = Counter()


def require_signature(function, args, kwargs):
    """Cython's functions have theirs in the first line of their docstring."""
    try:
        signature = inspect.signature(function)
    except ValueError:
        assert all(name in function.__doc__ for name in kwargs), f"{function} lacks one of {list(kwargs)}"
    else:
        signature.bind(*args, **kwargs)


class Pointer:
    def __init__(self, owner, ptr):
        self.owner, self.ptr = owner, ptr


def at_address(address, shape, dtype=np.uint8, strides=None, owner=None):
    interface = {"version": 3, "shape": shape, "strides": strides, "data": (address, False)}
    interface["typestr"] = f"|V{np.dtype(dtype).itemsize}"
    return np.asarray(SimpleNamespace(__array_interface__=interface, owner=owner)).view(dtype)


def unowned_memory(address, size, owner, device):
    return at_address(address, (size,), owner=owner) if size else np.empty(0, np.uint8)


def alloc(size):
    if size > 1 << 36:
        raise real.cuda.memory.OutOfMemoryError(size, 0, 0)
    memory = np.full(size, 0xFF, np.uint8)  # NaN, so that a read before the first write shows
    live.update(bytes=size)
    weakref.finalize(memory, live.subtract, bytes=size)
    return Pointer(memory, memory.ctypes.data)


def over(result):
    if isinstance(result, list | tuple):
        return tuple(map(over, result))
    if not isinstance(result, np.ndarray | np.generic):
        return result
    array = object.__new__(ndarray)
    array._host = np.asarray(result)
    return array


def on_host(function, args, kwargs):
    """Call NumPy on the arrays' contents."""
    arrays = list(find(np.ndarray, [args, list(kwargs.values())]))
    assert not arrays, f"{function} got a NumPy array, which CuPy refuses"
    args, values = substitute(ndarray, lambda x: x._host, [args, list(kwargs.values())])
    return over(function(*args, **dict(zip(kwargs, values))))


def require_loop(ufunc, args):
    """Without a loop of their own, CuPy refuses complex numbers, and gives floats another dtype."""
    codes = {x.dtype.char for x in find(ndarray, args)}
    if isinstance(ufunc, real.ufunc) and (codes & set("FD") or codes in [{code} for code in "efd"]):
        code = min(codes)
        assert f"{code * ufunc.nin}->" in " ".join(ufunc.types), f"{ufunc} has no loop for {code}"


def checked(theirs, ours):
    def call(*args, **kwargs):
        require_loop(theirs, args)
        require_signature(theirs, args, kwargs)
        return on_host(ours, args, kwargs)

    return call


class ndarray(NDArrayOperatorsMixin):
    def __init__(self, shape, dtype, memptr, strides):
        dtype = np.dtype(dtype)
        assert dtype.kind in "biufc", f"CuPy lacks {dtype}"
        self._host = at_address(memptr.ptr, shape, dtype, strides, memptr.owner)
        if self._host.size:
            (low, high), (start, end) = byte_bounds(self._host), byte_bounds(memptr.owner)
            assert start <= low and high <= end and memptr.ptr % dtype.itemsize == 0

    @property
    def data(self):
        return Pointer(self._host, self._host.ctypes.data)

    @property
    def __cuda_array_interface__(self):
        return self._host.__array_interface__

    def get(self):
        traffic["downloaded"] += self._host.nbytes
        return self._host.copy()

    def set(self, array):
        assert type(array) is np.ndarray and self._host.flags.c_contiguous
        assert (array.shape, array.dtype) == (self.shape, self.dtype)
        traffic["uploaded"] += array.nbytes
        self._host[...] = array

    def tolist(self):
        return self.get().tolist()

    def argsort(self):
        return over(self._host.argsort(stable=True))

    def __getattr__(self, name):
        theirs, ours = getattr(real.ndarray, name), getattr(self._host, name)
        if name.startswith("__array"):
            raise AttributeError(name)
        if name == "item" or not callable(ours):
            return ours if name == "item" else over(ours)
        return lambda *args, **kwargs: (
            require_signature(theirs, (self, *args), kwargs) or on_host(ours, args, kwargs)
        )

    def __array__(self, *_, **__):
        raise TypeError("CuPy refuses an implicit conversion to NumPy")

    def __array_function__(self, function, types, args, kwargs):
        theirs = reduce(getattr, [*function.__module__.split(".")[1:], function.__name__], real)
        return checked(theirs, function)(*args, **kwargs)

    def __array_ufunc__(self, ufunc, method, *args, **kwargs):
        assert method == "__call__"
        require_loop(getattr(real, ufunc.__name__), args)
        return on_host(ufunc, args, kwargs)

    def __getitem__(self, key):
        return on_host(self._host.__getitem__, [key], {})

    def __setitem__(self, key, value):
        on_host(self._host.__setitem__, [key, value], {})

    def __len__(self):
        return len(self._host)

    def __iter__(self):
        return map(over, self._host)

    def __bool__(self):
        return bool(self._host)

    def __int__(self):
        return int(self._host)


class Namespace:
    """The functions of a CuPy module, computed by those of its NumPy or SciPy twin."""

    def __init__(self, theirs, ours, /, **members):
        vars(self).update(
            members, _theirs=importlib.import_module(theirs), _ours=importlib.import_module(ours)
        )

    def __getattr__(self, name):
        theirs = getattr(self._theirs, name)
        return theirs if name.startswith("__") else checked(theirs, getattr(self._ours, name))
