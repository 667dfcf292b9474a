"""Refuses an environment in which paddlepaddle and paddlewheel have written into one `paddle` folder.

Either one's `paddle/__init__.py` may have survived. PaddlePaddle's begins by importing a module of this name,
and a package takes precedence over a module, so this runs first in both cases.
"""

import os

if os.path.exists(os.path.join(__path__[0], os.pardir, "check_import_scipy.py")):  # only PaddlePaddle has it
    raise RuntimeError(  # PaddlePaddle would swallow an ImportError
        "paddlepaddle and paddlewheel are both installed here, and have overwritten each other's files in "
        "`paddle`. Run `pip uninstall paddlepaddle paddlepaddle-gpu paddlewheel`, then install one of them "
        "again. To have both, give each its own virtual environment."
    )
