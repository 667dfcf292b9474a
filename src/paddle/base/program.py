"""Static programs as users see them."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from numbers import Integral
from typing import Any

from paddle._arguments import DTypeLike
from paddle.base.operators import Operator
from paddle.base.scope import DenseTensor, Scope, array_for, global_scope, scope_guard, store
from paddlewheel.ir.dims import UNKNOWN
from paddlewheel.ir.dtypes import as_dtype
from paddlewheel.ir.graph import TensorType, Value, find
from paddlewheel.recording.program import ProgramRecorder, as_saved
from paddlewheel.support.errors import InvalidArgument, NotFound
from paddlewheel.tensor.tensor import Tensor, alias, wrap_value


class ParameterBase(Tensor):
    """Marks the tensors that a program counts as its parameters. `EagerParamBase` has their members."""


class Program:
    """A computation that is recorded once and run many times by an `Executor`."""

    def __init__(self) -> None:
        self.recorder = ProgramRecorder()
        self.variables: dict[str, Tensor] = {}
        """The parameters and other persistent tensors that were created for this program, by name."""
        self.outputs: list[Tensor] = []
        """The named results of a program that was loaded."""
        self._random_seed = 0

    @property
    def random_seed(self) -> int:
        """Unless it is 0, each Executor gives the program a random stream of its own from this seed."""
        return self._random_seed

    @random_seed.setter
    def random_seed(self, seed: int) -> None:
        if not isinstance(seed, Integral):
            raise InvalidArgument(f"must be an integer, but got {seed!r}", "Program.random_seed")
        self._random_seed = int(seed)

    def clone(self, for_test: bool = False) -> Program:
        """A copy. `for_test` drops gradients and optimizer steps, and puts dropout and norms in test mode."""
        other = Program()
        other.recorder, other.variables = self.recorder.clone(for_test), dict(self.variables)
        other.random_seed, other.outputs = self.random_seed, list(self.outputs)
        return other

    def _prune(self, targets: Any) -> Program:
        """A copy with only what these values need. As in Paddle, those of another program keep nothing."""
        pruned = Program.clone(self)
        pruned.recorder.prune([x._data for x in find(Tensor, [targets]) if x._data in self.recorder.values])
        pruned.variables = {}
        pruned.outputs = [x for x in self.outputs if x._data in pruned.recorder.values]
        return pruned

    def _optimized_guard(self, param_and_grads: object) -> AbstractContextManager[None]:
        """A `with` block for an optimizer's own ops. Those of its stages are marked as such anyway."""
        return nullcontext()

    def set_is_test_attr(self) -> None:
        """Put dropout and norms in test mode, as a saved model has them."""
        self.recorder.operations[:] = map(as_saved, self.recorder.operations)
        self.recorder.edits += 1

    def global_block(self) -> Block:
        """The program's operations and named values."""
        return Block(self)

    current_block = global_block

    @property
    def num_blocks(self) -> int:
        return 1

    @property
    def blocks(self) -> list[Block]:
        return [self.global_block()]

    def num_ops(self) -> int:
        return len(self.global_block().ops)

    def persistables(self) -> list[Tensor]:
        """The tensors that outlive a run: those created for this program, and those that it uses."""
        used = (capture.outer for capture in self.recorder.captures.values() if capture.outer.persistable)
        return list({id(tensor): tensor for tensor in (*self.variables.values(), *used)}.values())

    def all_parameters(self) -> list[Any]:
        """The persistent tensors that are parameters, frozen or not."""
        return [tensor for tensor in self.persistables() if isinstance(tensor, ParameterBase)]

    def parameters_num(self) -> int:
        return len(self.all_parameters())

    def get_all_parameter_values(self) -> dict[str, Tensor]:
        """The parameters by name."""
        return {parameter.name: parameter for parameter in self.all_parameters()}

    def get_parameter_value_by_name(self, name: str) -> Tensor:
        return self.global_block().var(name)

    def list_vars(self) -> list[Tensor]:
        """The inputs, the persistent tensors and the results of all operations."""
        results = (value for operation in self.recorder.operations for value in operation.results)
        return [*self.recorder.feeds.values(), *self.persistables()[::-1], *map(wrap_value, results)]

    def state_dict(self, mode: str = "all", scope: Scope | None = None) -> dict[str, Tensor]:
        """The parameters ("param"), the other persistent tensors ("opt") or "all", by name.

        They are no copies: later runs change them.
        """
        if mode not in ("all", "param", "opt"):
            raise InvalidArgument(f"`mode` is {mode!r}, but must be 'all', 'param' or 'opt'", "state_dict")
        parameters = set(map(id, self.all_parameters()))
        chosen = [
            x for x in self.persistables() if mode in ("all", "param" if id(x) in parameters else "opt")
        ]
        scope = scope or global_scope()
        state = {x.name: DenseTensor.made_from(alias(scope.data_of(x))) for x in chosen}
        for name, tensor in state.items():
            tensor.name = name
        return state

    def set_state_dict(self, state_dict: Mapping[str, Any], scope: Scope | None = None) -> None:
        """Fill the persistent tensors by name. If any entry does not fit, nothing changes."""
        variables = {tensor.name: tensor for tensor in self.persistables()}
        if unknown := [name for name in state_dict if name not in variables]:
            warnings.warn(f"the program has no variables named {unknown}; they are skipped", stacklevel=2)
        arrays = {
            name: array_for(variables[name], x).copy() for name, x in state_dict.items() if name in variables
        }
        for name, array in arrays.items():
            if array.shape != variables[name].dims:
                raise InvalidArgument(
                    f"{name} has shape {list(variables[name].dims)}, but the state holds {list(array.shape)}",
                    "set_state_dict",
                )
        with scope_guard(scope or global_scope()):
            for name, array in arrays.items():
                store(variables[name], array)

    def __str__(self) -> str:
        return self.recorder.format()


class Block:
    """A live view of what a program holds."""

    def __init__(self, program: Program) -> None:
        self.program = program

    @property
    def ops(self) -> list[Operator]:
        """The operations in order, after one for each persistent tensor and each input."""
        recorder = self.program.recorder
        return [
            *map(Operator.of_parameter, self.program.persistables()[::-1]),
            *map(Operator.of_feed, recorder.feeds.values()),
            *map(Operator.of, recorder.operations),
        ]

    def all_parameters(self) -> list[Tensor]:
        """The latest first, as in Paddle."""
        return self.program.all_parameters()[::-1]

    def create_var(self, name: str, dtype: DTypeLike, shape: Sequence[int | None]) -> Tensor:
        """A value that is only declared, for `py_func` to fill. A size of None or -1 is free."""
        dims = tuple(UNKNOWN if size is None or size == -1 else size for size in shape)
        tensor = wrap_value(Value(TensorType(dims, as_dtype(dtype))))
        tensor.name = name
        return tensor

    def var(self, name: str) -> Tensor:
        """The input, the persistent tensor or the output of that name."""
        program = self.program
        for tensor in (*reversed(program.recorder.feeds.values()), *program.persistables(), *program.outputs):
            if tensor.name == name:
                return tensor
        raise NotFound(f"the program has no input or variable named {name!r}")
