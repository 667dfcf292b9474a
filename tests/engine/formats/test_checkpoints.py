import io
import os
import pickle
import struct
from collections import OrderedDict

import numpy as np
import pytest

import paddle
from paddlewheel.formats import checkpoint

DTYPES = ["bool", "uint8", "int64", "float16", "bfloat16", "float64", "complex64"]


def saved(value, *args, **options):
    stream = io.BytesIO()
    paddle.save(value, stream, *args, **options)
    return stream.getvalue()


def loaded(data, **options):
    return paddle.load(io.BytesIO(data), **options)


def assert_same(found, expected):
    assert (found.dtype, found.shape, found.tolist()) == (expected.dtype, expected.shape, expected.tolist())


def tensors():
    x = paddle.arange(6).reshape([2, 3])
    odd = {"transposed": x.T, "scalar": paddle.to_tensor(2.5), "empty": paddle.zeros([0, 3])}
    return {dtype: x.astype(dtype) for dtype in DTYPES} | odd


@pytest.mark.parametrize("protocol", [2, 3, 4])
def test_state_dict(protocol, tmp_path):
    state, path = tensors(), tmp_path / "模型" / "é.pdparams"
    paddle.save(state, path, protocol)
    found = paddle.load(str(path))
    assert list(found) == list(state)
    for key, tensor in state.items():
        assert_same(found[key], tensor)
        assert found[key].name == tensor.name
    assert found["int64"].add_(paddle.to_tensor(1)).sum().item() == 21


def test_layout_of_a_state_dict():
    x = paddle.ones([1], "bfloat16")
    data = saved({"x": x, "schedule": {"epoch": 1}})
    assert pickle.loads(data) == {
        "x": [0x3F80],
        "schedule": {"epoch": 1},
        checkpoint.NAME_TABLE: {"x": x.name},
    }
    assert loaded(data, return_numpy=True)["x"].dtype == np.uint16
    assert checkpoint.NAME_TABLE in loaded(data, keep_name_table=True)


@pytest.mark.parametrize("protocol", [2, 4])
def test_nested_objects(protocol):
    x = paddle.ones([2])
    plain = [None, "模型", b"", b"\xff", 1j, {3}, (), np.float32(0.5), np.str_(""), paddle.float16]
    found = loaded(saved(OrderedDict(model={"x": x}, plain=plain, array=np.eye(2), again=x), protocol))
    assert type(found) is OrderedDict and found["plain"] == plain and type(found["array"]) is np.ndarray
    assert_same(found["model"]["x"], x)
    assert_same(found["again"], x)


def test_bare_arrays_become_tensors_of_their_own():
    array = np.asfortranarray(np.arange(6, dtype=">f4").reshape(2, 3))
    found = loaded(pickle.dumps({"x": array, "names": np.array(["a"])}, 2))
    assert found["x"].tolist() == array.tolist() and found["x"].dtype == paddle.float32
    assert found["names"].tolist() == ["a"]
    tied = loaded(pickle.dumps({"a": array, "b": array, checkpoint.NAME_TABLE: {"a": "a", "b": "b"}}, 4))
    tied["a"].zero_()
    assert tied["b"].tolist() == array.tolist()


def test_big_arrays_are_sliced(monkeypatch):
    monkeypatch.setattr(checkpoint, "SLICE_BYTES", 21)
    x = paddle.rand([3, 4])
    data = saved({"w": x}, 2)
    layout = {"OriginShape": (3, 4), "slices": ["w@@.0", "w@@.1", "w@@.2"]}
    assert pickle.loads(data)[checkpoint.SLICE_TABLE] == {"w": layout}
    assert list(loaded(data)) == ["w"]
    assert_same(loaded(data)["w"], x)


def test_records():
    header = struct.pack("<IQIi", 0, 0, 0, 7) + bytes.fromhex("08 05 10 02 10 ac 02")
    assert saved(paddle.zeros([2, 300]), use_binary_format=True) == header + bytes(2400)
    for tensor in tensors().values():
        assert_same(loaded(saved(tensor, use_binary_format=True)), tensor)


def test_a_stream_holds_several_objects():
    x = paddle.ones([2])
    stream = io.BytesIO(saved(x, use_binary_format=True) + saved(x + 1) + saved(3))
    assert [paddle.load(stream).tolist(), paddle.load(stream).tolist(), paddle.load(stream)] == [
        [1, 1],
        [2, 2],
        3,
    ]


@pytest.mark.parametrize("options", [{"protocol": 2}, {}, {"use_binary_format": True}])
def test_every_truncation_names_the_file(options, tmp_path):
    data, path = saved(paddle.ones([3]), **options), tmp_path / "broken.pdparams"
    for length in range(len(data)):
        path.write_bytes(data[:length])
        with pytest.raises(ValueError, match=r"broken\.pdparams"):
            paddle.load(path)


