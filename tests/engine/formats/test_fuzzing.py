"""Mutated files give a result or an ordinary exception, soon and in little memory.

With PADDLEWHEEL_FUZZ_SECONDS set, each test goes on with fresh seeds for that long.
"""

import io
import itertools
import json
import os
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st

import paddle
from paddle import inference, nn
from paddlewheel.compiler.settings import settings as engine
from paddlewheel.support.errors import PaddleError

from engine.formats.legacy_programs import BlockEncoder, noise

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="caps memory through /proc and rlimits"),
    pytest.mark.filterwarnings("ignore:Generating overly large repr"),  # it would hide the failure itself
]

SECONDS = float(os.environ.get("PADDLEWHEEL_FUZZ_SECONDS", 0))
SPARE_BYTES, HANG_SECONDS = 1 << 30, 20
NUMBERS = [0, 1, 2, 3, 5, -1, -2, -7, 64, 2**31 - 1, 2**31, -(2**31), 2**40, 2**63 - 1, -(2**63)]
ODDITIES = [*NUMBERS, 2**64, 0.5, float("nan"), True, None, "", '"\n%0 = call', [], {}, [1] * 70]
IMAGE = noise(2, 3, 8, 8)


@pytest.fixture(autouse=True)
def caps():
    import resource

    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    limits = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (used + SPARE_BYTES, limits[1]))
    handler = signal.signal(signal.SIGVTALRM, lambda *_: pytest.fail("it hangs"))
    yield
    signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    signal.signal(signal.SIGVTALRM, handler)
    resource.setrlimit(resource.RLIMIT_AS, limits)


def fuzz(cases, check, examples):
    end = time.monotonic() + SECONDS
    options = settings(max_examples=examples, deadline=None, database=None, suppress_health_check=HealthCheck)
    for number in itertools.count(time.time_ns() if SECONDS else 0):

        @seed(number)
        @options
        @given(cases)
        def attempt(case):
            signal.setitimer(signal.ITIMER_VIRTUAL, HANG_SECONDS)
            check(case)

        attempt()
        if time.monotonic() >= end:
            return


def one_or_two(changes):
    return st.lists(changes, min_size=1, max_size=2)


def spliced(data):
    """`data` with bytes overwritten, inserted, dropped or copied from elsewhere in it."""
    positions = st.sampled_from(range(len(data)))
    pieces = (
        st.binary(min_size=1, max_size=1) | st.binary(max_size=9) | positions.map(lambda i: data[i : i + 9])
    )

    def apply(edits):
        changed = bytearray(data)
        for position, piece, overwrites in edits:
            changed[position : position + len(piece) * overwrites] = piece
        return bytes(changed)

    return one_or_two(st.tuples(positions, pieces, st.sampled_from([1, 1, 1, 0, 2]))).map(apply)


def slots(node):
    """Each container in a JSON document, with each of its keys."""
    keys = node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ()
    return [slot for key in keys for slot in [(node, key), *slots(node[key])]]


def edited(text):
    """A JSON program with other values: anywhere, or in the numbers that attributes and operands hold."""
    positions = slots(json.loads(text))
    ops = [node for node, key in positions if key == "I"]
    used = {id(node) for op in ops for node, _ in slots([op["I"], op.get("A")])}
    numbers = [i for i, (node, key) in enumerate(positions) if id(node) in used and type(node[key]) is int]

    def apply(edits):
        fresh = slots(document := json.loads(text))
        for position, value in edits:
            node, key = fresh[position]
            node[key] = value
        return json.dumps(document).encode()

    anywhere = st.tuples(st.sampled_from(range(len(positions))), st.sampled_from(ODDITIES))
    return one_or_two(st.tuples(st.sampled_from(numbers), st.sampled_from(NUMBERS)) | anywhere).map(apply)


def predict(program, params):
    """Loading may fail only with one of our errors. Returns the outputs, or None after a refusal."""
    config = inference.Config()
    config.set_model_buffer(program, len(program), params, len(params))
    with suppress(PaddleError):
        predictor = inference.create_predictor(config)
        with suppress(PaddleError, MemoryError, ValueError, TypeError, OverflowError):
            return [y.numpy() for y in predictor.run([paddle.to_tensor(IMAGE)])]


def assert_modes_agree(program, params):
    """Native code has no NumPy to catch a bad size, so it must refuse whatever the interpreter refuses."""
    with engine.using(native_threshold=float("inf")):
        expected = predict(program, params)
    with engine.using(native_threshold=0):
        found = predict(program, params)
    for a, b in zip(found or (), expected or (), strict=True):
        np.testing.assert_allclose(a, b, rtol=1e-3, atol=1e-3)


def fuzz_programs(programs, original, params):
    assert predict(original, params)
    fuzz(programs, lambda program: assert_modes_agree(program, params), 40)


class Net(nn.Layer):
    def __init__(self):
        super().__init__()
        self.features = nn.Sequential(nn.Conv2D(3, 4, 3, padding=1), nn.ReLU(), nn.MaxPool2D(2))
        self.table = nn.Embedding(4, 2)

    def forward(self, x):
        y = nn.functional.interpolate(self.features(x), size=[3, 5])
        y = nn.functional.pad(y, [1, 0, 0, 1]).transpose([0, 2, 3, 1]).reshape([-1, 4])[1:9:2]
        if y.sum() > 0:
            y = paddle.concat(paddle.split(y, 2, axis=1)[::-1], axis=1)
        return self.table(y.cumsum(0).argsort(1, stable=True)[:1] * 0 + 1), y.tile([2, 1]).sum(1)


def test_json_programs(tmp_path):
    paddle.seed(0)
    paddle.jit.save(Net(), tmp_path / "m", [paddle.static.InputSpec([None, 3, 8, 8])])
    program, params = ((tmp_path / name).read_bytes() for name in ("m.json", "m.pdiparams"))
    fuzz_programs(edited(program), program, params)


def legacy_net():
    b = BlockEncoder()
    window = {"strides": [1, 1], "paddings": [1, 1]}
    x, weight = b.feed("x", [-1, 3, 8, 8]), b.weight(noise(2, 3, 1, 1))
    y = b("conv2d", "Output", Input=x, Filter=weight, dilations=[1, 1], groups=1, **window)
    y = b("pool2d", X=y, pooling_type="max", ksize=[3, 3], **window)
    y = b("reshape2", X=b("transpose2", X=y, axis=[0, 2, 3, 1]), shape=[-1, 2])
    y = b("slice", Input=y, axes=[0], starts=[1], ends=[9])
    return b.fetch(b("softmax", X=b("elementwise_add", X=y, Y=b.weight(noise(2))), axis=-1))


def test_legacy_programs():
    net = legacy_net()
    fuzz_programs(spliced(net.program()), net.program(), net.params())


def test_tensor_records():
    net = legacy_net()
    fuzz(spliced(net.params()), lambda params: predict(net.program(), params), 60)


@pytest.mark.parametrize("options", [{"protocol": 2}, {"protocol": 4}, {"use_binary_format": True}])
def test_checkpoints(options):
    x = paddle.ones([2, 1])
    nested = {"w": x, "steps": [1, (2.5, "a", x)], "kinds": {paddle.int8}, ("k", 1): np.float32(3)}
    paddle.save(x if "use_binary_format" in options else nested, stream := io.BytesIO(), **options)

    def check(data):
        with suppress(PaddleError):
            paddle.load(io.BytesIO(data))

    fuzz(spliced(stream.getvalue()), check, 200)
