"""The one contract that every combination of parts keeps.

The suite takes enough of them for every pair of parts to meet. HPSEARCH_TEST_COMBINATIONS=all takes them all.
"""

import io
import itertools
import os
import pickle
import random
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from hpsearch import GPRegressor, InputError, inference, kernels, load, maps, noise
from hpsearch.estimators.base import write_model
from tests.own_parts import Arcsinh, Cauchy, Rising, Squashed

N_ROWS, N_ADDED, N_NEW, DEVIATION = 36, 3, 25, 0.05
CURVE = ["f_1", "f_2", "f_3"]

MAPS = {
    "plain": None,
    "pls": maps.PLS(2),
    "refined": maps.PLS(1, refine=True),
    "curves": maps.Curves({"f": "f_*"}, dimension=2),
    "own_map": Squashed(),
}
KERNELS = {
    "stationary": kernels.Matern52(),
    "sum": kernels.RBF() + kernels.Linear(),
    "blockwise": kernels.Additive(kernels.Matern32()),
    "own_kernel": Cauchy(),
}
NOISES = {
    "learned": "learn",
    "fixed": 1e-3,
    "known": "learn",
    "varying": "varying",
    "by_group": noise.VaryingNoise("batch"),
    "own_noise": Rising(),
}
WARPS = {"unwarped": None, "log": "log", "sqrt": "sqrt", "own_warp": Arcsinh()}
INFERENCES = {
    "exact": "exact",
    "sparse": inference.Sparse(20),
    "local": inference.Local(20, neighbourhood_size=24),
    "taylor": inference.TaylorPoints(),
}


class Case(NamedTuple):
    input_map: str
    kernel: str
    noise: str
    warp: str
    inference: str
    rows: str
    columns: str

    def __str__(self):
        return "-".join(self)

    @property
    def refusal(self):
        if self.inference == "taylor" and (self.noise in ("fixed", "known") or self.rows == "replicates"):
            return "Taylor points take each value as exact"
        if self.input_map in ("pls", "refined") and self.kernel == "blockwise":
            return "PLS mixes the length scales of a kernel that has one for each of several inputs"
        return None


AXES = MAPS, KERNELS, NOISES, WARPS, INFERENCES, ("distinct", "replicates"), ("numbers", "categories")
EVERY = [Case(*names) for names in itertools.product(*AXES)]
ASKED_FOR = [
    Case("curves", "stationary", "learned", "unwarped", "sparse", "distinct", "numbers"),
    Case("pls", "own_kernel", "learned", "unwarped", "local", "distinct", "numbers"),
]


def covering(cases, first=()):
    """Return some of the cases, among which every pair of parts meets that meets at all."""
    chosen = list(first)
    met = {pair for case in chosen for pair in itertools.combinations(case, 2)}
    shuffled = random.Random(0).sample(cases, len(cases))
    for least_new in (12, 6, 3, 1):
        for case in shuffled:
            if len(pairs := set(itertools.combinations(case, 2)) - met) >= least_new:
                chosen.append(case)
                met |= pairs
    return chosen


MEANINGFUL, SENSELESS = [c for c in EVERY if not c.refusal], [c for c in EVERY if c.refusal]
if os.environ.get("HPSEARCH_TEST_COMBINATIONS") != "all":
    MEANINGFUL, SENSELESS = covering(MEANINGFUL, ASKED_FOR), covering(SENSELESS)


