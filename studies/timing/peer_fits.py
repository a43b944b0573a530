"""Each library's default fit with an ARD Matern 5/2 kernel and learned noise.

A fit returns a function that gives the mean and the variance of new measurements.
"""

from collections.abc import Callable

import numpy as np

Predict = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]


def _from_std(model: object) -> Predict:
    def predict(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        mean, std = model.predict(X, return_std=True)
        return mean, std**2

    return predict


def fit_hpsearch(X: np.ndarray, y: np.ndarray) -> Predict:
    from hpsearch import GPRegressor

    return _from_std(GPRegressor().fit(X, y))


def fit_scikit_learn(X: np.ndarray, y: np.ndarray) -> Predict:
    from sklearn.gaussian_process import GaussianProcessRegressor, kernels

    kernel = kernels.ConstantKernel() * kernels.Matern(np.ones(X.shape[1]), nu=2.5) + kernels.WhiteKernel()
    return _from_std(GaussianProcessRegressor(kernel).fit(X, y))


def fit_gpflash(X: np.ndarray, y: np.ndarray) -> Predict:
    import gpflash

    model = gpflash.GaussianProcess().fit(X, y, sig2_f_val=-1.0)

    def predict(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        found = model.predict(X)
        return found.mean_post_vec, found.var_post_vec + model.hp_val_struct().hp_sig2_f_val

    return predict


def fit_botorch(X: np.ndarray, y: np.ndarray) -> Predict:
    import torch
    from botorch.fit import fit_gpytorch_mll
    from botorch.models import SingleTaskGP
    from botorch.models.transforms import Normalize
    from botorch.models.utils.gpytorch_modules import get_covar_module_with_dim_scaled_prior
    from gpytorch.mlls import ExactMarginalLogLikelihood

    kernel = get_covar_module_with_dim_scaled_prior(X.shape[1], use_rbf_kernel=False)
    rows = torch.tensor(X), torch.tensor(y[:, None])
    model = SingleTaskGP(*rows, covar_module=kernel, input_transform=Normalize(X.shape[1]))
    fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))

    def predict(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        with torch.no_grad():
            found = model.posterior(torch.tensor(X), observation_noise=True)
            return found.mean.numpy().ravel(), found.variance.numpy().ravel()

    return predict


def fit_smt(X: np.ndarray, y: np.ndarray) -> Predict:
    from smt.surrogate_models import KRG

    model = KRG(corr="matern52", eval_noise=True, print_global=False)
    model.set_training_values(X, y)
    model.train()
    noise = model.optimal_par["sigma2"] * model.optimal_noise
    return lambda X: (model.predict_values(X).ravel(), model.predict_variances(X).ravel() + noise)


def fit_libkriging(X: np.ndarray, y: np.ndarray) -> Predict:
    import pylibkriging

    model = pylibkriging.Kriging(y, np.asfortranarray(X), "matern5_2", noise="nugget")

    def predict(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        mean, std, *_ = model.predict(np.asfortranarray(X), True, False, False)
        return mean.ravel(), std.ravel() ** 2

    return predict


FITS = {
    "hpsearch": fit_hpsearch,
    "gpflash": fit_gpflash,
    "scikit-learn": fit_scikit_learn,
    "BoTorch": fit_botorch,
    "SMT": fit_smt,
    "libKriging": fit_libkriging,
}
