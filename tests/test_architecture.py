"""What keeps the package easy to read: imports that run one way, one class for each name, and real types."""

import ast
import graphlib
import re
from collections import defaultdict
from pathlib import Path

import pytest

import hpsearch

ROOT = Path(hpsearch.__file__).parent


def test_no_files_import_each_other_in_a_circle():
    """Imports inside functions, and those for type checking alone, count too."""
    graph = pytest.importorskip("grimp").build_graph("hpsearch", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert "hpsearch.search.blackbox" in imports["hpsearch.search.run"]  # from inside a function
    try:
        graphlib.TopologicalSorter(imports).prepare()
    except graphlib.CycleError as error:
        pytest.fail(" imports ".join(reversed(error.args[1])))


def test_no_class_name_is_defined_twice():
    files = defaultdict(list)
    for path in ROOT.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ClassDef):
                files[node.name.lstrip("_")].append(path.relative_to(ROOT).as_posix())
    assert files["GPRegressor"] == ["estimators/regressor.py"]
    assert {name: found for name, found in files.items() if len(found) > 1} == {}


def test_mypy_sees_a_real_type_for_every_top_level_name(monkeypatch, tmp_path):
    run = pytest.importorskip("mypy.api").run
    monkeypatch.chdir(ROOT.parent)  # for the project's settings, and the cache that linting leaves
    fitted = "GPRegressor().fit([[0.0]], [0.0])"
    names = [*hpsearch.__all__, "kernels.RBF", "maps.PLS", fitted, f"{fitted}.predict([[0.0]])"]
    lines = ["import hpsearch", *(f"reveal_type(hpsearch.{name})" for name in names)]
    (tmp_path / "use.py").write_text("\n".join(lines))
    report, errors, _ = run(["--follow-imports=silent", str(tmp_path / "use.py")])
    revealed = re.findall(r'Revealed type is "(.*)"', report)
    assert len(revealed) == len(names) and "Success" in report, report + errors
    assert [name for name, kind in zip(names, revealed, strict=True) if kind == "Any"] == []
    assert revealed[-2].endswith("GPRegressor") and "ndarray" in revealed[-1]
