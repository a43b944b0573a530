"""The command line: parse, call, print. Each command imports what it needs only when it runs."""

import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from hpsearch.cli.output import note, show_warning
from hpsearch.errors import InputError
from hpsearch.version import __version__

COMMANDS = ("compare", "fit", "predict", "suggest", "report", "dashboard")
BAD_INPUT = 2
OUT_OF_MEMORY = (
    "The memory ran out. Close other programs, use fewer rows, columns or --jobs, or name a model for many "
    "rows (local or sparse). Stored studies are kept."
)
BROKEN_PIPE = 141  # what a shell reports for a program ended by SIGPIPE


def main(arguments: Sequence[str] | None = None) -> None:
    """Run one command and exit. Whatever the user can put right ends in one message and status 2."""
    with warnings.catch_warnings():
        warnings.simplefilter("default", UserWarning)
        warnings.simplefilter("ignore", DeprecationWarning)  # those of one library to another
        warnings.showwarning = show_warning
        sys.exit(_status_of(arguments))


def _status_of(arguments: Sequence[str] | None) -> int | str | None:
    try:
        try:
            _application()(arguments, prog_name="hpsearch")
        finally:
            sys.stdout.flush()
    except SystemExit as finished:
        return finished.code
    except BrokenPipeError:
        # Python flushes once more as it exits, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return BROKEN_PIPE
    except (InputError, OSError) as error:
        note(f"Error: {_explain(error)}")
        return BAD_INPUT
    except MemoryError as error:
        note(f"Error: {OUT_OF_MEMORY} {error}".strip())
        return BAD_INPUT
    return 0


def _application() -> typer.Typer:
    application = typer.Typer(
        callback=_hpsearch,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    for name in COMMANDS:
        application.command(name)(getattr(import_module(f"{__name__}.{name}"), name))
    return application


def _print_version(asked: bool) -> None:
    if asked:
        print(f"hpsearch {__version__}")
        raise typer.Exit


def _hpsearch(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Fit Gaussian-process models to a table, and compare ways of tuning them on cost and accuracy."""


def _explain(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return str(error)
