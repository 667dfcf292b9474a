"""Where a predictor's model is, and the switches that deployment scripts set."""

from __future__ import annotations

import copy
import operator
import os
from collections.abc import Callable, Iterable
from typing import Any, NoReturn, TypeAlias

from paddle.device import CPUPlace, CUDAPlace, Place
from paddle.inference.kinds import PrecisionType
from paddlewheel.formats.model import Stored, find_model
from paddlewheel.support.errors import InvalidArgument, Unimplemented

PathLike: TypeAlias = str | os.PathLike[str]

_DEFAULT_HINTS = {"onednn": True, "ir_optim": True, "log": True}


def _switch(hint: str) -> Callable[..., None]:
    def switch(self: Config, x: bool = True) -> None:
        """A hint, without effect on how the model runs."""
        self._hints[hint] = bool(x)

    return switch


def _setter(hint: str, value: bool) -> Callable[[Config], None]:
    def set(self: Config) -> None:
        """A hint, without effect on how the model runs."""
        self._hints[hint] = value

    return set


def _getter(hint: str) -> Callable[[Config], bool]:
    return lambda self: bool(self._hints.get(hint))


def _ignored(self: object, *args: Any, **kwargs: Any) -> None:
    """A hint about passes and caches that paddlewheel does not have."""


def _refusal(what: str) -> Callable[..., NoReturn]:
    def refuse(self: Config, *args: Any, **kwargs: Any) -> NoReturn:
        """Not available: raises NotImplementedError."""
        raise Unimplemented(
            f"{what} is not available: a predictor runs its own kernels, in its model's dtypes"
        )

    return refuse


def _never(self: Config) -> bool:
    """False, since it cannot be turned on."""
    return False


class PassStrategy:
    """Names of Paddle's passes. The compiler here has passes of its own, and does not read them."""

    def __init__(self, passes: Iterable[str] = ()) -> None:
        self.set_passes(passes)

    def set_passes(self, passes: Iterable[str]) -> None:
        self._names = list(passes)

    def append_pass(self, name: str) -> None:
        self._names.append(name)

    def insert_pass(self, index: int, name: str) -> None:
        self._names.insert(index, name)

    def delete_pass(self, name: str) -> None:
        self._names = [other for other in self._names if other != name]

    def all_passes(self) -> list[str]:
        return list(self._names)


