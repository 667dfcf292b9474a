"""Two ranks on two pretend machines: network namespaces, joined by a veth pair and nothing else."""

import json
import os
import shutil
import sys
import time

import pytest

from api.distributed.jobs import MPIEXEC, SCRIPTS, run, succeed


def wire_of(machine):
    return json.loads(succeed("ip", "-n", machine, "-json", "-statistics", "link", "show", "wire"))[0]


@pytest.fixture
def machines():
    names = [f"paddlewheel-{os.getpid()}-{number}" for number in range(2)]
    pair = "link", "add", "wire", "netns", names[0], "type", "veth", "peer", "name", "wire", "netns", names[1]
    if shutil.which("ip") is None:
        pytest.skip("needs iproute2")
    made = [name for name in names if run("ip", "netns", "add", name).returncode == 0]
    try:
        if made != names or run("ip", *pair).returncode:
            pytest.skip("cannot make network namespaces")
        for number, name in enumerate(names, 1):
            succeed("ip", "-n", name, "address", "add", f"192.0.2.{number}/24", "dev", "wire")
            for link in ("lo", "wire"):
                succeed("ip", "-n", name, "link", "set", link, "up")
        deadline = time.monotonic() + 10  # the kernel notices a carrier late, and MPI skips links without one
        while time.monotonic() < deadline and any(wire_of(name)["operstate"] != "UP" for name in names):
            time.sleep(0.1)
        yield names
    finally:
        for name in made:
            succeed("ip", "netns", "delete", name)


def test_exchanges_cross_tcp(machines):
    first, second = (
        ("-n", 1, "ip", "netns", "exec", name, sys.executable, SCRIPTS / "exchanges.py") for name in machines
    )
    # The ranks have one kernel, so MPI must be told to leave shared memory alone.
    output = succeed(
        MPIEXEC, *first, ":", *second, MPIR_CVAR_NOLOCAL="1", UCX_TLS="tcp,self", FI_PROVIDER="tcp"
    )
    assert "rank 0 agrees" in output and "rank 1 agrees" in output
    for name in machines:
        assert wire_of(name)["stats64"]["rx"]["bytes"] > 1_200_000  # the largest message alone
