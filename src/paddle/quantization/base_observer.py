"""The interface of observers."""

from __future__ import annotations

import abc

from paddle.quantization.base_quanter import BaseQuanter


class BaseObserver(BaseQuanter):
    """A quanter that passes tensors on unchanged, and gathers statistics to choose the scales from."""

    @abc.abstractmethod
    def cal_thresholds(self) -> None:
        """Choose the scales from what has been seen."""
