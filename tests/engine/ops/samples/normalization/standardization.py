import numpy as np

from engine.ops.sample import between, noise, sample


def standardize(x, axes, epsilon):
    mean, variance = x.mean(axes, keepdims=True), x.var(axes, keepdims=True)
    return (x - mean) / np.sqrt(variance + epsilon), mean, variance


def batch_norm(x, mean, variance, scale, bias, is_test, momentum, epsilon, layout, *_):
    channel = 1 if layout == "NCHW" else -1
    rows = np.moveaxis(x, channel, -1)
    axes = tuple(range(x.ndim - 1))
    centre, moment = (mean, variance) if is_test else (rows.mean(axes), rows.var(axes))
    out = (rows - centre) / np.sqrt(moment + epsilon)
    out = out if scale is None else out * scale + bias
    running = (momentum * old + (1 - momentum) * new for old, new in ((mean, centre), (variance, moment)))
    return np.moveaxis(out, -1, channel), *running, centre, (moment + epsilon) ** -0.5, None


def layer_norm(x, scale, bias, epsilon, first):
    out, mean, variance = standardize(x.reshape(*x.shape[:first], -1), -1, epsilon)
    return (out if scale is None else out * scale + bias).reshape(x.shape), mean[..., 0], variance[..., 0]


def normalize(x, p, axis, epsilon):
    return x / np.maximum(np.linalg.norm(x, p, axis, keepdims=True), epsilon)


sample("standardize", standardize, noise(3, 4, 5), (0, 2), 1e-3)
sample("standardize", standardize, noise(2, 7), (1,), 1e-5)

RUNNING, AFFINE = (noise(3), between(0.5, 2, 3)), (noise(3, seed=1), noise(3, seed=2))
sample("batch_norm", batch_norm, noise(2, 3, 4), *RUNNING, *AFFINE, True, 0.9, 1e-3, "NCHW", False, False)
# In training the running statistics move with the data but take no gradient, which differences would not see.
for shape, layout, affine in [((2, 3, 2, 2), "NCHW", AFFINE), ((2, 4, 3), "NHWC", (None, None))]:
    sample(
        "batch_norm",
        batch_norm,
        noise(*shape),
        *RUNNING,
        *affine,
        False,
        0.9,
        1e-3,
        layout,
        False,
        False,
        order=0,
    )
for is_test in (False, True):
    arguments = noise(4, 3, 2), *RUNNING, *AFFINE, is_test, 0.9, 1e-3, "NCHW", False
    sample("tracking_batch_norm", lambda *args: batch_norm(*args)[0], *arguments, order=2 * is_test)

sample("layer_norm", layer_norm, noise(2, 3, 4), noise(12), noise(12, seed=1), 1e-5, 1)
sample("layer_norm", layer_norm, noise(3, 5), None, None, 1e-5, 1)

for p, axis in [(2, 1), (1, 0), (3, -1), (np.inf, 1)]:
    sample("normalize", normalize, noise(3, 4), p, axis, 1e-12)
sample("normalize", normalize, np.zeros((1, 2)), 2, 1, 0.5)
sample(
    "sync_batch_norm",
    batch_norm,
    noise(4, 3),
    *RUNNING,
    *AFFINE,
    True,
    0.9,
    1e-3,
    "NCHW",
    False,
    False,
    order=0,
)
