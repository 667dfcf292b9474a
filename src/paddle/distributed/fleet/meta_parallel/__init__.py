"""The layers and wrappers of tensor and pipeline parallelism."""

from paddle.distributed.fleet.layers.mpu.mp_layers import *
from paddle.distributed.fleet.layers.mpu.random import *
from paddle.distributed.fleet.meta_parallel.layer_descs import (
    LayerDesc,
    LocalSharedLayerDesc,
    SharedLayerDesc,
)
from paddle.distributed.fleet.meta_parallel.micro_batches import PipelineDatasetPreprocessor
from paddle.distributed.fleet.meta_parallel.pipeline_layer import PipelineLayer
from paddle.distributed.fleet.meta_parallel.pipeline_parallel import NoPipelineParallel, PipelineParallel
from paddle.distributed.fleet.meta_parallel.wrappers import MetaParallelBase, ShardingParallel, TensorParallel
