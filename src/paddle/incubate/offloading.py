"""Copies to the CPU that Paddle makes in the background. Here they are finished when the call returns."""

from __future__ import annotations

from paddlewheel.tensor.tensor import Tensor


class FinishedCopy:
    """The task of a copy. There is never anything to wait for."""

    def is_completed(self) -> bool:
        return True

    def cpu_wait(self) -> None:
        """Returns at once."""

    cuda_wait = synchronize = wait = cpu_wait


def create_async_load() -> object:
    """A handle to pass to `async_offload`, which needs no state."""
    return object()


def async_offload(src_tensor: Tensor, async_load: object) -> tuple[Tensor, FinishedCopy]:
    """A copy on the CPU, without history, and its task."""
    return src_tensor.detach().cpu().clone(), FinishedCopy()
