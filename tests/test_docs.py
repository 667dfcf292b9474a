"""The examples in the README and the manual.

A `python` block runs. A `py` block needs outside files or is a piece of the source, and is only compiled.
"""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(page, language):
    """The page's blocks in order, each on the lines that it has there, so that a traceback names those."""
    text, script = page.read_text("utf-8"), ""
    for block in re.finditer(rf"^```{language}\n(.*?)^```$", text, re.MULTILINE | re.DOTALL):
        script += "\n" * (text.count("\n", 0, block.start(1)) - script.count("\n")) + block[1]
    return script


def for_pages_with(language):
    pages = [page for page in PAGES if examples(page, language)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@for_pages_with("python")
def test_examples_run(page, tmp_path):
    script = tmp_path / "examples.py"
    script.write_text(examples(page, "python"), "utf-8")
    # A process of its own, since examples change the mode and the seed.
    done = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@for_pages_with("py")
def test_fragments_compile(page):
    assert compile(examples(page, "py"), page, "exec").co_names
