"""Global settings: the mode, the default dtype and the random seed."""

from paddle._lazy import lazy_attributes
from paddle.base import core
from paddle.base.mode import in_dynamic_mode, in_dynamic_or_pir_mode, in_pir_mode, use_pir_api
from paddle.device import CPUPlace, CUDAPinnedPlace, CUDAPlace
from paddle.device import places as _places
from paddle.framework.dtype import get_default_dtype, set_default_dtype
from paddle.framework.random import seed


def disable_signal_handler() -> None:
    """Leave signals to Python and other libraries. They always are: paddlewheel installs no handler."""


def _current_expected_place() -> _places.Place:
    """Where new tensors go."""
    return _places.as_place(None)


__getattr__ = lazy_attributes(__name__, dict.fromkeys(("load", "save"), "paddle.framework.io"))
