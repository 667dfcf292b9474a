"""What does not depend on the draw. The derivatives are taken under a fixed seed."""

import numpy as np

from engine.ops.sample import noise, sample

X = noise(4, 5)

sample("dropout", lambda x, *_: (x * 0.75, np.ones(x.shape, "uint8")), X, None, 0.25, True)
sample("dropout", lambda x, *_: (x * 0, np.zeros(x.shape, "uint8")), X, None, 1.0, False, "upscale_in_train")
sample("dropout", lambda x, *_: (x, np.ones(x.shape, "uint8")), X, None, 0.0, False, "upscale_in_train")
sample("dropout", lambda *_: (None, None), X, None, 0.4, False, "upscale_in_train")
sample("dropout", lambda *_: (None, None), X, np.array([3], "int32"), 0.4, False)
sample("dropout_along", lambda x, *_: x * 0.75, X, (1,), 0.25, True, "downgrade_in_infer")
sample("dropout_along", lambda *_: None, X, (0,), 0.5, False, "upscale_in_train")

sample("alpha_dropout", lambda x, *_: x * 0, noise(3, 4), 1.0, 2)
sample("alpha_dropout", lambda *_: None, noise(3, 4), 0.3, 1)
