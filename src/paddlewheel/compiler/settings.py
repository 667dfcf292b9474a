"""The switches that decide how blocks run."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from paddlewheel.tensor.dispatch import clear_eager_plans


class Settings:
    native_threshold: float = math.inf if os.environ.get("PADDLEWHEEL_NATIVE") == "0" else 16_384
    """The work, in elementwise steps, from which code is generated. Below it, a compile would not pay."""
    instruction_set: str = os.environ.get("PADDLEWHEEL_ISA", "")
    """`sse2`, `sse4` or `avx2` in place of all that this processor has."""
    print_ir: bool = os.environ.get("PADDLEWHEEL_PRINT_IR") == "1"
    explain: bool = os.environ.get("PADDLEWHEEL_EXPLAIN") == "1"
    verify: bool = False
    """Check the IR after each pass, and that whatever can be planned can be with symbolic sizes."""
    all_sizes_vary: bool = False
    """For tests: plan with a symbol for every size, from the first call on."""

    @contextmanager
    def using(self, **changes: Any) -> Iterator[None]:
        """Other settings, in every thread, for what first runs inside a `with` block."""
        before = {name: getattr(self, name) for name in changes}
        self._change(changes)
        try:
            yield
        finally:
            self._change(before)

    def _change(self, changes: dict[str, Any]) -> None:
        vars(self).update(changes)
        clear_eager_plans()


settings = Settings()
