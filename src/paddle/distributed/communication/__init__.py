"""Groups of ranks, and what they can exchange."""

from paddle.distributed.communication import stream
from paddle.distributed.communication.collectives import *
from paddle.distributed.communication.group import *
from paddle.distributed.communication.messages import *
from paddle.distributed.communication.objects import *
from paddle.distributed.communication.tasks import wait
from paddlewheel.ranks.reduction import ReduceOp
