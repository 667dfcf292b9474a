import numpy as np
import scipy.special

from paddlewheel.ir.dtypes import DType

from engine.ops.sample import complex_noise, integers, noise, sample


def keeping(function):
    return lambda x, axes: function(x, axes, keepdims=True)


def over(function):
    return lambda x, axis=(), keepdim=False: function(x, axis if axis and x.ndim else None, keepdims=keepdim)


for name in ("sum", "prod", "max", "min"):
    sample(f"reduce_{name}", keeping(getattr(np, name)), noise(2, 3, 4), (0, 2))
    sample(f"reduce_{name}", keeping(getattr(np, name)), integers(-4, 4, 2, 19), (1,))
sample("reduce_sum", keeping(np.sum), complex_noise(2, 3), (0,))
sample("reduce_sum", keeping(np.sum), noise(2, 0), (1,))
sample("reduce_prod", keeping(np.prod), noise(2, 0), (1,))
sample("reduce_prod", keeping(np.prod), np.array([[0.0, 2, 3], [0, 0, 3], [0, 0, 0]]), (1,))
sample("reduce_max", keeping(np.max), np.array([[1, np.nan, 2], [-np.inf] * 3]), (1,), order=0)

for name in ("mean", "prod", "max", "min", "amax", "amin"):
    sample(name, over(getattr(np, name)), noise(3, 4), (-1,), True)
    sample(name, over(getattr(np, name)), noise(), (0,), narrow=False)
sample("max", over(np.max), noise(2, 3, 2), (2, 0))
sample("mean", lambda x: x.mean().astype(x.dtype), integers(-9, 9, 2, 3))

sample("sum", np.sum, noise(2, 3))
sample("sum", lambda x, *_: x.sum(0, np.int64), np.full((3, 2), 2**30, np.int32), (0,))
sample("sum", lambda x, *_: x.sum(1, np.int32, keepdims=True), noise(2, 5) > 0, (1,), DType.INT32, True)
for name in ("any", "all"):
    sample(name, over(getattr(np, name)), np.array([[0, 0], [0, 2], [1, -1]]), (1,))
    sample(name, over(getattr(np, name)), np.zeros(0, bool))

sample("sum_to", lambda x, shape: x.sum((0, 2))[:, None], noise(2, 3, 4), (3, 1))
sample("sum_to", lambda x, shape: x, noise(2, 3), (2, 3))

logsumexp = over(scipy.special.logsumexp)
sample("logsumexp", logsumexp, noise(3, 4), (0,))
sample("logsumexp", logsumexp, np.array([[1e3, 1e3], [-np.inf, -np.inf], [np.inf, 0]]), (1,), order=0)
sample("logsumexp", lambda x, axis: np.full(2, -np.inf), noise(2, 0), (1,), order=0)


sample("reduce_as", lambda x, target: x.sum((0, 2))[:, None], noise(2, 3, 4), integers(0, 2, 3, 1))
sample("reduce_as", lambda x, target: x.sum(0), noise(2, 3) > 0, integers(0, 2, 3))
sample("nanmean", lambda x, *_: np.nanmean(x, 1), np.where(np.eye(3, 4), np.nan, noise(3, 4)), (1,), False)

sample("first_max", lambda x, axes: x.max(axes, keepdims=True), noise(2, 3, 2), (1, 2))
