"""Every op of the table reaches a file, as itself or as other pd_ops, and comes back with the same values."""

import json

import numpy as np
import pytest

from paddlewheel.formats.model import SavedModel, load_model
from paddlewheel.formats.pir.encoding import read_attribute
from paddlewheel.formats.pir.equivalents import EQUIVALENTS
from paddlewheel.formats.pir.signatures import listed_ops, signature_of
from paddlewheel.formats.pir.writer import write_pir
from paddlewheel.ir.dims import UNKNOWN
from paddlewheel.ir.graph import TensorType, find, substitute
from paddlewheel.ir.op import Effect
from paddlewheel.ops.table import table
from paddlewheel.recording.recorder import Recorder
from paddlewheel.recording.replay import replay
from paddlewheel.support.errors import Unimplemented
from paddlewheel.tensor.tensor import Tensor, wrap_value
from paddlewheel.testing.executions import interpreted

from engine.ops import sample as samples

OPS, TABLE = table(), samples.load()
REFUSED = {
    # Parts of pd_ops and of gradients, which no forward program has on their own.
    *("bin_maxima", "bin_weights", "binary_exponent", "box_owners", "cofactors", "convolve"),
    *("convolve_transposed", "correlate", "gamma_tail_moment", "group_by_level", "hurwitz_zeta"),
    *("permutation_matrix", "recurrence", "repeated_positions", "running_leader", "running_logsumexp"),
    *("running_product", "solve_matrices", "spread_bins", "sum_bins", "window_argmax", "window_gather"),
    *("window_max", "window_scatter", "window_sum", "adaptive_maximum", "distinct", "running_extremum"),
    *("decayed_scores", "surviving_scores", "random_subsets"),
    *(
        "draw",
        "nucleus_draw",
        "occurrences",
        "key_after",
        "keyed",
        "random_key",
        "random_word",
        "skip_keys",
        "stream_position",
    ),
    # With unknown sizes.
    *("deferred_gradient", "sum_to"),
    # With an attribute beyond 32 bits.
    *("frame", "randint"),
    # They need the ranks of a running job.
    *("all_gather", "all_gather_list", "all_reduce", "all_to_all", "broadcast", "exchange", "reduce"),
    *("reduce_scatter", "reduce_scatter_list", "batch_norm_over_ranks", "split_cross_entropy"),
    *("join_for_ranks", "join_parts", "own_part_of_sum", "sum_over_ranks"),
    # Paddle has nothing like them.
    *("combination_indices", "file_bytes", "nucleus_draw", "py_func", "scaled_proposals"),
}
SPELLINGS = {
    "assert",
    "assign_value",
    "batch_norm_",
    "data",
    "fetch",
    "full_with_tensor",
    "share_data_",
    "if",
    "while",
}


def model_of(op, case):
    recorder = Recorder()
    with recorder.active(grad_enabled=False):
        types = [TensorType.of(array) for array in case.arrays]
        if case.unknown_dims:
            types = [x._replace(dims=(UNKNOWN, *x.dims[1:])) if x.dims else x for x in types]
        inputs = [recorder.argument(type) for type in types]
        remaining = (wrap_value(x._data) for x in inputs)
        result = OPS[op](*substitute(np.ndarray, lambda _: next(remaining), case.args))
        outputs = [recorder.symbolic(x) for x in find(Tensor, [result])]
    names = (
        tuple(f"{letter}{n}" for n in range(len(each))) for letter, each in (("x", inputs), ("y", outputs))
    )
    return SavedModel(recorder.block(inputs, outputs), *names, {})


def results_of(model, arrays):
    return interpreted(lambda *inputs: replay(model.block, inputs), arrays, False)


@pytest.mark.parametrize("op", sorted(set(TABLE) - REFUSED))
def test_an_op_comes_back_from_a_file(op):
    cases = TABLE[op] if op in EQUIVALENTS else TABLE[op][:1]
    for case in (case for case in cases if all(array.size for array in case.arrays) or op != "limit_range"):
        model = model_of(op, case)
        data = write_pir(model)
        ops = json.loads(data)["program"]["regions"][0]["blocks"][0]["ops"]
        assert {x["#"][2:] for x in ops if x["#"].startswith("1.")} <= listed_ops().keys() | SPELLINGS
        loaded = load_model(data)
        for found, expected in zip(
            results_of(loaded, case.arrays), results_of(model, case.arrays), strict=True
        ):
            assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
            if not model.block.effects & Effect.RANDOM:
                np.testing.assert_allclose(found, expected, 1e-5, 1e-6)


@pytest.mark.parametrize("op", sorted(REFUSED))
def test_an_op_without_an_equivalent_is_refused(op):
    with pytest.raises(Unimplemented, match="saved"):
        for case in TABLE[op]:
            write_pir(model_of(op, case))


def test_the_list_of_pd_ops_fits_the_table():
    for name, notes in listed_ops().items():
        assert {note.split(":")[0] for note in notes} <= {*signature_of(OPS[name]).kinds, "->"}, name


def test_an_integer_attribute_is_a_plain_integer():
    assert type(read_attribute({"#": "0.a_i32", "D": True})) is int
    assert list(map(type, read_attribute({"#": "1.a_intarray", "D": [True, 2]}))) == [int, int]
