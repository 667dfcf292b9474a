import numpy as np

from engine.ops.sample import sample

# No element is near the middle between two levels, in any precision.
X = np.array([[7.0, 1.25, -3.25], [0.25, -1.75, 0.75]])
SCALE, ACCUM, STATE = np.array([1.75]), np.array([14.0]), np.array([2.0])


def levels(x, scale, highest=7):
    return np.rint(np.clip(x / scale, -1, 1) * highest)


def largest(x):
    return np.abs(x).max().reshape(1)


def by_row(x):
    return np.abs(x).max(1, keepdims=True)


def averaged(x, scale, accum, state, rate, bits, is_test, _):
    if not is_test:
        accum, state = rate * accum + largest(x), rate * state + 1
        scale = accum / state
    return levels(x, scale), scale, state, accum


def averaged_values(*args):
    out, scale, *statistics = averaged(*args)
    return out * scale / 7, scale, *statistics


sample("fake_quantize_abs_max", lambda x, *_: (levels(x, largest(x)), largest(x)), X, 4, 1, order=0)
sample(
    "fake_quantize_abs_max",
    lambda x, *_: (np.array([7.0, 1, -3]), None),
    np.array([7, 0.5, -2.5]),
    4,
    1,
    order=0,
)
sample(
    "fake_quantize_abs_max",
    lambda x, *_: (np.array([7.0, 0, -2]), None),
    np.array([7, 0.5, -2.5]),
    4,
    0,
    order=0,
)
sample("fake_quantize_dequantize_abs_max", lambda x, *_: (np.rint(x), largest(x)), X, 4, 1, order=0)
sample("fake_quantize_dequantize_abs_max", lambda x, *_: (x, largest(x)), np.zeros((2, 2)), 4, 1, order=0)
sample(
    "fake_channel_wise_quantize_abs_max",
    lambda x, *_: (levels(x, by_row(x)), by_row(x)[:, 0]),
    *(X, 4, 1, 0, False),
    order=0,
)
sample(
    "fake_channel_wise_quantize_dequantize_abs_max",
    lambda x, *_: ((levels(x.T, by_row(x.T)) * by_row(x.T) / 7).T, by_row(x.T)[:, 0]),
    *(X.T.copy(), 4, 1, 1),
    order=0,
)
for is_test in (True, False):
    arguments = X, SCALE, ACCUM, STATE, 0.5, 4, is_test, 1
    sample("fake_quantize_moving_average_abs_max", averaged, *arguments, order=0)
    sample("fake_quantize_dequantize_moving_average_abs_max", averaged_values, *arguments, order=0)
sample(
    "fake_quantize_range_abs_max",
    lambda x, s, *_: (levels(x, s), s, None),
    X,
    SCALE,
    None,
    10,
    4,
    True,
    1,
    order=0,
)
sample(
    "moving_average_abs_max_scale",
    lambda x, a, s, r, _: (x, (a * r + 7) / (s * r + 1), s * r + 1, a * r + 7),
    *(X, ACCUM, STATE, 0.5, False),
    order=0,
)
sample("fake_dequantize_max_abs", lambda x, s, r: x * s / r, X, SCALE, 7.0)
sample(
    "fake_channel_wise_dequantize_max_abs",
    lambda x, s, *_: x * s[0][:, None] / 7,
    *(X, [np.array([2.0, 3])], (4,), 0, 1),
)
sample(
    "fake_channel_wise_dequantize_max_abs",
    lambda x, s, *_: x * s[0] * s[1] / 7 / 3,
    *(X, [np.array([2.0, 3, 4]), SCALE], (4, 3), 0, 1),
)
