import numpy as np

from engine.ops.sample import between, noise, sample

W, G, RATE = noise(2, 9), noise(2, 9, seed=1), np.array(0.25)
A, B = between(0.1, 1, 2, 9), between(0.1, 1, 2, 9, seed=1)


def adagrad(w, g, total, rate, master, epsilon):
    return w - rate * g / (np.sqrt(total + g**2) + epsilon), total + g**2


def adadelta(w, g, grads, updates, rate, master, rho, epsilon):
    grads = rho * grads + (1 - rho) * g**2
    update = -np.sqrt(updates + epsilon) / np.sqrt(grads + epsilon) * g
    return w + rate * update, grads, rho * updates + (1 - rho) * update**2


def rprop(w, g, former, sizes, master, limits, etas):
    turned = g * former < 0
    sizes = np.clip(sizes * np.where(turned, *etas), *limits)
    return w - np.sign(g) * sizes * ~turned, g * ~turned, sizes


sample("adagrad", adagrad, W, G, A, RATE, None, 0.125, order=0)
sample("adadelta", adadelta, W, G, A, B, RATE, None, 0.75, 0.125, order=0)
sample("rprop", rprop, W, G, W, A, None, np.array([0.25, 1]), np.array([0.5, 1.5]), order=0)
sample(
    "asgd",
    lambda w, g, rate, d, y, n: (w - rate * (d - y + g) / n, d - y + g, g),
    W,
    G,
    RATE,
    A,
    B,
    np.array([2]),
    order=0,
)
