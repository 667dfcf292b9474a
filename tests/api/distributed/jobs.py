"""Running the scripts of these tests as real jobs."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

SCRIPTS = Path(__file__).with_name("scripts")
MPIEXEC = str(Path(sysconfig.get_path("scripts"), "mpiexec"))
LAUNCH = sys.executable, "-m", "paddle.distributed.launch"


def mpiexec(count, script, *arguments):
    return MPIEXEC, "-n", count, sys.executable, SCRIPTS / script, *arguments


def run(*command, **variables):
    """A job that hangs is asked to end, since killing mpiexec would not wait for its ranks."""
    pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
    environment = {**os.environ, **variables}
    with subprocess.Popen(list(map(str, command)), env=environment, text=True, **pipes) as process:
        try:
            output, errors = process.communicate(timeout=180)
        finally:
            process.terminate()
    return subprocess.CompletedProcess(command, process.returncode, output, errors)


def succeed(*command, **variables):
    result = run(*command, **variables)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout
