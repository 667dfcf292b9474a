import numpy as np

from engine.ops.sample import complex_noise, integers, noise, sample


def einsum(operands, equation):
    return np.einsum(equation, *operands)


def operands(*shapes):
    return [noise(*shape, seed=n) for n, shape in enumerate(shapes)]


for equation, *shapes in [
    ("ijk->ki", (2, 3, 2)),
    ("iji", (2, 3, 2)),
    ("bhid,bhjd->bhij", (2, 1, 2, 3), (2, 2, 3, 3)),
    ("i...j, ...kj", (2, 3, 2), (2, 1, 3, 2)),
    ("iij,kjl->ki", (2, 2, 1), (3, 2, 2)),
    ("i,j->ji", (2,), (3,)),
    (",i->", (), (3,)),
]:
    sample("einsum", einsum, operands(*shapes), equation)
sample("einsum", einsum, operands((2, 0), (0, 3)), "ij,jk", order=0)
sample("einsum", lambda x, _: np.diag(x[0].sum(1)), operands((3, 2)), "ij->ii")
sample("einsum", einsum, [complex_noise(2, 3), complex_noise(3)], "ij,j")
sample("einsum", einsum, [integers(-5, 5, 2, 3, dtype="int32")] * 2, "ij,kj->k", order=0)
sample("contract", einsum, operands((2, 3), (3, 2), (2,), (2, 2)), "ij,jk,k,...k->...i")
