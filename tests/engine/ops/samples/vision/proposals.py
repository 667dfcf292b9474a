import numpy as np

from engine.ops.sample import sample

ANCHORS = np.array([[0.0, 0, 8, 8], [0, 0, 8, 6], [10, 10, 11, 11], [12, 4, 20, 12]])
DELTAS = np.zeros((2, 4, 1, 4))
DELTAS[:, 0, 0, 3] = 1

sample(
    "generate_proposals",
    lambda *_: (
        np.array([[16.0, 4, 22, 12], [0, 0, 8, 6], [0, 0, 0, 0]]),
        np.array([[0.75], [0.5], [0]]),
        np.array([2, 1], "int32"),
    ),
    np.tile([0.25, 0.5, 1, 0.75], (2, 1, 1, 1)),
    *(DELTAS, np.array([[30.0, 22], [1, 1]]), ANCHORS, np.full((4, 4), 0.5), 10, 10, 0.5, 2.0, 1.0, False),
    order=0,
)

# The second image was doubled, so its anchors of 9 by 7 pixels and less were under 5 pixels high.
sample(
    "scaled_proposals",
    lambda *_: (ANCHORS[[3, 1, 3, 0]], np.array([[0.75], [0.5], [0.75], [0.25]]), np.array([2, 2], "int32")),
    np.tile([0.25, 0.5, 1, 0.75], (2, 1, 1, 1)),
    *(0 * DELTAS, np.array([[30.0, 30, 1], [30, 30, 2]]), ANCHORS, np.ones((4, 4)), 10, 10, 0.5, 5.0, 1.0),
    order=0,
)

LEVEL_SCORES = [np.array([[0.125], [0.5], [0.25], [0.625]]), np.array([[0.375], [1]])]
for counts, rows, kept in (
    ([np.array([2, 0, 2], "int32"), np.array([1, 0, 1], "int32")], [1, 4, 5, 3], [2, 0, 2]),
    (None, [5, 3, 1, 4], [4]),
):
    collected = np.vstack([ANCHORS, -ANCHORS[:2]])[rows], np.array(kept, "int32")
    arguments = [ANCHORS, -ANCHORS[:2]], LEVEL_SCORES, counts, 4
    sample("collect_fpn_proposals", lambda *_, collected=collected: collected, *arguments, order=0)

SQUARES = np.array([[0.0, 0, side, side] for side in (64, 8, 16, 31)])
LEVELS = [SQUARES[[1]], SQUARES[[2, 3]], SQUARES[[0]], *np.array([[1, 0], [1, 1], [1, 0]], "int32")]
GROUPED = [*LEVELS, np.array([[3], [0], [1], [2]], "int32")]
sample("group_by_level", lambda *_: GROUPED, SQUARES, np.array([0, 0, 0, 1]), 2, 3, 1, 16, False, order=0)
sample(
    "distribute_fpn_proposals",
    lambda *_: GROUPED,
    SQUARES,
    np.array([3, 1], "int32"),
    2,
    4,
    3,
    16,
    False,
    order=0,
)
