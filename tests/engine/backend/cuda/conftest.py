"""These tests have a process of their own, since one that has used a GPU keeps it.

PADDLEWHEEL_TEST_GPU is `real` or `emulated`. Without it, they are not collected.
"""

import os

import pytest

import paddle

KIND = os.environ.get("PADDLEWHEEL_TEST_GPU")
collect_ignore_glob = [] if KIND else ["test_*.py"]

if KIND == "emulated":
    from engine.backend.cuda import emulator
    from engine.backend.cuda.emulator import nccl

    emulator.install()
    nccl.install()


@pytest.fixture(autouse=True)
def default_device():
    """Convolutions are in full float32, so that they can be held to the CPU's."""
    paddle.set_flags({"FLAGS_cudnn_allow_tf32": False})
    yield
    paddle.set_device("cpu")
    paddle.device.synchronize()


@pytest.fixture
def traffic():
    """What has crossed between the CPU and the emulated GPU since the test last cleared it."""
    if KIND != "emulated":
        pytest.skip("only the emulator counts")
    emulator.arrays.traffic.clear()
    return emulator.arrays.traffic
