"""Runs a table of kernel launches in one native call, on the process's thread pool.

Workers are Python threads that live inside native code, without the GIL. They spin for a moment after a job,
then sleep on one of Python's own portable locks.
"""

from __future__ import annotations

import atexit
import ctypes
import enum
import os
import threading
from collections.abc import Callable
from functools import cache

import numpy as np

from paddlewheel.backend.common.builder import BOOL, INT64, Index
from paddlewheel.backend.cpu import jit
from paddlewheel.backend.cpu.builder import Builder
from paddlewheel.backend.cpu.target import host
from paddlewheel.backend.cpu.values import Element, Pointer
from paddlewheel.ir.graph import Array
from paddlewheel.support.threads import CAP_KEY, on_fewer_threads, thread_count

ROW_WORDS = 4
"""A row is a kernel's address, its number of tasks, the index of its first parameter, and `is_light`."""


class Opcode(enum.IntEnum):
    """Stands in a row instead of a kernel's address. A jump has its target row instead of the tasks."""

    RETURN = 0
    JUMP = 1
    JUMP_UNLESS = 2
    """Its parameters are the address of a bool."""


_TASKS_PER_CALL = 4096  # after that many a loop returns to Python, which then handles Ctrl-C
_SPINS = 20_000  # a few hundred microseconds: long enough to bridge the Python between two eager ops
_LINE = 32  # words; fields that different threads write lie on different cache lines

# The pool's state, in words.
_BUSY, _JOBS, _THREADS, _SLEEP_LOCK, _CAP_KEY = range(5)
_ACQUIRE, _RELEASE, _DROP_GIL, _TAKE_GIL, _AS_INTEGER, _FROM_INTEGER, _GET_CAP = range(5, 12)  # of CPython
_OPEN, _KERNEL, _PARAMETERS, _BASES, _TASKS, _TEAM, _QUIT = range(_LINE, _LINE + 7)
_INSIDE, _STATUS = range(2 * _LINE, 2 * _LINE + 2)
_NEXT_TASK, _ASLEEP, _WAKE_LOCK = (3 * _LINE + word for word in (0, 16, 17))  # these for each thread

_PYTHON_FUNCTIONS = {
    _ACQUIRE: "PyThread_acquire_lock_timed",
    _RELEASE: "PyThread_release_lock",
    _DROP_GIL: "PyEval_SaveThread",
    _TAKE_GIL: "PyEval_RestoreThread",
    _AS_INTEGER: "PyLong_AsLongLong",
    _FROM_INTEGER: "PyLong_FromLongLong",
    _GET_CAP: "PyThread_tss_get",
}
# Where CPython keeps the parts of a list and of bytes, and NumPy an array's data: all in their C interfaces.
_ARRAY_DATA = _LIST_SIZE = object.__basicsize__
_LIST_ITEMS, _BYTES_DATA = _LIST_SIZE + 8, bytes.__basicsize__ - 1
_METH_FASTCALL = 0x80


