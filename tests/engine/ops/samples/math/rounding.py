import numpy as np

from engine.ops.sample import between, complex_noise, integers, noise, sample
from engine.ops.samples.math.arithmetic import SPECIAL

for name in ("floor", "ceil", "trunc", "rint"):
    oracle = getattr(np, name)
    sample(name, oracle, noise(19) * 3, order=1)
    sample(name, oracle, SPECIAL, order=0)
sample("floor", np.copy, np.array([2**62 + 1, -3]))

sample("round", np.round, SPECIAL, 0, order=0)
sample("round", np.round, noise(5) * 9, 2, order=1, narrow=False)
sample("round", np.round, noise(5) * 99, -1, order=0, narrow=False)
sample("round", lambda x, decimals: x, np.array([15, 25, -15, -26, 4]), -1)
sample("round", np.round, complex_noise(3) * 9, 1, order=0)
sample("round", lambda x, decimals: x, np.array([1.5, 0.0, np.inf]), 400, order=0)
sample("trunc_divide", lambda x, y: np.trunc(x / y), noise(9) * 4, between(0.5, 2, 9))
sample("trunc_divide", lambda x, y: (x / y).astype(x.dtype), integers(-9, 9, 9, 1), np.array([-4, 3]))
