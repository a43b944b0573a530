"""The `predict` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hpsearch.cli.options import DataArgument, FormatOption, ReadingOptions, grouped_options
from hpsearch.cli.output import Format, show_chunks
from hpsearch.errors import InputError


@grouped_options
def predict(
    *,
    model: Annotated[Path, Argument(metavar="MODEL", help="A model file that `fit` or `compare` wrote.")],
    data: DataArgument,
    level: Annotated[float, Option(metavar="P", help="The share of measurements within the limits.")] = 0.95,
    format: FormatOption = Format.CSV,
    reading: ReadingOptions,
) -> None:
    """Predict the rows of a table with a saved model.

    Prints the rows with <Y>_mean, <Y>_std, <Y>_lower and <Y>_upper, and flags for those that have a missing
    input or lie beyond what the model was trained on. Columns are matched by name.
    """
    if not 0 < level < 1:
        raise InputError(f"--level must lie between 0 and 1, as in 0.95, but is {level:g}.")

    from hpsearch.estimators.catalogue import load
    from hpsearch.estimators.prediction import predict_file

    show_chunks(predict_file(load(model), data, level=level, **reading.given()), format)
