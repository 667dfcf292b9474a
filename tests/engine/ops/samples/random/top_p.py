import numpy as np

from engine.ops.sample import sample

# Either `ps` or the threshold leaves each row one choice.
CHANCES, PS = np.array([[0.1, 0.7, 0.2], [0.3, 0.2, 0.5]]), np.array([0.5, 1.0])
sample(
    "nucleus_draw", lambda *_: np.array([[1], [2]]), CHANCES, PS, np.array([0.0, 0.4]), None, 1, True, order=0
)
