"""Functions that Paddle fuses by hand."""

from paddle.incubate.nn.functional.attention import *
from paddle.incubate.nn.functional.experts import *
from paddle.incubate.nn.functional.linear import *
from paddle.incubate.nn.functional.norm import *
from paddle.incubate.nn.functional.transformer import *
from paddle.nn.functional import swiglu
