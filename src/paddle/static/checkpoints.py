"""The variables of static programs in files."""

from __future__ import annotations

import io
import os
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from paddle._arguments import check_options
from paddle.base.mode import default_main_program
from paddle.base.program import Program
from paddle.base.scope import array_for, store, stored_array
from paddle.framework import io as objects
from paddle.static.models import whole_model
from paddlewheel.formats.checkpoint import storable
from paddlewheel.formats.files import Content, replace_all
from paddlewheel.formats.model import parameter_path, read_weights
from paddlewheel.formats.pickles import write_pickle
from paddlewheel.formats.pir.writer import write_pir
from paddlewheel.formats.saving import as_prefix, write_weights
from paddlewheel.ir.graph import Array
from paddlewheel.support.errors import InvalidArgument, InvalidType, Unimplemented
from paddlewheel.tensor.tensor import Tensor

Location: TypeAlias = str | os.PathLike[str]
Predicate: TypeAlias = Callable[[Tensor], bool]


def required_program(program: object) -> Program:
    """`program`, checked; for None, the main one."""
    program = getattr(program, "_program", default_main_program() if program is None else program)
    if not isinstance(program, Program):
        raise InvalidType(f"needs a Program, but got {type(program).__name__}")
    return program


def save(program: Program, model_path: Location, protocol: int = 4, **configs: Any) -> None:
    """Write parameters to `.pdparams`, other state to `.pdopt`, and the program in test mode to `.json`."""
    check_options(configs, ("pickle_protocol",), "static.save")
    program, prefix = required_program(program), as_prefix(model_path, "static.save")
    protocol = objects.checked_protocol(configs.get("pickle_protocol") or protocol)
    files: dict[str, Content] = {}
    for suffix, variables in _variables_by_suffix(program).items():
        state = {x.name: storable(stored_array(x)) for x in variables}
        files[prefix + suffix] = partial(write_pickle, value=state, protocol=protocol)
    try:
        files[f"{prefix}.json"] = write_pir(whole_model(program.clone(for_test=True)))
    except Unimplemented as error:  # resuming needs only the state
        warnings.warn(f"{prefix}.json is left out: {error}", stacklevel=2)
        files[f"{prefix}.json"] = None
    replace_all(files)


def load(
    program: Program, model_path: Location, executor: object = None, var_list: Sequence[Tensor] | None = None
) -> None:
    """Fill the program's variables, or those of `var_list`, from what `save` or `save_vars` wrote.

    If any of them is missing or does not fit, none changes.
    """
    variables = [x for group in _variables_by_suffix(required_program(program)).values() for x in group]
    if var_list is None and not _checkpoint_files(model_path):
        var_list = program.persistables()
    state = load_program_state(model_path, var_list)
    wanted = [x for x in var_list or variables if x.name in state or x.persistable]
    if missing := [x.name for x in wanted if x.name not in state]:
        raise InvalidArgument(f"{os.fspath(model_path)} has no data for {missing}", "static.load")
    _fill(wanted, state)


def load_program_state(model_path: Location, var_list: Sequence[Tensor] | None = None) -> dict[str, Array]:
    """The arrays that `save` or `save_vars` wrote, by name. A single file of the latter needs `var_list`."""
    if files := _checkpoint_files(model_path):
        state = {name: array for file in files for name, array in _read_state(file).items()}
        return state if var_list is None else {x.name: state[x.name] for x in var_list if x.name in state}
    if var_list is not None and os.path.exists(model_path):
        return read_weights({x.name: x.tensor_type for x in var_list}, model_path)
    if not os.path.isdir(model_path):
        raise InvalidArgument(f"there is no {os.fspath(model_path)}.pdparams, and no such folder")
    records = (file for file in sorted(Path(model_path).rglob("*")) if file.is_file())
    return {x.relative_to(model_path).as_posix(): objects.load(x, return_numpy=True) for x in records}


