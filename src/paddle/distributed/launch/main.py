"""The launcher's command line."""

from __future__ import annotations

import argparse
import json
import os
from pathlib import Path

from paddlewheel.ranks.starting import job_environment, mpiexec_command
from paddlewheel.support.errors import PaddleError

_ELSEWHERE = "To use several machines, start the script with mpiexec or srun"


def launch() -> None:
    """Become the `mpiexec` of the job that the command line describes."""
    parser = argparse.ArgumentParser(
        "python -m paddle.distributed.launch",
        description="Run a script in several processes on this machine.",
        epilog=f"{_ELSEWHERE}.",
        allow_abbrev=False,
    )
    parser.add_argument("--nproc_per_node", type=int, help="how many processes (default: 1)")
    parser.add_argument("--devices", "--gpus", help="one process for each of these GPUs, as in 0,1")
    parser.add_argument("--log_dir", help="write workerlog.RANK there, and show only what rank 0 prints")
    parser.add_argument("--nnodes", choices=["1"], help="only 1")
    parser.add_argument("--run_mode", choices=["collective"], help="only collective")
    for option in ("--master", "--ips", "--rank"):
        parser.add_argument(option, help=argparse.SUPPRESS)
    parser.add_argument("script")
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="for the script")
    options, unknown = parser.parse_known_args()
    if unknown:
        parser.error(f"{unknown[0]} is not supported")
    if refused := [name for name in ("master", "ips", "rank") if getattr(options, name)]:
        parser.error(f"--{refused[0]} is not supported. {_ELSEWHERE}")
    if not Path(options.script).is_file():
        parser.error(f"there is no script {options.script!r}")
    count = (
        len((options.devices or "0").split(",")) if options.nproc_per_node is None else options.nproc_per_node
    )
    # As one word, since mpiexec reads a lone ":" among a script's arguments as its own.
    settings = json.dumps([options.log_dir, options.script, *options.arguments])
    try:
        command = mpiexec_command(count, "-u", "-m", "paddle.distributed.launch.rank", settings)
        environment = job_environment(options.devices)
    except PaddleError as error:
        parser.error(error.args[0])
    os.execve(command[0], command, environment)
