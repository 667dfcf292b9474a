"""Small files that would take a deep stack, or time and memory out of all proportion, are refused."""

import io
import json
import pickle

import numpy as np
import pytest

import paddle
from paddlewheel.formats.checkpoint import SLICE_TABLE
from paddlewheel.formats.model import read_program

from engine.formats.legacy_programs import BlockEncoder

DOUBLED = b")" + (pickle.DUP + pickle.TUPLE2) * 60
DOUBLED_LIST = b"]q\0" + b"0(h\0h\0lq\0" * 60
MANY_COPIES = b"cbuiltins\ntuple\nq\0(" + b"N" * 20_000 + b"l\x85q\1(" + b"h\0h\1R" * 20_000 + b"l"


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (b"})" + pickle.TUPLE1 * 1_000_000 + b"Ns", "recursion"),
        (b")q\0(" + b"h\0\x85q\0" * 100_000 + b"l", "nested more than 100"),
        (b"cm\nC\nq\1Nq\0(" + b"h\1h\0N\x86\x81q\0" * 1000 + b"l", "nested more than 100"),
        (b"}" + DOUBLED + b"Ns", "expands"),
        (b"(" + DOUBLED + pickle.FROZENSET, "expands"),
        (b"cbuiltins\nset\n]" + DOUBLED + b"a\x85R", "expands"),
        (b"ccollections\nOrderedDict\n](" + DOUBLED + b"Nla\x85R", "named items"),
        (b"cpaddle\ndtype\n)\x81" + DOUBLED_LIST + b"b", "integer"),
        (MANY_COPIES, "expands"),
        (b"]" * 100_000 + b"a" * 99_999, "recursion"),
    ],
    ids=[
        "deep key",
        "chain",
        "named chain",
        "wide key",
        "frozenset",
        "set",
        "ordered",
        "dtype",
        "copies",
        "deep list",
    ],
)
def test_pickles(body, reason):
    with pytest.raises(ValueError, match=reason):
        paddle.load(io.BytesIO(b"\x80\x04" + body + b"."))


def test_one_slice_cannot_stand_for_many():
    state = dict.fromkeys("ab", np.ones(2)) | {SLICE_TABLE: {"w": {"slices": "ab", "OriginShape": [4]}}}
    with pytest.raises(ValueError, match="separate arrays"):
        paddle.load(io.BytesIO(pickle.dumps(state, 2)))


def test_shared_data_is_no_expansion():
    value = [tuple(range(1000))] * 5000
    assert paddle.load(io.BytesIO(pickle.dumps(value, 4))) == value


def program(ops):
    return {"base_code": {"magic": "pir", "version": 1}, "program": {"regions": [{"blocks": [{"ops": ops}]}]}}


@pytest.mark.parametrize(("tag", "depth"), [("1.while", 7), ("1.if", 65)])
def test_nested_regions(tag, depth):
    ops = []
    for _ in range(depth):
        ops = [{"#": tag, **program(ops)["program"]}]
    with pytest.raises(ValueError, match="nests more than"):
        read_program(json.dumps(program(ops)).encode())


def test_nested_json():
    with pytest.raises(ValueError, match="recursion"):
        read_program(b'{"a":' * 1_000_000)


@pytest.mark.parametrize(("given", "made"), [(33, 1), (1, 33)])
def test_rank(given, made):
    b = BlockEncoder()
    with pytest.raises(ValueError, match="at most 32 axes"):
        read_program(b.fetch(b("reshape2", X=b.feed("x", [1] * given), shape=[1] * made)).program())


def test_a_model_that_could_not_be_loaded_is_not_saved(tmp_path, monkeypatch):
    def halved(x):
        while x.sum() > 1:
            x = x / 2
        return x

    monkeypatch.setattr("paddlewheel.formats.pir.reader.DEEPEST_LOOP", 0)
    with pytest.raises(ValueError, match="nests more than"):
        paddle.jit.save(paddle.jit.to_static(halved), str(tmp_path / "m"), [paddle.static.InputSpec([2])])
    assert not list(tmp_path.iterdir())
