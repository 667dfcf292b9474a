"""paddlepaddle and paddlewheel in one environment."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import paddle

THEIRS = "import contextlib\nwith contextlib.suppress(ImportError): import paddle.cuda_env"


@pytest.mark.parametrize("first_line", [None, THEIRS], ids=["ours last", "theirs last"])
def test_a_mixed_installation_says_how_to_mend_it(first_line, tmp_path):
    ours, mixed = Path(paddle.__file__).parent, tmp_path / "paddle"
    shutil.copytree(ours / "cuda_env", mixed / "cuda_env")
    (mixed / "__init__.py").write_text(first_line or (ours / "__init__.py").read_text())
    for theirs in "check_import_scipy.py", "cuda_env.py":
        (mixed / theirs).touch()
    done = subprocess.run(
        [sys.executable, "-c", "import paddle"], cwd=tmp_path, capture_output=True, text=True
    )
    assert "RuntimeError: paddlepaddle and paddlewheel" in done.stderr and "pip uninstall" in done.stderr


@pytest.mark.parametrize("setting", ["pass", "gc.disable()", "gc.freeze()"])
def test_importing_leaves_the_collector_as_it_was(setting):
    state = "(gc.isenabled(), gc.get_freeze_count() > 0)"
    script = f"import gc; {setting}; before = {state}; import paddle; assert {state} == before"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
