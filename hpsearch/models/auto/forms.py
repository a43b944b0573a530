"""The forms that the automatic model tries, in order. Each may build on the fits of those before it."""

from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hpsearch.gp.inference.exact.posterior import Posterior
from hpsearch.gp.inference.exact.reweighted import Censored, HeavyTails
from hpsearch.gp.inputs import Inputs
from hpsearch.gp.kernels import ANOVA, RBF, Kernel, Linear, Matern12, Matern32, Matern52, Periodic
from hpsearch.gp.kernels.warped import WarpedInputs
from hpsearch.gp.maps import Curves, InputMap
from hpsearch.gp.maps.fixed import Indicators, MapChain, Shapes, ShiftedLogs, Subset
from hpsearch.gp.noise import ConstantNoise, VaryingNoise
from hpsearch.gp.problem import Array
from hpsearch.gp.warps import Log, Warp
from hpsearch.models.auto import probes
from hpsearch.models.result import FitResult
from hpsearch.models.spec import Spec
from hpsearch.text.wording import listed

MAX_SCREENED_INPUTS = 200
MAX_INPUTS = 20
"""Forms with several parameters an input see at most this many, if the others hardly matter."""
MAX_ROTATED_INPUTS = 60
MAX_INDICATORS = 40
N_PLAIN_INPUTS = 4
IDLE_SHARE = 0.02
N_COMPONENTS = 14
NOTABLE_BEND = 1.5
JUMP_STATISTIC = 9.0
DECISIVE_NATS = 10.0
HEAVY_KURTOSIS = 3.3
MAX_SETTINGS_FOR_STEPS = 150
"""With more rows than this, so rough a form is slow and earns no weight."""
CONTENDING = 1.1
HOPEFUL = 1.6
"""A form is followed up if its error is within this factor of the best so far."""
ADDITIVE = "additive, with some interactions"
ROUGH = "smooth and rough at once"
TWO_SCALES = "smooth, with finer detail"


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


NAMES = (
    "smooth",
    "season",
    "changing season",
    "jump",
    "input scales",
    "scales",
    "additive",
    "isotropic",
    "directions",
    "refined directions",
    "isotropic in logarithms",
    "directions in logarithms",
    "refined directions in logarithms",
    "logarithms",
    "additive in logarithms",
    "additive and smooth",
    "additive and rough",
    "two scales",
    "varying noise",
    "steps",
    "censored",
    "heavy tails",
    "multiscale",
    "multiscale as measured",
    "curves",
    "slopes of curves",
    "curvatures of curves",
    "shapes of curves",
)


