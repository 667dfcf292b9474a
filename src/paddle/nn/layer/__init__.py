"""The layer classes, one module for each family."""

from paddle.nn.layer.activation import *
from paddle.nn.layer.attention import *
from paddle.nn.layer.channel_norm import *
from paddle.nn.layer.common import *
from paddle.nn.layer.container import *
from paddle.nn.layer.conv import *
from paddle.nn.layer.conv_transpose import *
from paddle.nn.layer.distance import *
from paddle.nn.layer.layers import *
from paddle.nn.layer.loss import *
from paddle.nn.layer.many_classes import *
from paddle.nn.layer.margin_loss import *
from paddle.nn.layer.norm import *
from paddle.nn.layer.padding import *
from paddle.nn.layer.pooling import *
from paddle.nn.layer.rearranging import *
from paddle.nn.layer.rnn import *
from paddle.nn.layer.rnn_cells import *
from paddle.nn.layer.transformer import *
from paddle.nn.layer.vision import *
