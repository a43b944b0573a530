import numpy as np
import pandas as pd
import pytest

from hpsearch import AdditiveGPRegressor, GPRegressor, InputError, plots, problems


@pytest.mark.parametrize("start", ["singletons", "one_block"])
def test_a_planted_partition_is_recovered_in_8_of_10_seeds(start):
    problem = problems.planted_partition([3, 3, 2, 2])
    models = (
        AdditiveGPRegressor(start=start, random_state=seed).fit(*problem.sample(200, noise=0.05, seed=seed))
        for seed in range(10)
    )
    assert sum(model.partition_ == problem.partition for model in models) >= 8


@pytest.mark.parametrize(
    ("problem", "most"), [(problems.styblinski_tang(10), 3.54), (problems.michalewicz(10), 0.729)]
)
def test_the_published_errors_are_beaten(problem, most):
    """A tenth of the best in Jiang et al. (2022), and their best."""
    X_new, y_new = problem.sample(2000, seed=1)
    errors = AdditiveGPRegressor().fit(*problem.sample(100)).predict(X_new) - y_new
    assert np.sqrt(np.mean(errors**2)) < most


def test_no_steps_keep_the_start():
    X, y = problems.friedman().sample(40)
    assert AdditiveGPRegressor(0, start="one_block").fit(X, y).partition_ == [[0, 1, 2, 3, 4]]


def test_one_block_is_the_ordinary_gp():
    X, y = problems.friedman().sample(40, noise=1.0)
    additive = AdditiveGPRegressor(0, start="one_block", kernel="matern52").fit(X, y)
    exact = GPRegressor("matern52", start_from=additive, sampler=None).fit(X, y)
    np.testing.assert_allclose(additive.predict(X + 0.1, True), exact.predict(X + 0.1, True), rtol=1e-7)
    assert additive.log_marginal_likelihood_ == pytest.approx(exact.log_marginal_likelihood_)


def test_pure_noise_joins_no_inputs_and_leaves_several_models():
    X, y = np.split(np.random.default_rng(0).normal(size=(60, 9)), [8], axis=1)
    model = AdditiveGPRegressor().fit(X, y.ravel())
    assert model.partition_ == [[j] for j in range(8)]
    weights = [weight for _, weight in model.partitions_]
    assert 1 < len(weights) <= 20
    assert sum(weights) == pytest.approx(1)


def test_a_chain_on_part_of_a_table_finds_the_pair_and_says_so():
    model = AdditiveGPRegressor(200, chain_rows=100).fit(*problems.friedman(20).sample(300, noise=0.3))
    assert [block for block in model.partition_ if len(block) > 1] == [[0, 1]]
    notes = " ".join(model.notes_)
    assert "100 of the 300" in notes
    assert "10 of 20 inputs" in notes


def test_a_timeout_cuts_the_chain_short_and_says_so():
    model = AdditiveGPRegressor(10**6, timeout=0.1).fit(*problems.friedman().sample(30))
    assert "time ran out" in " ".join(model.notes_)


@pytest.fixture(scope="module")
def named():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(-1, 1, (80, 2)), columns=["$dose$", "heat"])
    X["fixed"], X["kind"] = 1.0, rng.choice(["p", "q"], 80)
    y = np.where(X["kind"] == "p", 1, -1) * X["$dose$"] + X["heat"] ** 2 + 0.05 * rng.normal(size=80)
    return AdditiveGPRegressor(60).fit(X, y)


def test_blocks_are_named_and_may_hold_categories(named):
    assert named.partition_ == [["$dose$", "kind"], ["heat"], ["fixed"]]
    assert "Inputs that interact: $dose$ with kind." in named.summary()
    assert named.interactions_.loc["kind"].round(1).tolist() == [1, 0, 0, 1]


def test_updating_draws_the_partitions_anew(named):
    with pytest.raises(InputError, match="reestimate=True"):
        named.update(delete=[0])
    assert named.update(delete=[0], reestimate=True).partition_ == named.partition_


def test_the_picture_puts_a_blocks_inputs_side_by_side(named, tmp_path):
    figure = plots.interactions(named, most=3)
    figure.savefig(tmp_path / "interactions.png")
    axes = figure.axes[0]
    assert [text.get_text() for text in axes.get_yticklabels()] == [r"\$dose\$", "kind", "heat"]
    assert axes.collections[0].get_array()[0, 1] == pytest.approx(1)
    assert [patch.get_width() for patch in axes.patches] == [2]
    assert "1 more input not shown" in axes.get_title(loc="left")
    with pytest.raises(InputError, match="AdditiveGPRegressor"):
        plots.interactions(GPRegressor().fit(*named.training_data()))
