import pytest

import paddle
from paddle import static


@pytest.fixture(autouse=True)
def main():
    """Static mode, with new default programs and a new scope."""
    program = static.Program()
    paddle.enable_static()
    with static.program_guard(program, static.Program()), static.scope_guard(static.Scope()):
        yield program
    paddle.disable_static()


@pytest.fixture
def run():
    """Runs the default main program, and the startup program before the first time."""
    executor, started = static.Executor(), []

    def run(fetch_list, program=None, **feed):
        if not started:
            started.append(executor.run(static.default_startup_program()))
        return executor.run(program, feed, fetch_list)

    return run
