"""Where this process stands among those of a training job."""

from paddle.distributed.parallel import *
