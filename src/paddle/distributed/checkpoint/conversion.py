"""Running the statements of an `aoa_config`, which turn one layout of weights into another."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from paddle.distributed.checkpoint.lazy_tensor import LazyTensor, concatenate
from paddle.distributed.checkpoint.statements import NOTHING, Statement, parse
from paddlewheel.ir.dtypes import as_dtype
from paddlewheel.support.errors import InvalidArgument, NotFound, PaddleError

AoaConfig: TypeAlias = Mapping[str, Any] | None

Value: TypeAlias = LazyTensor | PaddleError | None
"""None is a tensor that is left out on purpose. An error is raised only if the tensor is asked for."""

_PER_ELEMENT = ".w_0", ".moment1_0", ".moment2_0"
_PER_PARAMETER = ".beta1_pow_acc_0", ".beta2_pow_acc_0"
"""The endings that `Optimizer.sharded_state_dict` adds to the key of a parameter."""


class Conversion:
    """The tensors that `statements` make of `sources`.

    `target_shards` has the number of blocks of each tensor that will be loaded. With `only_names`, each
    statement passes its first input on unchanged.
    """

    def __init__(
        self,
        sources: Mapping[str, LazyTensor],
        aoa_config: AoaConfig,
        target_shards: Mapping[str, int],
        only_names: bool = False,
        may_cast: bool = True,
    ) -> None:
        self.values: dict[str, Value] = dict(sources)
        self.assigned: set[str] = set()
        self._consumed: set[str] = set()
        self._only_names, self._may_cast = only_names, may_cast
        statements = _expanded(aoa_config or {}, list(sources))
        for statement, shards in zip(statements, _final_shards(statements, target_shards)):
            self._run(statement, shards)

    def results(self) -> dict[str, LazyTensor]:
        """The tensors that no later statement has used, by name."""
        found = {key: required(self.values, key) for key in sorted(self.values.keys() - self._consumed)}
        return {key: tensor for key, tensor in found.items() if tensor is not None}

    def _run(self, statement: Statement, shards: int) -> None:
        sources, targets = ([x.name for x in side] for side in (statement.inputs, statement.outputs))
        results: Sequence[Value]
        try:
            if NOTHING in sources or targets == [NOTHING]:
                results = [None] * len(targets)
            else:
                results = self._results(statement, [required(self.values, key) for key in sources], shards)
        except PaddleError as error:
            results = [type(error)(f"{error.args[0]}, in {statement.text!r}")] * len(targets)
        if targets == [NOTHING]:
            self.values.update(dict.fromkeys(sources))
            self.assigned.update(sources)
        self._consumed.update(sources)
        for key, value in zip(targets, results):
            if key != NOTHING:
                self.values[key] = value
                self.assigned.add(key)
                self._consumed.discard(key)

    def _results(self, statement: Statement, inputs: list[Any], shards: int) -> Sequence[Value]:
        if None in inputs or self._only_names:
            return [None if None in inputs else inputs[0]] * len(statement.outputs)
        tensors = [x.permuted(()) if at.is_transposed else x for x, at in zip(inputs, statement.inputs)]
        tensors = _regrouped(statement, tensors, shards)
        if (order := statement.permutation) is not None:
            tensors = [x.permuted(order) for x in tensors]
        if self._may_cast and (dtype := statement.options.get("dtype", statement.options.get("dst_dtype"))):
            tensors = [x.cast(as_dtype(dtype)) for x in tensors]
        return [x.permuted(()) if at.is_transposed else x for x, at in zip(tensors, statement.outputs)]


def required(values: Mapping[str, Value], key: str) -> LazyTensor | None:
    value = values.get(key, NotFound(f"there is no tensor {key!r}"))
    if isinstance(value, PaddleError):
        raise value
    return value


def converted_for_loading(
    sources: Mapping[str, LazyTensor], aoa_config: AoaConfig, target_shards: Mapping[str, int]
) -> dict[str, Value]:
    """All that can be loaded. What a statement says of a parameter holds for its optimizer's state too."""
    direct = Conversion(sources, aoa_config, target_shards)
    values = dict(direct.values)
    for ending in (*_PER_ELEMENT, *_PER_PARAMETER):
        if shards := _ending_with(ending, target_shards):
            only_names = ending in _PER_PARAMETER
            state = Conversion(_ending_with(ending, sources), aoa_config, shards, only_names, may_cast=False)
            values |= {
                key + ending: state.values[key]
                for key in state.assigned
                if key + ending not in direct.assigned
            }
    return values


