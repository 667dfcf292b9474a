"""Static mode: build a Program once, then run it with an Executor."""

from paddle.base.program import Program, default_main_program, default_startup_program, program_guard
from paddle.static.backward import append_backward, gradients
from paddle.static.executor import Executor
from paddle.static.input import InputSpec, data
from paddle.static.scope import Scope, global_scope, scope_guard
