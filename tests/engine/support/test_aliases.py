"""The import finder, on a small package of its own."""

import importlib.util
import inspect
import pickle
import sys
from importlib import import_module

import pytest

from paddlewheel.support.aliases import AliasFinder, ExtraNames, SameModule, VirtualModule

FILES = {
    "__init__.py": "",
    "home/__init__.py": "__all__ = ['Thing']\nclass Thing: pass\nunlisted, _private = 1, 2",
    "home/inner.py": "class Inner: pass",
    "broken.py": "import toy_missing_dependency",
    "real.py": """
unlisted = 'own'
def __getattr__(name):
    if name == 'computed':
        return 3
    raise AttributeError(name)
""",
}
TABLE = {
    "toy.same": SameModule("toy.home"),
    "toy.virtual": VirtualModule({"toy.home": "Thing Renamed=Thing _private"}),
    "toy.virtual.everything": VirtualModule({"toy.home": "*"}),
    "toy.failing": VirtualModule({"toy.broken": "name"}),
    "toy.real": ExtraNames({"toy.home": "*", "toy.home.inner": "Inner"}),
}


@pytest.fixture(params=["installed first", "imported first"])
def toy(request, tmp_path, monkeypatch):
    (tmp_path / "toy/home").mkdir(parents=True)
    for name, text in FILES.items():
        (tmp_path / "toy" / name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "meta_path", list(sys.meta_path))
    if request.param == "imported first":
        import_module("toy.real")
    AliasFinder(TABLE).install()
    yield import_module("toy")
    for name in [name for name in sys.modules if name.partition(".")[0] == "toy"]:
        del sys.modules[name]


def starred(path):
    namespace = {}
    exec(f"from {path} import *", namespace)
    return set(namespace) - {"__builtins__"}


def test_a_second_path_gives_the_same_module_and_submodules(toy):
    assert import_module("toy.same.inner") is import_module("toy.home.inner")
    assert toy.same is toy.home and toy.home.__spec__.name == "toy.home"


def test_a_virtual_module_loads_its_homes_on_first_use(toy):
    virtual = toy.virtual
    assert {"Thing", "Renamed", "everything"} <= set(dir(virtual)) and "virtual" in dir(toy)
    assert "toy.home" not in sys.modules
    assert virtual.Thing is virtual.Renamed is toy.home.Thing and virtual._private == 2
    assert pickle.loads(b"ctoy.virtual\nRenamed\n.") is toy.home.Thing
    assert starred("toy.virtual") == {"Thing", "Renamed", "everything"}


def test_a_wildcard_gives_the_public_names(toy):
    everything = import_module("toy.virtual.everything")
    assert everything.unlisted == 1 and not hasattr(everything, "_private")
    assert starred("toy.virtual.everything") == {"Thing"}


def test_a_real_module_keeps_its_own_names_and_its_source(toy):
    real = import_module("toy.real")
    assert (real.unlisted, real.computed) == ("own", 3) and starred("toy.real") == {"unlisted"}
    assert real.Thing is toy.home.Thing and real.Inner is toy.home.inner.Inner
    assert (
        inspect.getsource(real) == FILES["real.py"] and type(real.__loader__).__name__ == "SourceFileLoader"
    )


@pytest.mark.parametrize("path", TABLE)
def test_every_row_has_a_spec(toy, path):
    assert importlib.util.find_spec(path).name == path


def test_what_is_missing_fails_as_usual(toy):
    for path in ("toy.absent", "toy.same.absent", "toy.virtual.absent"):
        assert importlib.util.find_spec(path) is None
    with pytest.raises(AttributeError, match=r"'toy\.virtual' has no attribute 'absent'"):
        _ = toy.virtual.absent
    with pytest.raises(ModuleNotFoundError, match="toy_missing_dependency"):
        _ = toy.failing.name
