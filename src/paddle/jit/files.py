"""Saving layers and functions as model files, and loading those."""

from __future__ import annotations

import glob
import os
import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from paddle._arguments import check_options
from paddle.jit.api import StaticFunction, StaticMethod
from paddle.jit.export import example_call, export_model, leaves_out_inputs, tensor_specs
from paddle.jit.translated_layer import TranslatedLayer
from paddle.nn import Layer
from paddlewheel.formats.model import (
    PROGRAM_SUFFIXES,
    WEIGHTS_SUFFIX,
    SavedModel,
    find_model,
    is_program,
    load_model,
)
from paddlewheel.formats.saving import Combined, as_prefix, save_models
from paddlewheel.ir.graph import dependencies
from paddlewheel.ir.op import Effect
from paddlewheel.recording.recorder import Recorder
from paddlewheel.recording.replay import rebuild
from paddlewheel.support.errors import InvalidArgument, Unimplemented
from paddlewheel.support.tracebacks import api_boundary

__all__ = ["load", "save"]

_OPTIONS = (
    "output_spec",
    "with_hook",
    "skip_forward",
    "input_names_after_prune",
    "combine_params",
    "separate_parameters",
    "clip_extra",
    "skip_prune_program",
)


@api_boundary
def save(
    layer: Any, path: str | os.PathLike[str], input_spec: Sequence[Any] | None = None, **configs: Any
) -> None:
    """Write a Layer or a function to `{path}.json` and `{path}.pdiparams`.

    Call `eval()` first: dropout and batch norms are put in test mode, but `self.training` is read as it is.

    Other methods under `to_static` go to `{path}.{method}.json`. `output_spec` lists the positions of the
    outputs to keep, and `input_names_after_prune` the inputs. `skip_forward=True` leaves out `forward`.
    `separate_parameters` writes a folder with a file for each. `combine_params` puts the weights of all
    methods in `{path}.pdiparams`, and the results of `to_static(property=True)` in `{path}.meta`.
    `clip_extra` and `skip_prune_program` are hints, and as in Paddle the layer's hooks are saved whatever
    `with_hook` says.
    """
    check_options(configs, _OPTIONS, "jit.save")
    prefix = as_prefix(path, "jit.save")
    export = partial(export_model, layer, is_pure=False)
    models = {f"{prefix}.{name}": export(method=name) for name in _other_methods(layer)}
    if not configs.get("skip_forward"):
        model = export(input_spec, configs.get("output_spec"))
        names = configs.get("input_names_after_prune")
        if names is None and input_spec and leaves_out_inputs(getattr(layer, "forward", layer), input_spec):
            names = [spec.name for spec in tensor_specs(input_spec)] or _needed_inputs(model)
        models[prefix] = model if names is None else _with_inputs(model, names)
    if not models:
        raise InvalidArgument("`skip_forward` leaves no method to save", "jit.save")
    separately = bool(configs.get("separate_parameters"))
    if separately and len(models) > 1:
        raise Unimplemented(
            "the option `separate_parameters` is not supported for several methods", "jit.save"
        )
    if getattr(layer, "training", False) and any(map(_is_random, models.values())):
        warnings.warn(
            "the layer is saved in training mode, and draws random numbers; call eval()", stacklevel=3
        )
    is_combined = configs.get("combine_params") and not separately
    save_models(models, separately, Combined(prefix, _properties(layer)) if is_combined else None)


def load(path: str | os.PathLike[str], **configs: Any) -> TranslatedLayer:
    """Read a model as a layer. `path` is its files' prefix, or their folder.

    In a folder, `model_filename` and `params_filename` name the files; the program's default is `__model__`.
    """
    check_options(configs, ("model_filename", "params_filename"), "jit.load")
    files = {} if any(configs.values()) else _method_files(Path(path))
    models = {method: load_model(*pair) for method, pair in files.items()}
    if not files or any(os.path.isfile(os.fsdecode(path) + suffix) for suffix in PROGRAM_SUFFIXES):
        models = {
            "forward": load_model(*find_model(path, **configs), siblings=list(models.values())),
            **models,
        }
    return TranslatedLayer(models)


def _is_random(model: SavedModel) -> bool:
    """Whether the model draws random numbers.

    It is recorded again, because an op that was put in test mode keeps its effect until then.
    """
    return bool(model.block.effects) and Effect.RANDOM in rebuild(model.block, recorder=Recorder()).effects


def _other_methods(layer: Any) -> list[str]:
    if isinstance(layer, TranslatedLayer):
        return [name for name in layer._methods if name != "forward"]
    methods = _converted_methods(layer).items()
    return [name for name, x in methods if name != "forward" and not x.is_property and example_call(x)]


def _converted_methods(layer: Any) -> dict[str, StaticFunction | StaticMethod]:
    tables = [vars(layer), *map(vars, type(layer).__mro__)] if isinstance(layer, Layer) else []
    found = {name for table in tables for name, x in table.items() if isinstance(x, StaticFunction)}
    members = {name: getattr(layer, name) for name in sorted(found)}
    return {name: x for name, x in members.items() if isinstance(x, StaticFunction | StaticMethod)}


def _properties(layer: Any) -> bytes:
    from paddlewheel.formats.properties import encode_properties  # protobuf is slow to import

    methods = _converted_methods(layer).items()
    return encode_properties({f"{type(layer).__name__}.{name}": x() for name, x in methods if x.is_property})


def _method_files(prefix: Path) -> dict[str, tuple[str, str]]:
    """The program and weights files of each method but `forward`. Other files may have such names too."""
    found = {}
    for file in sorted(prefix.parent.glob(f"{glob.escape(prefix.name)}.*")):
        method = file.stem.removeprefix(f"{prefix.name}.")
        is_method = (
            file.stem != prefix.name and method.isidentifier() and not hasattr(TranslatedLayer, method)
        )
        if is_method and is_program(file) and (method not in found or file.suffix == ".json"):
            found[method] = str(file), str(file.with_suffix(WEIGHTS_SUFFIX))
    return found


def _needed_inputs(model: SavedModel) -> list[str]:
    block = model.block
    sources = set(dependencies(block.operations, block.results, ())[1])
    return [name for name, x in zip(model.inputs, block.arguments) if x in sources]


def _with_inputs(model: SavedModel, names: Sequence[str]) -> SavedModel:
    """`model` with only the inputs of these names. Its outputs must not need the others."""
    block = model.block
    dropped = {x for name, x in zip(model.inputs, block.arguments) if name not in names}
    needed = [name for name in _needed_inputs(model) if name not in names]
    if needed or not set(names) <= set(model.inputs):
        raise InvalidArgument(
            f"`input_names_after_prune` is {names}, but must be among {list(model.inputs)} and keep {needed}",
            "jit.save",
        )
    block = replace(block, arguments=tuple(x for x in block.arguments if x not in dropped))
    return replace(model, block=block, inputs=tuple(name for name in model.inputs if name in names))
