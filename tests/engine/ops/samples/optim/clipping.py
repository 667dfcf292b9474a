import numpy as np

from engine.ops.sample import noise, sample


def limiter(parts, max_norm):
    return min(1.0, max_norm / np.linalg.norm(np.concatenate([part.ravel() for part in parts])))


sample("norm_limiter", limiter, (noise(2, 9), noise(), noise(0, 2)), 0.5)
sample("scale_in_place", lambda *args: [], noise(2, 9), noise(), order=0)
sample("clip_by_norm", lambda x, max_norm: x * limiter([x], max_norm), noise(2, 9), 0.5)
sample("clip_by_norm", lambda x, max_norm: x, noise(3), 50.0)
sample("clip_by_norm", lambda x, max_norm: x, np.zeros(3), 0.0, order=0)
sample("joint_squared_norm", lambda xs: sum((x * x).sum() for x in xs), [noise(2, 3), noise(4)])
