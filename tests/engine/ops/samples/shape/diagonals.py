import numpy as np

from engine.ops.sample import complex_noise, integers, noise, sample

sample("main_diagonal", lambda x: np.einsum("...ii->...i", x), noise(2, 3, 3))
for name in ("diagonal", "trace"):
    sample(name, getattr(np, name), noise(3, 2, 4), 1, 0, -1)
    sample(name, getattr(np, name), complex_noise(2, 3, 4), -1, 2, 1)
    sample(name, getattr(np, name), integers(-9, 9, 2, 3), 5, 0, 1)

sample("diag", np.diag, noise(3, 4), -1)
sample("diag", lambda x, k, fill: np.where(np.eye(4, k=k), np.diag(x, k), fill), noise(3), 1, 2.0)
sample("diag_embed", lambda x, *_: np.stack([np.diag(row, 1).T for row in x], 1), noise(2, 3), 1, 2, 0)


def filled(x, y, offset, *axes):
    out, places = x.copy(), np.arange(x.size).reshape(x.shape)
    out.flat[places.diagonal(offset, *axes)] = y
    return out


def filled_around(x, value, offset, wrap):
    out = x.copy()
    np.fill_diagonal(out, value, wrap)
    return out


sample("fill_diagonal_tensor", filled, noise(3, 2, 4), noise(2, 2), 1, -1, 0)
sample("fill_diagonal", filled_around, noise(7, 2), 5.0, 0, True)
sample("fill_diagonal", filled_around, integers(0, 3, 2, 2, 2), 5, 0, False)
