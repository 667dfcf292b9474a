import itertools

import numpy as np

from engine.ops.sample import integers, sample


def by_trying_every_path(potentials, transitions, lengths, with_ends):
    def score(emissions, path):
        inner = emissions[range(len(path)), path].sum() + transitions[path[:-1], path[1:]].sum()
        return inner + with_ends * (transitions[-1, path[0]] + transitions[-2, path[-1]])

    scores, paths = np.zeros(len(lengths)), np.zeros((len(lengths), lengths.max()), "int64")
    for row, (emissions, length) in enumerate(zip(potentials, lengths)):
        every = np.array(list(itertools.product(range(len(transitions)), repeat=length)))
        scores[row], paths[row, :length] = max((score(emissions, path), list(path)) for path in every)
    return scores, paths


for with_ends, time, lengths in ((True, 5, [4, 1, 3]), (False, 3, [2, 3]), (True, 1, [1])):
    potentials, transitions = integers(-99, 99, len(lengths), time, 4) / 32, integers(-99, 99, 4, 4) / 32
    arguments = potentials, transitions, np.array(lengths), with_ends
    sample("viterbi_decode", by_trying_every_path, *arguments, order=0)
