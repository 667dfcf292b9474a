"""Names that toolkits import for work that paddlewheel does not do. Each refuses when it is used."""

from __future__ import annotations

from typing import Any

from paddle._compat.refusing import refusal, refusing_class

_NO_EXTENSIONS = "C++ and CUDA extensions cannot be built or loaded; write the op in Python, or as a PyLayer"
_NO_EXPERT_KERNELS = "this belongs to one model's GPU kernels; route tokens with `moe_gate_dispatch`"
_NO_SHARING = "GPU memory is not lent to other processes; save checkpoints from the one that trains"
_NO_OFFLOADING = "part of a tensor cannot be offloaded; use `async_offload`"

async_offload_with_offset = refusal("async_offload_with_offset", _NO_OFFLOADING)
moe_gate_dispatch_and_quant = refusal("moe_gate_dispatch_and_quant", _NO_EXPERT_KERNELS)
moe_gate_dispatch_permute = refusal("moe_gate_dispatch_permute", _NO_EXPERT_KERNELS)
fused_partial_rope = refusal("fused_partial_rope", "use `fused_rotary_position_embedding` on a slice")
masked_multihead_attention = refusal(
    "masked_multihead_attention", "decode with `scaled_dot_product_attention` or `fused_multi_transformer`"
)

CppExtension = refusal("CppExtension", _NO_EXTENSIONS)
CUDAExtension = refusal("CUDAExtension", _NO_EXTENSIONS)
load = refusal("load", _NO_EXTENSIONS)
setup = refusal("setup", _NO_EXTENSIONS)
BuildExtension = refusing_class("BuildExtension", _NO_EXTENSIONS)
load_op_meta_info_and_register_op = refusal("load_op_meta_info_and_register_op", _NO_EXTENSIONS)
_import_module_from_library = refusal("_import_module_from_library", _NO_EXTENSIONS)
_jit_compile = refusal("_jit_compile", _NO_EXTENSIONS)
CUDA_HOME = None
"""Where the compiler for CUDA extensions is: as in Paddle's CPU build, nowhere."""

FusionStorageHelper = refusing_class("FusionStorageHelper", _NO_SHARING)
_share_tensor_ipc_meta = refusal("_share_tensor_ipc_meta", _NO_SHARING)
switch_job_schedule_profiler = refusal(
    "switch_job_schedule_profiler", "it times automatic parallelism; use `paddle.profiler.Profiler`"
)
OldIrGuard = refusal("OldIrGuard", "`.pdmodel` files are only read; export in the default format, PIR")


_NO_TENSOR_PARALLELISM = "a layer that is split over ranks cannot be quantised; quantise the whole model"
_NO_PASSES = "there are no passes over the old static graph; quantise the Layer with paddle.quantization"

QuantizedColumnParallelLinear = refusing_class("QuantizedColumnParallelLinear", _NO_TENSOR_PARALLELISM)
QuantizedRowParallelLinear = refusing_class("QuantizedRowParallelLinear", _NO_TENSOR_PARALLELISM)
IrGraph = refusing_class("IrGraph", _NO_PASSES)
AddQuantDequantForInferencePass = refusing_class("AddQuantDequantForInferencePass", _NO_PASSES)
AddQuantDequantPass = refusing_class("AddQuantDequantPass", _NO_PASSES)
AddQuantDequantPassV2 = refusing_class("AddQuantDequantPassV2", _NO_PASSES)
ConvertToInt8Pass = refusing_class("ConvertToInt8Pass", _NO_PASSES)
OutScaleForInferencePass = refusing_class("OutScaleForInferencePass", _NO_PASSES)
OutScaleForTrainingPass = refusing_class("OutScaleForTrainingPass", _NO_PASSES)
PostTrainingQuantization = refusing_class("PostTrainingQuantization", _NO_PASSES)
PostTrainingQuantizationProgram = refusing_class("PostTrainingQuantizationProgram", _NO_PASSES)
QuantWeightPass = refusing_class("QuantWeightPass", _NO_PASSES)
QuantizationFreezePass = refusing_class("QuantizationFreezePass", _NO_PASSES)
QuantizationTransformPass = refusing_class("QuantizationTransformPass", _NO_PASSES)
QuantizationTransformPassV2 = refusing_class("QuantizationTransformPassV2", _NO_PASSES)
WeightQuantization = refusing_class("WeightQuantization", _NO_PASSES)
load_variable_data = refusal("load_variable_data", _NO_PASSES)
OPS_OF_QUANTIZATION_PASSES: dict[str, Any] = {}
"""The ops that those passes can quantise, which PaddleSlim lists as it is imported."""
