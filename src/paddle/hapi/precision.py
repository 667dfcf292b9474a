"""The mixed precision of a Model."""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from paddle import amp
from paddlewheel.ir.dtypes import DType, as_dtype
from paddlewheel.ops.rules import require_choice
from paddlewheel.support.errors import InvalidArgument, InvalidType

_CASTING = {"level", "dtype", "custom_white_list", "custom_black_list", "use_promote"}
_SCALING = set(inspect.signature(amp.GradScaler).parameters) - {"enable"}


class Precision:
    """The autocast settings and the loss scaler for `amp_configs`.

    `configs` is a level, or a dict of the arguments of `auto_cast` and `GradScaler`.
    """

    def __init__(self, configs: str | Mapping[str, Any] | None = None) -> None:
        if not isinstance(configs, str | Mapping | None):
            raise InvalidType(f"`amp_configs` must be a level or a dict, but got {configs!r}", "prepare")
        given: dict[str, Any] = {"level": configs} if isinstance(configs, str) else dict(configs or {})
        self.level = given.setdefault("level", "O1" if given else "O0")
        require_choice(self.level, ("O0", "O1", "O2"), "level")
        if given.get("use_fp16_guard") is False:  # there is no such guard, so False is accepted
            del given["use_fp16_guard"]
        if unknown := given.keys() - _CASTING - _SCALING:
            raise InvalidArgument(
                f"`amp_configs` has {sorted(unknown)}, but takes {sorted(_CASTING | _SCALING)}", "prepare"
            )
        self.dtype = as_dtype(given.get("dtype", "float16"))
        self._casting = {key: given[key] for key in given.keys() & _CASTING}
        self.casting()  # refuses bad lists now, and not at the first batch
        is_scaled = self.level != "O0" and self.dtype is DType.FLOAT16
        self.scaler = amp.GradScaler(is_scaled, **{key: given[key] for key in given.keys() & _SCALING})

    def casting(self) -> AbstractContextManager[Any]:
        return nullcontext() if self.level == "O0" else amp.auto_cast(**self._casting)

    def decorate(self, network: Any, optimizer: Any) -> None:
        if self.level == "O2":
            amp.decorate(network, optimizer, "O2", self.dtype)
