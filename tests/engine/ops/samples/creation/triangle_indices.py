import numpy as np

from paddlewheel.ir.dtypes import DType

from engine.ops.sample import sample

sample("tril_indices", lambda *_: np.array(np.tril_indices(5, -1, 3)), 5, 3, -1, DType.INT64)
sample("triu_indices", lambda *_: np.array(np.triu_indices(3, 1, 5), "int32"), 3, 5, 1, DType.INT32)
