"""The oracle takes one sequence and one step at a time."""

import numpy as np
from scipy.special import expit

from engine.ops.sample import noise, sample

GATES = {"LSTM": 4, "GRU": 3, "RNN_TANH": 1, "RNN_RELU": 1}


def step(x, state, weights, mode):
    a, b = x @ weights[0].T + weights[2], state[0] @ weights[1].T + weights[3]
    if mode == "LSTM":
        i, f, g, o = np.split(a + b, 4, -1)
        c = expit(f) * state[1] + expit(i) * np.tanh(g)
        return [expit(o) * np.tanh(c), c]
    if mode == "GRU":
        r, z, _ = np.split(expit(a + b), 3, -1)
        return [z * state[0] + (1 - z) * np.tanh(np.split(a, 3, -1)[2] + r * np.split(b, 3, -1)[2])]
    return [np.tanh(a + b) if mode == "RNN_TANH" else np.maximum(a + b, 0)]


def rnn(x, initial, weights, lengths, _state, _dropout, both_ways, _inputs, hidden, layers, mode):
    ways, final = 1 + both_ways, np.array(initial)
    for layer in range(layers):
        out = np.zeros((*x.shape[:2], ways, hidden))
        for way, row in np.ndindex(ways, x.shape[1]):
            cell = layer * ways + way
            own = weights[2 * cell :][:2] + weights[len(weights) // 2 + 2 * cell :][:2]
            for time in range(len(x) if lengths is None else lengths[row])[:: -1 if way else 1]:
                final[:, cell, row] = step(x[time, row], final[:, cell, row], own, mode)
                out[time, row, way] = final[0, cell, row]
        x = out.reshape(*x.shape[:2], ways * hidden)
    return x, None, *final, None


def weights_of(mode, inputs, hidden):
    rows = GATES[mode] * hidden
    matrices = [noise(rows, size, seed=n) / 2 for n, first in enumerate(inputs) for size in (first, hidden)]
    return matrices + [noise(rows, seed=n) / 2 for n in range(len(matrices))]


for mode, time, lengths, both_ways, layers, order in [
    ("LSTM", 3, np.array([3, 1]), True, 1, 1),
    ("GRU", 2, None, False, 2, 1),
    ("RNN_TANH", 2, np.array([0, 2], "int32"), False, 1, 2),
    ("RNN_RELU", 0, None, False, 1, 1),
]:
    cells = layers * (1 + both_ways)
    initial = [noise(cells, 2, 2, seed=n) for n in range(1 + (mode == "LSTM"))]
    weights = weights_of(mode, [3] * (1 + both_ways) + [2] * (layers - 1), 2)
    settings = lengths, None, 0.0, both_ways, 3, 2, layers, mode
    sample("rnn", rnn, noise(time, 2, 3), initial, weights, *settings, order=order, narrow=mode == "RNN_TANH")

sample(
    "recurrent_step",
    step,
    noise(2, 3),
    [noise(2, 2), noise(2, 2, seed=1)],
    weights_of("LSTM", [3], 2),
    "LSTM",
)
