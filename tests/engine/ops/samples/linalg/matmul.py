import numpy as np

from engine.ops.sample import complex_noise, integers, noise, sample


def product(x, y, transpose_x=False, transpose_y=False):
    return (x.mT if transpose_x and x.ndim > 1 else x) @ (y.mT if transpose_y and y.ndim > 1 else y)


for left, right in [
    ((3, 4), (4, 5)),
    ((2, 3, 4), (4, 19)),
    ((2, 1, 7, 4), (3, 4, 2)),
    ((2, 0), (0, 3)),
    ((0, 2), (2, 3)),
]:
    sample("matrix_product", np.matmul, noise(*left), noise(*right, seed=1))
sample("matrix_product", np.matmul, complex_noise(2, 3), complex_noise(3, 2))
sample("matrix_product", np.matmul, integers(-9, 9, 2, 3), integers(-9, 9, 3, 2))

for left, right in [((4,), (4,)), ((4,), (2, 4, 3)), ((2, 3, 4), (4,))]:
    sample("matmul", product, noise(*left), noise(*right, seed=1))
sample("matmul", product, noise(2, 4, 3), noise(5, 4), True, True)
