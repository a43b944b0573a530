"""A stored fit is reused by another process, and only for the very same work."""

import json
import subprocess
import sys

import pytest

from hpsearch.estimators.catalogue import STORED

OWN = """
import hpsearch

class Cauchy(hpsearch.kernels.Stationary):
    def profile(self, s):
        k = 1 / (1 + s)
        return k, 2 * k**2

class Scaled(hpsearch.maps.InputMap):
    def transform(self, X):
        return 1.0 * X

class Rising(hpsearch.noise.Noise):
    def prepare(self, inputs):
        return [hpsearch.noise.Parameter.real("rise", 5.0)]

    def log_shape(self, values, X):
        return values[0] * X[:, 0] / 100, X.T[:1] / 100

class Halved(hpsearch.warps.Warp):
    def forward(self, y):
        return y / 2

    def inverse(self, z):
        return z * 2

    def slope(self, y):
        return 0 * y + 1 / 2
"""
EDITED = OWN.replace("1 / (1 + s)", "1 / (s + 1)").replace("1.0 *", "2.0 *").replace("/ 100", "/ 90")
EDITED = EDITED.replace("/ 2", "/ 3").replace("z * 2", "z * 3")

SCRIPT = """
import json, sys
import hpsearch as h
import own
from hpsearch.estimators.catalogue import with_options
from hpsearch.models.auto.selection import FormProblem
from hpsearch.search import run

driven, driver = [], run._driver
def counting(*given):
    drive = driver(*given)
    return lambda trace: driven.append(1) or drive(trace)
run._driver = counting

# The automatic model replays a stored search, so what counts there is whether a form is tuned.
tuned, evaluate = [], FormProblem.evaluate
FormProblem.evaluate = lambda *given: tuned.append(1) or evaluate(*given)

X, y = h.problems.example(n=24)
MODELS = {
    "auto": (h.AutoGPRegressor(), {"target_range": (0, 100)}),
    "gp": (h.GPRegressor(), {"mean": "zero"}),
    "kpls": (h.KPLSRegressor(refine=True), {"n_components": 1}),
    "subspace": (h.SubspaceGPRegressor(n_trials=3), {"eta": 2}),
    "additive": (h.AdditiveGPRegressor(10), {"merge_cost": 0.5}),
    "sparse": (h.SparseGPRegressor(8), {"n_inducing": 9}),
    "local": (h.LocalGPRegressor(n_neighbours=8, neighbourhood_size=12), {"neighbourhood_size": 13}),
    "functional": (h.FunctionalGPRegressor({"f": [0, 1, 2]}), {"dimension": 2}),
    "own kernel": (h.GPRegressor(own.Cauchy()), {"kernel": own.Cauchy(ard=False)}),
    "own map": (h.GPRegressor(input_map=own.Scaled()), {"objective": "lml"}),
    "own noise": (h.GPRegressor(noise=own.Rising()), {"random_state": 1}),
    "own warp": (h.GPRegressor(target_transform=own.Halved()), {"signal_variance": 100.0}),
}

def outcome(model, y=y, **options):
    work = tuned if isinstance(model, h.AutoGPRegressor) else driven
    work.clear()
    model = with_options(model, storage="studies.db", outliers="keep", **options).fit(X, y)
    return {"searched": bool(work), "predicted": model.predict(X[:3] + 0.1).tolist()}

found = {name: {"same": outcome(model)} for name, (model, _) in MODELS.items()}
for name, (model, options) in MODELS.items() if sys.argv[1:] else ():
    found[name] |= {"option": outcome(model, **options), "row": outcome(model, y + (y.index == 5))}
print(json.dumps(found))
"""
OWN_PARTS = ["own kernel", "own map", "own noise", "own warp"]


@pytest.fixture(scope="module")
def processes(tmp_path_factory):
    """Return what three processes found. Before the last, the user's code is edited."""
    folder = tmp_path_factory.mktemp("stored")
    (folder / "script.py").write_text(SCRIPT)

    def process(code, *arguments):
        (folder / "own.py").write_text(code)
        return json.loads(
            subprocess.check_output([sys.executable, "-B", "script.py", *arguments], cwd=folder)
        )

    return process(OWN), process(OWN, "with changes"), process(EDITED)


@pytest.mark.parametrize("name", [*STORED, *OWN_PARTS])
def test_a_stored_fit_is_reused_until_an_option_a_row_or_its_code_changes(processes, name):
    first, second, edited = (found[name] for found in processes)
    assert first["same"]["searched"] and not second["same"]["searched"]
    assert second["same"]["predicted"] == pytest.approx(first["same"]["predicted"], rel=1e-9)
    assert second["option"]["searched"] and second["row"]["searched"]
    assert edited["same"]["searched"] == (name in OWN_PARTS)
