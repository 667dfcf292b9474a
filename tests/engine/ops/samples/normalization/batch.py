import numpy as np

from engine.ops.sample import between, noise, sample


def batch_norm(x, mean, variance, scale, bias, is_test, momentum, epsilon, layout, *_):
    channel = 1 if layout == "NCHW" else -1
    rows = np.moveaxis(x, channel, -1)
    axes = tuple(range(x.ndim - 1))
    centre, moment = (mean, variance) if is_test else (rows.mean(axes), rows.var(axes))
    out = (rows - centre) / np.sqrt(moment + epsilon)
    out = out if scale is None else out * scale + bias
    running = (momentum * old + (1 - momentum) * new for old, new in ((mean, centre), (variance, moment)))
    return np.moveaxis(out, -1, channel), *running, centre, (moment + epsilon) ** -0.5, None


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
