"""What a command checks and says before it replaces its own earlier outputs."""

from pathlib import Path
from typing import TYPE_CHECKING

from hpsearch.cli.output import note
from hpsearch.errors import InputError
from hpsearch.text.wording import counted, listed

if TYPE_CHECKING:
    import pandas as pd


def refuse_to_overwrite(out: Path, *sources: Path | str | None) -> None:
    """Stop before any work if `out` is a file that the command reads, or is about to make a database of."""
    from hpsearch.search.storage.address import file_of, url_of

    for source in filter(None, (file_of(url_of(source)) for source in sources if source)):
        if out.resolve() == source or (out.exists() and source.exists() and out.samefile(source)):
            raise InputError(f"Writing {out} would overwrite the input {source}. Choose another --out.")


def note_model_of_other_table(path: Path, X: "pd.DataFrame", y: "pd.Series") -> bool:
    """Say so, and return True, if the model at `path` learned from rows that this table does not hold."""
    from hpsearch.estimators.catalogue import load

    try:
        model = load(path)
    except InputError:  # there is none, or it needs a kernel of the user's own
        return False
    if len(model.fits_) == 1 and model.fits_[0].data.is_within(X, y):
        return False
    note(
        f"{path} came from another table, and is replaced: it predicts {model.target_name_!r} from "
        f"{listed(model.input_names_)}, by {counted(len(model.training_data()[0]), 'row')}."
    )
    return True


def note_report_of_other_table(path: Path, target: str, source: str) -> None:
    from hpsearch.report.page import subject_of

    if (earlier := subject_of(path)) not in (None, (target, source)):
        assert earlier is not None
        origin = f" in {earlier[1]}" if earlier[1] else ""
        note(f"{path} came from another table, and is replaced: it is about {earlier[0]!r}{origin}.")
