"""`python -m paddle.distributed.launch`: run a script in several processes on this machine."""

from paddle.distributed.launch.main import launch
