import numpy as np

from engine.ops.sample import sample

# The first two overlap by 1/2, and the others are apart. The second class has only two boxes.
BOXES = np.array([[[0.0, 0, 4, 4], [0, 0, 4, 2], [8, 8, 9, 9], [20, 20, 30, 30]]] * 2)
NONE = -np.inf
SCORES = np.array([[1, 0.75, 0.5, 0.25], [0.5, 0.25, NONE, NONE]])

sample(
    "surviving_scores",
    lambda *_: np.array([[1, NONE, 0.5, NONE], [0.5, NONE, NONE, NONE]]),
    *(BOXES, SCORES, 0.4, False, 1.0, 2, True),
    order=0,
)
sample(
    "decayed_scores",
    lambda *_: np.array([[1, 0.375, 0.5, 0.25], [0.5, NONE, NONE, NONE]]),
    *(BOXES, SCORES, 0.2, False, 2.0, False),
    order=0,
)
