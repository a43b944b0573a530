from typing import NamedTuple

import pytest

from hpsearch.cli import main


class Finished(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def run(capsys):
    """Run a command line in this process."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as finished:
            main([str(argument) for argument in arguments])
        return Finished(finished.value.code or 0, *capsys.readouterr())

    return run
