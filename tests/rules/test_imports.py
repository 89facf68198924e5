from graphlib import TopologicalSorter

import grimp


def test_no_modules_import_each_other_in_a_circle():
    """Imports inside functions count. Those that only mypy reads do not."""
    graph = grimp.build_graph("stepwell", exclude_type_checking_imports=True, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert imports["stepwell.cli.main"]
    TopologicalSorter(imports).prepare()  # its error names the circle
