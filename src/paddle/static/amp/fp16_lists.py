"""Changes to the lists of ops that compute in the narrow dtype and in float32."""

from __future__ import annotations

from collections.abc import Collection

from paddle._arguments import DTypeLike
from paddle.amp.amp_lists import cast_policy
from paddle.amp.auto_cast import as_narrow_dtype, as_op_names


class AutoMixedPrecisionLists:
    """The custom lists of `auto_cast`. Ops that read an input or parameter named in the last stay float32."""

    def __init__(
        self,
        custom_white_list: Collection[str] | None = None,
        custom_black_list: Collection[str] | None = None,
        custom_black_varnames: Collection[str] | None = None,
        dtype: DTypeLike = "float16",
    ) -> None:
        caller = type(self).__name__
        self._white, self._black, self.black_varnames = (
            as_op_names(names, caller)
            for names in (custom_white_list, custom_black_list, custom_black_varnames)
        )
        policy = cast_policy("O1", as_narrow_dtype(dtype, caller), self._white, self._black, True)
        self.amp_dtype, self.white_list, self.black_list = (
            policy.dtype.label,
            policy.narrow_ops,
            policy.wide_ops,
        )


CustomOpLists = AutoMixedPrecisionLists
