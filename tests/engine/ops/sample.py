"""The op sample table. The cases of the ops in `ops/a/b.py` are in `samples/a/b.py`."""

import importlib
import inspect
import zlib
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from paddlewheel.ir.graph import find

TABLE = defaultdict(list)


@dataclass(frozen=True)
class Sample:
    args: tuple
    oracle: object
    order: int
    precisions: tuple
    unknown_dims: bool
    module: str
    """The module that added it."""

    @property
    def arrays(self):
        return list(find(np.ndarray, self.args))


def sample(op, oracle, *args, order=2, narrow=True, unknown_dims=True, precisions=None):
    """Add a call of `op` (its name in the op table) to the table.

    NumPy arrays among `args` become tensors; give floats as float64, and the tests also try narrower types.
    `oracle(*args)` computes the result, or a tuple of them, without the engine; None skips a result.
    `order` is how many derivatives to check by finite differences: 0 at kinks and for float attributes.
    `narrow=False` keeps to float64 and float32. `unknown_dims=False` is for ops that need every size.
    """
    if precisions is None:
        dtypes = {array.dtype.name for array in find(np.ndarray, args)}
        precisions = ["float64", "float32"] if dtypes & {"float64", "complex128"} else ["float64"]
        if narrow and "float64" in dtypes and "complex128" not in dtypes:
            precisions += ["float16", "bfloat16"]
    module = inspect.currentframe().f_back.f_globals["__name__"]
    TABLE[op].append(Sample(args, oracle, order, tuple(precisions), unknown_dims, module))


def _generator(*key):
    return np.random.default_rng(zlib.crc32(repr(key).encode()))


def noise(*shape, seed=0):
    return np.asarray(_generator(shape, seed).standard_normal(shape))


def between(low, high, *shape, seed=0):
    return np.asarray(_generator(shape, seed).uniform(low, high, shape))


def complex_noise(*shape, seed=0):
    return np.asarray(noise(*shape, seed=seed) + 1j * noise(*shape, seed=seed + 100))


def integers(low, high, *shape, seed=0, dtype="int64"):
    return np.asarray(_generator(shape, seed).integers(low, high, shape, dtype))


def load():
    here = Path(__file__).parent
    for path in sorted((here / "samples").rglob("*.py")):
        importlib.import_module(".".join(["engine.ops", *path.relative_to(here).with_suffix("").parts]))
    return TABLE
