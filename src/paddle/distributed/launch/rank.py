"""What the launcher runs in each process: join the job, then run the script."""

from __future__ import annotations

import json
import runpy
import sys
from pathlib import Path
from typing import Any, TextIO

from paddlewheel.ranks.environment import rank_info
from paddlewheel.ranks.job import job


class _Logged:
    """A stream that writes to a log, and if `is_shown` to the terminal too."""

    def __init__(self, terminal: TextIO, log: TextIO, is_shown: bool) -> None:
        self._terminal, self._log, self._is_shown = terminal, log, is_shown

    def write(self, text: str) -> int:
        if self._is_shown:
            self._terminal.write(text)
        return self._log.write(text)

    def flush(self) -> None:
        self._terminal.flush()
        self._log.flush()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._terminal, name)


def _log_to(folder: Path) -> None:
    """Send this rank's output to a log. Rank 0's output, and every rank's errors, reach the terminal too."""
    folder.mkdir(parents=True, exist_ok=True)
    log = (folder / f"workerlog.{rank_info().rank}").open("a", 1, "utf-8", "backslashreplace")
    sys.stdout = _Logged(sys.stdout, log, rank_info().rank == 0)
    sys.stderr = _Logged(sys.stderr, log, True)


def main() -> None:
    log_dir, *sys.argv = json.loads(sys.argv[1])
    with job().ending_all_on_exit():
        if log_dir is not None:
            _log_to(Path(log_dir))
        sys.path[0] = str(Path(sys.argv[0]).resolve().parent)
        runpy.run_path(sys.argv[0], run_name="__main__")


if __name__ == "__main__":
    main()
