import numpy as np

from engine.ops.sample import noise, sample

sample("checked_number", lambda x, is_valid: x, np.array([3, -4]), np.array(1))
sample("assert", lambda *_: (), np.array(True), [], -1, "never shown")


sample("checked", lambda x, valid, reason: x, noise(3), np.array([True, True]), "never raised")
