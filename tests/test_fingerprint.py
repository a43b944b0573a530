"""Stored work is reused for the same code wherever it is installed, and never for edited code."""

import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from hpsearch.fingerprint import fingerprint

LIBRARY = """
import threading
LOCK = threading.Lock()
class Kernel:
    def value(self):
        with LOCK:
            return {}
"""


def in_new_process(folder, code, *more_paths):
    paths = [folder, *more_paths, Path(__file__).parents[1]]
    script = f"from hpsearch.fingerprint import fingerprint\n{code}\nprint(fingerprint(subject))"
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, paths))}
    return subprocess.check_output([sys.executable, "-B", "-c", script], env=environment, cwd=folder)


def test_an_installed_class_counts_by_its_file_wherever_that_is(tmp_path):
    def installed(place, value):
        (root := tmp_path / place).mkdir(parents=True)
        (root / "library.py").write_text(LIBRARY.format(value))
        (root / "library-1.dist-info").mkdir()
        (root / "library-1.dist-info/RECORD").write_text("library.py,,\n")
        return in_new_process(tmp_path, "import library; subject = library.Kernel()", root)

    assert installed(".local/lib/site-packages", 1) == installed("target", 1) != installed("other", 2)


@pytest.mark.parametrize(
    "code",
    [
        "import mine\ndef subject(x): return mine.rate(x)",
        "from mine import rate\ndef subject(x): return rate(x) in {'a', 'b', 'c'}",
        "def subject(x):\n import mine\n return mine.rate(x)",
    ],
)
def test_a_helper_in_another_file_of_the_users_counts(code, tmp_path):
    def with_rate(rate):
        (tmp_path / "mine.py").write_text(
            f"import functools\n@functools.cache\ndef rate(x): return {rate} * x"
        )
        return in_new_process(tmp_path, code)

    assert with_rate(2) == with_rate(2) != with_rate(3)


def test_a_global_that_only_shares_its_name_with_an_attribute_does_not_count():
    def made(model):
        exec("def measure(fit): return fit.model", scope := {"model": model, "__name__": "__main__"})
        return scope["measure"]

    assert fingerprint(made(threading.Lock())) == fingerprint(made(None))


def test_the_version_counts(monkeypatch):
    before = fingerprint(1)
    monkeypatch.setattr("hpsearch.version.__version__", "9")
    assert fingerprint(1) != before
