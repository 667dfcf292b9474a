import numpy as np

from paddlewheel.ops.optim.optimizers import MomentumRule

from engine.ops.sample import between, noise, sample

RATE = np.array(0.25)


def momentum(
    w, g, v, rate, master, mu, nesterov=False, method="", coeff=0.0, multi_precision=False, rescale=1.0
):
    g = g * rescale + coeff * w
    v = mu * v + g
    return w - rate * (g + mu * v if nesterov else v), v


def adam_step(w, g, rate, m, v, peak, power1, power2, skip, beta1, beta2, epsilon, decay=0.0):
    """Algorithm 2 of Loshchilov and Hutter, with the maximum of Reddi et al."""
    before = w, m, v, peak, power1, power2
    m, v = beta1 * m + (1 - beta1) * g, beta2 * v + (1 - beta2) * g**2
    peak = None if peak is None else np.maximum(peak, v)
    root = np.sqrt((v if peak is None else peak) / (1 - power2[0]))
    w = w - rate * (m / (1 - power1[0]) / (root + epsilon) + decay * w)
    return [x for x in (before if skip else (w, m, v, peak, power1 * beta1, power2 * beta2)) if x is not None]


def adam(w, g, rate, m, v, peak, power1, power2, master, skip, beta1, beta2, epsilon, *flags):
    return adam_step(w, g, rate, m, v, peak, power1, power2, skip, beta1, beta2, epsilon)


def adamw(w, g, rate, m, v, peak, power1, power2, master, skip, beta1, beta2, epsilon, ratio, coeff, *flags):
    return adam_step(w, g, rate * ratio, m, v, peak, power1, power2, skip, beta1, beta2, epsilon, coeff)


def rmsprop(w, square, g, v, rate, mean, master, epsilon, decay, momentum, centered):
    square, mean = decay * square + (1 - decay) * g**2, decay * mean + (1 - decay) * g
    v = momentum * v + rate * g / np.sqrt(square - mean**2 + epsilon)
    return w - v, v, square, mean


def adam_args(shape, amsgrad=False, skip=None):
    moments = (
        noise(*shape, seed=2),
        between(0.1, 1, *shape),
        between(0.1, 1, *shape, seed=1) if amsgrad else None,
    )
    powers = np.array([0.25]), np.array([0.5625])
    return noise(*shape), noise(*shape, seed=1), RATE, *moments, *powers, None, skip, 0.5, 0.75, 0.01


W, G, V = (noise(2, 9, seed=seed) for seed in range(3))
sample("sgd", lambda w, rate, g: w - rate * g, W, RATE, G, order=0)
sample("sgd", lambda w, rate, g, master, _: [master - rate * g] * 2, W, RATE, G, V, True, order=0)
sample("momentum", momentum, W, G, V, RATE, None, 0.9, order=0)
sample("momentum", momentum, W, G, V, RATE, None, 0.9, True, "l2_decay", 0.1, False, 0.5, order=0)
sample("adam", adam, *adam_args(()), order=0)
sample("adam", adam, *adam_args((19,), amsgrad=True), False, 1000, False, False, True, order=0)
sample("adam", adam, *adam_args((3,), skip=np.array([True])), order=0)
sample("adamw", adamw, *adam_args((2, 9)), 0.5, 0.2, True, order=0)
sample("rmsprop", rmsprop, W, V * V + 1, G, V, RATE, V / 4, None, 0.01, 0.75, 0.5, True, order=0)
# It has no results; tests/api/optimizer checks what it writes.
sample(
    "optimizer_step", lambda *args: [], MomentumRule(0.9, False, l1=0.1), W, G, RATE, None, None, V, order=0
)
sample("optimizer_steps", lambda *args: [], (MomentumRule(0.9, False),), RATE, [W, G, None, None, V], order=0)
