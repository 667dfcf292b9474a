import sys

import numpy as np
import onnx
import pytest

import paddle
from paddle.static import InputSpec
from paddlewheel.command import main

from engine.formats.legacy_programs import BlockEncoder, noise, records, run_with_offsets
from engine.formats.onnx.runtime import run


class Detector(paddle.nn.Layer):
    def __init__(self):
        super().__init__()
        self.head = paddle.nn.Conv2D(3, 2 * (5 + 3), 8, 8)

    def forward(self, image, size):
        boxes, scores = paddle.vision.ops.yolo_box(self.head(image), size, [6, 9, 14, 10], 3, 0.3, 8)
        scores = scores.transpose([0, 2, 1])
        return paddle._C_ops.multiclass_nms3(boxes, scores, None, 0.3, 30, 20, 0.4, False, 1.0, -1)


class Accumulator(paddle.nn.Layer):
    def __init__(self, is_read):
        super().__init__()
        self.is_read = is_read
        self.register_buffer("total", paddle.zeros([2]))

    def forward(self, x):
        self.total[:] = self.total + x
        return paddle.nn.functional.relu(self.total if self.is_read else x)


def convert(*arguments):
    return main(["onnx", *map(str, arguments)])


def write(block, folder):
    (folder / "m.pdmodel").write_bytes(block.program())
    (folder / "m.pdiparams").write_bytes(block.params())


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def folder(tmp_path):
    b = BlockEncoder()
    write(b.fetch(b("elementwise_add", X=b.feed("x", [-1, 2]), Y=b.weight(noise(2)))), tmp_path)
    return tmp_path


@pytest.mark.parametrize(("options", "opset"), [([], 18), (["--opset", 11], 11)])
def test_a_saved_detector(tmp_path, capsys, options, opset):
    paddle.seed(3)
    detector, target = Detector(), tmp_path / "新" / "model.ONNX"
    specs = [InputSpec([None, 3, None, None], name="image"), InputSpec([None, 2], "int32", "size")]
    paddle.jit.save(detector, str(tmp_path / "m"), specs)
    assert convert(tmp_path, target, *options) == 0
    assert "image, size" in capsys.readouterr().out
    assert onnx.load_from_string(target.read_bytes()).opset_import[0].version == opset
    for shape in (1, 3, 16, 24), (3, 3, 40, 32):
        image, size = noise(*shape), np.int32([shape[2:]] * shape[0])
        image[1:2] = 0  # nothing to detect
        expected = detector(paddle.to_tensor(image), paddle.to_tensor(size))
        for actual, wanted in zip(run(str(target), image, size), expected, strict=True):
            np.testing.assert_allclose(actual, wanted.numpy(), 1e-4, 1e-4, strict=True)
    assert expected[2].tolist() == [20, 0, 20]


def test_sequence_offsets_become_lengths(tmp_path):
    b = BlockEncoder()
    write(b.fetch(b("sequence_softmax", X=b.feed("x", [-1, 1], lod_level=1))), tmp_path)
    assert convert(tmp_path, tmp_path / "m.onnx") == 0
    assert [each.name for each in onnx.load(tmp_path / "m.onnx").graph.input] == ["x", "x@lengths"]
    ((expected, _),) = run_with_offsets(b.predictor(), (noise(5, 1), [0, 2, 5]))
    actual, lengths = run(str(tmp_path / "m.onnx"), noise(5, 1), np.int32([2, 3]))
    np.testing.assert_allclose(actual, expected, 1e-5)
    assert lengths.tolist() == [2, 3]


def test_proposals_of_paddle_1_are_measured_before_resizing(tmp_path):
    b = BlockEncoder()
    found = {slot: b.declare(slot, (-1, -1)) for slot in ("RpnRois", "RpnRoiProbs")}
    arrays = {
        "Scores": np.ones((2, 1, 1, 1)),
        "BboxDeltas": np.zeros((2, 4, 1, 1)),
        "Anchors": [[[[1, 1, 8, 8]]]],
        "Variances": np.ones((1, 1, 1, 4)),
    }
    operands = {slot: b.weight(np.float32(array)) for slot, array in arrays.items()}
    limits = {"pre_nms_topN": 5, "post_nms_topN": 5, "nms_thresh": 0.5, "min_size": 6.0, "eta": 1.0}
    write(b.fetch(b("generate_proposals", found, ImInfo=b.feed("i", [2, 3]), **operands, **limits)), tmp_path)
    assert convert(tmp_path, tmp_path / "m.onnx") == 0
    rois, counts = run(str(tmp_path / "m.onnx"), np.float32([[20, 20, 2], [20, 20, 1]]))
    assert (rois.tolist(), counts.tolist()) == ([[0, 0, 0, 0], [1, 1, 8, 8]], [1, 1])


@pytest.mark.parametrize("is_read", [False, True])
def test_a_write_to_a_parameter_is_refused_if_it_matters(tmp_path, capsys, is_read):
    paddle.jit.save(Accumulator(is_read), str(tmp_path / "m"), [InputSpec([2])])
    assert convert(tmp_path, tmp_path / "m.onnx") == is_read
    if is_read:
        assert "keeps no state" in capsys.readouterr().err
    else:
        assert [y.tolist() for y in run(str(tmp_path / "m.onnx"), np.float32([-1, 2]))] == [[0, 2]]


def test_every_refused_op_is_named_and_the_old_file_stays(tmp_path, capsys):
    paddle.jit.save(lambda x: paddle.lgamma(x) + paddle.erfinv(x), str(tmp_path / "m"), [InputSpec([2])])
    (tmp_path / "m.onnx").write_text("old")
    before = contents(tmp_path)
    assert convert(tmp_path, tmp_path / "m.onnx") == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "erfinv" in line and "lgamma" in line
    assert contents(tmp_path) == before


@pytest.mark.parametrize("source", ["m.pdmodel", "m.pdiparams"])
@pytest.mark.parametrize("link", [None, "symlink_to", "hardlink_to"])
def test_an_input_is_never_overwritten(folder, source, link):
    if link:
        getattr(folder / "m.onnx", link)(folder / source)
    before = contents(folder)
    assert convert(folder, folder / ("m.onnx" if link else source)) == 1
    assert contents(folder) == before


def test_a_parameter_in_its_own_file_is_never_overwritten(tmp_path, capsys):
    b = BlockEncoder()
    b.fetch(b("relu", X=b.weight(noise(2), "w.onnx")))
    (tmp_path / "__model__").write_bytes(b.program())
    (tmp_path / "w.onnx").write_bytes(records([noise(2)]))
    assert convert(tmp_path, tmp_path / "w.onnx") == 1
    assert "a file of the model" in capsys.readouterr().err
    assert (tmp_path / "w.onnx").read_bytes() == records([noise(2)])


def test_a_bad_opset_is_one_line(folder, capsys):
    assert convert(folder, folder / "m.onnx", "--opset", 9) == 1
    assert capsys.readouterr().err.endswith("from 11 to 21\n")


def test_without_the_extra_the_error_says_what_to_install(folder, capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    monkeypatch.delitem(sys.modules, "paddlewheel.formats.onnx", raising=False)
    assert convert(folder, folder / "m.onnx") == 1
    assert "pip install 'paddlewheel[onnx]'" in capsys.readouterr().err