def table(case, n_rows, seed, n_repeated=0):
    """Return X, y and the rest of `fit`'s arguments. Input a matters most, and b not at all."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.uniform(size=(n_rows, 2)), columns=["a", "b"])
    X[CURVE] = rng.uniform(size=(n_rows, 1)) + 0.1 * rng.normal(size=(n_rows, 3))
    X["batch"] = np.arange(n_rows) % 2.0
    X = pd.concat([X, X[:n_repeated]], ignore_index=True)
    y = 3 + 3 * X["a"] + X["a"] ** 2 + X[CURVE].mean(axis=1) + 0.3 * X["batch"]
    given = {"noise_variance": np.linspace(0.5, 1.5, len(X)) * DEVIATION**2} if case.noise == "known" else {}
    if case.inference == "taylor":
        given["gradients"] = np.column_stack([3 + 2 * X["a"], np.tile([0, *[1 / 3] * 3, 0.3], (len(X), 1))])
    if case.inference != "taylor" or n_repeated:
        y += DEVIATION * rng.normal(size=len(X))
    if case.columns == "categories":
        X["batch"] = X["batch"].map({0: "old", 1: "new"})
        given.get("gradients", np.zeros((0, 1)))[:, -1] = 0
    return X, y, given


def fitted(case):
    model = GPRegressor(
        KERNELS[case.kernel],
        INFERENCES[case.inference],
        MAPS[case.input_map],
        noise=NOISES[case.noise],
        target_transform=WARPS[case.warp],
        outliers="keep",
        n_restarts=0,
        n_trials=12,
    )
    X, y, given = table(case, N_ROWS, 0, 10 * (case.rows == "replicates"))
    return model.fit(X, y, **given), X, y, given


def reloaded(model):
    write_model(model, file := io.BytesIO())
    return load(io.BytesIO(file.getvalue()))


def assert_same_predictions(first, second, X, tolerance=1e-9):
    np.testing.assert_allclose(first.predict(X, True), second.predict(X, True), tolerance, tolerance)


@pytest.mark.parametrize("case", MEANINGFUL, ids=str)
def test_a_combination_keeps_the_contract(case):
    model, X, y, given = fitted(case)
    new, measured, _ = table(case, N_NEW, 1)

    mean, std = model.predict(new, return_std=True)
    assert np.mean((measured - mean) ** 2) < 0.25 * np.mean((measured - y.mean()) ** 2)
    np.testing.assert_allclose(model.predict(new), mean)
    same_mean, joint = model.predict(new, return_cov=True)
    np.testing.assert_allclose(same_mean, mean)
    np.testing.assert_allclose(joint.diagonal(), std**2, rtol=1e-4, atol=1e-8)
    np.testing.assert_allclose(joint, joint.T, atol=1e-8)
    assert np.linalg.eigvalsh(joint).min() > (-1e-5 if case.inference == "taylor" else -1e-8)
    assert (model.predict(new, return_std=True, latent=True)[1] <= std * (1 + 1e-9)).all()
    lower, upper = model.predict_interval(new)
    assert ((lower < mean) & (mean < upper)).all()

    left_out = model.loo()
    assert len(left_out) == len(y) and (left_out["std"] > 0).all()
    assert model.loo_q2_ == pytest.approx(1 - np.mean((y - left_out["mean"]) ** 2) / y.var(ddof=0))
    assert model.q2_ > 0.75
    relevance = model.relevance(n_samples=40)
    assert relevance.index[0] == "a"
    assert set(relevance.index) == {"a", "b", "batch", *(["f"] if case.input_map == "curves" else CURVE)}

    assert_same_predictions(clone(model).fit(X, y, **given), model, new)
    assert_same_predictions(pickle.loads(pickle.dumps(model)), model, new)
    loaded = reloaded(model)
    assert_same_predictions(loaded, model, new, 1e-6)
    assert (repr(loaded), loaded.summary()) == (repr(model), model.summary())

    change = {"delete": [N_ROWS - 1]}
    if case.inference != "taylor":  # which takes no rows without gradients
        errors = np.full(N_ADDED, DEVIATION**2) if case.noise == "known" else None
        change = {"X": new[:N_ADDED], "y": measured[:N_ADDED], "noise_variance": errors}
    updated = model.update(**change)
    assert len(updated.loo()) == len(y) + (N_ADDED if "X" in change else -1)
    assert updated.params_ == pytest.approx(model.params_)
    assert updated.score(new, measured) > 0.75
    assert_same_predictions(reloaded(loaded.update(**change)), updated, new, 1e-6)
    np.testing.assert_array_equal(model.predict(new, return_std=True), (mean, std))


@pytest.mark.parametrize("case", SENSELESS, ids=str)
def test_a_combination_that_makes_no_sense_is_refused(case):
    with pytest.raises(InputError, match=case.refusal):
        fitted(case)
