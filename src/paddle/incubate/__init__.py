"""APIs that Paddle has not yet declared stable."""

from paddle._lazy import lazy_attributes

__getattr__ = lazy_attributes(
    __name__,
    {
        "LookAhead": "paddle.incubate.optimizer",
        "ModelAverage": "paddle.incubate.optimizer",
        "identity_loss": "paddle.incubate.operators",
        "inference": "paddle.incubate.jit",
        "softmax_mask_fuse": "paddle.incubate.operators",
        "softmax_mask_fuse_upper_triangle": "paddle.incubate.operators",
        **dict.fromkeys(("segment_max", "segment_mean", "segment_min", "segment_sum"), "paddle.geometric"),
        **dict.fromkeys(
            ("graph_khop_sampler", "graph_reindex", "graph_sample_neighbors", "graph_send_recv"),
            "paddle.incubate._graphs",
        ),
    },
)
