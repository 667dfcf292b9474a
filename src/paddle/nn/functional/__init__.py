"""The functions behind the layers of `paddle.nn`."""

from paddle.nn.functional.activation import *
from paddle.nn.functional.attention import *
from paddle.nn.functional.common import *
from paddle.nn.functional.conv import *
from paddle.nn.functional.conv_transpose import *
from paddle.nn.functional.distance import *
from paddle.nn.functional.experts import *
from paddle.nn.functional.flash_attention import *
from paddle.nn.functional.input import *
from paddle.nn.functional.loss import *
from paddle.nn.functional.many_classes import *
from paddle.nn.functional.margin_loss import *
from paddle.nn.functional.norm import *
from paddle.nn.functional.pooling import *
from paddle.nn.functional.rearranging import *
from paddle.nn.functional.sequence import *
from paddle.nn.functional.vision import *
from paddle.tensor.diagonals import diag_embed
