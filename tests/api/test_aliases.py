"""The tables of other import paths."""

import importlib
import subprocess
import sys
from functools import reduce
from pathlib import Path

import pytest

import paddle
import paddlewheel
from paddle._compat.aliases import ALIASES
from paddlewheel.support.aliases import ExtraNames, SameModule

TABLE = ALIASES | paddlewheel.PICKLED_PATHS
SOURCE = Path(paddle.__file__).parents[1]


@pytest.mark.parametrize(("path", "row"), TABLE.items(), ids=TABLE)
def test_every_row_resolves(path, row):
    module, stem = importlib.import_module(path), SOURCE.joinpath(*path.split("."))
    root, *attributes = path.split(".")
    found = reduce(getattr, attributes, sys.modules[root])
    assert found is module or found is getattr(module, attributes[-1])  # a function may hide its module
    has_file = stem.with_suffix(".py").exists() or (stem / "__init__.py").exists()
    assert has_file == isinstance(row, ExtraNames)
    if isinstance(row, SameModule):
        assert module is importlib.import_module(row.home)
        return
    for name, (home, original) in row.listed.items():
        assert getattr(module, name) is getattr(importlib.import_module(home), original)
    for home in map(importlib.import_module, row.wildcard_homes):
        borrowed = [name for name in vars(home) if name[0] != "_" and name not in vars(module)]
        assert borrowed and all(getattr(module, name) is getattr(home, name) for name in borrowed)


def test_an_alias_loads_its_home_only_when_a_name_is_used():
    script = """
import sys
import paddle.base.executor
assert "paddle.static" not in sys.modules
assert paddle.base.executor.Executor is sys.modules["paddle.static"].Executor
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
