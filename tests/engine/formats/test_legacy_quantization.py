import numpy as np
import pytest

from engine.formats.legacy_programs import BlockEncoder, run

X = np.float32([[0.3, -2.7], [5.2, 50]])


def test_an_activation_is_rounded_by_its_stored_scale():
    b = BlockEncoder()
    op = "fake_quantize_dequantize_moving_average_abs_max"
    y = b(op, X=b.feed("x", (-1, 2)), InScale=b.weight(np.float32([7])), bit_length=4, is_test=True)
    np.testing.assert_allclose(run(b.fetch(y).predictor(), X)[0], [[0, -3], [5, 7]])


def test_the_range_of_levels_follows_from_the_bits_in_older_files():
    b = BlockEncoder()
    y = b(
        "quantize_linear",
        "Y",
        X=b.feed("x", (-1, 2)),
        Scale=b.weight(np.float32([7])),
        bit_length=4,
        quant_axis=-1,
    )
    np.testing.assert_allclose(run(b.fetch(y).predictor(), -X)[0], [[0, 3], [-5, -8]])


def test_only_levels_may_be_stored_as_int8_but_declared_as_floats():
    b = BlockEncoder()
    levels, scales = b.weight(X, "levels"), b.weight(np.float32([127, 254]), "scales")
    weight = b("dequantize_linear", "Y", X=levels, Scale=scales, quant_axis=1)
    b.fetch(b("matmul_v2", X=b.feed("x", (-1, 2)), Y=weight))
    b.weights["levels"] = np.int8([[1, 2], [3, -4]])
    np.testing.assert_allclose(run(b.predictor(), np.eye(2, dtype="float32"))[0], [[1, 4], [3, -8]])
    b.weights["scales"] = np.int8([1, 2])
    with pytest.raises(ValueError, match="the record in its place is int8"):
        b.predictor()
