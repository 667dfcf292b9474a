"""The high-level API: a training loop, and reports on a network."""

from paddle._lazy import lazy_attributes

__getattr__ = lazy_attributes(
    __name__,
    {
        "Model": "paddle.hapi.model",
        "flops": "paddle.hapi.dynamic_flops",
        "summary": "paddle.hapi.model_summary",
    },
)
