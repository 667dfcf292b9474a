import hashlib
import io
import subprocess
import sys
import zipfile
from collections import OrderedDict, namedtuple

import pytest

import paddle
from paddle import utils

Pair = namedtuple("Pair", "left right")


def test_import_is_silent_and_lazy():
    script = """
import logging, sys
def loggers():
    every = [logging.root, *logging.root.manager.loggerDict.values()]
    real = [x for x in every if isinstance(x, logging.Logger)]
    return [(x.name, x.level, x.handlers[:]) for x in real if x.level or x.handlers]
before = loggers()
import paddle
heavy = {"llvmlite", "scipy", "PIL", "tqdm", "paddle.nn", "paddle.io", "paddle.hapi", "paddle.profiler"}
assert not heavy & set(sys.modules), heavy & set(sys.modules)
paddle.Model, paddle.profiler, paddle.hub
assert loggers() == before
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_nests():
    nest = OrderedDict(b=Pair(1, [2, "text"]), a=(4,))
    assert utils.flatten(nest) == [4, 1, 2, "text"]
    doubled = utils.map_structure(lambda x, y: x + y, nest, nest)
    assert doubled == OrderedDict(b=Pair(2, [4, "texttext"]), a=(8,))
    assert utils.pack_sequence_as(doubled, utils.flatten(nest)) == nest
    utils.assert_same_structure(nest, doubled)
    with pytest.raises(TypeError, match="tuple"):
        utils.assert_same_structure([1], (1,))
    with pytest.raises(ValueError, match="differ"):
        utils.assert_same_structure([1, [2]], [[1], 2])
    with pytest.raises(ValueError, match="2 leaves for 1"):
        utils.pack_sequence_as([1], [1, 2])


def test_deprecated():
    assert utils.deprecated(level=0)(lambda: 1)() == 1
    with pytest.warns(UserWarning, match='since 2.0. Please use "new"'):
        assert utils.deprecated("new", "2.0", level=1)(lambda: 1)() == 1
    with pytest.raises(RuntimeError, match="deprecated"):
        utils.deprecated(level=2)(lambda: 1)()


def test_versions_compare_as_numbers():
    utils.require_version("2.10", "3.10")
    for bounds in [("3.10",), ("2", "3.3")]:
        with pytest.raises(RuntimeError, match="is required"):
            utils.require_version(*bounds)
    with pytest.raises(ValueError, match="not a version"):
        utils.require_version("latest")


def test_try_import():
    assert utils.try_import("sys") is sys
    with pytest.raises(ImportError, match="pip install absent_package`"):
        utils.try_import("absent_package.part")


def test_run_check(capsys):
    utils.run_check()
    assert "installed successfully" in capsys.readouterr().out


def test_hub_runs_a_local_folder(tmp_path):
    (tmp_path / "toy_widths.py").write_text("WIDTH = 3")
    (tmp_path / "hubconf.py").write_text(
        "import paddle, toy_widths\ndependencies = ['numpy']\n"
        "def tiny(out=1):\n    'A line.'\n    return paddle.nn.Linear(toy_widths.WIDTH, out)"
    )
    assert paddle.hub.list(tmp_path, source="local") == ["tiny"]
    assert paddle.hub.help(tmp_path, "tiny", source="local") == "A line."
    assert paddle.hub.load(tmp_path, "tiny", source="local", out=2).weight.shape == [3, 2]
    with pytest.raises(RuntimeError, match="no entry point 'huge'"):
        paddle.hub.load(tmp_path, "huge", source="local")
    assert str(tmp_path) not in sys.path


def test_hub_loads_zipped_weights_and_checks_their_hash(tmp_path, monkeypatch):
    paddle.save({"w": paddle.ones([2])}, tmp_path / "net.pdparams")
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.write(tmp_path / "net.pdparams", "net/net.pdparams")
    monkeypatch.setattr(
        utils.download, "_download", lambda url, path, _: path.write_bytes(content.getvalue())
    )
    load, digits = paddle.hub.load_state_dict_from_url, hashlib.sha256(content.getvalue()).hexdigest()[:8]
    assert load(f"http://localhost/net-{digits}.zip", tmp_path, True)["w"].tolist() == [1, 1]
    with pytest.raises(RuntimeError, match="SHA-256"):
        load("http://localhost/net.zip", tmp_path, True, "net-00000000.zip")


def test_a_parameter_has_a_block_for_initializers():
    weight = paddle.nn.Linear(2, 1).weight
    paddle.nn.initializer.Constant(3)(weight, weight.block)
    assert weight.tolist() == [[3], [3]]
