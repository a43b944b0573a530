"""How well a model predicts new settings, allowing for all that flatters its leave-one-out errors."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from hpsearch.errors import InputError
from hpsearch.gp.observations import sample_of, settings_of
from hpsearch.models.accuracy import Accuracy
from hpsearch.models.evaluate import evaluate
from hpsearch.models.result import FitResult
from hpsearch.models.spec import Spec
from hpsearch.models.training import Training
from hpsearch.search.options import SearchOptions
from hpsearch.tables.splits import Split, Splits

OPTIMISM_PER_PARAMETER = 2.0
"""Each tuned number lowers the loss on its own rows by about a nat, as in Akaike's criterion."""
NEAR = 0.01  # of the range, in every input
MIN_CLUSTERS = 3
MIN_CLUSTERED_SHARE = 0.2
MIN_SEPARATION = 5.0
MAX_COMPARED = 5000
MAX_REFITTED_SETTINGS = 1000


def leave_one_out(fit: FitResult) -> Accuracy:
    return Accuracy.of(*fit.left_out_error, "leave-one-out")


def honest_accuracy(fit: FitResult, spec: Spec, options: SearchOptions) -> Accuracy:
    """Charge the leave-one-out error for the tuning, or cross-validate the whole fit where that cannot do.

    It cannot where rows nearly repeat, where more than hyperparameters was fitted to the target, or
    where those outnumber the settings.
    """
    clusters = near_replicates(fit.data.take(fit.kept))
    is_selected = (
        spec.input_map.learns_from_target or spec.averaging is not None or fit.n_tuned > fit.n_tuning_points
    )
    if fit.gp.signal_variance and (clusters is not None or is_selected):
        try:
            return _cross_validated(fit, spec, options, clusters)
        except InputError:  # a fold is too small for the model
            pass
    error, variance = fit.left_out_error
    charged = error * np.exp(min(OPTIMISM_PER_PARAMETER * fit.n_tuned / fit.n_tuning_points, 50.0))
    # At worst a model is no better than the mean. The charge must not make it look far worse.
    return Accuracy.of(min(charged, max(error, variance)), variance, "leave-one-out, allowing for the tuning")


def near_replicates(data: Training) -> NDArray[np.intp] | None:
    """Label the rows by tight clusters of settings that lie far apart, or return None if there are none."""
    first, setting = settings_of(data.X)
    extent = np.ptp(data.X, axis=0)
    U = data.X[first] / np.where(data.columns.categorical | (extent == 0), 1.0, extent)
    tree, asked = KDTree(U), sample_of(len(U), MAX_COMPARED)
    if (
        np.mean(tree.query(U[asked], k=[2], p=np.inf, distance_upper_bound=NEAR)[0] < np.inf)
        < MIN_CLUSTERED_SHARE
    ):
        return None
    distances, nearest = tree.query(U, k=min(8, len(U)), p=np.inf, distance_upper_bound=NEAR)
    rows, ranks = np.nonzero(distances < np.inf)
    links = coo_array((np.ones(len(rows)), (rows, nearest[rows, ranks])), shape=(len(U), len(U)))
    labels = connected_components(links, directed=False)[1]
    clusters = pd.DataFrame(U).groupby(labels)
    diameters = (clusters.max() - clusters.min()).max(axis=1).to_numpy()
    centres, is_cluster = clusters.mean().to_numpy(), diameters > 0
    if is_cluster.sum() < MIN_CLUSTERS:
        return None
    apart = KDTree(centres).query(centres[is_cluster], k=[2], p=np.inf)[0]
    is_tight = np.median(apart) > MIN_SEPARATION * max(np.median(diameters[is_cluster]), NEAR)
    return labels[setting] if is_tight else None


def _cross_validated(
    fit: FitResult, spec: Spec, options: SearchOptions, clusters: NDArray[np.intp] | None
) -> Accuracy:
    data = fit.data.take(fit.kept)
    spec = replace(spec, screens_outliers=False, warps=spec.warps if spec.selection else (fit.warp,))
    splits, errors = Splits(pd.DataFrame(data.X), clusters, options.seed), []
    for fold in range(splits.n_folds):
        train, test = splits[fold].train, splits[fold].test
        split = Split(splits.sample(train, MAX_REFITTED_SETTINGS), splits.sample(test, MAX_REFITTED_SETTINGS))
        errors += [evaluate(spec, data, split, options).rmse ** 2] * len(split.test)
    method = f"{splits.n_folds} folds, each fitted anew"
    if splits.n_settings * (1 - 1 / splits.n_folds) > MAX_REFITTED_SETTINGS:
        method += f" on {MAX_REFITTED_SETTINGS:,} settings"
    if clusters is not None:
        method += ", with near-replicates held out together"
    return Accuracy.of(float(np.mean(errors)), float(data.y.var()), method)
