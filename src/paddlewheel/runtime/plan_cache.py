"""Plans by the signature of a call. One that is made with symbolic sizes serves a whole family of calls."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from paddlewheel.compiler.settings import settings
from paddlewheel.ir.expressions import Expression
from paddlewheel.ir.guards import ShapeEnvironment, without_symbols
from paddlewheel.ir.symbolic import expression_of
from paddlewheel.runtime.symbols import History, PlainSizes, SymbolicSizes
from paddlewheel.support.caching import RecentlyUsed

if TYPE_CHECKING:
    from paddlewheel.runtime.sizing import Sizing

MAX_FAMILIES = 64
MAX_SIGNATURES = 64
"""Both are for one cache. A signature that was dropped costs only a call of its family's sizing function."""

plan_counts: Counter[str] = Counter()
"""How many plans have been made, by the name of the op or the program."""


class Families:
    """The sizing functions for one piece of work, most recently used first."""

    __slots__ = ("_sizings", "for_all")

    def __init__(self) -> None:
        self._sizings: list[Sizing] = []
        self.for_all: Any = None
        """What `find` gives for every signature, if there is a family without guards or sizes."""

    def find(self, signature: tuple[Any, ...]) -> Any:
        """What the call's family makes for it, or None if it is of none."""
        sizings = self._sizings
        for sizing in sizings:
            try:
                found = sizing(signature)
            except (ArithmeticError, ValueError):  # planning anew raises it, under the op's name
                continue
            if found is not None:
                if sizing is not sizings[0]:
                    self._sizings = [sizing, *[other for other in sizings if other is not sizing]]
                return found
        return None

    def add(self, signature: tuple[Any, ...], build: Callable[[], Any]) -> Any:
        """Start a family with what `build` makes while symbols have the values of `signature`."""
        if not signature:  # there are no symbols
            with without_symbols():
                plain = build()
            self._sizings, self.for_all = [lambda _: plain], plain
            return plain
        from paddlewheel.runtime.sizing import sizing_function

        with ShapeEnvironment(signature) as environment:
            result = expression_of(build())
        sizing = sizing_function(environment.guards, result)
        if not (environment.guards or isinstance(result, Expression)):
            self.for_all = result
        if settings.explain:
            vars(sizing)["guards"] = environment.guards
        self._sizings = [sizing, *self._sizings[: MAX_FAMILIES - 1]]
        with without_symbols():
            return sizing(signature)

    def reason_for_miss(self, signature: tuple[Any, ...]) -> str:
        from paddlewheel.runtime.explanations import failed_guard

        if not self._sizings:
            return "its sizes or strides have begun to vary"
        return failed_guard([vars(sizing).get("guards", {}) for sizing in self._sizings], signature)


class PlanCache(RecentlyUsed):
    """`cache.get(signature) or cache.find(signature, call)` is the plan for a call.

    The first plan is for one signature alone, which is the quickest to make. Later ones have symbols for the
    sizes that have varied. Either way a call gets the same kernels in the same order, and so the same result.
    """

    __slots__ = ("_build", "_families", "_history", "_inherited", "_is_new", "_name")

    def __init__(
        self, name: str, build: Callable[[PlainSizes, Any], Any], inherits_symbols: bool = False
    ) -> None:
        """`build(sizes, call)` makes a plan. With `inherits_symbols`, its block has symbolic sizes."""
        super().__init__(MAX_SIGNATURES)
        self._name, self._build, self._inherited, self._is_new = name, build, inherits_symbols, True
        self._families = Families()
        self._history: History = {}

    def find(self, signature: tuple[Any, ...], call: Any) -> Any:
        plan = self._set_aside.get(signature) if self._set_aside else None
        return self.add(signature, plan or self._families.find(signature) or self._plan(signature, call))

    def _plan(self, signature: tuple[Any, ...], call: Any) -> Any:
        if settings.explain and not self._is_new:
            reason = self._families.reason_for_miss(signature)
            print(f"paddlewheel: planned {self._name} again: {reason}", file=sys.stderr)
        plan_counts[self._name] += 1
        failure = None
        if self._inherited or settings.all_sizes_vary or not self._is_new:
            self._is_new = False
            try:
                sizes = SymbolicSizes(signature, self._history)
                return self._families.add(signature, lambda: self._build(sizes, call))
            except Exception as error:  # the call is at fault, or some rule cannot do without plain sizes
                failure = error
        with without_symbols():
            plan = self._build(PlainSizes(signature, self._history), call)
        if failure is not None and settings.verify:
            raise AssertionError(f"{self._name} cannot be planned with symbolic sizes") from failure
        if failure is not None and settings.explain:
            print(f"paddlewheel: {self._name} needs a plan for each size: {failure!r}", file=sys.stderr)
        self._is_new = False
        return plan
