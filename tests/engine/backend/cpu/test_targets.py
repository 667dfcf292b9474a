"""Every kernel template becomes machine code for other systems. None of that code is run."""

import ast
import re
from pathlib import Path

import llvmlite
import numpy as np
import pytest
from packaging.version import Version

import paddle
import paddle.nn.functional as F
from paddlewheel.backend.cpu import backend, jit, kernel, kernels, runtime, schedule
from paddlewheel.backend.cpu.target import Target
from paddlewheel.compiler.settings import settings
from paddlewheel.ops.sparse.products import coo_product, csr_product
from paddlewheel.runtime.executable import Executable
from paddlewheel.support.threads import thread_count
from paddlewheel.tensor.tensor import wrap
from paddlewheel.testing.executions import record

from engine.compiler.random_programs import scanned

ELF, MACH_O = b"\x7fELF", b"\xcf\xfa\xed\xfe"
TARGETS = [
    (Target("aarch64-unknown-linux-gnu", "generic", "+neon"), ELF),
    (Target("arm64-apple-darwin", "apple-m1", ""), MACH_O),
    (
        Target("aarch64-pc-windows-msvc-elf", "generic", "+neon"),
        ELF,
    ),  # llvmlite's JIT asks for ELF on Windows
    (Target("x86_64-pc-windows-msvc-elf", "x86-64-v2", "+sse4.2"), ELF),
]
# Such as `__truncsfhf2`. They belong to a C compiler's own library, which a Python process need not have.
COMPILER_HELPERS = re.compile(rb"__(?:[a-z]+[sdthb][fi]\d?|aarch64_\w+|atomic_\w+|gnu_\w+)\0")


def everything(image, depthwise, filter, matrix, at):
    for x in (image, depthwise, filter, matrix):
        x.stop_gradient = False
    wide = F.conv2d(image, filter, padding=1)
    pooled = F.max_pool2d(F.conv2d(wide, depthwise, groups=64), 2)
    strided = F.conv2d(pooled, filter, stride=2)
    products = [matrix @ matrix, matrix[:1] @ matrix, matrix @ matrix[:, :2], matrix[at]]
    loss = sum(F.gelu(y).sum() for y in (strided, *products))
    others = [paddle.fft.irfft(paddle.fft.rfft(matrix.detach())), at // at, matrix % matrix]
    others += [matrix.astype(dtype) for dtype in ("float16", "bfloat16", "int64", "bool")]
    others += [matrix.astype(dtype).astype("float64") for dtype in ("float16", "bfloat16")]
    rows = matrix.detach()
    for axis in (0, 1):
        others += [rows.cumsum(axis), *paddle.cummax(rows, axis), rows.argmax(axis)]
    others += [*rows.topk(5), paddle.searchsorted(rows, rows), paddle.atan2(rows, rows.lgamma())]
    others += [csr_product(at, at, rows[0, :9], rows), coo_product(at, at, rows[0, :9], rows, 2)]
    others.append(paddle.geometric.send_u_recv(rows, at, at))
    others.append(scanned(matrix.detach()[:, None], matrix[:1].detach(), matrix.detach()))
    others += paddle.static.nn.while_loop(lambda x: x < 9, lambda x: [x + 1], [at[0]])
    large = paddle.tile(image.detach(), [thread_count(), 1, 2, 2])
    others += [F.conv2d(large[:, :channels].clone(), filter[:, :channels], padding=1) for channels in (3, 64)]
    expanded = F.conv2d(paddle.tile(large[:, :9], [2, 2]), filter[:, :9, :1, :1].detach())
    others.append(F.conv2d(expanded, depthwise.detach(), groups=64))
    return [*paddle.grad(loss, [image, depthwise, filter, matrix]), *others, matrix.T.flatten()]


def templates():
    """The functions that are handed a `Kernel` to write, and are not just called by another."""
    trees = [ast.parse(path.read_text()) for path in Path(kernels.__file__).parent.glob("*.py")]
    nodes = [node for tree in trees for node in ast.walk(tree)]
    called = {ast.unparse(node.func).split(".")[-1] for node in nodes if isinstance(node, ast.Call)}
    return {
        node.name
        for tree in trees
        for node in tree.body
        if isinstance(node, ast.FunctionDef) and re.match(r"\w+: Kernel\b", ast.unparse(node.args))
    } - called


@pytest.mark.parametrize(("target", "magic"), TARGETS, ids=[target.triple for target, _ in TARGETS])
def test_every_kernel_compiles(target, magic, monkeypatch):
    if target.is_arm and "windows" in target.triple and Version(llvmlite.__version__) < Version("0.49"):
        pytest.skip("pyproject.toml asks for a later llvmlite on that system")
    objects = {}

    def compile_only(name, builder, result):
        text = builder.module(name, result)
        if (name, text) not in objects:
            objects[name, text] = jit.compile_object(text, target)
        return 0

    def load_all(launches, target):
        written = [(launch.kernel.__name__, kernel.write(launch, target)) for launch in launches]
        return [compile_only(name, builder, builder.status.value) for name, builder in written]

    shapes = (2, 64, 24, 24), (64, 1, 3, 3), (64, 64, 3, 3), (60, 60)
    arrays = [*(np.ones(shape, "float32") for shape in shapes), np.ones(9, "int64")]
    block = record(everything, arrays)
    monkeypatch.setattr(jit, "load", compile_only)
    monkeypatch.setattr(schedule, "load_all", load_all)
    for module in (backend, runtime):
        monkeypatch.setattr(module, "host", lambda *_: target)
    with settings.using(native_threshold=0):
        Executable(block).runner(list(map(wrap, arrays)))
    runtime._worker(), runtime._runner()

    assert templates() - {name for name, _ in objects} == set()
    for (name, _), code in objects.items():
        assert code.startswith(magic), name
        assert COMPILER_HELPERS.findall(code) == [], name
