import numpy as np

from engine.ops.sample import complex_noise, noise, sample

for name, function in [("variance", np.var), ("deviation", np.std)]:

    def spread(x, axis, keepdim, correction, function=function):
        return function(x, axis or None, keepdims=keepdim, ddof=correction)

    sample(name, spread, noise(4, 3), (0,), True, 1)
    sample(name, spread, complex_noise(4), (), False, 0)
