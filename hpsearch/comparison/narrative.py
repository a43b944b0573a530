"""How a comparison was made and what it cannot tell, as the sentences of its report."""

from collections.abc import Iterator

import pandas as pd

from hpsearch.comparison.record import Record
from hpsearch.comparison.scores import LEVEL
from hpsearch.comparison.ties import ALPHA, NEGLIGIBLE, VISIBLE
from hpsearch.report.wording import listing, percent
from hpsearch.wording import counted

FEW_SETTINGS = 30
FEW_REPEATS = 5
POOR_COVERAGE = 0.85


def protocol(record: Record) -> Iterator[str]:
    together = "Rows with identical inputs" + (", and rows of one group," if record.grouped else "")
    yield (
        f"Every method saw the same {counted(len(record.splits), 'split')} of {record.n_folds}-fold "
        f"cross-validation, and was scored only on the rows held out. {together} were held out together."
    )
    budget = (
        "its sampler's default budget" if record.n_trials is None else counted(record.n_trials, "evaluation")
    )
    yield (
        f"Each search had the same bounds and at most {budget}. Its cost is processor time on one thread, "
        "without storage, imports or scoring."
    )
    yield from _preparation(record)
    yield (
        f"A method ties with the best if its error is within {NEGLIGIBLE:.0%} of it, or within {VISIBLE:.0%} "
        f"and not significantly higher (a paired t-test at {ALPHA:.0%}, corrected for overlapping splits and "
        "for the number of methods). The cheapest such method is recommended."
    )


def limits(record: Record, board: pd.DataFrame) -> Iterator[str]:
    if record.n_settings < FEW_SETTINGS:
        yield (
            f"With only {counted(record.n_settings, 'distinct setting')}, held-out errors are rough, "
            "and another seed may change the ranking."
        )
    n_splits = len({split["held_out"] for split in record.splits})
    if n_splits < FEW_REPEATS and len(board) > 1:
        yield (
            f"With {counted(n_splits, 'distinct split')}, small differences between methods cannot be told "
            "from chance."
        )
    for chosen in board[board["method"] == record.recommended].itertuples():
        if chosen.coverage < POOR_COVERAGE:
            yield (
                f"The recommended method's {LEVEL:.0%} intervals held only {percent(chosen.coverage)} of the "
                "held-out measurements: its stated uncertainty is too small."
            )
    if len(board) > 1 and record.recommended is not None:
        yield "The recommended method was chosen on the rows that score it, which flatters it a little."
    if not record.grouped:
        yield (
            "Rows were held out at random. If they come in batches or in time order, the error on a new "
            "batch or a later date may be larger: name the batches as groups to measure it."
        )
    yield from _remarks_on_searches(record)
    yield from record.limits
    yield from filter(None, [record.no_model])


def _preparation(record: Record) -> Iterator[str]:
    n_splits = len(record.splits)
    logged = sum(split["target_transform"] == "log" for split in record.splits)
    if logged:
        where = "every split" if logged == n_splits else f"{logged} of the {n_splits} splits"
        yield f"In {where}, all methods modelled the logarithm of {record.target}; errors are in its units."
    outliers = dict.fromkeys(row for split in record.splits for row in split["outliers"])
    if outliers:
        yield (
            f"A pilot model, seeing training rows only, found {counted(len(outliers), 'gross outlier')} "
            f"({record.row_word} {listing(outliers)}). No method trained on an outlier of its "
            "split, but every held-out row was scored."
        )


def _remarks_on_searches(record: Record) -> Iterator[str]:
    """What a sampler says of its own search, such as a grid too coarse to cover the parameters."""
    first = {}
    for run in reversed(record.runs):
        if run.get("notes"):
            first[run["sampler"]] = " ".join(run["notes"])
    yield from reversed(first.values())
