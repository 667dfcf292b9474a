import numpy as np
from scipy import special

from engine.ops.sample import noise, sample


def softplus(x):
    return np.logaddexp(0, x)


def elu(x, alpha):
    return np.where(x > 0, x, alpha * np.expm1(x))


def gelu(x, approximate):
    if approximate:
        return x / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3)))
    return x * special.ndtr(x)


WIDE = np.array([[-7.5, -3.25, -1.125, -0.375], [0.25, 0.875, 2.5, 6.5]])
AROUND_ZERO = np.array([-25.0, -2.0, 0.0, 0.5, 19.0, 45.0])

sample("relu", lambda x: x.clip(0), WIDE)
sample("relu", lambda x: x.clip(0), noise(0, 2))
sample("relu6", lambda x: x.clip(0, 6), WIDE)
sample("leaky_relu", lambda x, slope: np.maximum(x, slope * x), WIDE, 0.25)
sample("thresholded_relu", lambda x, threshold, value: np.where(x > threshold, x, value), WIDE, 0.5, -2.0)
sample("elu", elu, WIDE, 0.5)
sample("celu", lambda x, alpha: np.where(x > 0, x, alpha * np.expm1(x / alpha)), WIDE, 2.0)
sample("selu", lambda x, scale, alpha: scale * elu(x, alpha), WIDE, 1.5, 2.0)
sample("hardtanh", np.clip, WIDE, -1.0, 2.0)
sample("hardsigmoid", lambda x, slope, offset: (x * slope + offset).clip(0, 1), WIDE, 0.25, 0.5)
sample("hardswish", lambda x: x * (x + 3).clip(0, 6) / 6, WIDE)
sample("hardshrink", lambda x, threshold: x * (abs(x) >= threshold), WIDE, 0.5)
sample("softshrink", lambda x, threshold: x - x.clip(-threshold, threshold), WIDE, 0.5)
sample("softsign", lambda x: x / (1 + abs(x)), WIDE)
sample(
    "softplus", lambda x, b, limit: np.where(b * x > limit, x, softplus(b * x) / b), AROUND_ZERO, 2.0, 0.75
)
sample("tanh_shrink", lambda x: x - np.tanh(x), WIDE)
sample("silu", lambda x: x * special.expit(x), AROUND_ZERO)
sample("swish", lambda x: x * special.expit(x), noise())
sample("mish", lambda x: x * np.tanh(softplus(x)), AROUND_ZERO)
sample("logsigmoid", special.log_expit, AROUND_ZERO)
for approximate in (False, True):
    sample("gelu", gelu, AROUND_ZERO, approximate)

for slopes, layout, mode, view in [
    ((1,), "NCHW", "all", ()),
    ((3,), "NCHW", "channel", (3, 1)),
    ((4,), "NHWC", "channel", (4,)),
    ((1, 3, 4), "NCHW", "element", (3, 4)),
]:

    def prelu(x, alpha, *_, view=view):
        return np.where(x > 0, x, x * alpha.reshape(view))

    sample("prelu", prelu, noise(2, 3, 4), noise(*slopes), layout, mode)

sample("glu", lambda x, axis: x[:, :2] * special.expit(x[:, 2:]), noise(2, 4, 3), 1)
sample("maxout", lambda x, *_: np.maximum(x[:, ::2], x[:, 1::2]), noise(2, 4, 1, 3), 2, 1)
sample("maxout", lambda x, *_: x.max(3, keepdims=True), noise(2, 1, 2, 3), 3, -1)

for name, oracle in (("softmax", special.softmax), ("log_softmax", special.log_softmax)):
    sample(name, oracle, noise(3, 5), -1)
    sample(name, oracle, 30 * noise(3, 2, 2), 0, narrow=False)
    sample(name, lambda x, axis: x, noise(2, 0), 1)
sample("softmax", lambda x, axis: np.ones_like(x), noise(), -1)


X = noise(2, 4)
sample("swiglu", lambda x, _: x[:, :2] / (1 + np.exp(-x[:, :2])) * x[:, 2:], X, None)
