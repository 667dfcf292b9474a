"""Functions over the parameters of layers and their gradients."""

from paddle.nn.utils.clip_grad import *
from paddle.nn.utils.reparameterization import *
from paddle.nn.utils.transform_parameters import *
