"""A block with unknown input sizes, optimised once for all of them, so that a new size is quick to plan."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from paddlewheel.compiler.passes.constant_folding import FoldingRecorder
from paddlewheel.compiler.pipeline import clean_up, rewrite_for_kernels, rewrite_for_sizes, simplify
from paddlewheel.compiler.segments import is_data_dependent
from paddlewheel.ir.dims import Dim, Extent, are_known, collecting_guards
from paddlewheel.ir.graph import (
    Array,
    Block,
    Operation,
    TensorType,
    Value,
    dependencies,
    extract,
    find,
    substitute,
)
from paddlewheel.recording.replay import rebuild
from paddlewheel.support.errors import PaddleError
from paddlewheel.tensor.tensor import Tensor, wrap_value

if TYPE_CHECKING:
    from paddlewheel.backend.common.interface import Backend
    from paddlewheel.compiler.plan import Plan, WeightPlan
    from paddlewheel.compiler.planner import RegionRunner


class DynamicShapeBlock:
    """Composites are lowered before their sizes are known, and the checks they cannot make become guards.

    The block is split into a part that depends on weights alone, which is planned once, and the rest.
    """

    def __init__(self, block: Block, stable: Sequence[int]) -> None:
        with collecting_guards() as guards:
            lowered = rebuild(block, recorder=FoldingRecorder(lowers=True, waits_for_sizes=False))
        self._arguments = lowered.arguments
        self._guards = list(dict.fromkeys(guards))
        self._stable = stable
        self._weight_plans: dict[object, WeightPlan] = {}
        cleaned = clean_up(lowered)
        leaves = (leaf for dim in find(Dim, self._guards) for leaf in dim.leaves())
        # The inputs' sizes alone must decide the guards and all other sizes.
        self._is_reusable = (
            all(leaf.function == "size" and leaf.operands[0] in self._arguments for leaf in leaves)
            and all(are_known(block.arguments[index].shape) for index in stable)
            and not any(is_data_dependent(each) or each.regions for each in cleaned.operations)
        )
        if self._is_reusable:
            self._invariant, self._varying = _split(rewrite_for_kernels(cleaned, stable), stable)

    def sized(self, types: Sequence[TensorType]) -> Block | None:
        """The varying part, for arguments of `types`. None if a guard fails or an argument is empty."""
        if not self._is_reusable or any(0 in type.dims for type in types):
            return None
        given = dict(zip(self._arguments, types))
        known: dict[Dim, Extent] = {}

        def size(dim: Dim) -> Extent:
            return dim.evaluate(lambda leaf: given[leaf.operands[0]].dims[leaf.operands[1]], known)

        try:
            if any(test(*sizes) for test, *sizes in substitute(Dim, size, self._guards)):
                return None
            return rewrite_for_sizes(_resized(self._varying, types))
        except (PaddleError, ZeroDivisionError):
            return None

    def plan(
        self,
        sized: Block,
        examples: Sequence[Array],
        updated: Sequence[int],
        backend: Backend,
        run_region: RegionRunner,
    ) -> Plan:
        from paddlewheel.compiler.plan import Plan, WeightPlan

        key = backend, *[examples[index].strides for index in self._stable]
        weight_plan = self._weight_plans.get(key)
        if weight_plan is None:
            invariant = simplify(self._invariant, [value.type for value in self._invariant.arguments])
            weight_plan = WeightPlan(
                rewrite_for_sizes(invariant), examples, self._stable, backend, run_region
            )
            self._weight_plans = {key: weight_plan}
        return Plan(sized, examples, self._stable, updated, backend, run_region, weight_plan)


def _split(block: Block, stable: Sequence[int]) -> tuple[Block, Block]:
    """What follows from the `stable` arguments alone, and the rest, which takes that as further arguments."""
    sources = [block.arguments[index] for index in stable]
    invariant, varying = set(sources), []
    for operation in block.operations:
        # Constants and broadcasts cost nothing, and the passes after this one need to see what they are.
        is_free = not operation.operands or (operation.op.restride and not operation.op.aliases)
        is_invariant = (
            not operation.effects and invariant.issuperset(operation.uses) and not operation.unknowns
        )
        if is_invariant:
            invariant.update(operation.results)
        if is_free or not is_invariant:
            varying.append(operation)
    varying, read = dependencies(varying, block.results, (), effects=True)
    crossing = [value for value in read if value in block.producers]
    rest = Block((*block.arguments, *crossing), tuple(varying), block.results)
    return extract(block.operations, sources, crossing, effects=False), rest


def _resized(block: Block, types: Sequence[TensorType]) -> Block:
    """The block for arguments of `types`. Faster than `rebuild`: most ops only rerun their type rule."""
    recorder = FoldingRecorder(lowers=True)
    renamed = {value: Value(type) for value, type in zip(block.arguments, types) if value.type != type}
    known: dict[Dim, Extent] = {}

    def size(dim: Dim) -> Extent:
        return dim.evaluate(lambda leaf: renamed[leaf.operands[0]].shape[leaf.operands[1]], known)

    def resolve(arg: Value | Dim) -> object:
        return size(arg) if isinstance(arg, Dim) else renamed.get(arg, arg)

    for operation in block.operations:
        if renamed.keys().isdisjoint(operation.uses):
            recorder.operations.append(operation)
            continue
        op, args = operation.op, substitute((Value, Dim), resolve, operation.args)
        operands = list(find(Value, args))
        if (
            op.decomposition is None
            and op.type_rule is not None
            and any(x.constant is None for x in operands)
        ):
            found = op.type_rule(*substitute(Value, wrap_value, args))
            results = tuple(map(Value, [found] if isinstance(found, TensorType) else found))
            recorder.operations.append(
                Operation(op, args, results, operation.effects, origin=operation.origin)
            )
        else:
            recorder.values.update(operands)
            recorder.origin = operation.origin
            with recorder.active(grad_enabled=False, autocast=None):
                results = tuple(x._data for x in find(Tensor, [op(*substitute(Value, wrap_value, args))]))
        renamed.update(zip(operation.results, results))
    arguments, returned = ([renamed.get(x, x) for x in values] for values in (block.arguments, block.results))
    return extract(recorder.operations, arguments, returned)
