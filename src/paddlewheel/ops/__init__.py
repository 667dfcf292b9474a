"""The op table, one file per family. Names, operands and attributes are those of Paddle's `pd_op` dialect."""

import importlib
import pkgutil

for _family in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_family.name}")
