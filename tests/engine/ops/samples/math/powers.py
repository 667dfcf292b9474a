import numpy as np

from engine.ops.sample import between, complex_noise, noise, sample

sample("elementwise_pow", np.power, between(0.5, 2, 2, 3), noise(3))
sample("elementwise_pow", np.power, complex_noise(3), complex_noise(3, seed=1))
sample(
    "elementwise_pow", np.power, np.array([-2.0, -2.0, 0.0, np.nan]), np.array([3.0, 0.5, 0.0, 0.0]), order=0
)
sample("elementwise_pow", lambda x, y: np.array([3**39, 0, -1]), np.array([3, 2, -1]), np.array([39, -1, -3]))
for exponent in (1, 3, 4, -1.5):
    sample("pow", np.power, between(0.5, 2, 3), exponent)
sample("pow", lambda x, y: x**2, np.array([3, -4]), 2.5)
sample("power", np.power, noise(3), 2)
sample("power", np.power, 2.0, noise(3))
