"""What static values can tell about their place in the default main program."""

from __future__ import annotations

from paddle.base.mode import default_main_program
from paddle.base.operators import Operator
from paddle.base.program import Block, ParameterBase
from paddlewheel.support.errors import NotFound
from paddlewheel.tensor.tensor import SymbolicTensor, Tensor


class _Value(Tensor):
    """The members of Paddle's `Value`. They are moved onto SymbolicTensor below."""

    @property
    def block(self) -> Block:
        program = default_main_program()
        if self._data not in program.recorder.values and not any(x is self for x in program.persistables()):
            raise NotFound("the value is not in the default main program; ask under its program_guard")
        return program.global_block()

    @property
    def is_parameter(self) -> bool:
        return isinstance(self, ParameterBase)

    def is_same(self, other: Tensor) -> bool:
        """Whether both stand for one value of a program."""
        return self._data is other._data

    def get_defining_op(self) -> Operator:
        """The operation that gives this value."""
        return next(op for op in self.block.ops if any(map(self.is_same, op.results())))

    def all_used_ops(self) -> list[Operator]:
        """The operations that read this value."""
        block = self.block
        capture = block.program.recorder.captures.get(id(self))
        value = self if capture is None else capture.initial
        return [op for op in block.ops if any(x._data is value._data for x in op.operands_source())]

    def use_empty(self) -> bool:
        """Whether no operation reads this value."""
        return not self.all_used_ops()

    def is_dense_tensor_type(self) -> bool:
        """Always: tensor arrays are objects of another class."""
        return True


for _name, _member in vars(_Value).items():
    if not _name.startswith("_"):
        setattr(SymbolicTensor, _name, _member)
