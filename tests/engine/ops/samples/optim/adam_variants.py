"""Step 12 of each method, as its paper gives it."""

import numpy as np

from engine.ops.sample import between, noise, sample

W, G, RATE, M, V = (
    noise(2, 9),
    noise(2, 9, seed=1),
    np.array(0.25),
    noise(2, 9, seed=2),
    between(0.1, 1, 2, 9),
)
B1, B2, EPSILON, T = 0.5, 0.75, 0.125, 12
SETTINGS = B1, B2, EPSILON


def moments(g, m, v):
    return B1 * m + (1 - B1) * g, B2 * v + (1 - B2) * g**2


def everywhere(*numbers):
    return [np.full(W.shape, number) for number in numbers]


def adamax(w, g, rate, m, peak, power, *_):
    m, peak = moments(g, m, peak)[0], np.maximum(B2 * peak + EPSILON, abs(g))
    return w - rate / (1 - power) * m / peak, m, peak


def lamb(w, g, rate, m, v, power1, power2, master, skip, decay, *_):
    m, v = moments(g, m, v)
    update = m / (1 - power1) / (np.sqrt(v / (1 - power2)) + EPSILON) + decay * w
    return w - rate * np.linalg.norm(w) / np.linalg.norm(update) * update, m, v, power1 * B1, power2 * B2


def nadam(w, g, rate, decay, power2, mus, m, v, *_):
    (m, v), (mu, next_mu) = moments(g, m, v), (B1 * (1 - 0.96 ** (t * 0.5) / 2) for t in (T, T + 1))
    mean = next_mu * m / (1 - mus * mu * next_mu) + (1 - mu) * g / (1 - mus * mu)
    return w - rate * mean / (np.sqrt(v / (1 - B2**T)) + EPSILON), decay * 0.96, power2 * B2, mus * mu, m, v


def radam(w, g, rate, power1, power2, rho, m, v, *_):
    (m, v), limit, shortfall = moments(g, m, v), 2 / (1 - B2) - 1, T * B2**T / (1 - B2**T)
    span = limit - 2 * shortfall
    rectifier = np.sqrt((span - 4) * (span - 2) * limit / ((limit - 4) * (limit - 2) * span))
    w = w - rate * m / (1 - B1**T) * rectifier * np.sqrt(1 - B2**T) / (np.sqrt(v) + EPSILON)
    return w, power1 * B1, power2 * B2, *everywhere(shortfall), m, v


POWERS = np.array([0.25]), np.array([0.5625])
sample("adamax", adamax, W, G, RATE, M, V, POWERS[0], None, *SETTINGS, order=0)
sample("lamb", lamb, W, G, RATE, M, V, *POWERS, None, None, 0.25, *SETTINGS, order=0)
COUNTERS = everywhere(0.96 ** (T - 1), B2 ** (T - 1), 0.25)
sample("nadam", nadam, W, G, RATE, *COUNTERS, M, V, None, *SETTINGS, 0.5, order=0, narrow=False)
COUNTERS = everywhere(B1 ** (T - 1), B2 ** (T - 1), 0.5)
sample("radam", radam, W, G, RATE, *COUNTERS, M, V, None, *SETTINGS, order=0, narrow=False)