class Config:
    """Names a model: `Config(program, weights)`, `Config(folder, prefix)`, `Config(folder)` or a copy.

    Switches for oneDNN, passes, logging and memory are hints, and change no result.
    """

    Precision = PrecisionType
    Float32, Half = PrecisionType.Float32, PrecisionType.Half
    Int8, Bfloat16 = PrecisionType.Int8, PrecisionType.Bfloat16

    def __init__(self, model: Config | PathLike | None = None, params: PathLike | None = None, /) -> None:
        self._folder = self._program = self._params = ""
        self._buffers: tuple[bytes, bytes] | None = None
        self._place: Place = CPUPlace()
        self._threads: int | None = None
        self._profiles, self._passes = False, PassStrategy()
        self._hints: dict[str, Any] = dict(_DEFAULT_HINTS)
        if isinstance(model, Config):
            vars(self).update(vars(model), _hints=dict(model._hints), _passes=copy.deepcopy(model._passes))
        elif model is not None:
            self.set_model(model, params)

    def set_model(self, model: PathLike, params: PathLike | None = None, /) -> None:
        """Name the model as the constructor does."""
        self._folder, self._program, self._params, self._buffers = "", "", "", None
        if params is None:
            self._folder = os.fspath(model)
        elif os.path.isdir(model):
            prefix = os.path.join(model, params)
            self._program = prefix + (".pdmodel" if _has_only_legacy(prefix) else ".json")
            self._params = prefix + ".pdiparams"
        else:
            self._program, self._params = os.fspath(model), os.fspath(params)

    def set_model_buffer(self, program: bytes, program_size: int, params: bytes, params_size: int, /) -> None:
        """Take the model from the contents of its two files."""
        if not (0 <= program_size <= len(program) and 0 <= params_size <= len(params)):
            raise InvalidArgument(
                f"the sizes are {program_size} and {params_size}, but the buffers hold {len(program)} and "
                f"{len(params)} bytes",
                "set_model_buffer",
            )
        self._buffers = bytes(program[:program_size]), bytes(params[:params_size])

    def set_prog_file(self, path: PathLike, /) -> None:
        """Name the `.json` or `.pdmodel` file."""
        self._program = os.fspath(path)

    def set_params_file(self, path: PathLike, /) -> None:
        """Name the `.pdiparams` file."""
        self._params = os.fspath(path)

    def model_dir(self) -> str:
        """The folder, if the model was named by that alone."""
        return self._folder

    def prog_file(self) -> str:
        """The path of the program."""
        return self._program

    def params_file(self) -> str:
        """The path of the weights."""
        return self._params

    def model_from_memory(self) -> bool:
        """Whether the model was given by `set_model_buffer`."""
        return self._buffers is not None

    def _stored(self) -> tuple[Stored, Stored | None]:
        """The program and the weights."""
        if self._buffers is not None:
            return self._buffers
        if self._program:
            return self._program, self._params or None
        if not self._folder:
            raise InvalidArgument("the Config names no model; call set_model", "create_predictor")
        return find_model(self._folder)

    def set_cpu_math_library_num_threads(self, count: int, /) -> None:
        """Have each run use at most this many threads. Without this call, it may use all the cores."""
        self._threads = max(operator.index(count), 1)

    def cpu_math_library_num_threads(self) -> int:
        """The count that was asked for, or as in Paddle 1."""
        return self._threads or 1

    def enable_use_gpu(
        self,
        memory_pool_init_size_mb: int,
        device_id: int = 0,
        precision_mode: PrecisionType = PrecisionType.Float32,
    ) -> None:
        """Run on a GPU. The size of the pool is a hint: memory is taken as it is needed."""
        if precision_mode != PrecisionType.Float32:
            raise Unimplemented(
                "a predictor computes in its model's dtypes, so `precision_mode` must be Float32"
            )
        self._place, self._hints["gpu_memory_mb"] = CUDAPlace(device_id), memory_pool_init_size_mb

    def disable_gpu(self) -> None:
        """Run on the CPU, which is the default."""
        self._place = CPUPlace()

    def use_gpu(self) -> bool:
        """Whether `enable_use_gpu` is in force."""
        return self._place.is_gpu_place()

    def gpu_device_id(self) -> int:
        """The number that `enable_use_gpu` was given."""
        return self._place._gpu or 0

    def memory_pool_init_size_mb(self) -> int:
        """The size that `enable_use_gpu` was given."""
        return self._hints.get("gpu_memory_mb", 100)

    def enable_profile(self) -> None:
        """Have a predictor print how long its runs took, by the shapes of their inputs, when it ends."""
        self._profiles = True

    def pass_builder(self) -> PassStrategy:
        """The list of Paddle's passes to run. It is a hint, and starts empty."""
        return self._passes

    def glog_info_disabled(self) -> bool:
        """Whether `disable_glog_info` was called. A predictor logs nothing either way."""
        return not self._hints["log"]

    def summary(self) -> str:
        """The model's files and the hints, one to a line."""
        files = {"model_dir": self._folder, "model_file": self._program, "params_file": self._params}
        rows = {name: path for name, path in files.items() if path} | self._hints
        rows["cpu_math_thread"] = self._threads or "all"
        return "\n".join(f"{name:24}{value}" for name, value in rows.items())

    enable_mkldnn = enable_onednn = _setter("onednn", True)
    disable_mkldnn = disable_onednn = _setter("onednn", False)
    mkldnn_enabled = onednn_enabled = _getter("onednn")
    disable_glog_info = _setter("log", False)
    switch_ir_optim, ir_optim = _switch("ir_optim"), _getter("ir_optim")
    enable_new_ir, new_ir_enabled = _switch("new_ir"), _getter("new_ir")
    switch_use_feed_fetch_ops, use_feed_fetch_ops_enabled = _switch("feed_fetch"), _getter("feed_fetch")
    switch_specify_input_names, specify_input_name = _switch("input_names"), _getter("input_names")
    enable_new_executor, enable_memory_optim = _switch("new_executor"), _switch("memory_optim")
    enable_cinn = _setter("cinn", True)

    delete_pass = enable_custom_passes = set_optimization_level = switch_ir_debug = _ignored
    set_mkldnn_cache_capacity = set_onednn_cache_capacity = set_mkldnn_op = set_onednn_op = _ignored
    disable_mkldnn_fc_passes = disable_onednn_fc_passes = disable_onnxruntime = _ignored
    set_optim_cache_dir = use_optimized_model = exp_disable_mixed_precision_ops = _ignored
    exp_disable_tensorrt_ops = enable_save_optim_model = _ignored
    # These allow narrower arithmetic where it is faster. A model runs in its own dtypes.
    enable_mkldnn_bfloat16 = enable_onednn_bfloat16 = set_bfloat16_op = _ignored
    enable_mkldnn_int8 = enable_onednn_int8 = _ignored

    enable_xpu, enable_ipu = _refusal("an XPU"), _refusal("an IPU")
    enable_custom_device = _refusal("a custom device")
    enable_tensorrt_engine = collect_shape_range_info = _refusal("TensorRT")
    set_trt_dynamic_shape_info = enable_tuned_tensorrt_dynamic_shape = _refusal("TensorRT")
    enable_openvino_engine, enable_onnxruntime = _refusal("OpenVINO"), _refusal("ONNX Runtime")

    use_xpu = tensorrt_engine_enabled = openvino_engine_enabled = onnxruntime_enabled = _never
    mkldnn_int8_enabled = onednn_int8_enabled = shape_range_info_collected = _never
    tensorrt_dynamic_shape_enabled = tuned_tensorrt_dynamic_shape = tensorrt_dla_enabled = _never


def _has_only_legacy(prefix: str) -> bool:
    return os.path.exists(prefix + ".pdmodel") and not os.path.exists(prefix + ".json")
