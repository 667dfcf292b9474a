"""Paddle's other import paths for what we define elsewhere. `paddlewheel.support.aliases` explains the rows.

Type checkers cannot see these, so a namespace that Paddle documents, such as `paddle.linalg`, is a real file
even if it only re-exports. For the same reason, our own code imports each name from its home.
"""

from __future__ import annotations

from paddle._compat.auto_parallel_aliases import AUTO_PARALLEL_ALIASES
from paddle._compat.fleet_aliases import FLEET_ALIASES
from paddlewheel.support.aliases import Alias, ExtraNames, SameModule, VirtualModule


def _with_names_of(package: str, modules: str) -> dict[str, Alias]:
    """Rows that give these modules all their package's names, which Paddle divides up in another way."""
    return {f"{package}.{module}": ExtraNames({package: "*"}) for module in modules.split()}


ALIASES: dict[str, Alias] = {
    **AUTO_PARALLEL_ALIASES,
    **FLEET_ALIASES,
    "paddle.amp.auto_cast": ExtraNames({"paddle._compat.tracer": "amp_global_state amp_state"}),
    "paddle.audio.backends.backend": VirtualModule({"paddlewheel.formats.sound": "AudioInfo"}),
    "paddle.base": ExtraNames(
        {
            "paddle.base.mode": """disable_dygraph=enable_static enable_dygraph=disable_static
                in_dygraph_mode=in_dynamic_mode in_dynamic_or_pir_mode in_pir_mode""",
            "paddle.base.param_attr": "ParamAttr",
            "paddle.device": """is_compiled_with_cinn is_compiled_with_cuda is_compiled_with_rocm
                is_compiled_with_xpu""",
            "paddle.nn.initializer": "set_global_initializer",
            "paddle.static": """BuildStrategy CompiledProgram Executor Scope Variable append_backward
                cpu_places device_guard global_scope gradients name_scope scope_guard""",
        }
    ),
    "paddle.base.backward": VirtualModule({"paddle.static": "append_backward gradients"}),
    "paddle.base.compiler": VirtualModule({"paddle.static": "BuildStrategy CompiledProgram"}),
    "paddle.base.core": ExtraNames(
        {
            "paddle._compat.hints": """_set_prim_all_enabled=use_primitives
                set_prim_eager_enabled=use_primitives""",
            "paddle._compat.tracer": "AmpLevel _has_grad _set_has_grad",
            "paddle._compat.trainers": """default_cuda_generator device_memory_stat_current_value
                device_memory_stat_peak_value size_of_dtype""",
            "paddle.device.places": "CustomPlace",
        }
    ),
    "paddle.base.dygraph": VirtualModule(
        {
            "paddle.autograd": "grad no_grad",
            "paddle.base.mode": """disable_dygraph=enable_static enable_dygraph=disable_static
                enabled=in_dynamic_mode guard=dygraph_guard""",
        }
    ),
    "paddle.base.dygraph.base": VirtualModule(
        {
            "paddle._compat.trainers": "in_to_static_mode",
            "paddle.autograd": "enable_grad grad no_grad set_grad_enabled",
        }
    ),
    "paddle.base.executor": VirtualModule({"paddle.static": "Executor global_scope scope_guard"}),
    "paddle.base.framework": VirtualModule(
        {
            "paddle.base.flags": "get_flags set_flags",
            "paddle.base.mode": """default_main_program default_startup_program program_guard use_pir_api
                in_dygraph_mode=in_dynamic_mode in_dynamic_mode in_dynamic_or_pir_mode in_pir_mode""",
            "paddle.base.parameter": "EagerParamBase",
            "paddle._compat.mode_checks": "dygraph_only non_static_only",
            "paddle._compat.hints": "_stride_in_no_check_dy2st_diff=unchecked_views",
            "paddle._compat.legacy_calls": "_create_tensor=create_result",
            "paddle._compat.tracer": "_dygraph_tracer",
            "paddle.base.program": "Block",
            "paddle.framework": "_current_expected_place _current_expected_place_=_current_expected_place",
            "paddle.pir": "Program Variable=Value",
            "paddlewheel.ir.dtypes": "convert_np_dtype_to_dtype_=as_dtype",
        }
    ),
    "paddle.base.layer_helper": VirtualModule({"paddle._compat.legacy_calls": "LayerHelper"}),
    "paddle.base.libpaddle": VirtualModule({"paddle.base.core": "*"}),
    "paddle.base.libpaddle.pir": VirtualModule({"paddle.pir": "Program Value"}),
    "paddle.base.unique_name": SameModule("paddle.utils.unique_name"),
    "paddle.common_ops_import": VirtualModule(
        {
            "paddle._compat.legacy_calls": "LayerHelper",
            "paddle.base": "ParamAttr Variable core default_main_program device_guard in_dygraph_mode",
            "paddle.base.core": "VarDesc",
            "paddle.base.data_feeder": "check_dtype check_type check_variable_and_dtype convert_dtype",
            "paddle.base.framework": "convert_np_dtype_to_dtype_",
        }
    ),
    "paddle.dataset": VirtualModule({}),
    "paddle.dataset.common": VirtualModule({"paddle.utils.download": "DATA_HOME md5file"}),
    "paddle.device": ExtraNames({"paddle.device.places": "_convert_to_place=as_place"}),
    "paddle.framework": ExtraNames(
        {
            "paddle._compat.hints": "_no_check_dy2st_diff=unchecked_views",
            "paddle._compat.legacy_calls": "LayerHelper",
            "paddle._compat.mode_checks": "dygraph_only",
            "paddle._compat.refusals": "IrGraph",
            "paddle._compat.tracer": "_dygraph_tracer",
            "paddle.autograd": "no_grad",
            "paddle.base.dygraph": "base",
            "paddle.base.framework": "_current_expected_place_",
            "paddle.base.param_attr": "ParamAttr",
        }
    ),
    "paddle.framework.io": ExtraNames({"paddle.base.parameter": "EagerParamBase"}),
    "paddle.framework.io_utils": VirtualModule({"paddle.static": "Variable"}),
    "paddle.framework.recall_error": VirtualModule(
        {"paddle._compat.trainers": "AADIFF_ERROR LOSS_INF_ERROR LOSS_NAN_ERROR SHARDING_PAD_NON_ZERO_ERROR"}
    ),
    "paddle.hapi.static_flops": VirtualModule({"paddle._tables": "Table"}),
    "paddle.incubate.multiprocessing": VirtualModule({"multiprocessing": "*"}),
    "paddle.incubate.nn.functional": ExtraNames(
        {
            "paddle._compat.refusals": """fused_partial_rope masked_multihead_attention
                moe_gate_dispatch_and_quant moe_gate_dispatch_permute"""
        }
    ),
    "paddle.incubate.tensor": VirtualModule({}),
    "paddle.incubate.tensor.manipulation": VirtualModule(
        {
            "paddle._compat.refusals": "async_offload_with_offset",
            "paddle.incubate.offloading": "async_offload create_async_load",
        }
    ),
    "paddle.io.dataloader.dataloader_iter": VirtualModule({"paddle.io.reader": "_DataLoaderIterBase=Epoch"}),
    "paddle.io.reader": ExtraNames({"paddle._compat.hints": "use_pinned_memory"}),
    "paddle.jit.api": ExtraNames({"paddle._compat.hints": "set_dynamic_shape"}),
    "paddle.jit.marker": VirtualModule({"paddle._compat.hints": "unified", "paddle.jit": "not_to_static"}),
    "paddle.nn.clip": ExtraNames({"paddlewheel.ops.linalg.vector_norms": "_squared_l2_norm=squared_l2_norm"}),
    **_with_names_of("paddle.nn.functional", "activation common conv input loss norm pooling vision"),
    **_with_names_of("paddle.nn.layer", "activation common conv loss norm pooling rnn transformer vision"),
    "paddle.nn.initializer.constant": VirtualModule(
        {"paddle.nn.initializer": "Constant ConstantInitializer"}
    ),
    "paddle.nn.layer.layers": ExtraNames(
        {"paddle._compat.trainers": "in_declarative_mode=in_to_static_mode in_to_static_mode"}
    ),
    "paddle.nn.modules": VirtualModule({"paddle.nn": "Module"}),
    "paddle.nn.modules.container": VirtualModule({"paddle.nn": "ModuleDict ModuleList"}),
    "paddle.nn.modules.module": VirtualModule({"paddle.nn": "Module"}),
    "paddle.nn.parameter": VirtualModule({"paddle.nn": "Parameter"}),
    "paddle.nn.quant.qat.conv": VirtualModule({"paddle.nn.quant.qat": "QuantedConv2D"}),
    "paddle.nn.quant.qat.linear": VirtualModule({"paddle.nn.quant.qat": "QuantedLinear"}),
    "paddle.nn.quant.quantized_linear": ExtraNames({"paddle._compat.trainers": "_get_arch_info"}),
    "paddle.optimizer.fusion_utils": VirtualModule(
        {"paddle._compat.refusals": "FusionStorageHelper _share_tensor_ipc_meta"}
    ),
    "paddle.paddle": SameModule("paddle"),
    "paddle.pir_utils": ExtraNames({"paddle._compat.refusals": "OldIrGuard"}),
    "paddle.profiler.utils": ExtraNames({"paddle._compat.refusals": "switch_job_schedule_profiler"}),
    "paddle.quantization.ptq": VirtualModule({"paddle.quantization": "PTQ"}),
    "paddle.quantization.qat": VirtualModule({"paddle.quantization": "QAT"}),
    "paddle.reader": VirtualModule({"paddle.framework.readers": "buffered xmap_readers"}),
    "paddle.static.io": ExtraNames({"paddle.static": "load_vars save_vars"}),
    "paddle.static.quantization": VirtualModule(
        {
            "paddle._compat.refusals": """AddQuantDequantForInferencePass AddQuantDequantPass
                AddQuantDequantPassV2 ConvertToInt8Pass OutScaleForInferencePass OutScaleForTrainingPass
                PostTrainingQuantization PostTrainingQuantizationProgram QuantWeightPass
                QuantizationFreezePass QuantizationTransformPass QuantizationTransformPassV2
                WeightQuantization"""
        }
    ),
    "paddle.static.quantization.quant_config": VirtualModule(
        {
            "paddle._compat.refusals": """SUPPORT_ACT_QUANTIZATION_OP_DICT=OPS_OF_QUANTIZATION_PASSES
                SUPPORT_QUANTIZATION_OP_DICT=OPS_OF_QUANTIZATION_PASSES
                SUPPORT_WEIGHT_QUANTIZATION_OP_DICT=OPS_OF_QUANTIZATION_PASSES"""
        }
    ),
    "paddle.static.quantization.utils": VirtualModule({"paddle._compat.refusals": "load_variable_data"}),
    **_with_names_of("paddle.tensor", "creation logic manipulation math ops random search stat"),
    "paddle.utils.cpp_extension": VirtualModule(
        {
            "paddle._compat.refusals": """BuildExtension CUDAExtension CppExtension load
                load_op_meta_info_and_register_op setup"""
        }
    ),
    "paddle.utils.cpp_extension.cpp_extension": VirtualModule(
        {"paddle._compat.refusals": "BuildExtension CUDAExtension CUDA_HOME CppExtension load setup"}
    ),
    "paddle.utils.cpp_extension.extension_utils": VirtualModule(
        {
            "paddle._compat.refusals": """_import_module_from_library _jit_compile
                load_op_meta_info_and_register_op"""
        }
    ),
    "paddle.utils.download": ExtraNames(
        {"paddle._compat.downloads": "_decompress _is_a_single_dir _is_a_single_file _md5check"}
    ),
    # Not Paddle's paths, but those in pickles from release 0.1.0.
    "paddle.autograd.packing": VirtualModule({"paddle.autograd": "saved_tensors_hooks"}),
    "paddle.base.parameter": ExtraNames({"paddle": "create_parameter"}),
    "paddle.base.program": ExtraNames(
        {"paddle.base.mode": "default_main_program default_startup_program program_guard"}
    ),
}
