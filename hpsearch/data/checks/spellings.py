"""One category typed in several ways."""

import re
import unicodedata
from collections.abc import Hashable

import pandas as pd

from hpsearch.data.checks.columns import is_category
from hpsearch.wording import listed


def plain_spelling(label: Hashable) -> str:
    """What all spellings of a label share. Short ones keep their case: Co is not CO, nor mPa MPa."""
    text = " ".join(unicodedata.normalize("NFKC", str(label)).split())
    is_word = re.search(r"[^\W\d_]{2}[a-z]{2}|[A-Z]{4}|(?i:^(yes|no|on|off|low)$)", text)
    return text.casefold().rstrip(".") if is_word else text


def merge_spellings(X: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """The inputs with each category in its commonest spelling."""
    X = X.copy(deep=False)
    for name in [name for name, column in X.items() if is_category(column)]:
        commonest: dict[str, Hashable] = {}
        labels = X[name].value_counts().index
        usual = {label: commonest.setdefault(plain_spelling(label), label) for label in labels}
        if changed := [f"{label!r} as {same!r}" for label, same in usual.items() if label != same]:
            X[name] = X[name].map(usual).astype(X[name].dtype)
            notes.append(f"In {name!r}, counted {listed(changed, str)}.")
    return X
