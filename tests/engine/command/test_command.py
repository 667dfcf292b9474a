import re
import subprocess
import sys

import pytest

import paddle
from paddle.static import InputSpec
from paddlewheel.command import main

ODD_NAME = 'a"]; x -> y [label="\\N&lt;\n\x1b[2J'


class Net(paddle.nn.Layer):
    def __init__(self):
        super().__init__()
        self.conv = paddle.nn.Conv2D(8, 16, 3)

    def forward(self, image, gain):
        y = paddle.nn.functional.relu(self.conv(image))
        return paddle.static.nn.cond(gain.sum() > 0, lambda: y.tanh(), lambda: y)


def save(prefix, name="image"):
    paddle.jit.save(Net(), str(prefix), [InputSpec([None, 8, None, None], name=name), InputSpec([1])])


@pytest.fixture
def folder(tmp_path):
    save(tmp_path / "模型" / "net")
    return tmp_path / "模型"


@pytest.fixture
def output(capsys):
    def run(*arguments):
        assert main(list(map(str, arguments))) == 0
        return capsys.readouterr().out

    return run


@pytest.fixture
def error(capsys):
    def run(*arguments):
        assert main(list(map(str, arguments))) == 1
        (line,) = capsys.readouterr().err.splitlines()
        return line

    return run


@pytest.mark.parametrize("name", ["", "net", "net.json", "net.pdiparams"])
def test_show_takes_a_folder_a_prefix_or_a_file(folder, output, name):
    lines = [line.split() for line in output("show", folder / name).splitlines()]
    assert ["image", "float32[-1,", "8,", "-1,", "-1]"] in lines
    assert ["conv2d", "1"] in lines and ["tanh", "1"] in lines
    assert ["parameters", "1,168"] in [line[:2] for line in lines]


def test_suffixes_may_be_in_capitals(folder, output):
    for path in list(folder.iterdir()):
        path.rename(path.with_suffix(path.suffix.upper()))
    assert "latency" in output("bench", folder, "--shape", "1x8x4x4", "--runs", 1)


def test_names_from_the_file_stay_text(tmp_path, output):
    save(tmp_path / "net", ODD_NAME)
    summary, ir, drawing = (output("show", tmp_path, *form) for form in ([], ["--ir"], ["--dot"]))
    assert "\x1b" not in summary + ir + drawing
    assert repr(ODD_NAME) in ir and "conv2d(" in ir
    unquoted = re.sub(r'"(\\.|[^"\\\n])*"', "", drawing)
    assert "x -> y" in drawing and "x -> y" not in unquoted and '"' not in unquoted
    assert unquoted.count("subgraph") == 2 and unquoted.count("{") == unquoted.count("}")


def test_unsupported_ops_are_all_named(folder, error):
    program = folder / "net.json"
    program.write_text(program.read_text().replace('"1.relu"', '"1.odd"').replace('"1.tanh"', '"1.odder"'))
    assert error("show", folder).endswith("odd, odder")


@pytest.mark.parametrize("shapes", [["2x8x40x40"], ["image=2,8,40,40"], ["2x8x40x40", "1"]])
def test_bench_reports_latency_and_kernels(folder, output, shapes):
    text = output("bench", folder, "--runs", 2, "--shape", *shapes)
    assert "image: float32[2, 8, 40, 40]" in text and "the median of 2 runs" in text
    assert re.search(r"product\w* +conv2d\S*relu 2x8x40x40, 16x8x3x3 -> 2x16x38x38", text)


@pytest.mark.parametrize(
    ("shapes", "message"),
    [
        ([], "image is float32[-1, 8, -1, -1], so it needs a --shape"),
        (["1x3x9x9"], "cannot be [1, 3, 9, 9]"),
        (["big"], "'big' is not a shape"),
        (["other=1"], "do not match the inputs: image, gain"),
        (["1x8x2x2"], "does not fit"),
        (["9999999x8x9999999x9999999"], "more elements than memory"),
    ],
)
def test_a_bad_shape_is_one_line(folder, error, shapes, message):
    assert message in error("bench", folder, *(f"--shape={shape}" for shape in shapes))


def test_a_bad_model_is_one_line(folder, error):
    assert "there is no model at" in error("show", folder / "absent")
    save(folder / "other")
    assert error("show", folder).endswith("net, other")
    (folder / "net.json").write_text('{"base')
    assert "cannot read" in error("show", folder / "net")


def test_doctor_runs_as_a_module(tmp_path, monkeypatch):
    monkeypatch.setenv("PADDLEWHEEL_CACHE", str(tmp_path))
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    text = subprocess.check_output([sys.executable, "-m", "paddlewheel", "doctor"], text=True)
    assert re.search(r"threads +1 of", text) and re.search(r"vectors +(128|256|512) bits", text)
    assert f"{tmp_path / 'kernels'}: 0 kernels" in text


def test_doctor_skips_a_kernel_that_another_process_deletes(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("PADDLEWHEEL_CACHE", str(tmp_path))
    (folder := tmp_path / "kernels").mkdir()
    kept, deleted = (folder / f"kernel_{digit * 32}" for digit in "01")
    kept.touch()
    monkeypatch.setattr(type(folder), "glob", lambda *_: [kept, deleted])
    main(["doctor"])
    assert f"{folder}: 1 kernels" in capsys.readouterr().out


def test_doctor_finds_a_clash(tmp_path, monkeypatch, error):
    (record := tmp_path / "paddlepaddle_gpu-3.3.1.dist-info").mkdir()
    (record / "METADATA").write_text("Name: paddlepaddle-gpu\nVersion: 3.3.1\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert "pip uninstall paddlepaddle-gpu paddlewheel" in error("doctor")
