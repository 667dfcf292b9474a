import numpy as np
import pytest
from scipy import special

import paddle
from paddle import nn
from paddle.nn.decode import Decoder

from engine.ops.sample import noise

TABLE, STATES, END = noise(5, 5).astype("float32"), noise(2, 5).astype("float32"), 1


def cell(row, state):
    return row + state, 0.5 * state + 0.3 * row


def best_sequences(state, width, steps):
    beams = [(0.0, [0], state)]
    for _ in range(steps):
        candidates = []
        for score, ids, state in beams:
            logits, following = cell(TABLE[ids[-1]], state)
            gains = [(END, 0)] if END in ids else enumerate(special.log_softmax(logits))
            candidates += [(score + gain, [*ids, token], following) for token, gain in gains]
        beams = sorted(candidates, key=lambda beam: -beam[0])[:width]
    return [ids[1:] for _, ids, _ in beams], [score for score, *_ in beams]


def search(states):
    decoder = nn.BeamSearchDecoder(cell, 0, END, 3, lambda ids: paddle.to_tensor(TABLE)[ids])
    ids, final, lengths = nn.dynamic_decode(decoder, states, 5, return_length=True)
    return ids, final.log_probs, lengths


def recorded(function, folder):
    return paddle.jit.to_static(function, [paddle.static.InputSpec([None, 5])], full_graph=True)


def saved(function, folder):
    paddle.jit.save(recorded(function, folder), str(folder / "model"))
    return paddle.jit.load(str(folder / "model"))


@pytest.mark.parametrize("form", [lambda function, folder: function, recorded, saved])
def test_beam_search(form, tmp_path):
    ids, scores, lengths = (x.numpy() for x in form(search, tmp_path)(paddle.to_tensor(STATES)))
    assert ids.shape[1] == lengths.max() > 2
    for sample, state in enumerate(STATES):
        expected, expected_scores = best_sequences(state, 3, ids.shape[1])
        assert ids[sample].T.tolist() == expected
        assert lengths[sample].tolist() == [min([*x, END].index(END) + 1, len(x)) for x in expected]
        np.testing.assert_allclose(scores[sample], expected_scores, 1e-5)


class Countdown(Decoder):
    def initialize(self, inits):
        return inits, inits, inits <= 0

    def step(self, time, inputs, states, by):
        return {"left": states}, states - by, inputs, states == by


@pytest.mark.parametrize(("impute", "last"), [(False, [-2, 0]), (True, [0, 0])])
def test_a_decoder_of_ones_own(impute, last):
    outputs, states, lengths = nn.dynamic_decode(
        Countdown(), paddle.to_tensor([1, 3]), None, True, impute, return_length=True, by=1
    )
    assert outputs["left"][:, 1].tolist() == [3, 2, 1]
    assert (states.tolist(), lengths.tolist()) == (last, [1, 3])


def test_the_step_limit_counts_from_zero():
    outputs, _ = nn.dynamic_decode(Countdown(), paddle.to_tensor([9]), 2, by=1)
    assert outputs["left"].tolist() == [[9, 8, 7]]
