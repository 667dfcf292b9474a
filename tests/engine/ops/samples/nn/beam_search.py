import numpy as np

from engine.ops.sample import integers, sample


def sequences(ids, parents):
    out = np.empty_like(ids)
    for batch, last in np.ndindex(ids.shape[1:]):
        beam = last
        for time in reversed(range(len(ids))):
            out[time, batch, last], beam = ids[time, batch, beam], parents[time, batch, beam]
    return out


sample(
    "gather_tree", sequences, integers(0, 9, 4, 2, 3, dtype="int32"), integers(0, 3, 4, 2, 3, dtype="int32")
)
