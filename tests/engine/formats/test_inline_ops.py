"""An inline op, which our programs hold only decomposed, can still be read from Paddle's files."""

from paddlewheel.formats.builder import is_supported


def test_inline_ops_are_read_only_if_paddle_has_them():
    assert is_supported("linear_v2") and is_supported("fractional_max_pool2d")
    assert not is_supported("tracking_batch_norm")