class _PoolCode(Builder):
    """A builder for the pool's own functions, whose first argument is the array of the pool's state."""

    def __init__(self, arity: int) -> None:
        super().__init__(host(), arity)
        self.pool = self.pointer((self.pointer(self.arguments[0]) + _ARRAY_DATA).word())

    def atomic_load(self, field: Index) -> Element:
        return Element(
            self, self.assign(f"load atomic i64, {(self.pool + field * 8).typed} seq_cst, align 8"), INT64
        )

    def atomic(self, how: str, field: Index, value: Index) -> Element:
        """An atomic read-modify-write of a field. Returns its old value."""
        instruction = f"atomicrmw {how} {(self.pool + field * 8).typed}, {self.element(value).typed} seq_cst"
        return Element(self, self.assign(instruction), INT64)

    def take_flag(self, field: Index) -> Element:
        """Read a flag and clear it. It is seldom set, and testing first leaves its line in all caches."""
        flag = self.variable(self.atomic_load(field))
        with self.when(flag.value != 0):
            flag.value = self.atomic("xchg", field, 0)
        return flag.value

    def invoke(self, address: Element, *arguments: Index) -> Element:
        typed = (self.element(argument).typed for argument in arguments)
        return Element(self, self.call(self.pointer(address).text, "i64", *typed), INT64)

    def pause(self) -> None:
        if self.target.is_arm:
            self.call("llvm.aarch64.hint", "void", "i32 1")
        elif self.target.has("sse2"):
            self.call("llvm.x86.sse2.pause", "void")

    def sleep(self, lock: Element, microseconds: int) -> None:
        self.invoke(self.pool.word(_ACQUIRE), lock, microseconds, 0)

    def first_task(self, thread: Index) -> Element:
        return self.pool.word(_TASKS) * thread // self.pool.word(_TEAM)

    def team(self) -> Element:
        """How many threads may work for the calling one, itself included."""
        threads = self.pool.word(_THREADS)
        cap = self.invoke(self.pool.word(_GET_CAP), self.pool.word(_CAP_KEY))
        return self.where(cap == 0, threads, self.min(threads, cap))

    def run_tasks(self, thread: Index) -> None:
        """Run the thread's own share of tasks, whose data its cache may hold, then steal from the others."""
        kernel, parameters, bases = (self.pool.word(field) for field in (_KERNEL, _PARAMETERS, _BASES))
        team = self.pool.word(_TEAM)
        for attempt in self.range(0, team):
            owner = (attempt + thread) % team
            stop = self.first_task(owner + 1)
            with self.loop() as leave_if:
                task = self.atomic("add", _NEXT_TASK + owner * _LINE, 1)
                leave_if(task >= stop)
                with self.when(self.invoke(kernel, parameters, bases, task, thread) != 0):
                    self.atomic("or", _STATUS, 1)

    def run_shared(
        self, kernel: Element, parameters: Element, bases: Element, tasks: Element, team: Element
    ) -> Element:
        """Open a job to the workers, join in, then close it and wait for those still working on it."""
        job = {_KERNEL: kernel, _PARAMETERS: parameters, _BASES: bases, _TASKS: tasks, _TEAM: team}
        for field, value in job.items():
            self.pool.set_word(field, value)
        for thread in self.range(0, team):
            self.pool.set_word(_NEXT_TASK + thread * _LINE, self.first_task(thread))
        self.atomic("xchg", _OPEN, self.atomic("add", _JOBS, 1) + 1)
        for thread in self.range(1, self.min(team, tasks)):
            with self.when(self.take_flag(_ASLEEP + thread * _LINE) != 0):
                self.invoke(self.pool.word(_RELEASE), self.pool.word(_WAKE_LOCK + thread * _LINE))
        self.run_tasks(0)
        self.atomic("xchg", _OPEN, 0)
        spins = self.variable(0)
        with self.loop() as leave_if:
            leave_if(self.atomic_load(_INSIDE) == 0)
            self.pause()
            spins.value += 1
            with self.when(spins.value > _SPINS):  # the worker may be waiting for this core
                self.sleep(self.pool.word(_SLEEP_LOCK), 50)
        return self.take_flag(_STATUS)

    def launch(
        self, kernel: Element, parameters: Element, bases: Element, tasks: Element, is_light: Element
    ) -> Element:
        """Run all tasks and return their status. Go on alone if they are light, or the pool is taken."""
        status, shared = self.variable(0), self.variable(False)
        team = self.variable(1)
        with self.when((tasks > 1) & (is_light == 0)):
            team.value = self.team()
        with self.when(team.value > 1):
            shared.value = self.atomic("xchg", _BUSY, 1) == 0
        with self.when(shared.value):
            status.value = self.run_shared(kernel, parameters, bases, tasks, team.value)
            self.atomic("xchg", _BUSY, 0)
        with self.when(~shared.value):
            for task in self.range(0, tasks):
                status.value |= self.invoke(kernel, parameters, bases, task, 0)
        return status.value


def _worker() -> int:
    """The address of `worker(pool, thread)`, which runs jobs until the pool closes."""
    code = _PoolCode(2)
    thread, last_job, spins = code.arguments[1], code.variable(0), code.variable(0)
    with code.loop() as leave_if:
        leave_if(code.atomic_load(_QUIT) != 0)
        job = code.atomic_load(_OPEN)
        with code.when((job != 0) & (job != last_job.value)):
            code.atomic("add", _INSIDE, 1)
            with (
                code.when(code.atomic_load(_OPEN) == job),  # otherwise its fields may be changing already
                code.when(thread < code.pool.word(_TEAM)),  # a worker outside the team soon sleeps
            ):
                code.run_tasks(thread)
                spins.value = 0
            code.atomic("sub", _INSIDE, 1)
            last_job.value = job
        code.pause()
        spins.value += 1
        with code.when(spins.value > _SPINS):
            code.atomic("xchg", _ASLEEP + thread * _LINE, 1)
            code.sleep(code.pool.word(_WAKE_LOCK + thread * _LINE), -1)
            spins.value = 0
    return jit.load("worker", code, 0)


