import numpy as np

from paddlewheel.ir.dtypes import DType

from engine.ops.sample import integers, noise, sample

sample("flatten", lambda x, *_: x.reshape(6, 2), noise(2, 3, 2), 0, -2)
sample("flatten", lambda x, *_: x.reshape(1), noise(), 0, -1)
sample("squeeze", lambda x, _: x[:, 0], noise(2, 1, 3, 1), (1, 2))
sample("squeeze", lambda x, _: x.squeeze(), noise(2, 1, 3, 1), ())
sample("unsqueeze", lambda x, _: x[None, :, :, None], noise(2, 3), (2, 0))
sample("view_shape", np.reshape, integers(0, 9, 2, 3), (3, -1))
sample("view_dtype", lambda x, _: x.view("uint8"), integers(-9, 9, 2, 3, dtype="int32"), DType.UINT8)
sample("view_dtype", lambda x, _: x.view("int64"), integers(-9, 9, 3, 2, dtype="int32"), DType.INT64)

sample("expand", lambda x, _: np.broadcast_to(x, (2, 3, 4)), noise(3, 1), (2, -1, 4))
sample("expand_as", lambda x, y: np.broadcast_to(x, y.shape), noise(1, 3), integers(0, 9, 2, 3))
sample("broadcast_tensors", lambda x: np.broadcast_arrays(*x), [noise(3, 1), noise(2), noise()])