class Forms:
    """Yields each form once the one before has been fitted, and is in `fits` and `errors` by name."""

    def __init__(
        self,
        inputs: Inputs,
        fits: Mapping[str, FitResult],
        errors: Mapping[str, float],
        y: Array,
        target_range: tuple[float, float],
        warp: Warp | None,
        curves: Mapping[str, Any] | None,
    ) -> None:
        """`y` holds the targets of the whole table. A `warp` is the user's, and then the only one."""
        self.errors = errors
        self.inputs, self.fits, self.y, self.target_range = inputs, fits, y, target_range
        self.given_warp, self.curves = warp, probes.curves_in(inputs) if curves is None else curves
        self.base = "smooth"
        """The later forms build on this one."""
        self.outdated: set[str] = set()
        """These forms lack a structure that the data has shown beyond doubt, and get no weight."""

    def __iter__(self) -> Iterator[Form]:
        view = self._first_view()
        first = view.form("smooth", Matern52(), "smooth")
        yield replace(first, n_restarts=int(view.width <= MAX_INPUTS))
        view = self._narrowed((yield from self._of_curves(view)))
        if not view.numeric:
            yield from self._of_categories(view)
            return
        if (yield from self._seasons(view)):
            return
        view = yield from self._jump(view)
        scaled = yield from self._scales(view)
        yield from self._of_numbers(view, scaled)

    def _first_view(self) -> View:
        view = View(self.inputs, warp=self.given_warp or Warp())
        if self.curves:
            view = self._projected(view, 0, "by_index")
        if view.width > MAX_SCREENED_INPUTS:
            kept = np.sort(np.argsort(-probes.marginal_strengths(view.inputs))[:MAX_SCREENED_INPUTS]).tolist()
            # Choosing among many flatters as tuning does, by about a nat for each that was chosen.
            n_tuned = MAX_SCREENED_INPUTS * np.log(view.width / MAX_SCREENED_INPUTS)
            view = view.then(Subset(kept), f"the {len(kept)} inputs that show most on their own", n_tuned)
        return view

    def _narrowed(self, view: View) -> View:
        """Leave out the inputs that the first fit all but switched off, if there are too many."""
        gp = self._gp(self.base)
        scales = gp.length_scales()
        rates = np.array([(view.inputs.deviation[j] / scale) ** 2 for j, scale in scales.items()])
        order = np.argsort(-rates)
        count = int(np.searchsorted(rates[order].cumsum(), (1 - IDLE_SHARE) * rates.sum())) + 1
        if view.width <= MAX_INPUTS or (count > MAX_INPUTS and view.width <= MAX_ROTATED_INPUTS):
            return view
        if (
            view.width <= MAX_ROTATED_INPUTS and len(gp.a) < 4 * view.width
        ):  # too few rows to tell which are idle
            return view
        steepest = np.array(list(scales))[order[: min(max(count + 2, 8), MAX_ROTATED_INPUTS)]]
        # Among so many, a search can switch off an input whose effect has no trend.
        kept = np.union1d(steepest, probes.plainly_relevant(view.inputs)[:N_PLAIN_INPUTS]).tolist()
        return view.then(Subset(kept), f"the {len(kept)} inputs that matter most", len(kept))

    def _of_curves(self, first: View) -> Generator[Form, None, View]:
        """Return the view of the curves that predicts best."""
        if not self.curves:
            return first
        whole = View(self.inputs, warp=first.warp)
        shapes = Shapes(list(Curves(self.curves, dimension=0).bind(self.inputs).groups.values()))
        yield self._projected(whole, 0, "by_group").form("curves", Matern52(), "smooth")
        yield self._projected(whole, 1, "by_group").form("slopes of curves", Matern52(), "smooth")
        views = {
            "curvatures of curves": self._projected(whole, 2, "by_index"),
            "shapes of curves": self._projected(whole.then(shapes, "each curve standardised"), 0, "by_index"),
        }
        for name, view in views.items():
            yield view.form(name, Matern52(), "smooth")
        self.base = min((self.base, *views), key=self.errors.__getitem__)
        return views.get(self.base, first)

    def _projected(self, view: View, derivative: int, distance: str) -> View:
        lengths = Curves(self.curves, dimension=0).bind(self.inputs).groups
        most = max(min(N_COMPONENTS, len(self.inputs.y) // (6 * len(lengths))), 2)
        dimension = {name: min(most, len(columns) - derivative) for name, columns in lengths.items()}
        curves = Curves(
            self.curves, basis="pca", dimension=dimension, distance=distance, derivative=derivative
        )
        what = ("", "the slopes of ", "the curvatures of ")[derivative]
        words = f"principal components of {what}{listed(lengths, str)}"
        return view.then(curves.bind(view.inputs), words)

    def _of_categories(self, view: View) -> Iterator[Form]:
        view = self._with_target_scale(view, self.base)
        yield view.form("additive", ANOVA(), ADDITIVE)
        yield self._by_level(view).form("scales", Matern52(), "smooth")
        yield view.form("varying noise", ANOVA(total_weight=1.0), ADDITIVE, noise=VaryingNoise())
        yield from self._robust(self._by_level(view), view, "scales")

    def _seasons(self, view: View) -> Generator[Form, None, bool]:
        """Return whether a cycle is beyond doubt. The other forms could not carry it past the last row."""
        gp = self._gp(self.base)
        scales = gp.length_scales()
        rough = sorted(view.numeric, key=lambda j: scales[j] / view.inputs.deviation[j])[:3]
        is_noise = gp.noise_variance > 0.3 * gp.observations.y.var()
        candidates = [j for j in rough if scales[j] < 1.5 * view.inputs.deviation[j] or is_noise]
        j, period, gain = probes.likeliest_season(view.inputs, np.array(candidates, dtype=np.intp))
        if gain < DECISIVE_NATS:
            return False
        cycle, name = Periodic(period=period, columns=[j]), view.inputs.names[j]
        words = f"a trend, and a cycle of {period:.3g} in {name}"
        view = replace(view, n_tuned=view.n_tuned + 1)
        yield view.form("season", Linear(ard=False) + Matern52() + cycle, words)
        slow = RBF(5 * view.inputs.extent[j], columns=[j]) if len(view.numeric) == 1 else RBF()
        yield view.form(
            "changing season", Linear(ard=False) + Matern52() + cycle * slow, f"{words} that changes"
        )
        if min(map(self._loss, ("season", "changing season"))) > self._loss(self.base) - DECISIVE_NATS:
            return False
        self.outdated.add(self.base)
        return True

    def _jump(self, view: View) -> Generator[Form, None, View]:
        """Return the view that the later forms build on, which has the side of a jump if there is one."""
        gp = self._gp(self.base)
        if len(view.maps) != len(self.fits[self.base].input_map.maps):  # type: ignore[attr-defined]
            return view
        j, place, statistic = probes.likeliest_jump(gp, view.inputs, gp.precision)
        if statistic < min(JUMP_STATISTIC + np.log(len(gp.a) * view.width), len(gp.a) / 3):
            return view
        side = Indicators([j], np.array([place]), np.array([np.finfo(float).max]))
        stepped = view.then(side, f"a jump at {view.inputs.names[j]} = {place:.4g}", 3.0)
        yield self._after(self.base, stepped.form("jump", Matern52(), "smooth"))
        if self._loss("jump") > self._loss(self.base) - DECISIVE_NATS - np.log(len(gp.a) * view.width):
            return view
        self.outdated |= set(self.fits) - {"jump"}
        self.base = "jump"
        return stepped

    def _scales(self, view: View) -> Generator[Form, None, View]:
        """Return the view with the inputs' scales and the target's, each given the other."""
        if view.width > MAX_INPUTS or not view.inputs.has_curvature[view.numeric].any():
            scaled = self._with_target_scale(view, self.base)
            if scaled is not view:
                yield self._after(self.base, scaled.form("scales", Matern52(), "smooth"))
            return scaled
        kernel, name = WarpedInputs(Matern52(), view.ranges), "input scales"
        yield self._after(self.base, view.form(name, kernel, "smooth"))
        if (warped := self._with_target_scale(view, name)) is not view:
            yield self._after(name, warped.form(name := "scales", kernel, "smooth"))
        bends = bends_of(self.fits[name])
        return warped.then(
            ShiftedLogs(view.ranges, bends),
            bends_in_words(bends, view.inputs.names),
            np.count_nonzero(bends) / 2,
        )

    def _of_numbers(self, view: View, scaled: View) -> Iterator[Form]:
        is_narrow = view.width <= MAX_INPUTS
        logs = view.then(ShiftedLogs(view.ranges, probes.log_bends(view.inputs)), "logarithms of the inputs")
        is_positive = self.given_warp is None and self.y.min() > 0.02 * self.y.max() > 0
        logs = replace(logs, warp=Log() if is_positive else scaled.warp)
        yield scaled.form("additive", ANOVA(ard=is_narrow), ADDITIVE)
        yield from self._directions(view, "", (0.5, 0.15))
        yield from self._directions(logs, " in logarithms", (0.25, 0.25))
        noise = VaryingNoise() if is_narrow else ConstantNoise()
        yield self._by_level(logs).form("logarithms", Matern52(), "smooth", noise=noise)
        if self._is_within("additive", CONTENDING) or self._is_within("logarithms", 1.0) or not is_narrow:
            yield logs.form("additive in logarithms", ANOVA(RBF(), ard=is_narrow, total_weight=1.0), ADDITIVE)
        if is_narrow:
            if self._is_within("additive", 1.0):
                yield scaled.form(
                    "additive and smooth", ANOVA(RBF()) + Matern52(), "additive, with a smooth remainder"
                )
                rough = scaled.form(
                    "additive and rough", ANOVA(Matern32()), "additive and rough", noise=noise
                )
                yield self._after("additive", rough)
            yield self._by_level(logs).form("two scales", RBF() + Matern32(), TWO_SCALES)
            yield self._by_level(scaled).form("varying noise", RBF() + Matern32(), TWO_SCALES, noise=noise)
            multiscale = scaled.form("multiscale", Matern52() + Matern32() + Matern12(), ROUGH)
            yield multiscale
            if self._is_within("multiscale", 1.0):
                yield replace(
                    view.form("multiscale as measured", multiscale.spec.kernel, ROUGH), n_restarts=1
                )
        if len(self.inputs.y) <= MAX_SETTINGS_FOR_STEPS:
            yield scaled.form("steps", ANOVA(Matern12(), ard=False, total_weight=2.0), "rough in each input")
        yield from self._robust(scaled, view, "additive")

    def _directions(self, view: View, suffix: str, powers: tuple[float, float]) -> Iterator[Form]:
        """Begin with one length scale for all inputs, and turn twice along the fit's slopes."""
        yield view.form(name := f"isotropic{suffix}", Matern52(ard=False), "smooth, alike in all inputs")
        turns = (
            ("directions", "along directions that mix the inputs", 1.8),
            ("refined directions", "refined", 0.8),
        )
        for (turn, words, n_tuned), power in zip(turns, powers, strict=True) if len(view.numeric) > 1 else ():
            rotation = probes.along_slopes(self._gp(name), view.inputs, power)
            view = view.then(rotation, words, n_tuned * len(view.numeric))
            view = replace(view, inputs=replace(view.inputs, normalize=False))
            yield view.form(name := turn + suffix, Matern52(ard=False), "smooth")
            if not self._is_within(name, HOPEFUL):
                return

    def _robust(self, scaled: View, view: View, judge: str) -> Iterator[Form]:
        low, high = self.target_range
        if (
            self.given_warp is None
            and np.count_nonzero((view.inputs.y <= low) | (view.inputs.y >= high)) >= probes.MIN_PILE
        ):
            kernel: Kernel = ANOVA(total_weight=1.0) if view.width <= MAX_INPUTS else Matern52()
            plain = replace(scaled, warp=Warp())
            yield plain.form(
                "censored", kernel, "smooth, and cut off at the limit", inference=Censored(low, high)
            )
        z = self.fits[judge].standardised_residuals
        if np.nanmean(z**4) > HEAVY_KURTOSIS * np.nanmean(z**2) ** 2:
            kernel = Matern52() + Matern32() if view.width <= MAX_INPUTS else Matern52()
            yield scaled.form("heavy tails", kernel, "smooth; noise with heavy tails", inference=HeavyTails())

    def _by_level(self, view: View) -> View:
        """Give each category a length scale, so that those which act alike can share their rows."""
        inputs = view.inputs
        levels = {
            j: np.unique(inputs.X[:, j]) for j in inputs.varying(inputs.positions(None, categorical=True))
        }
        levels = {j: codes for j, codes in levels.items() if len(codes) > 2}
        if not levels or sum(map(len, levels.values())) > min(MAX_INDICATORS, len(inputs.y)):
            return view
        columns, codes = [j for j, own in levels.items() for _ in own], np.concatenate(list(levels.values()))
        return view.then(
            Indicators(columns, codes, codes, list(levels)), "some categories resemble each other"
        )

    def _with_target_scale(self, view: View, name: str) -> View:
        if self.given_warp is not None:
            return view
        warp = probes.target_warp(
            self.fits[name], self._gp(name).precision, float(self.y.min()), float(self.y.max())
        )
        return view if warp.is_identity else replace(view, warp=warp, n_tuned=view.n_tuned + 1)

    def _after(self, name: str, form: Form) -> Form:
        return replace(form, start=self.fits[name].params)

    def _is_within(self, name: str, factor: float) -> bool:
        return self.errors[name] <= factor * min(self.errors.values())

    def _gp(self, name: str) -> Posterior:
        gp = self.fits[name].gp
        assert isinstance(gp, Posterior)
        return gp

    def _loss(self, name: str) -> float:
        return self.fits[name].objective_value


def bends_of(fit: FitResult) -> Array:
    gp: Any = fit.gp
    kernel = gp.model.kernel.leaves()[0]
    return kernel.bends(gp.values)


def bends_in_words(bends: Array, columns: Sequence[str]) -> str:
    kinds: dict[str, Callable[[float], bool]] = {
        "logarithm": lambda bend: bend >= NOTABLE_BEND,
        "mirrored logarithm": lambda bend: bend <= -NOTABLE_BEND,
    }
    named = {
        kind: [columns[j] for j, bend in enumerate(bends) if holds(bend)] for kind, holds in kinds.items()
    }
    return "; ".join(f"{kind} of {listed(names, str)}" for kind, names in named.items() if names)
