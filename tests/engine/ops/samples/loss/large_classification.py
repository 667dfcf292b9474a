import numpy as np
from scipy import special

from engine.ops.sample import between, noise, sample

PATHS, CODES = np.array([[0, 1, -1], [0, 2, -1], [0, 1, 3]]), np.array([[0, 1, 0], [1, 0, 0], [0, 0, 1]])


def hsigmoid(x, label, w, bias, *_):
    logits = np.take_along_axis(x @ w.T + (0 if bias is None else bias.T), PATHS, 1) * (PATHS >= 0)
    return (np.logaddexp(0, logits) - CODES * logits).sum(1, keepdims=True)


LEAVES = np.array([0, 1, 4])  # in a heap of five classes, these have the paths above
sample("hsigmoid_loss", hsigmoid, noise(3, 2), LEAVES, noise(4, 2), noise(4, 1), None, None, 5, False)
sample("hsigmoid_loss", hsigmoid, noise(3, 2), LEAVES, noise(4, 2), None, PATHS, CODES, 4, False)


def arcface(cosines, label, return_softmax, ring, rank, ranks, m1, m2, m3, scale):
    logits, places = cosines.copy(), (range(len(label)), label)
    logits[places] = np.cos(m1 * np.arccos(cosines[places]) + m2) - m3
    softmax = special.softmax(scale * logits, 1)
    return softmax, -np.log(softmax[places])[:, None]


sample("margin_cross_entropy", arcface, between(-0.9, 0.9, 3, 5), LEAVES, True, 0, 0, 1, 1.5, 0.5, 0.1, 2.0)
