"""`_C_ops` has Paddle's ops, and none of the engine's own."""

import pytest

from paddle import _C_ops
from paddlewheel.formats.builder import is_supported
from paddlewheel.formats.pir.signatures import listed_ops
from paddlewheel.ops.table import table

NOT_IN_FILES = set(
    """adadelta adagrad adam adamax adamw affine_channel all_gather all_reduce all_to_all as_strided asgd
    baddbmm broadcast check_finite_and_unscale expand_as fold hsigmoid_loss lamb linear
    margin_cross_entropy momentum nadam radam reduce reduce_scatter renorm rmsprop rprop sgd
    sync_batch_norm tensor_unfold variance view_shape warpctc warprnnt""".split()  # noqa: SIM905
)
"""Paddle's ops that we never write to a file. A new op is here or in pd_ops.txt, or is `internal=True`."""


def test_it_lists_just_paddles_ops():
    assert set(dir(_C_ops)) == {*listed_ops(), *NOT_IN_FILES}


def test_an_internal_op_is_neither_a_function_nor_read_from_files():
    internal = [name for name, op in table().items() if op.schema.is_internal]
    assert "extract_slice" in internal
    for name in internal:
        assert not hasattr(_C_ops, name) and not hasattr(_C_ops, f"{name}_") and not is_supported(name), name
    with pytest.raises(AttributeError, match="has no op 'reshape_to'"):
        _ = _C_ops.reshape_to


def test_an_op_with_a_builtins_name_does_not_break_later_ones():
    assert [getattr(_C_ops, name).__name__ for name in ("any", "all", "sum", "cosh_")][-1] == "cosh_"
