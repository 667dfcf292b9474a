"""The table of layers: how to build each class of `paddle.nn`, and what to call it with.

Every file in `rows` adds to it.
"""

import importlib
from collections import defaultdict
from pathlib import Path

TABLE = defaultdict(list)


def row(layer_class, *args, on, **kwargs):
    """Add `layer_class(*args, **kwargs)`, called on the NumPy arrays in the list `on`.

    Floats become float32 and get gradients. For a class that has no `forward`, give a subclass that does.
    """
    public = next(cls for cls in layer_class.__mro__ if cls.__module__.startswith("paddle."))
    TABLE[public].append((lambda: layer_class(*args, **kwargs), on))


def load():
    for path in sorted(Path(__file__).with_name("rows").glob("*.py")):
        importlib.import_module(f"api.nn.rows.{path.stem}")
    return TABLE
