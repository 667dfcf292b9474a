"""The GPU's kernels for the flat tensors that grow, of `ops/control/stacks.py`."""

from __future__ import annotations

from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from paddlewheel.backend.cuda.arrays import DeviceArray
from paddlewheel.ir.layout import Layout

_reserves: WeakKeyDictionary[DeviceArray, DeviceArray] = WeakKeyDictionary()
"""For each array that may grow in place, the memory that it is the start of."""


def _part(reserve: DeviceArray, start: int, shape: tuple[int, ...]) -> DeviceArray:
    layout = Layout.dense(shape, reserve.itemsize)._replace(offset=start * reserve.itemsize)
    return reserve.laid_out(layout, reserve.dtype)


def extended(flat: Any, x: Any) -> DeviceArray:
    """Append in place if this is the first append to `flat` and there is room; else double the capacity."""
    reserve, size = _reserves.pop(flat, None), flat.size + x.size
    if reserve is None or size > reserve.size:
        reserve = DeviceArray.empty((2 * size,), flat.dtype)
        np.copyto(_part(reserve, 0, flat.shape), flat)  # type: ignore[arg-type]
    np.copyto(_part(reserve, flat.size, x.shape), x)  # type: ignore[arg-type]
    out = _part(reserve, 0, (size,))
    _reserves[out] = reserve
    return out


def with_record(records: DeviceArray, flat: DeviceArray, x: DeviceArray) -> DeviceArray:
    """`append_record`, which reads only sizes."""
    return extended(records, np.array((flat.size, *x.shape), np.int64))
