"""Criteria for choosing hyperparameters. Each is minimised, and works with every kernel."""

from hpsearch.errors import unknown_name
from hpsearch.gp.objectives.base import Objective, Score
from hpsearch.gp.objectives.conditional import CLML
from hpsearch.gp.objectives.cross_validation import LOO, KFold, LOODensity
from hpsearch.gp.objectives.marginal import LML, MAP

__all__ = ["BY_NAME", "CLML", "LML", "LOO", "MAP", "KFold", "LOODensity", "Objective", "Score", "make"]

BY_NAME: dict[str, Objective] = {kind.name: kind() for kind in (LML, MAP, CLML, LOO, LOODensity, KFold)}


def make(objective: str | Objective) -> Objective:
    """Give the objective of a name.

    Parameters
    ----------
    objective : str or Objective
        A key of `BY_NAME`. An objective object is returned as it is.

    Returns
    -------
    Objective
        The objective, with its default options.

    Examples
    --------
    >>> import hpsearch
    >>> hpsearch.objectives.make("kfold")
    KFold(n_folds=5, seed=0)
    """
    if isinstance(objective, Objective):
        return objective
    if not isinstance(objective, str) or objective.lower() not in BY_NAME:
        raise unknown_name("objective", objective, BY_NAME)
    return BY_NAME[objective.lower()]
