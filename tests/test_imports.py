import subprocess
import sys

import pytest

import hpsearch


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("import hpsearch", {"matplotlib", "numpy", "optuna", "pandas", "sklearn"}),
        ("import hpsearch; hpsearch.GPRegressor().fit([[0], [1], [3]], [1, 2, 0])", {"matplotlib", "optuna"}),
    ],
)
def test_heavy_libraries_load_only_when_needed(code, unwanted):
    command = [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"]
    assert not unwanted & set(subprocess.check_output(command, text=True).split())


def test_the_public_modules_can_be_imported_from():
    from hpsearch.kernels import RBF
    from hpsearch.samplers import make

    assert (RBF, make) == (hpsearch.kernels.RBF, hpsearch.samplers.make)


def test_every_exported_name_exists():
    assert all(getattr(hpsearch, name) for name in hpsearch.__all__)
    assert not hasattr(hpsearch, "GPRegresser")
