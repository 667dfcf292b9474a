import numpy as np

from paddlewheel.ir.dtypes import DType

from engine.ops.sample import integers, sample

for shape in [(2, 0, 3), (4, 2), ()]:
    sample("shape64", lambda x: np.array(x.shape, np.int64), integers(0, 9, *shape))
    sample("numel", np.size, integers(0, 9, *shape))
sample("shape", lambda x: np.array(x.shape, np.int32), integers(0, 9, 2, 3))
sample("full_int_array", lambda value, dtype: np.array(value, dtype.label), (2, -1), DType.INT32)
