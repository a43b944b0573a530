import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hpsearch import InputError
from hpsearch.tables.splits import Splits


def test_a_round_of_repeats_holds_out_each_row_once_and_the_next_round_differs():
    splits = Splits(pd.DataFrame({"x": range(23)}))
    for first in (0, 5):
        held_out = np.concatenate([splits[repeat].test for repeat in range(first, first + 5)])
        assert sorted(held_out) == list(range(23))
    assert set(splits[0].test) != set(splits[5].test)
    assert set(splits[0].test) != set(Splits(pd.DataFrame({"x": range(23)}), seed=1)[0].test)


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(st.integers(0, 15), st.sampled_from("abcdefghijklmnop")), max_size=20))
def test_no_setting_and_no_group_is_on_both_sides(rows):
    table = pd.DataFrame([*rows, (90, "x"), (91, "y"), (92, "z")], columns=["x", "group"])
    splits = Splits(table[["x"]], table["group"])
    for repeat in range(6):
        train, test = table.iloc[splits[repeat].train], table.iloc[splits[repeat].test]
        assert len(test) and len(train) + len(test) == len(table)
        assert not set(train["x"]) & set(test["x"])
        assert not set(train["group"]) & set(test["group"])


def test_a_sample_keeps_the_replicates_of_its_settings():
    X = pd.DataFrame({"x": np.repeat(range(20), 3)})
    rows = Splits(X).sample(np.arange(60), 7)
    assert X["x"][rows].value_counts().tolist() == [3] * 7


@pytest.mark.parametrize(("x", "groups"), [([1, 2], None), ([1] * 9, None), (range(9), [0] * 9)])
def test_too_few_independent_rows_are_refused(x, groups):
    with pytest.raises(InputError, match="Too little data"):
        Splits(pd.DataFrame({"x": x}), groups)
