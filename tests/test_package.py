import inspect
import re
from graphlib import TopologicalSorter
from pathlib import Path

import grimp

import inktrace

ROOT = Path(__file__).parents[1]


def test_the_citation_names_this_version():
    assert f"\nversion: {inktrace.__version__}\n" in (ROOT / "CITATION.cff").read_text("utf-8")


def test_no_modules_import_each_other_in_a_circle():
    """Imports inside functions, and those for type checkers, count too."""
    graph = grimp.build_graph("inktrace", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    # The package's own names are loaded on first use.
    imports["inktrace"] = set()
    assert len(list(TopologicalSorter(imports).static_order())) > 200


def test_no_text_dtype_is_named_as_only_pandas_3_names_it():
    named = re.compile(r'(astype\(|dtype=)"str"')
    files = (ROOT / "src").rglob("*.py")
    assert [path.name for path in files if named.search(path.read_text("utf-8"))] == [], "use io.strings.TEXT"


def test_every_public_name_loads_and_is_documented():
    for name in inktrace.__all__:
        value = getattr(inktrace, name)
        assert value.__doc__, name
        assert not inspect.isfunction(value) or "Parameters\n" in value.__doc__, name
