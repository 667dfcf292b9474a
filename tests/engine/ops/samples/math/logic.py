import numpy as np

from engine.ops.sample import complex_noise, integers, sample

SPECIAL = np.array([0.0, -0.0, np.inf, -np.inf, np.nan, 1.0])

for name, oracle in [
    ("equal", np.equal),
    ("not_equal", np.not_equal),
    ("less_than", np.less),
    ("less_equal", np.less_equal),
    ("greater_than", np.greater),
    ("greater_equal", np.greater_equal),
]:
    sample(name, oracle, SPECIAL[:, None], SPECIAL, order=0, narrow=False)
    sample(name, oracle, np.array([0, 128, 255], np.uint8), 128)
sample("equal", np.equal, complex_noise(3), complex_noise(3)[:1], order=0)

for word in ("and", "or", "xor"):
    bitwise, logical = getattr(np, f"bitwise_{word}"), getattr(np, f"logical_{word}")
    sample(f"bitwise_{word}", bitwise, integers(-99, 99, 2, 3), integers(-99, 99, 3))
    sample(f"bitwise_{word}", bitwise, np.array([[True], [False]]), np.array([True, False]))
    sample(f"logical_{word}", logical, SPECIAL, np.array([[0], [2]]), order=0, narrow=False)
sample("bitwise_not", np.invert, integers(-99, 99, 3, dtype="int8"))
sample("bitwise_not", np.invert, np.array([True, False]))
sample("logical_not", np.logical_not, SPECIAL, order=0)

for name in ("isnan", "isinf", "isfinite"):
    sample(name, getattr(np, name), SPECIAL, order=0)
    sample(name, getattr(np, name), integers(-9, 9, 2))


BITS, COUNTS = np.array([[-8], [8]], np.int8), np.array([0, 1, 7, 8, -1], np.int8)
LEFT = np.array([[-8, -16, 0, 0, 0], [8, 16, 0, 0, 0]], np.int8)
ARITHMETIC = np.array([[-8, -4, -1, -1, -1], [8, 4, 0, 0, 0]], np.int8)
LOGICAL = np.array([[-8, 124, 1, 0, 0], [8, 4, 0, 0, 0]], np.int8)
sample("shift_left", lambda *_: LEFT, BITS, COUNTS)
sample("shift_right", lambda *_: ARITHMETIC, BITS, COUNTS)
sample("bitwise_left_shift", lambda *_: LEFT, BITS, COUNTS, True)
sample("bitwise_right_shift", lambda *_: ARITHMETIC, BITS, COUNTS, True)
sample("bitwise_right_shift", lambda *_: LOGICAL, BITS, COUNTS, False)
