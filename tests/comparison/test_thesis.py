"""Table 4.2 of Md Shahnawaz Ahmed's master's thesis (Abo Akademi University, 2025)."""

import numpy as np
import pytest

import hpsearch
from studies.reproduction import protocol, refitting


@pytest.mark.parametrize(
    ("objective", "noise", "published"),
    [
        ("lml", 1e-10, {10: 2.2136, 25: 2.2677, 50: 2.3138, 100: 2.3366}),
        ("lml", 0.1, {10: 1.6862, 25: 1.6915, 50: 1.7422, 100: 1.7714}),
        ("loo", 0.1, {10: 1.4260}),
    ],
)
def test_mean_length_scales_are_the_published_ones(objective, noise, published):
    over = {"objective": objective, "noise": noise, "rows": list(published), "tol": 1e-6}
    runs = hpsearch.sweep(protocol.sine, over, protocol.model, seeds=protocol.SEEDS)
    assert runs.groupby("rows")["length_scale[x0]"].mean().to_dict() == pytest.approx(published, abs=0.001)


@pytest.mark.parametrize("objective", ["clml", "loo"])
def test_the_method_that_is_timed_beside_ours_minimises_the_same_loss(objective):
    X, y = protocol.sine(12, 24, noise=0.1)
    model = protocol.model(0.1).set_params(objective=objective).fit(X, y)
    refitted = refitting.loss(objective, X, y, 0.1, model.length_scales_[0])
    np.testing.assert_allclose(model.objective_value_, refitted, rtol=1e-8)
