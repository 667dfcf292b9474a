"""Finding kernels by their recipes, and compiling them on several threads."""

import os
import shutil
import threading
import time
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import paddlewheel
from paddlewheel.backend.common import recipe
from paddlewheel.backend.common.formula import Formula
from paddlewheel.backend.common.launch import Constexpr
from paddlewheel.backend.cpu import codegen, jit
from paddlewheel.backend.cpu.builder import Builder
from paddlewheel.backend.cpu.kernels.winograd_schemes import Transform
from paddlewheel.backend.cpu.target import host
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.table import table

from engine.backend.cpu.processes import JOB, answer, run

SETTLED = "import paddlewheel; paddlewheel.IMPORTED_AT += 1e6\n"  # however lately the source was edited


@pytest.fixture
def fingerprinted(monkeypatch):
    monkeypatch.setattr(recipe, "source_fingerprint", lambda: "fingerprint")


@pytest.fixture
def four_threads(monkeypatch):
    monkeypatch.setattr(codegen, "usable_threads", lambda: 4)


def test_a_warm_cache_writes_no_kernel(tmp_path):
    job = SETTLED + JOB + "paddle.nn.Conv2D(64, 64, 3)(paddle.ones([1, 64, 40, 40])); print(job())"
    expected = run(job, PADDLEWHEEL_CACHE=tmp_path).stdout
    no_writer = "from paddlewheel.backend.cpu import kernel; kernel.write = None\n"
    assert run(no_writer + job, PADDLEWHEEL_CACHE=tmp_path).stdout == expected


def test_notes_may_outlive_their_kernels(tmp_path):
    expected = run(SETTLED + JOB + "print(job())", PADDLEWHEEL_CACHE=tmp_path).stdout
    for path in (tmp_path / "kernels").iterdir():
        if not path.name.startswith("recipe"):
            path.unlink()
    assert run(SETTLED + JOB + "print(job())", PADDLEWHEEL_CACHE=tmp_path).stdout == expected


def test_an_edit_of_the_package_reaches_its_kernels(tmp_path):
    shutil.copytree(Path(paddlewheel.__file__).parent, copy := tmp_path / "paddlewheel")
    job = f"import sys; sys.path.insert(0, {str(tmp_path)!r})\n{SETTLED}import paddle\n"
    job += "print(float((paddle.ones([999, 999]) * 3).sum() / 999**2))"
    assert run(job, PADDLEWHEEL_CACHE=tmp_path).stdout == "3.0\n"
    builder = copy / "backend/cpu/builder.py"
    builder.write_text(builder.read_text().replace('("fadd", ', '("fsub", '))
    shutil.rmtree(builder.parent / "__pycache__", ignore_errors=True)
    assert run(job, PADDLEWHEEL_CACHE=tmp_path).stdout != "3.0\n"


def test_a_users_scalar_form_is_never_stale(tmp_path):
    job = """
import os, numpy as np, paddle
from paddlewheel.ops.elementwise import elementwise
FACTOR = float(os.environ["FACTOR"])
scaled = elementwise("scaled", 1, lambda x: x * FACTOR, lambda m, x: x * FACTOR, internal=True)
from paddlewheel.testing.executions import compiled
print(compiled(lambda x: [scaled(x)], [np.ones(9, "float32")])[0][0])
"""
    for factor in (2.0, 3.0):
        assert run(SETTLED + job, PADDLEWHEEL_CACHE=tmp_path, FACTOR=factor).stdout == f"{factor}\n"


def test_source_that_changed_after_its_import_has_no_fingerprint(monkeypatch):
    monkeypatch.setattr(paddlewheel, "IMPORTED_AT", time.time() + 1e6)
    assert recipe.source_fingerprint.__wrapped__() is not None
    monkeypatch.setattr(paddlewheel, "IMPORTED_AT", os.stat(recipe.__file__).st_mtime - 1)
    assert recipe.source_fingerprint.__wrapped__() is None


def test_recipes_tell_specialisations_apart(fingerprinted):
    forms = {op.scalar_form for op in table().values() if op.scalar_form}
    own = [form for form in forms if getattr(form, "__module__", "").startswith("paddlewheel.")]
    values = [int, Constexpr(1), True, 1.0, 0.0, -0.0, np.float32(1), "1", None, (), ((),), *DType, *own]
    values += [Transform(np.eye(2), np.eye(2) * sign) for sign in (1, -1)]
    values += [Formula((), (0,)), Formula((), (0,), is_long=True)]
    recipes = [recipe.recipe_of(value) for value in values]
    assert len(own) > 40 and None not in recipes and len(set(recipes)) == len(values)


def test_what_the_package_does_not_define_has_no_recipe(fingerprinted):
    for foreign in (lambda m, x: x, partial(print), object(), Path, np.array([None])):
        assert recipe.recipe_of((Formula(((foreign, (0,), ()),), (1,)),)) is None


def polynomial(degree):
    builder = Builder(host(), 1)
    total = builder.variable(0)
    for term in range(degree):
        for index in builder.range(0, builder.arguments[0]):
            total.value = total.value * index + term
    return builder.module("polynomial", total.value)


def test_threads_compile_the_same_code_as_one(four_threads):
    texts, objects = [polynomial(degree) for degree in range(24)], {}
    codegen.on_all_cores(lambda text: objects.update({text: codegen.compile_object(text, host())}), texts)
    assert objects == {text: codegen.compile_object(text, host()) for text in texts}


def test_jobs_run_side_by_side(four_threads):
    meeting, threads = threading.Barrier(4, timeout=60), set()
    codegen.on_all_cores(lambda _: (meeting.wait(), threads.add(threading.current_thread())), range(4))
    assert len(threads) == 4 and sum(thread.is_alive() for thread in threads) == 1


@pytest.mark.parametrize("is_in_caller", [True, False])
def test_an_interruption_stops_the_jobs_and_leaves_no_thread(is_in_caller, four_threads):
    before, caller, done = threading.enumerate(), threading.current_thread(), []

    def work(job):
        if (threading.current_thread() is caller) == is_in_caller:
            raise KeyboardInterrupt
        time.sleep(0.01)
        done.append(job)

    with pytest.raises(KeyboardInterrupt):
        codegen.on_all_cores(work, range(10_000))
    assert len(done) < 5000 and threading.enumerate() == before


def test_the_caller_works_alone_if_no_thread_can_start(four_threads, monkeypatch):
    def refuse(_):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(threading.Thread, "start", refuse)
    codegen.on_all_cores((done := []).append, range(9))
    assert done == list(range(9))


def test_bad_ir_fails_its_batch_and_no_later_one(four_threads):
    good = jit.Function("good", lambda name: polynomial(3).replace("polynomial", name))
    with pytest.raises(RuntimeError, match="parsing"):
        jit.load_all([good, jit.Function("bad", lambda name: "nonsense")], host())
    first, second = jit.load_all([good, good], host())
    assert first == second != 0


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_fork_while_other_threads_compile(tmp_path):
    code = """
import os, signal, threading, time
from paddlewheel.backend.cpu import jit
started, compile_object = threading.Event(), jit.compile_object
jit.compile_object = lambda *arguments: (started.set(), compile_object(*arguments))[1]
threading.Thread(target=lambda: x.T @ x).start()
started.wait()
if not (child := os.fork()):
    signal.alarm(60)
    print(job(), flush=True)
    os._exit(0)
os.waitpid(child, 0)
"""
    assert run(JOB + code, PADDLEWHEEL_CACHE=tmp_path, OMP_NUM_THREADS=2).stdout == answer()
