"""`fleet.recompute`, which toolkits import as a package with a module of that name, and call as a function.

Importing either replaces the function of the same name one level up, so both can be called.
"""

from paddle import _lazy
from paddle.distributed.fleet.utils import recompute

_lazy.make_callable(__name__, recompute)
