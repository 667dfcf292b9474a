import numpy as np

from engine.ops.sample import integers, noise, sample

COMBINERS = {
    "assign": lambda old, new: new,
    "add": np.add,
    "multiply": np.multiply,
    "maximum": np.maximum,
    "minimum": np.minimum,
}
ROWS = np.array([2, 0, -1])


def row_by_row(x, rows, values, combine):
    out = x.copy()
    for row, value in zip(rows, values):
        out[row] = COMBINERS[combine](out[row], value)
    return out


def put_along_rows(arr, indices, values, axis, reduce, include_self):
    reducer = {
        "assign": lambda x: x[-1],
        "add": np.sum,
        "mul": np.prod,
        "mean": np.mean,
        "amax": np.max,
        "amin": np.min,
    }[reduce]
    out = arr.copy()
    for row, column in np.ndindex(len(indices), arr.shape[1]):
        given = list(values[row, : indices.shape[1]][indices[row] == column])
        if given:
            out[row, column] = reducer([arr[row, column]] * include_self + given)
    return out


PLACES = np.array([[0, 0, 2], [1, 2, 1]])
for options in [
    ("assign", True),
    ("add", False),
    ("mul", True),
    ("mean", True),
    ("mean", False),
    ("amax", False),
]:
    sample("put_along_axis", put_along_rows, noise(3, 3), PLACES, noise(2, 4), 1, *options)
sample(
    "put_along_axis", put_along_rows, integers(-9, 0, 2, 3), PLACES, integers(0, 9, 2, 3), 1, "amin", False
)


def assigned(x, index, updates):
    return row_by_row(x, index, updates[: len(index)], "assign")


sample("scatter", assigned, noise(3, 2), ROWS, noise(3, 2, seed=1), order=0)  # a row is named twice
sample("scatter", assigned, noise(3, 2), np.array([2, 0]), noise(3, 2, seed=1))
sample(
    "scatter",
    lambda x, i, v, _: row_by_row(x * [[0], [1], [0]], i, v, "add"),
    *(noise(3, 2), ROWS, noise(3, 2, seed=1), False),
)
sample(
    "scatter_nd_add",
    lambda x, i, v: row_by_row(x, i[:, 0], v, "add"),
    noise(4, 2),
    ROWS[:, None],
    noise(3, 2),
)
sample("scatter_nd_add", lambda x, i, v: x + v.sum(0), noise(3), integers(0, 1, 2, 0), noise(2, 3))

sample(
    "index_add",
    lambda x, index, value, _: x + value @ np.eye(3)[index],
    *(noise(2, 3), np.array([2, 0, -1, 2]), noise(2, 4), 1),
)

sample(
    "index_fill",
    lambda x, _, value, axis: np.where([1, 0, 1], value, x),
    noise(2, 3),
    np.array([2, 0, -1]),
    noise(),
    1,
)
