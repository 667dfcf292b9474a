"""Starting a job from Python, with a function for each rank to run."""

from __future__ import annotations

import atexit
import pickle
import queue
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterable
from multiprocessing import current_process
from multiprocessing.spawn import get_preparation_data, prepare
from pathlib import Path
from typing import Any

from paddle.distributed.communication.group import BACKENDS
from paddlewheel.backend.cuda import startup
from paddlewheel.ranks.job import job
from paddlewheel.ranks.starting import job_environment, mpiexec_command
from paddlewheel.support.errors import InvalidType, PreconditionNotMet, Unimplemented
from paddlewheel.support.threads import thread_count
from paddlewheel.tensor.devices import GPU, current_device

_OPTIONS = {"start_method": ("spawn", "fork", "forkserver"), "backend": ("auto", *BACKENDS)}
_is_spawned = False


class MultiprocessContext:
    """A running job. Once it has joined, each of `return_queues` holds what a rank's function returned."""

    def __init__(
        self,
        func: Callable[..., Any],
        args: tuple[Any, ...],
        nprocs: int,
        daemon: bool,
        gpus: str | None = None,
    ) -> None:
        environment = job_environment(gpus)
        command = mpiexec_command(nprocs, "-c", f"from {__name__} import run_rank; run_rank()")
        preparation = {**get_preparation_data("rank"), "authkey": bytes(current_process().authkey)}
        call = pickle.dumps(preparation) + pickle.dumps((func, args))
        self._folder = tempfile.TemporaryDirectory(prefix="paddle-spawn-")
        Path(self._folder.name, "call").write_bytes(call)
        self._launcher = subprocess.Popen(
            [*command, self._folder.name], stdin=subprocess.DEVNULL, env=environment
        )
        self.return_queues: list[queue.SimpleQueue[Any]] = [queue.SimpleQueue() for _ in range(nprocs)]
        self._at_exit = self._stop if daemon else self.join
        atexit.register(self._at_exit)

    def join(self, timeout: float | None = None) -> bool:
        """Whether the job has ended within `timeout` seconds. If a rank failed, this raises its error."""
        try:
            status = self._launcher.wait(timeout)
        except subprocess.TimeoutExpired:
            return False
        except BaseException:
            self._stop()
            raise
        folder = Path(self._folder.name)
        try:
            if status:
                errors = sorted(folder.glob("*.error"), key=lambda path: path.stat().st_mtime_ns)
                ended = f"a rank was killed or exited; the job's status is {status}"
                raise RuntimeError(errors[0].read_text("utf-8") if errors else ended)
            for path in folder.glob("*.result"):
                self.return_queues[int(path.stem)].put(pickle.loads(path.read_bytes()))
        finally:
            self._stop()
        return True

    def _stop(self) -> None:
        atexit.unregister(self._at_exit)
        self._launcher.terminate()
        self._launcher.wait()
        self._folder.cleanup()


def spawn(
    func: Callable[..., Any],
    args: Iterable[Any] = (),
    nprocs: int = -1,
    join: bool = True,
    daemon: bool = False,
    **options: Any,
) -> MultiprocessContext:
    """Run `func(*args)` in `nprocs` new processes. Both must be picklable.

    By default there is one for each entry of the option `gpus`, as in "2,3", or else for each GPU if the
    current device is one, or else for each core. A job that is not joined is waited for at exit, or with
    `daemon` ended. `start_method` and `backend` are hints.
    """
    if not isinstance(gpus := options.pop("gpus", None), str | None):
        raise InvalidType(f"`gpus` must be a string such as '0,1', but got {gpus!r}", "spawn")
    for name, value in options.items():
        if value is not None and value not in _OPTIONS.get(name, ()):
            raise Unimplemented(f"the option {name}={value!r} is not supported", "spawn")
    if _is_spawned:
        raise PreconditionNotMet(
            "a rank cannot spawn; put the call under `if __name__ == '__main__':`", "spawn"
        )
    if nprocs == -1 and gpus:
        nprocs = len(gpus.split(","))
    elif nprocs == -1:
        nprocs = startup.count() if current_device() == GPU else thread_count()
    running = MultiprocessContext(func, tuple(args), nprocs, daemon, gpus)
    if join:
        running.join()
    return running


def run_rank() -> None:
    """The main function of a spawned process."""
    global _is_spawned
    _is_spawned, folder, rank = True, Path(sys.argv[1]), job().mpi.COMM_WORLD.rank
    try:
        with job().ending_all_on_exit(), (folder / "call").open("rb") as call:
            prepare(pickle.load(call))
            func, args = pickle.load(call)
            (folder / f"{rank}.result").write_bytes(pickle.dumps(func(*args)))
    except Exception:
        report = f"rank {rank} failed:\n{traceback.format_exc()}"
        (folder / f"{rank}.error").write_text(report, "utf-8", "backslashreplace")
        raise
