import numpy as np
import pytest

import paddle
import paddle.nn.functional as F
from paddle import nn

from modes import assert_gives, assert_refuses, ramp


def test_shuffles_in_channels_last():
    assert_gives(ramp(2, 4).T.reshape(1, 2, 2, 2), nn.PixelShuffle(2, "NHWC"), ramp(1, 1, 1, 8))
    assert_gives(ramp(4, 2).T.reshape(1, 1, 1, 8), nn.PixelUnshuffle(2, "NHWC"), ramp(1, 2, 2, 2))
    assert_gives([[[[0, 3, 1, 4, 2, 5]]]], nn.ChannelShuffle(2, "NHWC"), ramp(1, 1, 1, 6))
    assert repr(nn.PixelShuffle(2)) == "PixelShuffle(upscale_factor=2)"


def test_temporal_shift():
    expected = np.reshape([[0, 5, 2, 3], [0, 0, 6, 7]], (2, 4, 1, 1))
    assert_gives(expected, lambda x: F.temporal_shift(x, 2), ramp(2, 4, 1, 1), unknown=(0, 1))


def test_fold_counts_the_windows_over_each_pixel():
    x, settings = ramp(2, 1, 2, 3), {"kernel_sizes": [1, 2], "paddings": [0, 1, 0, 0]}
    both = nn.Sequential(nn.Unfold(**settings), nn.Fold([2, 3], **settings))
    assert_gives(x * [2, 2, 1], both, x, unknown=(0, 2, 3))


@pytest.mark.parametrize("rank", [1, 2, 3])
def test_unpooling_puts_the_maxima_back(rank):
    x = ramp(2, 1, *[5] * rank)
    expected, odd = np.zeros_like(x), (..., *[slice(1, None, 2)] * rank)
    expected[odd] = x[odd]
    pool, layer = getattr(F, f"max_pool{rank}d"), getattr(nn, f"MaxUnPool{rank}D")
    assert_gives(expected, lambda x: layer(2, output_size=[5] * rank)(*pool(x, 2, return_mask=True)), x)
    even = (..., *[slice(4)] * rank)
    assert_gives(expected[even], lambda x: layer(2)(*pool(x, 2, return_mask=True)), x[even])


def test_unpooling_refuses_an_index_outside_the_output():
    with pytest.raises(IndexError, match="index 4"):
        F.max_unpool2d(paddle.ones([1, 1, 1, 1]), paddle.full([1, 1, 1, 1], 4, "int32"), 2)


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (lambda x: F.pixel_shuffle(x, 2), "6 channels"),
        (lambda x: F.pixel_shuffle(x, -1), "positive"),
        (lambda x: F.pixel_unshuffle(x, 2), "3 rows"),
        (lambda x: F.channel_shuffle(x, 0), "0 equal parts"),
        (lambda x: F.temporal_shift(x, 3), "2 frames"),
        (lambda x: F.unfold(x, 5), "does not fit"),
        (lambda x: F.unfold(x, 2, paddings=[1, 1, 1]), "paddings"),
        (lambda x: F.fold(x[0], 3, 2), r"channels \* 4, 4"),
        (lambda x: F.max_unpool2d(x, x.astype("int32"), 2, output_size=[6, 20]), "within a stride"),
        (lambda x: F.group_norm(x, 4), "4 equal groups"),
        (lambda x: nn.InstanceNorm1D(6)(x), "2 or 3 axes"),
    ],
)
def test_refusals(function, reason):
    assert_refuses(ValueError, reason, function, ramp(2, 6, 3, 4))


def test_sequence_mask():
    assert_gives([[1, 1, 0], [0, 0, 0], [1, 1, 1]], F.sequence_mask, np.array([2, 0, 3]))
    assert_gives(
        [[True, False]], lambda x: F.sequence_mask(x, paddle.full([], 2, "int32"), "bool"), np.array([1])
    )
