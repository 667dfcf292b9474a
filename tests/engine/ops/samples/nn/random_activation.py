"""What does not depend on the draw. The derivatives are taken under a fixed seed."""

import numpy as np

from engine.ops.sample import noise, sample

X = noise(3, 4)

sample("rrelu", lambda x, *_: (np.maximum(x, x / 2), np.where(x < 0, 0.5, 1)), X, 0.25, 0.75, True)
sample("rrelu", lambda *_: (None, None), X, 0.25, 0.75, False)
sample("gumbel_softmax", lambda *_: None, X, 0.5, False, 0)
