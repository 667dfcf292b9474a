"""Paddle 1's sequence offsets go into a predictor, pass from op to op, and come out of it."""

import itertools

import numpy as np
import pytest
from scipy.special import expit, softmax

from paddlewheel.formats.model import load_model

from engine.formats.legacy_programs import BlockEncoder, noise, run, run_with_offsets

OFFSETS, X = [0, 3, 4, 9], noise(9, 4)
PARTS = np.split(X, OFFSETS[1:-1])


def applied(build, x=X, offsets=OFFSETS):
    """The result and the offsets of a program with one input, which holds sequences."""
    b = BlockEncoder()
    b.fetch(build(b, b.feed("x", [-1, *x.shape[1:]], x.dtype.name, lod_level=1)))
    return run_with_offsets(b.predictor(), (x, offsets))[0]


def assert_gives(found, rows, offsets):
    np.testing.assert_allclose(found[0], rows, rtol=1e-5, atol=1e-5, strict=False)
    assert (found[0].shape, found[1]) == (np.shape(rows), [offsets] if offsets else [])


def test_ops_that_keep_the_rows_keep_the_offsets():
    def layer(b, x):
        return b("reshape2", X=b("relu", X=b("mul", X=x, Y=b.weight(noise(4, 6)))), shape=[-1, 2, 3])

    assert_gives(applied(layer), np.maximum(X @ noise(4, 6), 0).reshape(9, 2, 3), OFFSETS)


def test_ops_that_change_the_rows_drop_the_offsets():
    assert_gives(applied(lambda b, x: b("reshape2", X=x, shape=[-1, 2])), X.reshape(18, 2), [])
    assert_gives(applied(lambda b, x: b("reduce_sum", X=x, dim=[0])), X.sum(0), [])


@pytest.mark.parametrize(
    ("how", "oracle"),
    {
        "SUM": lambda x: x.sum(0),
        "AVERAGE": lambda x: x.mean(0),
        "SQRT": lambda x: x.sum(0) / len(x) ** 0.5,
        "MAX": lambda x: x.max(0),
        "FIRST": lambda x: x[0],
        "LAST": lambda x: x[-1],
    }.items(),
)
def test_pooling_fills_in_an_empty_sequence(how, oracle):
    found = applied(lambda b, x: b("sequence_pool", X=x, pooltype=how, pad_value=7.0), X, [*OFFSETS, 9])
    assert_gives(found, [*map(oracle, PARTS), [7] * 4], [])


def test_softmax():
    found = applied(lambda b, x: b("sequence_softmax", X=x), X[:, :1])
    assert_gives(found, np.vstack([softmax(part[:, :1]) for part in PARTS]), OFFSETS)


def test_a_convolution_stays_inside_each_sequence():
    filter = noise(12, 2)
    found = applied(
        lambda b, x: b("sequence_conv", X=x, Filter=b.weight(filter), contextLength=3, contextStart=-1)
    )
    padded = [np.pad(part, ((1, 1), (0, 0))) for part in PARTS]
    assert_gives(found, [x[n : n + 3].ravel() @ filter for x in padded for n in range(len(x) - 2)], OFFSETS)


def test_expanding_rows_and_sequences():
    rows = noise(3, 2)
    assert_gives(
        applied(lambda b, x: b("sequence_expand", X=b.weight(rows), Y=x)), rows.repeat([3, 1, 5], 0), []
    )

    def sequences(b, x):
        return b("sequence_expand", X=b("lod_reset", X=b.weight(rows), target_lod=[0, 2, 3]), Y=x)

    assert_gives(applied(sequences, X[:3], [0, 2, 3]), rows[[0, 1, 0, 1, 2]], [0, 2, 4, 5])


def test_offsets_from_another_tensor_or_from_its_elements():
    assert_gives(applied(lambda b, x: b("lod_reset", X=b.weight(-X), Y=x)), -X, OFFSETS)
    assert_gives(applied(lambda b, x: b("lod_reset", X=x, Y=b.weight(np.int32([0, 5, 9])))), X, [0, 5, 9])


def test_images_become_sequences_of_columns():
    b, images = BlockEncoder(), noise(2, 3, 2, 5)
    b.fetch(b("im2sequence", X=b.feed("x", [-1, 3, 2, -1]), kernels=[2, 1]))
    (found,) = run_with_offsets(b.predictor(), (images, []))
    assert_gives(found, images.transpose(0, 3, 1, 2).reshape(10, 6), [0, 5, 10])


def test_alignment_drops_blanks_and_repeats():
    def align(b, x):
        return b("ctc_align", "Output", Input=x, blank=0)

    labels = np.array([[1], [1], [2], [2], [0], [3], [0], [3], [3]])
    assert_gives(applied(align, labels), [[1], [2], [2], [3], [3]], [0, 2, 3, 5])
    assert_gives(applied(align, 0 * labels), [[-1]], [0, 0, 0, 0])


