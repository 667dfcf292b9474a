"""APIs that Paddle has not yet declared stable."""

from paddle._lazy import lazy_attributes

__getattr__ = lazy_attributes(
    __name__,
    {
        "LookAhead": "paddle.incubate.optimizer",
        "ModelAverage": "paddle.incubate.optimizer",
    },
)
