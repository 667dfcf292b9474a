"""Names that toolkits import for work that paddlewheel does not do. Each refuses when it is used."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NoReturn

from paddlewheel.support.errors import Unimplemented


def _refusal(name: str, reason: str) -> Callable[..., NoReturn]:
    def refuse(*args: Any, **kwargs: Any) -> NoReturn:
        """Not available: raises NotImplementedError."""
        raise Unimplemented(reason, name)

    refuse.__name__ = refuse.__qualname__ = name
    return refuse


_NO_EXTENSIONS = "C++ and CUDA extensions cannot be built or loaded; write the op in Python, or as a PyLayer"

CppExtension = _refusal("CppExtension", _NO_EXTENSIONS)
CUDAExtension = _refusal("CUDAExtension", _NO_EXTENSIONS)
load = _refusal("load", _NO_EXTENSIONS)
setup = _refusal("setup", _NO_EXTENSIONS)
OldIrGuard = _refusal("OldIrGuard", "`.pdmodel` files are only read; export in the default format, PIR")


def _refusing_class(name: str, reason: str) -> type:
    """For a name that toolkits subclass as they are imported."""
    return type(name, (), {"__new__": _refusal(name, reason), "__doc__": "Not available."})


_NO_SERVERS = "it is part of training with parameter servers; use paddle.io.DataLoader and DataParallel"

FLClient = _refusing_class("FLClient", _NO_SERVERS)
FleetUtil = _refusing_class("FleetUtil", _NO_SERVERS)
HDFSClient = _refusing_class("HDFSClient", _NO_SERVERS)
LocalFS = _refusing_class("LocalFS", _NO_SERVERS)
MultiSlotDataGenerator = _refusing_class("MultiSlotDataGenerator", _NO_SERVERS)
MultiSlotStringDataGenerator = _refusing_class("MultiSlotStringDataGenerator", _NO_SERVERS)
PaddleCloudRoleMaker = _refusing_class("PaddleCloudRoleMaker", _NO_SERVERS)
TreeIndex = _refusing_class("TreeIndex", _NO_SERVERS)
