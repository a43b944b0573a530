import math

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hpsearch.report import wording


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0, "0"),
        (2, "2.00"),
        (0.012345, "0.0123"),
        (9.996, "10.0"),
        (-1234.5678, "-1,235"),
        (1.7e9, "1.70e9"),
        (3e-7, "3.00e-7"),
        (math.inf, "∞"),
        (math.nan, wording.MISSING),
    ],
)
def test_number(value, text):
    assert wording.number(value) == text


@settings(derandomize=True, deadline=None)
@given(st.floats(-1e300, 1e300, allow_subnormal=False))
def test_a_number_reads_back_to_its_precision(value):
    assert float(wording.number(value).replace(",", "")) == pytest.approx(value, rel=5.1e-3, abs=0)
    assert float(wording.compact(value).replace(",", "")) == pytest.approx(value, rel=5.1e-4, abs=0)


def test_a_range_shows_enough_figures_to_tell_its_ends_apart():
    assert wording.span(0.5, 12.0) == "0.5 to 12"
    assert wording.span(273.151, 273.159) == "273.151 to 273.159"
    assert wording.span(4.0, 4.0) == "4"
    assert wording.span(pd.Timestamp("2024-01-05"), pd.Timestamp("2024-03-01")) == "2024-01-05 to 2024-03-01"


def test_a_share_is_not_rounded_to_none_or_all():
    assert [wording.percent(s) for s in (0, 0.001, 0.5, 0.999, 1)] == ["0%", "<1%", "50%", ">99%", "100%"]


def test_durations_and_lists():
    assert [wording.duration(s) for s in (0.0123, 0.9999, 61, 600)] == ["12 ms", "1 s", "61 s", "10 min"]
    assert [wording.listing("abcde"[:n], 4) for n in (0, 1, 3, 5)] == [
        "",
        "a",
        "a, b and c",
        "a, b, c and 2 more",
    ]
