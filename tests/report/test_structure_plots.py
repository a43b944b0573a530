import io

import numpy as np
import pytest

from hpsearch import plots, problems, select_structure

BB3 = problems.bb3()
X, y = BB3.published()


@pytest.fixture(scope="module")
def selection():
    return select_structure(X.rename(columns={"x2": r"$\bad$"}), y, BB3.curves, n_trials=30)


def drawn(figure):
    figure.savefig(io.BytesIO(), format="png", dpi=30)
    return figure.axes


def test_quality_shows_every_score_at_its_true_label(selection):
    _, ranking = drawn(plots.structure_quality(selection))
    assert 1 - ranking.lines[0].get_ydata() == pytest.approx(selection.log["q2"].to_numpy())
    assert [float(text.get_text()) for text in ranking.get_yticklabels()] == pytest.approx(
        1 - ranking.get_yticks()
    )
    assert ranking.yaxis_inverted()


def test_evolution_shows_each_generations_median_and_the_best_so_far(selection):
    (axes,) = drawn(plots.structure_evolution(selection))
    scores = np.reshape([trial.value for trial in selection.study.trials], (3, 10))
    _, median, best = (1 - np.asarray(line.get_ydata()) for line in axes.lines)
    assert median == pytest.approx(np.median(scores, axis=1))
    assert best == pytest.approx(np.maximum.accumulate(scores.max(axis=1)))


@pytest.mark.parametrize("plot", [plots.structure_quality, plots.structure_evolution])
def test_a_single_structure_is_drawn(plot):
    single = select_structure(X, y, BB3.curves, n_trials=1, validation=2)
    assert drawn(plot(single))[-1].get_ylabel() == "Q² over 2 hold-out splits"


def test_simulations_are_the_models_draws(selection):
    rows = BB3.sample(8)[0].to_numpy()
    (axes,) = drawn(plots.simulations(selection.model, rows, 3))
    assert np.transpose([line.get_ydata() for line in axes.lines[:3]]) == pytest.approx(
        selection.model.sample_y(rows, 3)
    )
