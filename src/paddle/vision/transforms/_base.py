"""The base of all transforms, and chains of them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from types import GenericAlias
from typing import Any

from paddlewheel.support.errors import InvalidArgument, Unimplemented

__all__ = ["BaseTransform", "Compose"]

Keys = Sequence[str] | None


class Compose:
    """Applies `transforms` one after the other."""

    __class_getitem__ = classmethod(GenericAlias)  # type: ignore[var-annotated]

    def __init__(self, transforms: Sequence[Callable[[Any], Any]]) -> None:
        self.transforms = transforms

    def __call__(self, data: Any) -> Any:
        for transform in self.transforms:
            data = transform(data)
        return data

    def __repr__(self) -> str:
        return "".join([f"{type(self).__name__}(", *(f"\n    {each}" for each in self.transforms), "\n)"])


class BaseTransform:
    """Transforms an image, or a tuple whose leading items are of the kinds that `keys` names.

    A call stores `_get_params(inputs)` in `params`, then passes each item to the method for its key:
    `_apply_image`, `_apply_coords`, `_apply_boxes`, `_apply_mask`, or any other `_apply_<key>` of a subclass.
    Items beyond the keys are returned unchanged.
    """

    __class_getitem__ = classmethod(GenericAlias)  # type: ignore[var-annotated]

    def __init__(self, keys: Keys = None) -> None:
        keys = ("image",) if keys is None else keys
        if isinstance(keys, str) or not isinstance(keys, Sequence):
            raise InvalidArgument(f"`keys` is {keys!r}, but must be a sequence of names")
        for key in keys:
            if self._get_apply(key) is None:
                raise self._lacks(key)
        self.keys = keys
        self.params: Any = None

    def __call__(self, inputs: Any) -> Any:
        items = inputs if isinstance(inputs, tuple) else (inputs,)
        self.params = self._get_params(items)
        outputs = [self._get_apply(key)(item) for key, item in zip(self.keys, items)]
        return outputs[0] if len(items) == len(outputs) == 1 else (*outputs, *items[len(outputs) :])

    def _get_params(self, inputs: Any) -> Any:
        """What all items of one call share, such as a random draw."""

    def _get_apply(self, key: str) -> Any:
        return getattr(self, f"_apply_{key}", None)

    def _lacks(self, key: str) -> Exception:
        return Unimplemented(f"key {key!r} needs a subclass that defines `_apply_{key}`", type(self).__name__)

    def _apply_image(self, image: Any) -> Any:
        raise self._lacks("image")

    def _apply_coords(self, coords: Any) -> Any:
        raise self._lacks("coords")

    def _apply_boxes(self, boxes: Any) -> Any:
        raise self._lacks("boxes")

    def _apply_mask(self, mask: Any) -> Any:
        raise self._lacks("mask")
