"""Resuming a model that was built again in one process, where `linear_0` has become, say, `linear_4`."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from operator import add, sub

from paddlewheel.ir.dims import Dims
from paddlewheel.support.errors import InvalidArgument

_COUNTER = re.compile(r"(?<!\.[wb])_(\d+)(?=[._]|$)")
"""Matches a layer's counter, as in `linear_0`, but not the one in `.w_0`, which counts within a layer."""


def _counters(name: str) -> list[int]:
    return [int(number) for number in _COUNTER.findall(name)]


def _shifted(name: str, offsets: tuple[int, ...]) -> str:
    numbers = map(add, _counters(name), offsets)
    return _COUNTER.sub(lambda _: f"_{next(numbers)}", name)


def renumbered(
    saved: Mapping[str, Dims], own: Mapping[str, Dims], trained: Collection[str]
) -> dict[str, str]:
    """Map each name in `saved` to the one in `own` that it stands for. Both give the shapes by name.

    The counters of one kind of layer all shift by the same amount, chosen so that the shapes match. A name
    that matches nowhere stays as it is. If several shifts match, the one onto `trained` names is taken.
    """
    names = {name: name for name in saved}
    if saved.keys() <= own.keys() or (trained and all(saved.get(x) == own[x] for x in trained)):
        return names
    kinds = defaultdict(list)
    for name in saved:
        kinds[_COUNTER.split(name)[0], len(_counters(name))].append(name)
    for members in kinds.values():
        first, pattern = _counters(members[0]), _COUNTER.sub("_#", members[0])
        shifts = (tuple(map(sub, _counters(x), first)) for x in own if _COUNTER.sub("_#", x) == pattern)
        candidates = [
            shift for shift in shifts if all(own.get(_shifted(x, shift)) == saved[x] for x in members)
        ]
        candidates = [
            shift for shift in candidates if all(_shifted(x, shift) in trained for x in members)
        ] or candidates
        if len(candidates) > 1:
            raise InvalidArgument(
                f"the state has other parameter names, and its {members[0]!r} fits several layers. "
                "Build the model under paddle.utils.unique_name.guard(), as when it was saved",
                "set_state_dict",
            )
        names |= {name: _shifted(name, shift) for shift in candidates for name in members}
    return names
