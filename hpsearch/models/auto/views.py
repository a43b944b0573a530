"""Ways to see a table, each through some maps, and the forms of model that are made on them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hpsearch.gp.inference.exact.posterior import Posterior
from hpsearch.gp.inputs import Inputs
from hpsearch.gp.kernels import Kernel
from hpsearch.gp.maps import Curves, InputMap
from hpsearch.gp.maps.fixed import Indicators, MapChain, Subset
from hpsearch.gp.problem import Array
from hpsearch.gp.warps import Warp
from hpsearch.models.auto import probes
from hpsearch.models.result import FitResult
from hpsearch.models.spec import Spec
from hpsearch.text.wording import listed

MAX_SCREENED_INPUTS = 500
MAX_INPUTS = 20
"""Forms with several parameters an input see at most this many, if the others hardly matter."""
MAX_ROTATED_INPUTS = 60
MAX_INDICATORS = 40
N_PLAIN_INPUTS = 4
IDLE_SHARE = 0.02
N_COMPONENTS = 14


@dataclass(frozen=True)
class View:
    """The table through some maps, and the target through a warp."""

    inputs: Inputs
    maps: tuple[InputMap, ...] = ()
    warp: Warp = Warp()  # noqa: RUF009
    words: tuple[str, ...] = ()
    n_tuned: float = 0.0
    """This many numbers were taken from the target to make it."""

    def then(self, one: InputMap, words: str = "", n_tuned: float = 0.0) -> "View":
        features = replace(one.features(self.inputs), normalize=self.inputs.normalize)
        return View(features, (*self.maps, one), self.warp, (*self.words, words), self.n_tuned + n_tuned)

    @property
    def numeric(self) -> list[int]:
        return self.inputs.varying(self.inputs.positions(None))

    @property
    def width(self) -> int:
        return int(np.count_nonzero(self.inputs.extent))

    @property
    def ranges(self) -> Array:
        return np.array([self.inputs.X.min(axis=0), self.inputs.X.max(axis=0)])

    def form(self, name: str, kernel: Kernel, words: str, **parts: Any) -> "Form":
        spec = Spec(kernel, MapChain(self.maps), warps=(self.warp,), normalize=self.inputs.normalize, **parts)
        of_target = "" if self.warp.is_identity else f"{self.warp.words} of the target"
        return Form(
            name,
            spec,
            "; ".join(filter(None, [words, *self.words, of_target])),
            self.n_tuned,
            self.inputs.names,
        )


@dataclass(frozen=True)
class Form:
    name: str
    spec: Spec
    words: str
    n_tuned: float
    """This counts what was tuned before its own search."""
    features: Sequence[str]
    n_restarts: int = 0
    start: Mapping[str, Any] | None = None
    """Its search begins at these values of an earlier fit, which spares it a poorer optimum."""


def screened(view: View) -> View:
    """Keep only the inputs that show most on their own, if there are too many for one fit."""
    if view.width <= MAX_SCREENED_INPUTS:
        return view
    kept = np.sort(np.argsort(-probes.marginal_strengths(view.inputs))[:MAX_SCREENED_INPUTS]).tolist()
    # Choosing among many flatters as tuning does, by about a nat for each that was chosen.
    n_tuned = MAX_SCREENED_INPUTS * np.log(view.width / MAX_SCREENED_INPUTS)
    return view.then(Subset(kept), f"the {len(kept)} inputs that show most on their own", n_tuned)


def narrowed(view: View, gp: Posterior) -> View:
    """Leave out the inputs that the `gp` all but switched off, if there are too many."""
    scales = gp.length_scales()
    rates = np.array([(view.inputs.deviation[j] / scale) ** 2 for j, scale in scales.items()])
    order = np.argsort(-rates)
    count = int(np.searchsorted(rates[order].cumsum(), (1 - IDLE_SHARE) * rates.sum())) + 1
    if view.width <= MAX_INPUTS or (count > MAX_INPUTS and view.width <= MAX_ROTATED_INPUTS):
        return view
    if len(gp.a) / 4 < view.width <= MAX_ROTATED_INPUTS:  # too few rows to tell which are idle
        return view
    if len(gp.a) < 2 * view.width:  # the steepest of so many would be so by chance
        kept = np.sort(probes.plainly_relevant(view.inputs)[:MAX_INPUTS]).tolist()
        words = f"only {listed([view.inputs.names[j] for j in kept], str, 4)}"
        return view.then(Subset(kept), words, len(kept)) if kept else view
    steepest = np.array(list(scales))[order[: min(max(count + 2, 8), MAX_ROTATED_INPUTS)]]
    # Among so many, a search can switch off an input whose effect has no trend.
    kept = np.union1d(steepest, probes.plainly_relevant(view.inputs)[:N_PLAIN_INPUTS]).tolist()
    return view.then(Subset(kept), f"the {len(kept)} inputs that matter most", len(kept))


def projected(view: View, named: Mapping[str, Any], derivative: int, distance: str) -> View:
    """See each of the `named` curves by its leading principal components."""
    lengths = Curves(named, dimension=0).bind(view.inputs).groups
    most = max(min(N_COMPONENTS, len(view.inputs.y) // (6 * len(lengths))), 2)
    dimension = {name: min(most, len(columns) - derivative) for name, columns in lengths.items()}
    curves = Curves(named, basis="pca", dimension=dimension, distance=distance, derivative=derivative)
    what = ("", "the slopes of ", "the curvatures of ")[derivative]
    words = f"principal components of {what}{listed(lengths, str)}"
    return view.then(curves.bind(view.inputs), words)


def by_level(view: View) -> View:
    """Give each category a length scale, so that those which act alike can share their rows."""
    inputs = view.inputs
    levels = {j: np.unique(inputs.X[:, j]) for j in inputs.varying(inputs.positions(None, categorical=True))}
    levels = {j: codes for j, codes in levels.items() if len(codes) > 2}
    if not levels or sum(map(len, levels.values())) > min(MAX_INDICATORS, len(inputs.y)):
        return view
    columns, codes = [j for j, own in levels.items() for _ in own], np.concatenate(list(levels.values()))
    return view.then(Indicators(columns, codes, codes, list(levels)), "some categories resemble each other")


def bends_of(fit: FitResult) -> Array:
    gp: Any = fit.gp
    kernel = gp.model.kernel.leaves()[0]
    return kernel.bends(gp.values)