@pytest.mark.parametrize(
    "data",
    [
        b"<html>404 Not Found</html>\n",
        b"\x80\x04\x8e" + struct.pack("<Q", 1 << 50),
        b"\x80\x05\x96" + struct.pack("<Q", 1 << 50),
        struct.pack("<IQIi", 0, 0, 0, 10) + bytes.fromhex("08 05 10 80 80 80 80 80 80 40"),
        pickle.dumps(np.ones(2), 4).replace(b"K\x02\x85", b"K\x03\x85"),
    ],
    ids=["text", "huge_bytes", "huge_bytearray", "huge_record", "short_array"],
)
def test_damaged_files(data):
    with pytest.raises(ValueError, match="cannot read"):
        loaded(data)


def test_arrays_in_a_pickle_of_protocol_5():
    cube = np.arange(24.0).reshape(2, 3, 4)
    arrays = [
        cube,
        cube.T,
        cube.transpose(1, 2, 0),
        cube[:, ::2],
        cube.astype(">i4"),
        np.frombuffer(bytes(8)),
    ]
    for found, array in zip(loaded(pickle.dumps(arrays, 5)), arrays, strict=True):
        assert found.tolist() == array.tolist()


def test_what_could_not_be_loaded_is_not_saved():
    with pytest.raises(ValueError, match="__metadata__"):
        saved({"__metadata__": paddle.ones([2])}, safetensors=True)


def test_safetensors_dtypes():
    state = tensors()
    for key, found in loaded(data := saved(state, safetensors=True)).items():
        assert_same(found, state[key])
    with pytest.raises(ValueError, match="'bool' has the dtype F8_E8M0"):
        size = int.from_bytes(data[:8], "little") + len("F8_E8M0") - len("BOOL")
        loaded(size.to_bytes(8, "little") + data[8:].replace(b"BOOL", b"F8_E8M0"))


class PickledCall:
    """Its pickle asks the loader to call `function(*args)`."""

    def __init__(self, function, *args):
        self.reduced = function, args

    def __reduce__(self):
        return self.reduced


def test_code_never_runs(tmp_path):
    marker = str(tmp_path / "marker")
    for call in (
        PickledCall(os.mkdir, marker),
        PickledCall(eval, f"__import__('os').mkdir({marker!r})", {"data": 1}),
    ):
        with pytest.raises(ValueError, match="code"):
            loaded(pickle.dumps(call, 4))
    assert not os.path.exists(marker)
    assert loaded(pickle.dumps(PickledCall(eval, "data", {"data": np.ones(1)}), 4)).tolist() == [1]


def test_a_failed_save_keeps_the_earlier_file(tmp_path, monkeypatch):
    def fail(descriptor):
        raise OSError("the disk is full")

    path = tmp_path / "a.pdparams"
    paddle.save(1, path)
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError, match="full"):
        paddle.save(2, path)
    assert paddle.load(path) == 1 and list(tmp_path.iterdir()) == [path]


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions and links")
def test_permissions_and_links_are_as_for_a_plain_write(tmp_path):
    path, ordinary, link = (tmp_path / name for name in ("a", "b", "latest"))
    ordinary.touch()
    paddle.save(1, path)
    assert path.stat().st_mode == ordinary.stat().st_mode
    path.chmod(0o600)
    link.symlink_to(path)
    paddle.save(2, link)
    assert link.is_symlink() and paddle.load(path) == 2 and path.stat().st_mode & 0o777 == 0o600


def test_refusals(tmp_path):
    with pytest.raises(ValueError, match="state_dict"):
        saved({"model": paddle.nn.ReLU()})
    with pytest.raises(ValueError, match="protocol"):
        saved(1, 5)
    with pytest.raises(ValueError, match="`colour` is not an option"):
        loaded(b"", colour=True)
    with pytest.raises(ValueError, match="folder"):
        paddle.save(1, tmp_path)
    with pytest.raises(ValueError, match="no file"):
        paddle.load(tmp_path / "absent")
    (tmp_path / "weights").write_bytes(saved(paddle.ones([1]), use_binary_format=True) * 2)
    with pytest.raises(ValueError, match="more than one tensor"):
        paddle.load(tmp_path / "weights")


@pytest.mark.parametrize("binary", [False, True])
def test_a_tensor_of_a_scope_is_saved(tmp_path, binary):
    held = paddle.static.Scope().var("w").get_tensor()
    held.set(np.arange(3.0))
    paddle.save(held, tmp_path / "w.pdtensor", use_binary_format=binary)
    assert paddle.load(tmp_path / "w.pdtensor").tolist() == [0, 1, 2]
