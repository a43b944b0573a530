"""The `suggest` command."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from hpsearch.cli.fitting import AUTO, CurveOptions, fit_model
from hpsearch.cli.options import (
    ColumnOptions,
    DataArgument,
    FormatOption,
    OutliersOption,
    ReadingOptions,
    SeedOption,
    TargetRangeOption,
    TransformOption,
    checked_table,
    grouped_options,
    target_limits,
)
from hpsearch.cli.output import Format, note, show
from hpsearch.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from hpsearch.estimators.surrogate import Surrogate

NOTATION = ("missing", "decimal", "dates", "encoding")
BOUNDS_HELP = "As in temp=20:80, temp=50 or solvent=water,ethanol. Repeatable.  [default: as measured]"
STEP_HELP = "Keep an input to multiples, as in temp=5; 0 allows any value. Repeatable."
SUM_HELP = "Inputs whose sum must stay as it is, or none. Repeatable.  [default: found in the table]"


@grouped_options
def suggest(
    *,
    data: DataArgument,
    columns: ColumnOptions,
    maximize: Annotated[bool, Option("--maximize", help="Look for a high target.")] = False,
    minimize: Annotated[bool, Option("--minimize", help="Look for a low target.")] = False,
    n: Annotated[int, Option("-n", min=1, metavar="N", help="How many experiments.")] = 3,
    candidates: Annotated[Path | None, Option(metavar="FILE", help="A table to choose rows from.")] = None,
    bounds: Annotated[list[str] | None, Option(metavar="NAME=RANGE", help=BOUNDS_HELP)] = None,
    step: Annotated[list[str] | None, Option(metavar="NAME=SIZE", help=STEP_HELP)] = None,
    sums: Annotated[list[str] | None, Option("--sum", metavar="A,B", help=SUM_HELP)] = None,
    model: Annotated[str, Option(metavar="NAME", help="auto, a kernel or a scalable model.")] = AUTO,
    acquisition: Annotated[str, Option(metavar="NAME", help="ei, gp-ucb, rgp-ucb or irgp-ucb.")] = "ei",
    level: Annotated[float, Option(metavar="SHARE", help="The level of the intervals.")] = 0.95,
    transform: TransformOption = "auto",
    target_range: TargetRangeOption = None,
    outliers: OutliersOption = "auto",
    seed: SeedOption = 0,
    format: FormatOption = Format.TABLE,
    reading: ReadingOptions,
) -> None:
    """Suggest what to measure next.

    Prints a varied batch of new experiments, most promising first, each with its predicted value and
    interval. Whole numbers stay whole, categories stay categories, and mixtures keep their totals.
    """
    if maximize == minimize:
        raise InputError("Say which way is better: give either --maximize or --minimize.")
    ranges = _pairs("--bounds", bounds or ())
    steps = {name: _number(text) for name, text in _pairs("--step", step or ())}
    model, limits = model.lower(), target_limits(target_range)
    check = checked_table(data, columns, reading, keep_gaps=model == AUTO)

    from hpsearch.experiments.suggest import suggest

    options = {"target_transform": None if transform == "none" else transform, "outliers": outliers}
    fitted = fit_model(
        check, model, CurveOptions(), {**options, "target_range": limits, "random_state": seed}
    )
    table = suggest(
        check.X,
        direction="maximize" if maximize else "minimize",
        candidates=None if candidates is None else _candidates(candidates, fitted, reading),
        n=n,
        random_state=seed,
        bounds={name: _range(text, check.X.get(name)) for name, text in ranges},
        steps=steps or None,
        sums=[check.find(group) for group in sums if group != "none"] if sums else None,
        model=fitted,
        acquisition=acquisition,
        level=level,
    )
    note(*table.attrs["notes"])
    show(table if candidates is None else table.reset_index(drop="line" in table), format)


def _candidates(path: Path, model: "Surrogate", reading: ReadingOptions) -> "pd.DataFrame":
    """Options that name places in the data's file do not carry over; those on notation do."""
    from hpsearch.estimators.prediction import read_inputs

    table = read_inputs(model, path, **{k: v for k, v in reading.given().items() if k in NOTATION})
    note(*table.attrs["notes"])
    return table


def _pairs(option: str, texts: Sequence[str]) -> list[tuple[str, str]]:
    pairs = [text.rpartition("=")[::2] for text in texts]
    for text, (name, value) in zip(texts, pairs, strict=True):
        if not name or not value:
            raise InputError(f"{option} takes NAME=VALUE, as in temp=50; got {text!r}.")
    return pairs


def _range(text: str, column: "pd.Series | None") -> list[str]:
    is_amount = column is not None and column.dtype.kind in "iufM"
    return text.split(":" if is_amount else ",")


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise InputError(f"--step takes a number, as in temp=5; got {text!r}.") from None
