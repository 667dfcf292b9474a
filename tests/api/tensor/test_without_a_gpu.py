"""Asking for a GPU where none can be used."""

import os
import subprocess
import sys

import pytest

SCRIPT = """
import paddle
assert not paddle.is_compiled_with_cuda() and paddle.device.cuda.device_count() == 0
for ask in (lambda: paddle.set_device("gpu"), paddle.ones([1]).cuda, paddle.device.memory_allocated):
    try:
        ask()
    except ValueError as error:
        print(error)
assert paddle.get_device() == "cpu"
"""


@pytest.mark.parametrize(
    ("preface", "reason"),
    [("import sys; sys.modules['cupy'] = None", "`cuda` extra"), ("", "working driver")],
)
def test_the_error_tells_what_is_missing(preface, reason):
    if not preface:
        pytest.importorskip("cupy")
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    printed = subprocess.check_output([sys.executable, "-c", preface + SCRIPT], env=environment, text=True)
    assert [reason in line for line in printed.splitlines()] == [True] * 3
