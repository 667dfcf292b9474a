import numpy as np

from engine.ops.sample import noise, sample
from engine.ops.samples.nn.convolution import convolve_transposed
from engine.ops.samples.nn.windows import AWKWARD, CUBE, LINE, PLAIN


def spreading(window, size, groups=1, channel=1):
    def oracle(x, filter, *_):
        shape = (len(x), filter.shape[1] * groups, *size)
        out = convolve_transposed(np.moveaxis(x, channel, 1), filter, window, groups, shape)
        return np.moveaxis(out, 1, channel)

    return oracle


sample(
    "conv2d_transpose",
    spreading(AWKWARD, (5, 4)),
    *(noise(2, 2, 3, 3), noise(2, 3, 3, 2), (2, 1), (1, 2, 0, 1), (1, 0), (), "EXPLICIT", 1, (1, 2)),
)
sample(
    "depthwise_conv2d_transpose",
    spreading(PLAIN, (3, 4), 2, -1),
    *(noise(1, 2, 3, 2), noise(2, 1, 2, 2), (1, 1), (5, 5), (), (), "VALID", 2, (1, 1), "NHWC"),
)
sample(
    "conv3d_transpose",
    spreading(CUBE, (2, 4, 3)),
    *(noise(1, 2, 3, 2, 2), noise(2, 1, 2, 1, 2), (1, 2, 1), (1, 0, 0), (), (2, 4, 3)),
)
sample(
    "conv_transpose",
    lambda x, filter, bias, *_: spreading(LINE, (6,), 1, -1)(x, filter) + bias,
    *(noise(2, 3, 2), noise(2, 3, 3), noise(3), (2,), (1,), (1,), (), "EXPLICIT", 1, (1,), "NLC"),
)
