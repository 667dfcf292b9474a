"""Importing optional packages."""

from __future__ import annotations

import importlib
from types import ModuleType

_DISTRIBUTIONS = {"cv2": "opencv-python", "PIL": "pillow", "sklearn": "scikit-learn", "yaml": "pyyaml"}


def try_import(module_name: str, err_msg: str | None = None) -> ModuleType:
    """The module. If it is missing, the ImportError says `err_msg`, or how to install it."""
    try:
        return importlib.import_module(module_name)
    except ImportError as error:
        package = module_name.partition(".")[0]
        advice = f"cannot import {module_name}; try `pip install {_DISTRIBUTIONS.get(package, package)}`"
        raise ImportError(err_msg or advice, name=module_name) from error
