from itertools import combinations, groupby, product

import numpy as np
from scipy import special

from engine.ops.sample import noise, sample


def ctc(logits, labels, durations, lengths, blank=0):
    """By trying every path."""
    losses = []
    for probs, label, time, length in zip(
        special.softmax(logits, 2).swapaxes(0, 1), labels, durations, lengths
    ):
        total = sum(
            probs[range(time), path].prod()
            for path in product(range(probs.shape[1]), repeat=time)
            if [c for c, _ in groupby(path) if c != blank] == list(label[:length])
        )
        losses.append([-np.log(total) if total else 0.0])
    return np.array(losses)


def rnnt(scores, labels, durations, lengths, blank=0):
    """By trying every order of labels and blanks."""

    def score(lattice, label, steps, emissions):
        total = emitted = 0
        for step in range(steps):
            total += lattice[step - emitted, emitted, label[emitted] if step in emissions else blank]
            emitted += step in emissions
        return total

    return -np.array(
        [
            special.logsumexp([score(x, label, t + n, turns) for turns in combinations(range(t + n - 1), n)])
            for x, label, t, n in zip(scores, labels, durations, lengths)
        ]
    )


LABELS = np.array([[1, 1], [0, 1], [-9, 7], [0, 0]], "int32")
sample("warpctc", ctc, noise(4, 4, 3), LABELS, np.array([4, 3, 2, 2]), np.array([2, 2, 0, 2]), 2)
sample("warprnnt", rnnt, noise(3, 3, 3, 3), LABELS[:3], np.array([3, 2, 2]), np.array([2, 1, 0]), 2)