def set_program_state(program: Program, state_dict: Mapping[str, Any]) -> None:
    """Fill those of the program's variables that `state_dict` names. If one does not fit, none changes."""
    variables = {
        x.name: x for group in _variables_by_suffix(required_program(program)).values() for x in group
    }
    if unknown := [name for name in state_dict if name not in variables]:
        warnings.warn(f"the program has no variables named {unknown}; they are skipped", stacklevel=2)
    _fill([x for name, x in variables.items() if name in state_dict], state_dict)


def save_vars(
    executor: object,
    dirname: Location | None,
    main_program: Program | None = None,
    vars: Sequence[Tensor] | None = None,
    predicate: Predicate | None = None,
    filename: str | None = None,
) -> bytes | None:
    """Write `vars`, or the variables that `predicate` picks, to a file each or all to `filename`.

    With no `dirname`, return the bytes instead.
    """
    arrays = {x.name: stored_array(x) for x in _selected_variables(main_program, vars, predicate)}
    if dirname is None:
        write_weights(arrays, stream := io.BytesIO())
        return stream.getvalue()
    groups = {filename: arrays} if filename else {name: {name: array} for name, array in arrays.items()}
    replace_all(
        {str(parameter_path(dirname, name)): partial(write_weights, group) for name, group in groups.items()}
    )
    return None


def load_vars(
    executor: object,
    dirname: Location | None,
    main_program: Program | None = None,
    vars: Sequence[Tensor] | None = None,
    predicate: Predicate | None = None,
    filename: str | bytes | None = None,
) -> None:
    """The inverse of `save_vars`. With no `dirname`, `filename` is the bytes."""
    variables = _selected_variables(main_program, vars, predicate)
    stored = Path(dirname, os.fsdecode(filename or "")) if dirname is not None else filename
    _fill(variables, read_weights({x.name: x.tensor_type for x in variables}, stored))


def _selected_variables(
    program: Program | None, vars: Sequence[Tensor] | None, predicate: Predicate | None
) -> list[Tensor]:
    return list(
        filter(predicate or (lambda _: True), required_program(program).persistables())
        if vars is None
        else vars
    )


def _variables_by_suffix(program: Program) -> dict[str, list[Tensor]]:
    """The variables for each file. An optimizer's learning rate is a plain tensor that the program uses."""
    parameters = {id(x): x for x in program.all_parameters()}
    used = (capture.outer for capture in program.recorder.captures.values())
    rates = [x for x in used if not x.persistable and x.name.startswith("learning_rate")]
    others = [x for x in program.persistables() if id(x) not in parameters]
    return {".pdparams": list(parameters.values()), ".pdopt": others + rates}


def _checkpoint_files(model_path: Location) -> list[str]:
    """The files that `save` wrote under this path, or none if there is no `.pdparams` among them."""
    prefix, suffix = os.path.splitext(path := os.fsdecode(model_path))
    prefix = prefix if suffix in (".pdparams", ".pdopt", ".pdmodel", ".json") else path
    files = [file for file in (f"{prefix}.pdparams", f"{prefix}.pdopt") if os.path.isfile(file)]
    return files if f"{prefix}.pdparams" in files else []


def _read_state(file: str) -> dict[str, Array]:
    state = objects.load(file, return_numpy=True)
    if not isinstance(state, dict):
        raise InvalidArgument(f"{file} holds a {type(state).__name__}, not a dict of arrays")
    return state


def _fill(variables: Iterable[Tensor], state: Mapping[str, Any]) -> None:
    """Store the entries of `state` in the variables, after all have been checked."""
    filled = []
    for x in variables:
        value = state[x.name]
        array = array_for(x, value) if x.persistable else np.asarray(value, x.dtype.numpy).reshape(())
        if array.shape != x.dims:
            raise InvalidArgument(
                f"{x.name} has shape {list(x.dims)}, but the state holds {list(array.shape)}"
            )
        filled.append((x, array))
    for x, array in filled:
        store(x, array)
