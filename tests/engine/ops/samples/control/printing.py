import numpy as np

from engine.ops.sample import sample
from engine.ops.samples.control.custom import X

sample("debug_callback", lambda x, *_: x, X, np.shape, np.shape)
