"""Threads that share one model each get their own answers."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np
import pytest
from numpy.testing import assert_allclose

import paddle
from paddle import inference, nn, static

WEIGHT = np.random.default_rng(0).standard_normal((256, 256), "float32") / 16


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    layer = nn.Linear(256, 256, nn.initializer.Assign(WEIGHT))
    prefix = str(tmp_path_factory.mktemp("threads") / "m")
    paddle.jit.save(nn.Sequential(layer, nn.ReLU(), layer), prefix, [static.InputSpec([None, 256], name="x")])
    return prefix


class Served:
    def __init__(self, prefix):
        self.predictor = inference.create_predictor(inference.Config(f"{prefix}.json", f"{prefix}.pdiparams"))
        self.put, self.run = self.predictor.get_input_handle("x").copy_from_cpu, self.predictor.run
        self.get = self.predictor.get_output_handle(self.predictor.get_output_names()[0]).copy_to_cpu

    def __call__(self, x):
        self.put(x)
        self.run()
        return self.get()


def question(number):
    return np.random.default_rng(number).standard_normal((32 + number % 3, 256), "float32")


def assert_answers(found, number):
    assert_allclose(found, np.maximum(question(number) @ WEIGHT, 0) @ WEIGHT, atol=1e-4)


def by_lists(prefix):
    predictor = Served(prefix).predictor
    return lambda x: predictor.run([paddle.to_tensor(x)])[0]


def by_executor(prefix):
    with static.scope_guard(scope := static.Scope()):
        program, _, outputs = static.load_inference_model(prefix, executor := static.Executor())
    return lambda x: executor.run(program, {"x": x}, outputs, scope=scope)[0]


@pytest.mark.parametrize("opened", [Served, by_lists, by_executor, paddle.jit.load])
def test_four_threads_on_one_model(prefix, opened):
    run = opened(prefix)
    with ThreadPoolExecutor(4) as pool:
        for number, found in enumerate(pool.map(run, map(question, range(100)))):
            assert_answers(found, number)


@pytest.fixture
def threads():
    """Each calls a function on a thread of its own, and waits for the result."""
    with ExitStack() as stack:
        pools = [stack.enter_context(ThreadPoolExecutor(1)) for _ in range(3)]
        yield [lambda *call, pool=pool: pool.submit(*call).result() for pool in pools]


def test_threads_in_lockstep(prefix, threads):
    served = Served(prefix)
    for first in 0, 3:
        for number, on in enumerate(threads, first):
            on(served.put, question(number))
        for on in threads:
            on(served.run)
        for number, on in enumerate(threads, first):
            assert_answers(on(served.get), number)
            assert_answers(on(served.get), number)


def test_any_thread_may_take_any_step(prefix, threads):
    served = Served(prefix)
    for number, order in enumerate(np.ndindex(3, 3, 3)):
        putting, running, getting = (threads[place] for place in order)
        putting(served.put, question(number))
        running(served.run)
        assert_answers(getting(served.get), number)


def test_a_thread_that_ends_hands_over_its_outputs(prefix):
    served = Served(prefix)
    served.put(question(0))
    served.run()  # a warm-up, whose outputs nobody reads
    worker = threading.Thread(target=lambda: (served.put(question(1)), served.run()))
    worker.start()
    worker.join()
    assert_answers(served.get(), 1)


def test_a_failure_in_one_thread_leaves_the_outputs_of_another(prefix):
    served = Served(prefix)
    served.put(question(0))
    served.run()
    with ThreadPoolExecutor(1) as pool, pytest.raises(ValueError, match="cannot multiply"):
        pool.submit(served, question(1)[:, :5]).result()
    assert_answers(served.get(), 0)
