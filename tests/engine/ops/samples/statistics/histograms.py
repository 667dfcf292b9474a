import numpy as np

from paddlewheel.ir.dtypes import DType

from engine.ops.sample import between, integers, noise, sample


def histogram(x, weights, bins, low, high, density):
    counts = np.histogram(x, bins, (low, high) if low or high else None, density, weights)[0]
    return counts.astype(np.float32) if counts.dtype.kind == "f" else counts


def histogramdd(x, bins, ranges, density, weights):
    counts, edges = np.histogramdd(x, bins, ranges, density, weights)
    return counts, *edges


sample("bincount", np.bincount, integers(0, 5, 9, dtype="int32"), None, 7)
sample("bincount", np.bincount, integers(0, 5, 9), noise(9), 0)
sample("occurrences", lambda x, least: np.bincount(x, None, least), integers(0, 5, 9), 7)
sample("bincount", np.bincount, integers(0, 5, 0), None, 0)
sample("histogram", histogram, noise(4, 5), None, 4, 0.0, 0.0, False)
sample("histogram", histogram, integers(0, 9, 20), between(1, 2, 20), 3, 1.0, 7.0, True, order=0)
sample("histogram", histogram, np.array([np.nan, -np.inf, 1, 2]), None, 2, 0.0, 2.0, False)
for x in (noise(5), np.ones(2), noise(0)):
    sample(
        "bin_edges", lambda x, bins, *_: np.histogram_bin_edges(x, bins), x, 4, None, DType.FLOAT64, order=0
    )
sample(
    "histogramdd",
    histogramdd,
    noise(20, 2),
    (3, np.array([-1.0, 0, 2])),
    ((-1.5, 1.5), None),
    True,
    between(1, 2, 20),
    order=0,
)
