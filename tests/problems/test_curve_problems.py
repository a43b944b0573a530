import math

import numpy as np
import pytest

from hpsearch import InputError, problems
from hpsearch.problems.curves import r_uniform


def test_random_numbers_are_those_of_r():
    assert r_uniform(2, seed=100) == pytest.approx([0.30776611, 0.2576725], abs=1e-8)


def test_the_published_design_is_filled_as_r_fills_it():
    X, _ = problems.bb3().published()
    assert X[["x1", "x2"]].to_numpy()[[0, 1, 5]].tolist() == [[0, 0], [0.25, 0], [0, 0.25]]
    draws = r_uniform(251, seed=100)
    assert [X["f1_1"][1], X["f1_2"][0], X["f2_1"][0]] == draws[[1, 25, 250]].tolist()
    assert problems.bb7().published()[0].shape == (32, 37)


def test_values_worked_by_hand():
    ones = problems.bb7().sample(1)[0] * 0 + 1
    assert problems.bb3()(ones) == pytest.approx(1 + 2 + 2 + 1)
    ones[["x1", "x3", "x4"]] = 0.0
    assert problems.bb7()(ones) == pytest.approx(45 - 10 / (8 * math.pi) + 160 * math.pi**2)


def test_samples_carry_the_noise_asked_for():
    problem = problems.bb7()
    X, y = problem.sample(2000, noise=3.0, seed=1)
    assert np.std(y - problem(X)) == pytest.approx(3.0, rel=0.1)
    with pytest.raises(InputError, match="n=0"):
        problem.sample(0)
