"""What import-linter cannot tell: that no modules import each other, even inside a function."""

import graphlib

import grimp


def test_there_is_no_import_cycle_at_run_time():
    graph = grimp.build_graph("paddle", "paddlewheel", exclude_type_checking_imports=True, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) - {module} for module in graph.modules}
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) == len(imports) > 700
