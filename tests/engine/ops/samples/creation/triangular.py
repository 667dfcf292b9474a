import numpy as np

from paddlewheel.ir.dtypes import DType

from engine.ops.sample import noise, sample

sample("eye", lambda rows, columns, dtype: np.eye(rows, columns, dtype=dtype.label), 2, 3, DType.INT32)
for name in ("tril", "triu"):
    sample(name, getattr(np, name), noise(2, 3, 4), 1)
    sample(name, getattr(np, name), noise(3, 2) > 0, -1)
