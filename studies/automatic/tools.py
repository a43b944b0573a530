"""Our models and the peers.

A fit returns a function that gives the means of new measurements, and their quantiles at `LEVELS` if the
tool has any.
"""

import contextlib
import io
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import metadata

import numpy as np
import pandas as pd
from scipy.stats import norm

import hpsearch
from studies.automatic.protocol import LEVELS, N_SPLITS

Prediction = tuple[np.ndarray, np.ndarray | None]
Predict = Callable[[np.ndarray], Prediction]
AUTO, SINGLE, RESCALED = "AutoGPRegressor", "GPRegressor", "GPRegressor, rescaled"
MODELS = {
    AUTO: hpsearch.AutoGPRegressor,
    SINGLE: hpsearch.GPRegressor,
    RESCALED: partial(hpsearch.GPRegressor, target_transform="auto", outliers="auto"),
}


def fit_ours(name: str, X: pd.DataFrame, y: np.ndarray) -> Callable[[pd.DataFrame], Prediction]:
    model = MODELS[name]().fit(X, y)
    return lambda X: (model.predict(X), model.predict_quantiles(X, LEVELS))


def _gaussian(mean: np.ndarray, variance: np.ndarray) -> Prediction:
    return mean, mean[:, None] + np.outer(np.sqrt(np.maximum(variance, 0)), norm.ppf(LEVELS))


def fit_botorch(X: np.ndarray, y: np.ndarray) -> Predict:
    import torch
    from botorch.fit import fit_gpytorch_mll
    from botorch.models import SingleTaskGP
    from gpytorch.mlls import ExactMarginalLogLikelihood

    torch.set_num_threads(1)  # torch may be loaded after the study has limited the other libraries
    torch.manual_seed(0)
    model = SingleTaskGP(torch.tensor(X), torch.tensor(y[:, None]))
    fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))

    def predict(X: np.ndarray) -> Prediction:
        with torch.no_grad():
            found = model.posterior(torch.tensor(X), observation_noise=True)
            return _gaussian(found.mean.numpy().ravel(), found.variance.numpy().ravel())

    return predict


def fit_hetgpy(X: np.ndarray, y: np.ndarray) -> Predict:
    from hetgpy import hetGP

    model = hetGP()
    model.mle(X, y, covtype="Matern5_2")

    def predict(X: np.ndarray) -> Prediction:
        found = model.predict(X)
        return _gaussian(np.ravel(found["mean"]), np.ravel(found["sd2"]) + np.ravel(found["nugs"]))

    return predict


def fit_catboost(X: np.ndarray, y: np.ndarray) -> Predict:
    from catboost import CatBoostRegressor

    model = CatBoostRegressor(thread_count=1, verbose=False, allow_writing_files=False).fit(X, y)
    return lambda X: (model.predict(X, thread_count=1), None)


def fit_extra_trees(X: np.ndarray, y: np.ndarray) -> Predict:
    from sklearn.ensemble import ExtraTreesRegressor

    model = ExtraTreesRegressor(random_state=0).fit(X, y)
    return lambda X: (model.predict(X), None)


def fit_realmlp(X: np.ndarray, y: np.ndarray) -> Predict:
    from pytabkit import RealMLP_TD_Regressor

    model = RealMLP_TD_Regressor(device="cpu", n_threads=1, random_state=0).fit(X, y)
    return lambda X: (np.ravel(model.predict(X)), None)


def fit_xrfm(X: np.ndarray, y: np.ndarray) -> Predict:
    """It must be given rows to stop on, and gets a fifth."""
    import torch
    from xrfm import xRFM

    tensor = partial(torch.tensor, dtype=torch.float32)
    held, kept = np.split(np.random.default_rng(0).permutation(len(y)), [len(y) // 5])
    model = xRFM(device="cpu", n_threads=1, random_state=0, verbose=False)
    model.fit(*(tensor(part[rows]) for rows in (kept, held) for part in (X, y[:, None])))
    return lambda X: (np.ravel(model.predict(tensor(X))), None)


@dataclass(frozen=True)
class Peer:
    package: str
    fit_numbers: Callable[[np.ndarray, np.ndarray], Predict]
    n_splits: int = N_SPLITS

    def version(self) -> str | None:
        """None if it is not installed."""
        try:
            return metadata.version(self.package)
        except metadata.PackageNotFoundError:
            return None

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> Callable[[pd.DataFrame], Prediction]:
        """Text becomes indicators, the inputs are put on the unit cube, and the target is standardised."""
        numbers = pd.get_dummies(X).astype(float)
        low, span = numbers.min(), (numbers.max() - numbers.min()).replace(0, 1)

        def encode(X: pd.DataFrame) -> np.ndarray:
            columns = pd.get_dummies(X).reindex(columns=numbers.columns, fill_value=0).astype(float)
            return np.array((columns - low) / span, order="C")

        with contextlib.redirect_stdout(io.StringIO()):
            fitted = self.fit_numbers(encode(X), (y - y.mean()) / y.std())
        return lambda X: tuple(
            None if part is None else y.mean() + y.std() * part.astype(float) for part in fitted(encode(X))
        )


PEERS = {
    "BoTorch": Peer("botorch", fit_botorch),
    "hetGPy": Peer("hetgpy", fit_hetgpy, n_splits=1),
    "CatBoost": Peer("catboost", fit_catboost),
    "ExtraTrees": Peer("scikit-learn", fit_extra_trees),
    "RealMLP": Peer("pytabkit", fit_realmlp, n_splits=1),
    "xRFM": Peer("xrfm", fit_xrfm),
}
