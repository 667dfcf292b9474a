from scipy.linalg import expm

from engine.ops.sample import complex_noise, noise, sample

sample("matrix_exp", expm, noise(2, 2, 2) * [[[0.1]], [[1.5]]])
sample("matrix_exp", expm, complex_noise(2, 2), order=1)
