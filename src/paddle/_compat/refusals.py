"""Names that toolkits import for work that paddlewheel does not do. Each refuses when it is used."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NoReturn

from paddlewheel.support.errors import Unimplemented


def _refusal(name: str, reason: str) -> Callable[..., NoReturn]:
    def refuse(*args: Any, **kwargs: Any) -> NoReturn:
        """Not available: raises NotImplementedError."""
        raise Unimplemented(reason, name)

    refuse.__name__ = refuse.__qualname__ = name
    return refuse


_NO_EXTENSIONS = "C++ and CUDA extensions cannot be built or loaded; write the op in Python, or as a PyLayer"
_NO_EXPERT_KERNELS = "this belongs to one model's GPU kernels; route tokens with `nn.functional.moe_permute`"
_NO_OFFLOADING = "tensors are not moved in the background; use `Tensor.cpu`"

async_offload = _refusal("async_offload", _NO_OFFLOADING)
async_offload_with_offset = _refusal("async_offload_with_offset", _NO_OFFLOADING)
create_async_load = _refusal("create_async_load", _NO_OFFLOADING)
build_src_rank_and_local_expert_id = _refusal("build_src_rank_and_local_expert_id", _NO_EXPERT_KERNELS)
cal_aux_loss = _refusal("cal_aux_loss", _NO_EXPERT_KERNELS)
expand_modality_expert_id = _refusal("expand_modality_expert_id", _NO_EXPERT_KERNELS)
int_bincount = _refusal("int_bincount", _NO_EXPERT_KERNELS)
moe_combine = _refusal("moe_combine", _NO_EXPERT_KERNELS)
moe_gate_dispatch = _refusal("moe_gate_dispatch", _NO_EXPERT_KERNELS)
moe_gate_dispatch_and_quant = _refusal("moe_gate_dispatch_and_quant", _NO_EXPERT_KERNELS)
moe_gate_dispatch_partial_nosoftmaxtopk = _refusal(
    "moe_gate_dispatch_partial_nosoftmaxtopk", _NO_EXPERT_KERNELS
)
moe_gate_dispatch_permute = _refusal("moe_gate_dispatch_permute", _NO_EXPERT_KERNELS)
fused_partial_rope = _refusal("fused_partial_rope", "use `fused_rotary_position_embedding` on a slice")
masked_multihead_attention = _refusal(
    "masked_multihead_attention", "decode with `scaled_dot_product_attention` or `fused_multi_transformer`"
)

CppExtension = _refusal("CppExtension", _NO_EXTENSIONS)
CUDAExtension = _refusal("CUDAExtension", _NO_EXTENSIONS)
load = _refusal("load", _NO_EXTENSIONS)
setup = _refusal("setup", _NO_EXTENSIONS)
OldIrGuard = _refusal("OldIrGuard", "`.pdmodel` files are only read; export in the default format, PIR")


def _refusing_class(name: str, reason: str) -> type:
    """For a name that toolkits subclass as they are imported."""
    return type(name, (), {"__new__": _refusal(name, reason), "__doc__": "Not available."})


_NO_SERVERS = "it is part of training with parameter servers; use paddle.io.DataLoader and DataParallel"

FLClient = _refusing_class("FLClient", _NO_SERVERS)
FleetUtil = _refusing_class("FleetUtil", _NO_SERVERS)
HDFSClient = _refusing_class("HDFSClient", _NO_SERVERS)
LocalFS = _refusing_class("LocalFS", _NO_SERVERS)
MultiSlotDataGenerator = _refusing_class("MultiSlotDataGenerator", _NO_SERVERS)
MultiSlotStringDataGenerator = _refusing_class("MultiSlotStringDataGenerator", _NO_SERVERS)
PaddleCloudRoleMaker = _refusing_class("PaddleCloudRoleMaker", _NO_SERVERS)
TreeIndex = _refusing_class("TreeIndex", _NO_SERVERS)
wait_server_ready = _refusal("wait_server_ready", _NO_SERVERS)

_NO_TENSOR_PARALLELISM = "layers cannot be split over several ranks; use Linear and DataParallel"
_NO_PASSES = "there are no passes over the old static graph; quantise the Layer with paddle.quantization"

ColumnParallelLinear = _refusing_class("ColumnParallelLinear", _NO_TENSOR_PARALLELISM)
RowParallelLinear = _refusing_class("RowParallelLinear", _NO_TENSOR_PARALLELISM)
QuantizedColumnParallelLinear = _refusing_class("QuantizedColumnParallelLinear", _NO_TENSOR_PARALLELISM)
QuantizedRowParallelLinear = _refusing_class("QuantizedRowParallelLinear", _NO_TENSOR_PARALLELISM)
IrGraph = _refusing_class("IrGraph", _NO_PASSES)
AddQuantDequantForInferencePass = _refusing_class("AddQuantDequantForInferencePass", _NO_PASSES)
AddQuantDequantPass = _refusing_class("AddQuantDequantPass", _NO_PASSES)
AddQuantDequantPassV2 = _refusing_class("AddQuantDequantPassV2", _NO_PASSES)
ConvertToInt8Pass = _refusing_class("ConvertToInt8Pass", _NO_PASSES)
OutScaleForInferencePass = _refusing_class("OutScaleForInferencePass", _NO_PASSES)
OutScaleForTrainingPass = _refusing_class("OutScaleForTrainingPass", _NO_PASSES)
PostTrainingQuantization = _refusing_class("PostTrainingQuantization", _NO_PASSES)
PostTrainingQuantizationProgram = _refusing_class("PostTrainingQuantizationProgram", _NO_PASSES)
QuantWeightPass = _refusing_class("QuantWeightPass", _NO_PASSES)
QuantizationFreezePass = _refusing_class("QuantizationFreezePass", _NO_PASSES)
QuantizationTransformPass = _refusing_class("QuantizationTransformPass", _NO_PASSES)
QuantizationTransformPassV2 = _refusing_class("QuantizationTransformPassV2", _NO_PASSES)
WeightQuantization = _refusing_class("WeightQuantization", _NO_PASSES)
load_variable_data = _refusal("load_variable_data", _NO_PASSES)
OPS_OF_QUANTIZATION_PASSES: dict[str, Any] = {}
"""The ops that those passes can quantise, which PaddleSlim lists as it is imported."""
