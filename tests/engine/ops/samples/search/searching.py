import numpy as np

from paddlewheel.ir.dtypes import DType

from engine.ops.sample import integers, noise, sample

AWKWARD = np.array([0.0, np.nan, 3, -np.inf, -0.0, 3, np.inf, -np.nan, -2, 3, -2])

for name, find in [("argmax", np.nanargmax), ("argmin", np.nanargmin)]:
    sample(name, find, noise(2, 5, 3), -2)
    sample(name, find, AWKWARD, 0)
    sample(
        name,
        lambda x, *_, find=find: find(x, keepdims=True).astype("int32"),
        *(integers(0, 3, 3, 4), 0, True, True, DType.INT32),
    )
sample("argmax", lambda x, _: np.array(0), noise(), 0)

sample("nonzero", np.argwhere, np.array([[0.0, np.nan], [-0.0, 2]]))
sample("nonzero", np.argwhere, np.array(True))
sample("nonzero", np.argwhere, np.zeros((2, 3), bool))

sample("searchsorted", np.searchsorted, np.array([-2.0, 0, 3, 3]), AWKWARD.reshape(-1, 1), order=0)
sample(
    "searchsorted",
    lambda rows, x, *_: (rows[:, None] <= x[..., None]).sum(-1, "int32"),
    *(np.sort(integers(0, 5, 2, 4)), integers(0, 6, 2, 3), True, True),
)
sample(
    "insertion_points",
    lambda *_: np.array([1, 3, 3]),
    *(np.array([-2.0, 0, 3]), np.array([0, -np.inf, np.nan]), False, False),
    order=0,
)
