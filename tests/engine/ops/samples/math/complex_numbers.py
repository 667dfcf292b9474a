import numpy as np

from engine.ops.sample import complex_noise, noise, sample

for shape in [(3, 2), (2,), (0, 2)]:
    sample("as_complex", lambda x: x[..., 0] + 1j * x[..., 1], noise(*shape), narrow=False)
    sample("as_real", lambda x: np.stack([x.real, x.imag], -1), complex_noise(*shape[:-1]))

for name in ("conj", "real", "imag"):
    sample(name, getattr(np, name), complex_noise(2, 3))
    sample(name, getattr(np, name), noise(3), order=0)

sample("complex", np.vectorize(complex), noise(2, 1), noise(3), narrow=False)
sample("complex", np.vectorize(complex), noise(), np.array(np.inf), order=0, narrow=False)

sample("polar", lambda radius, angle: radius * np.exp(1j * angle), noise(2, 1), noise(3))
sample("angle", np.angle, complex_noise(2, 3))
sample("angle", np.angle, np.array([-2, 0, 3, np.nan]), order=0)
sample("sgn", np.sign, complex_noise(4))
sample("sgn", np.sign, np.array([0j, -2]), order=0)
sample("sgn", np.sign, noise(4))
