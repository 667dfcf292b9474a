"""`python -m paddle.distributed.launch`: run a script in several processes on this machine."""

from paddle import _lazy
from paddle.distributed.launch.main import launch

_lazy.make_callable(__name__, launch)
