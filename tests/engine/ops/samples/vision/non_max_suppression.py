import numpy as np

from engine.ops.sample import sample

# The first two overlap by 1/2, and the others are apart.
BOXES = np.array([[0.0, 0, 4, 4], [0, 0, 4, 2], [8, 8, 9, 9], [20, 20, 30, 30]])
SCORES = np.array([[0.5, 0.25, 0.875, 0.5], [0.75, 0.875, 0.125, 0.5]])


def gives(*detections, counts=None, places=None):
    """Each detection is a label, a score and a box's position."""
    rows = np.reshape([[label, score, *BOXES[box]] for label, score, box in detections], (-1, 6))
    places = np.array(places or [box for *_, box in detections], "int32")[:, None]
    return lambda *_: (rows, places, np.array(counts or [len(rows)], "int32"))


sample("nms", lambda *_: np.array([0, 2, 3]), BOXES, 0.4, order=0)
sample("nms", lambda *_: np.arange(4), BOXES, 0.5, order=0)
sample("nms", lambda *_: np.arange(2), np.zeros((2, 4)), 0.5, order=0)

BATCH = BOXES[None], SCORES[None]
sample(
    "multiclass_nms3",
    gives((0, 0.875, 2), (0, 0.5, 0), (1, 0.875, 1)),
    *BATCH,
    None,
    0.2,
    -1,
    3,
    0.4,
    True,
    1.0,
    -1,
    order=0,
)
sample("multiclass_nms3", gives((1, 0.875, 1), (1, 0.75, 0)), *BATCH, None, 0.2, 2, -1, 0.6, order=0)
sample("multiclass_nms3", gives(), *BATCH, None, 0.9, -1, 5, order=0)
sample(
    "multiclass_nms3",
    gives((0, 0.5, 0), (0, 0.875, 2), (0, 0.5, 3), counts=[2, 0, 1], places=[0, 4, 6]),
    *(BOXES[:, None].repeat(2, 1), SCORES.T, np.array([3, 0, 1], "int32"), 0.2, -1, -1, 0.4, True, 1.0, 1),
    order=0,
)
sample("matrix_nms", gives((1, 0.875, 1), (1, 0.5, 3), (1, 0.375, 0)), *BATCH, 0.1, -1, -1, 0.2, order=0)
sample(
    "matrix_nms",
    gives((1, 0.875, 1), (1, 0.75 * np.exp(-0.25), 0)),
    *BATCH,
    0.1,
    -1,
    2,
    0.0,
    True,
    1.0,
    order=0,
)

# The diamond covers half of the square. The dart lies beside the diamond, but within its bounds.
POLYGONS = np.array([[2.0, 0, 4, 2, 2, 4, 0, 2], [0, 0, 0, 4, 4, 4, 4, 0], [0, 0, 2, 0, 0.5, 0.5, 0, 2]])
FALLING = np.array([0.75, 0.5, 0.25])
for threshold, kept in ((0.49, [0, 2]), (0.51, [0, 1, 2])):
    rows = np.column_stack([0 * FALLING, FALLING, POLYGONS])[kept]
    found = rows, np.int32(kept)[:, None], np.int32([len(kept)])
    arguments = POLYGONS[None], FALLING[None, None], None, 0.1, -1, -1, threshold, False, 1.0, -1
    sample("multiclass_nms3", lambda *_, found=found: found, *arguments, order=0, unknown_dims=False)
