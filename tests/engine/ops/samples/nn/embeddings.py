import numpy as np

from engine.ops.sample import integers, noise, sample


def limited(ids, weight, max_norm, norm_type):
    factors = np.ones((len(weight), 1))
    factors[ids] = np.minimum(
        max_norm / (np.linalg.norm(weight[ids], norm_type, -1, keepdims=True) + 1e-7), 1
    )
    return weight * factors


sample("limit_row_norms", limited, np.array([[2, 0], [2, 3]]), noise(5, 3), 1.25, 2.0, order=0)
# With no id twice, the mean is the true gradient.
sample(
    "embedding_with_mean_gradient",
    lambda ids, w, _: w[ids] * [[1], [0], [1]],
    np.array([2, 0, 3]),
    noise(4, 2),
    0,
)


sample("embedding", lambda ids, weight: weight[ids], integers(0, 3, 2, 3), noise(3, 2))
sample(
    "embedding", lambda ids, w, _: w[ids] * (ids != 1)[:, None], np.array([1, 0, 1], "int32"), noise(3, 2), 1
)
sample("one_hot", lambda x, count: np.eye(count, dtype="float32")[x], integers(0, 4, 2, 3), 4)