def test_alignment_of_padded_rows():
    b = BlockEncoder()
    x, lengths = b.feed("x", [-1, 4], "int64"), b.weight(np.array([[4], [2]]))
    b.fetch(b("ctc_align", "Output", Input=x, InputLength=lengths, padding_value=-1))
    assert run(b.predictor(), [[0, 5, 5, 6], [7, 0, 8, 9]])[0].tolist() == [[5, 6, -1, -1], [7, -1, -1, -1]]


def recurred(step, x, states, reverse):
    rows = []
    for part in np.split(x, OFFSETS[1:-1]):
        steps = itertools.accumulate(part[::-1] if reverse else part, step, initial=np.zeros((states, 2)))
        hidden = [state[0] for state in steps][1:]
        rows += hidden[::-1] if reverse else hidden
    return rows


@pytest.mark.parametrize("reverse", [False, True])
def test_gru(reverse):
    x, weight, bias = noise(9, 6), noise(2, 6), noise(1, 6)

    def step(state, row):
        (hidden,), row = state, row + bias[0]
        update, reset = expit(row[:4] + hidden @ weight.ravel()[:8].reshape(2, 4)).reshape(2, 2)
        candidate = np.tanh(row[4:] + (reset * hidden) @ weight.ravel()[8:].reshape(2, 2))
        return [(1 - update) * hidden + update * candidate]

    def layer(b, x):
        return b("gru", "Hidden", Input=x, Weight=b.weight(weight), Bias=b.weight(bias), is_reverse=reverse)

    assert_gives(applied(layer, x), recurred(step, x, 1, reverse), OFFSETS)


def test_lstm_with_peepholes():
    x, weight, bias = noise(9, 8), noise(2, 8), noise(1, 14)

    def step(state, row):
        (hidden, cell), peepholes = state, bias[0, 8:].reshape(3, 2)
        new, enter, keep, leave = (row + bias[0, :8] + hidden @ weight).reshape(4, 2)
        cell = expit(enter + cell * peepholes[0]) * np.tanh(new) + expit(keep + cell * peepholes[1]) * cell
        return expit(leave + cell * peepholes[2]) * np.tanh(cell), cell

    found = applied(
        lambda b, x: b("lstm", "Hidden", Input=x, Weight=b.weight(weight), Bias=b.weight(bias)), x
    )
    assert_gives(found, recurred(step, x, 2, False), OFFSETS)


def test_tagging_finds_each_best_path():
    scores = noise(6, 4)

    def best(emissions):
        def score(tags):
            inner = emissions[range(len(tags)), tags].sum() + scores[2:][tags[:-1], tags[1:]].sum()
            return scores[0, tags[0]] + inner + scores[1, tags[-1]]

        return max(map(list, itertools.product(range(4), repeat=len(emissions))), key=score)

    found = applied(lambda b, x: b("crf_decoding", "ViterbiPath", Emission=x, Transition=b.weight(scores)))
    assert_gives(found, [[tag] for part in PARTS for tag in best(part)], OFFSETS)


def test_offsets_leave_a_branch_with_their_tensor():
    b = BlockEncoder()
    x, out = b.feed("x", [-1, 4], lod_level=1), b.declare("out", [-1, 4])
    b("assign", {"Out": out}, X=x)
    inner = BlockEncoder(b)
    inner("lod_reset", {"Out": out}, X=x, target_lod=[0, 1, 9])
    b("conditional_block", {}, Cond=b.feed("c", [1], "bool"), sub_block=inner, is_scalar_condition=True)
    predictor = b.fetch(out).predictor()
    for condition, offsets in ((True, [0, 1, 9]), (False, OFFSETS)):
        assert_gives(run_with_offsets(predictor, (X, OFFSETS), (np.array([condition]), []))[0], X, offsets)


def test_an_input_without_offsets_is_one_sequence():
    b = BlockEncoder()
    b.fetch(b("sequence_pool", X=b.feed("x", [-1, 4], lod_level=1), pooltype="MAX"))
    assert run(b.predictor(), X)[0].tolist() == [X.max(0).tolist()]
    assert b.predictor().get_input_names() == list(load_model(b.program()).inputs) == ["x"]


@pytest.mark.parametrize(
    ("offsets", "message"), [([1, 9], "start at 0"), ([0, 5, 2, 9], "never fall"), ([0, 5], "has 9 rows")]
)
def test_wrong_offsets_are_refused(offsets, message):
    with pytest.raises(ValueError, match=message):
        applied(lambda b, x: b("relu", X=x), X, offsets)


def test_offsets_that_the_model_would_ignore_are_refused():
    b = BlockEncoder()
    predictor = b.fetch(b("relu", X=b.feed("x", [-1, 4]))).predictor()
    with pytest.raises(ValueError, match="declares no sequences"):
        run_with_offsets(predictor, (X, OFFSETS))
    with pytest.raises(NotImplementedError, match="sequences of sequences"):
        predictor.get_input_handle("x").set_lod([[0, 3], OFFSETS])
