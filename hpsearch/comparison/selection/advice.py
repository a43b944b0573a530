"""The final model gives advice that takes fits or a search, so it is worked out once and stored.

The work is bounded by size and never by time, so that a slow machine gives the same advice as a fast one.
Advice that cannot be given is replaced by the reason, since it is not worth losing a comparison for.
"""

from numpy.typing import ArrayLike

from hpsearch.comparison.execution.task import failure
from hpsearch.comparison.result import Comparison
from hpsearch.report.content import NOTICEABLE

MAX_DROP_CHECK_SETTINGS = 250
N_SUGGESTIONS = 5


def add_drop_check(result: Comparison, groups: ArrayLike | None) -> None:
    """Test leaving out the slight inputs. `groups` has a label for each of the model's rows."""
    if not result.has_model:
        return
    try:
        check = result.model.drop_check(
            threshold=NOTICEABLE, groups=groups, max_settings=MAX_DROP_CHECK_SETTINGS
        )
        result.drop_check = str(check)
    except Exception as error:  # a fold can be too small for a model that all the rows were enough for
        result.drop_check = f"Leaving inputs out could not be tested. {failure(error).failure}"


def add_suggestions(result: Comparison, seed: int) -> None:
    """Suggest the next experiments, if the comparison has a direction."""
    if result.direction is None or not result.has_model:
        return
    from hpsearch.experiments.suggest import suggest

    try:
        table = suggest(model=result.model, direction=result.direction, n=N_SUGGESTIONS, random_state=seed)
    except Exception as error:
        result.suggestions_note = f"No experiments can be suggested. {failure(error).failure}"
        return
    aim = f"Chosen to {result.direction} {result.target}, within the ranges already measured."
    result.suggestions, result.suggestions_note = table, " ".join([aim, *table.attrs["notes"]])
