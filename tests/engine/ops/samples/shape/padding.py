import numpy as np

from engine.ops.sample import noise, sample

sample(
    "pad",
    lambda x, _, value: np.pad(x, [(1, 0), (2, 1)], constant_values=value),
    noise(2, 3),
    (1, 0, 2, 1),
    1.5,
)
sample("pad", lambda x, *_: np.pad(x[1:, :-2], [(0, 1), (1, 0)]), noise(2, 3), (-1, 1, 1, -2), 0.0)
sample("pad", lambda x, *_: np.zeros(2), noise(0), (1, 1), 0.0)

for mode, numpy_mode in [("constant",) * 2, ("reflect",) * 2, ("replicate", "edge"), ("circular", "wrap")]:
    sample(
        "pad3d",
        lambda x, *_, mode=numpy_mode: np.pad(x, [(0, 0), (0, 0), (1, 0), (0, 0), (2, 1)], mode),
        *(noise(2, 1, 2, 2, 3), (2, 1, 0, 0, 1, 0), mode),
    )
sample(
    "pad3d",
    lambda x, *_: np.pad(x, [(0, 0), (0, 0), (0, 1), (5, 0), (0, 0)], "wrap"),
    *(noise(1, 1, 2, 2, 2), (5, 0, 0, 1, 0, 0), "circular", 0.0, "NDHWC"),
)
sample(
    "pad_spatial",
    lambda x, *_: np.pad(x, [(0, 0), (2, 1), (0, 0)], "reflect"),
    *(noise(2, 4, 3), (2, 1), "reflect", True),
)
