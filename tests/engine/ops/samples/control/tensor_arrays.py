import numpy as np

from engine.ops.sample import sample

# Tensors of shapes [1, 2], [1, 1] and [1, 3] were written to the indices 0, 1 and 0.
RECORDS, LOG, LENGTH = np.array([0, 1, 2, 2, 1, 1, 3, 1, 3]), np.array([0, 1, 0]), np.array(2)

for index, place in [(2, 2), (-2, 0)]:
    sample("index_to_write", lambda *_, place=place: np.array(place), np.array(index), LENGTH)

for index, number in [(0, 2), (-1, 1)]:
    sample("last_write", lambda *_, number=number: np.array(number), LOG, np.array(index), LENGTH)

sample(
    "joined_places",
    lambda *_: (np.array([[3, 4, 5, 2]]), np.array([3, 1])),
    RECORDS,
    LOG,
    (1, None),
    1,
    False,
)
sample(
    "joined_places",
    lambda *_: (np.array([[0, 2], [1, 3]]), np.array([2, 2])),
    np.array([0, 2, 2, 2]),
    np.array([0, 1]),
    (2, None),
    -1,
    True,
)
