"""Checks of the installation."""

from __future__ import annotations

import re

import numpy as np

import paddle
import paddlewheel
from paddlewheel.compiler.settings import settings
from paddlewheel.support.errors import InvalidArgument, InvalidType, PreconditionNotMet
from paddlewheel.tensor.context import context


def run_check() -> None:
    """Compile and run a product and its gradient, and print that they are right. An error says otherwise."""
    data = np.linspace(-1, 1, 64 * 64, dtype=np.float32).reshape(64, 64)
    with context.using(recorder=None, grad_enabled=True, autocast=None), settings.using(native_threshold=0):
        weight = paddle.to_tensor(data, stop_gradient=False)
        product = paddle.matmul(paddle.to_tensor(data), weight)
        (gradient,) = paddle.grad(product.sum(), weight)
        for found, expected in ((product, data @ data), (gradient, data.sum(0)[:, None])):
            if not np.allclose(np.asarray(found), expected, atol=1e-3):
                raise PreconditionNotMet("native code is wrong here; PADDLEWHEEL_NATIVE=0 does without it")
    print(f"paddlewheel {paddlewheel.__version__} works on this CPU, with the API of {paddle.__version__}.")
    print("PaddlePaddle is installed successfully!")


def require_version(min_version: str, max_version: str | None = None) -> None:
    """Raise an error unless `paddle.__version__` lies in the range. Missing parts of a version are 0."""
    lowest, installed = _parsed(min_version), _parsed(paddle.version.full_version)
    highest = installed if max_version is None else _parsed(max_version)
    if not lowest <= installed <= highest:
        needed = f"{min_version} or higher" if max_version is None else f"{min_version} to {max_version}"
        raise PreconditionNotMet(f"version {needed} is required, but this is {paddle.version.full_version}")


def _parsed(version: object) -> list[int]:
    if not isinstance(version, str):
        raise InvalidType(f"a version must be a str, but got {type(version).__name__}", "require_version")
    if not re.fullmatch(r"\d+(\.\d+){0,3}", version):
        raise InvalidArgument(f"{version!r} is not a version such as '2.5.0'", "require_version")
    return [*map(int, version.split(".")), 0, 0, 0][:4]
