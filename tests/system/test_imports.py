"""The layers in pyproject.toml order the packages. This keeps cycles out of the modules too."""

from graphlib import TopologicalSorter

import grimp


def test_no_modules_of_the_server_import_each_other():
    graph = grimp.build_graph("app", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    # It raises an error that lists the cycle, if there is one.
    assert len(list(TopologicalSorter(imports).static_order())) == len(graph.modules)
