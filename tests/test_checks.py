import math

import numpy as np
import pytest

from hpsearch.checks import Rule, finite, require_level, whole
from hpsearch.errors import InputError


@pytest.mark.parametrize(
    ("rule", "admitted", "refused"),
    [
        (whole(1, 3), [1, 3, np.int64(2)], [0, 4, 2.0, True, "2", None]),
        (finite(0), [0, 0.5, np.float32(2)], [-1, math.inf, math.nan, True, "1", None]),
        (Rule(bool, lambda _: True, "True or False"), [True, False], [0, 1, None]),
    ],
)
def test_a_rule_admits_its_kind_within_its_range(rule, admitted, refused):
    assert all(map(rule.admits, admitted))
    assert not any(map(rule.admits, refused))


def test_a_refusal_names_the_option_the_range_and_the_value():
    with pytest.raises(InputError, match=r"n must be a whole number from 1 to 1,000; got 0\."):
        whole(1, 1000).require("n", 0)


@pytest.mark.parametrize("level", [0, 1, 95, math.nan, "0.95"])
def test_a_level_lies_strictly_between_0_and_1(level):
    with pytest.raises(InputError, match="between 0 and 1"):
        require_level(level)
