import numpy as np

from engine.ops.sample import complex_noise, integers, noise, sample

sample("concat", np.concatenate, [noise(2, 3), noise(0, 3), noise(1, 3)], 0)
sample("concat", np.concatenate, [complex_noise(2, 1), complex_noise(2, 2)], -1)
sample("concat", np.concatenate, [integers(0, 9, 2, dtype="int32"), integers(0, 9, 3)], 0)


sample("stack", np.stack, [noise(2, 3), noise(2, 3, seed=1)], -2)
sample("stack", np.stack, [noise(), noise(seed=1)], 0)
sample("split", lambda x, *_: np.split(x, [2, 2]), noise(5, 2), (2, 0, -1), 0)
sample("split_with_num", np.split, noise(4, 3), 2, 0)
sample("unbind", lambda x, _: list(x.T), noise(3, 2), -1)
sample("unstack", lambda x, *_: list(x), noise(2, 3), 0, 2)