def _runner() -> int:
    """The address of `Pool.run`, which has the C signature of a built-in method of the pool's state."""
    code = _PoolCode(3)
    given = code.pointer(code.arguments[1])
    table_address, arrays = given.word(0) + _BYTES_DATA, code.pointer(given.word(3))
    start, stop = (code.invoke(code.pool.word(_AS_INTEGER), given.word(index)) for index in (1, 2))
    table, count, items = (
        code.pointer(table_address),
        (arrays + _LIST_SIZE).word(),
        (arrays + _LIST_ITEMS).word(),
    )
    bases = Pointer(code, code.assign(f"alloca i64, {count.typed}"))
    for slot in code.range(0, count):
        bases.set_word(slot, (code.pointer(code.pointer(items).word(slot)) + _ARRAY_DATA).word())
    thread_state = code.invoke(code.pool.word(_DROP_GIL))
    bases_address = Element(code, code.assign(f"ptrtoint {bases.typed} to i64"), INT64)

    row, done = code.variable(start), code.variable(0)
    with code.loop() as leave_if:
        leave_if(~code.is_within(row.value, stop))
        kernel, tasks, offset, is_light = (table.word(row.value * ROW_WORDS + i) for i in range(ROW_WORDS))
        leave_if(kernel == Opcode.RETURN)
        row.value += 1
        with code.when(kernel == Opcode.JUMP_UNLESS):
            condition = code.pointer(bases.word(table.word(offset))) + table.word(offset + 1)
            row.value = code.where(code.load(condition, BOOL), row.value, tasks)
        with code.when(kernel == Opcode.JUMP):
            row.value = tasks
            done.value += 1
            leave_if(done.value > _TASKS_PER_CALL)
        with code.when(~code.is_within(kernel, len(Opcode))):
            failed = code.launch(kernel, table_address + offset * 8, bases_address, tasks, is_light) != 0
            row.value, done.value = code.where(failed, -1, row.value), done.value + tasks
    code.invoke(code.pool.word(_TAKE_GIL), thread_state)
    return jit.load("run", code, code.invoke(code.pool.word(_FROM_INTEGER), row.value))


def _python_function(name: str) -> int:
    return ctypes.cast(getattr(ctypes.pythonapi, name), ctypes.c_void_p).value or 0


def _held_lock() -> int:
    lock = ctypes.PYFUNCTYPE(ctypes.c_void_p)(_python_function("PyThread_allocate_lock"))()
    ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_int)(_python_function("PyThread_acquire_lock"))(
        lock, 0
    )
    return lock


class _MethodDefinition(ctypes.Structure):
    """CPython's `PyMethodDef`."""

    _fields_ = (
        ("name", ctypes.c_char_p),
        ("code", ctypes.c_void_p),
        ("flags", ctypes.c_int),
        ("doc", ctypes.c_char_p),
    )


def _built_in_method(address: int, owner: object) -> Callable[..., int]:
    """Native code as a Python function. A call takes a tenth of the time of one through `ctypes`."""
    definition = _MethodDefinition(b"run", address, _METH_FASTCALL, None)
    new = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.py_object, ctypes.py_object)
    # The definition stands where the function's module would, so that it lives as long.
    return new(_python_function("PyCFunction_NewEx"))(ctypes.addressof(definition), owner, definition)


class Pool:
    """The workers and their shared state. The calling thread is thread 0. A job is one launch."""

    def __init__(self, threads: int) -> None:
        word = ctypes.c_int64
        self._state = state = np.zeros(_NEXT_TASK + threads * _LINE, np.int64)
        state[[_THREADS, _SLEEP_LOCK, _CAP_KEY]] = threads, _held_lock(), CAP_KEY
        state[list(_PYTHON_FUNCTIONS)] = [*map(_python_function, _PYTHON_FUNCTIONS.values())]
        state[_WAKE_LOCK::_LINE] = [_held_lock() for _ in range(threads)]
        self.run: Callable[[bytes, int, int, list[Array]], int] = _built_in_method(_runner(), state)
        """`run(table, start, stop, arrays)` runs those rows. It gives the next row, or -1 for bad data."""
        worker = ctypes.CFUNCTYPE(word, word, word)(_worker())
        self._workers = [
            threading.Thread(
                target=worker, args=(id(state), thread), name=f"paddlewheel-{thread}", daemon=True
            )
            for thread in range(1, threads)
        ]
        for thread in self._workers:
            thread.start()

    def close(self) -> None:
        """End the workers, before the interpreter frees what they use. Later calls run serially."""
        self._state[_QUIT] = 1
        release: Callable[[int], None] = ctypes.PYFUNCTYPE(None, ctypes.c_void_p)(int(self._state[_RELEASE]))
        for number, thread in enumerate(self._workers, 1):
            if thread.is_alive():
                release(int(self._state[_WAKE_LOCK + number * _LINE]))
                thread.join()


@cache
def pool() -> Pool:
    """The process's pool. A forked child, which has none of the threads, starts its own."""
    started = Pool(thread_count())
    atexit.register(started.close)
    return started


def _restart() -> None:
    if pool.cache_info().currsize:
        pool().close()
        pool.cache_clear()


on_fewer_threads.append(_restart)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=pool.cache_clear)