def _ending_with(ending: str, entries: Mapping[str, Any]) -> dict[str, Any]:
    return {key.removesuffix(ending): value for key, value in entries.items() if key.endswith(ending)}


def _expanded(aoa_config: Mapping[str, Any], source_keys: list[str]) -> list[Statement]:
    """The statements in the order in which they run, with numbers for their placeholders."""
    if unknown := aoa_config.keys() - {"aoa_statements", "aoa_config_reverse"}:
        raise InvalidArgument(f"`aoa_config` takes 'aoa_statements', but has {min(unknown)!r}")
    statements = list(map(parse, aoa_config.get("aoa_statements", ())))
    if not aoa_config.get("aoa_config_reverse"):
        # As in Paddle, a placeholder stands only for the numbers in the sources' own keys.
        return [instance for statement in statements for instance in statement.instances(source_keys)]
    expanded, keys = [], dict.fromkeys(source_keys)
    for statement in reversed(statements):
        for instance in list(statement.inverse().instances(keys)):
            expanded.append(instance)
            keys.update(dict.fromkeys(x.name for x in instance.outputs))
    return expanded


def _final_shards(statements: list[Statement], target_shards: Mapping[str, int]) -> list[int]:
    """For each statement, the number of blocks of the target that its result becomes by further renaming."""
    shards, counts = dict(target_shards), []
    for statement in reversed(statements):
        counts.append(shards.get(statement.outputs[0].name, 1))
        if len(statement.inputs) == len(statement.outputs) and statement.outputs[0].name in shards:
            shards[statement.inputs[0].name] = counts[-1]
    return counts[::-1]


def _regrouped(statement: Statement, tensors: list[LazyTensor], target_shards: int) -> list[LazyTensor]:
    """Split or join tensors.

    A fused weight is a row of equal groups, each with a slice of every section, such as gate and up. There
    is a group for each tensor-parallel rank, or under `fused_qkv` for each key-value head.
    """
    count = max(len(statement.inputs), len(statement.outputs))
    if statement.fusion is None and count == 1:
        return tensors
    ratios, source_groups, target_groups = [1] * count, 1, 1
    if statement.fusion is not None:
        ratios, source_groups, target_groups = [1, 1], math.prod(tensors[0].shards), target_shards
    if statement.fusion in ("fused_qkv", "fused_qkv_old"):
        heads, groups = _number(statement, "num_heads"), _number(statement, "num_key_value_groups")
        if not 0 < groups <= heads or heads % groups:
            raise InvalidArgument(f"{heads} heads do not form {groups} equal groups")
        ratios = [heads // groups, 1, 1]
        if statement.fusion == "fused_qkv":
            source_groups = target_groups = groups
    if count not in (1, len(ratios)):
        raise InvalidArgument(f"{statement.fusion} has {len(ratios)} sections, not {count}")
    if "axis" in statement.options or not statement.fusion:
        axis = _number(statement, "axis")
    else:  # a weight that stays fused is regrouped along the axis that was split, even after a transpose
        axis = 0 if count == 1 and tensors[0].shards[:1] > (1,) else 1
    if len(tensors) == 1:
        rows = [group.split(axis, ratios) for group in tensors[0].split(axis, [1] * source_groups)]
        tensors = [concatenate(section, axis) for section in zip(*rows)]
    if len(statement.outputs) == 1:
        columns = [section.split(axis, [1] * target_groups) for section in tensors]
        tensors = [concatenate((x for group in zip(*columns) for x in group), axis)]
    return tensors


def _number(statement: Statement, option: str) -> int:
    if not (text := statement.options.get(option, "")).removeprefix("-").isdecimal():
        raise InvalidArgument(f"an integer is needed as `{option}`")
    return int(text)
