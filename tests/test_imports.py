"""The rules of docs/architecture.md that import-linter cannot check."""

import graphlib
from pathlib import Path

import grimp


def test_there_is_no_import_cycle_at_run_time():
    graph = grimp.build_graph("paddle", "paddlewheel", exclude_type_checking_imports=True, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) - {module} for module in graph.modules}
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) == len(imports) > 700


def test_few_modules_ask_for_the_mode():
    source = Path(__file__).parents[1] / "src"
    paths = [path for path in source.rglob("*.py") if "context.recorder" in path.read_text("utf-8")]
    readers = {path.relative_to(source).as_posix() for path in paths}
    implementing = ("paddlewheel/tensor/", "paddlewheel/recording/", "paddlewheel/capture/")
    assert {reader for reader in readers if not reader.startswith(implementing)} == {
        "paddle/base/mode.py",
        "paddlewheel/ops/elementwise.py",
        "paddlewheel/ops/random/generation.py",
    }
