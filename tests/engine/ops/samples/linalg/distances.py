import numpy as np
from scipy.spatial.distance import cdist, cosine

from engine.ops.sample import noise, sample
from engine.ops.samples.linalg.vector_norms import vector_norm

sample("dist", lambda x, y, p: vector_norm(x - y, p, (), False), noise(2, 3), noise(3), 1.5)
for p, by_product in ((2.0, True), (1.5, False)):
    sample(
        "cdist",
        lambda x, y, p, _: np.array([cdist(rows, y, "minkowski", p=p) for rows in x]),
        noise(2, 3, 4),
        noise(2, 4),
        p,
        by_product,
    )

sample(
    "cosine_similarity",
    lambda x, y, *_: np.array([1 - cosine(row, y) for row in x]),
    noise(2, 3),
    noise(3),
    1,
    1e-8,
)
