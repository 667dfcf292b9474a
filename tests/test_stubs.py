"""The stubs for editors and type checkers."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_the_stubs_are_current(tmp_path):
    subprocess.run([sys.executable, ROOT / "tools/generate_stubs.py", tmp_path], check=True)
    written = [path.relative_to(tmp_path) for path in tmp_path.rglob("*.pyi")]
    stale = [path for path in written if (tmp_path / path).read_bytes() != (ROOT / "src" / path).read_bytes()]
    assert written and not stale, "run `make stubs`"
