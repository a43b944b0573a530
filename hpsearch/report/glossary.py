"""The glossary explains the names in a leaderboard to a reader who has never met a Gaussian process."""

import pandas as pd

MEANINGS = {
    "model": {
        "auto": "Tries models of many forms, and averages the few that predict best.",
        "rbf": "Expects a very smooth response.",
        "matern52": "Expects a smooth response; the usual first choice.",
        "matern32": "Allows a somewhat rough response.",
        "matern12": "Allows a rough, jagged response.",
        "rational_quadratic": "Expects smooth changes at several scales.",
        "periodic": "Expects a pattern that repeats.",
        "additive": "Adds up the effects of separate inputs, or of small sets of them.",
        "additive+full": "Adds up each input's own effect, and a part in which they all interact.",
        "multiscale": "Adds two layers of rougher detail to a smooth trend.",
        "kpls": "Tunes a few combinations of the inputs, for tables with many columns.",
        "subspace": "Averages models that each see the inputs in fewer dimensions.",
        "sparse": "Summarises many rows by a few hundred points.",
        "local": "Predicts from the nearby rows, for very long tables.",
    },
    "objective": {
        "lml": "Marginal likelihood: how probable the settings make the data.",
        "map": "Marginal likelihood, with a mild preference for plausible settings.",
        "clml": "Conditional likelihood: how well some rows predict the others.",
        "loo": "The error in predicting each row from all the others.",
        "loo_density": "How probable each row is, given all the others.",
        "kfold": "The error in predicting blocks of rows from the rest.",
    },
    "sampler": {
        "gradient": "Follows the slope downhill, from several starts.",
        "lbfgs": "Follows the slope downhill with the field's standard optimiser.",
        "grid": "Tries evenly spaced settings.",
        "random": "Tries settings at random.",
        "sobol": "Tries settings that are scattered evenly.",
        "tpe": "Tries more settings near those that scored well.",
        "cmaes": "Evolves a population of settings.",
        "gp": "Models the scores so far, and tries where it expects most gain.",
        "gp-ucb": "Models the scores so far, and tries where they could be best.",
        "rgp-ucb": "Like gp-ucb, with a random degree of optimism.",
        "irgp-ucb": "Like gp-ucb, with a random optimism that does not grow over time.",
        "ants": "Favours the choices that earlier good trials made.",
    },
}
ISOTROPIC = " All inputs share one length scale."


def glossary(leaderboard: pd.DataFrame) -> list[tuple[str, str, str]]:
    """Return the name, kind and meaning of each part that was compared. A user's own parts have no entry."""
    entries = []
    for kind, meanings in MEANINGS.items():
        for name in sorted(leaderboard[kind].astype(str).unique()):
            if meaning := meanings.get(name.removesuffix("-iso")):
                entries.append((name, kind, meaning + ISOTROPIC if name.endswith("-iso") else meaning))
    return entries
