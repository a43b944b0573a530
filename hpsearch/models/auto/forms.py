"""The forms that the automatic model tries, in order. Each may build on the fits of those before it."""

from collections.abc import Generator, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from hpsearch.gp.inference.exact.posterior import Posterior
from hpsearch.gp.inference.exact.reweighted import Censored, HeavyTails
from hpsearch.gp.inputs import Inputs
from hpsearch.gp.kernels import ANOVA, RBF, Kernel, Linear, Matern12, Matern32, Matern52, Periodic
from hpsearch.gp.kernels.warped import WarpedInputs
from hpsearch.gp.maps import Curves
from hpsearch.gp.maps.fixed import Indicators, Shapes, ShiftedLogs
from hpsearch.gp.noise import ConstantNoise, VaryingNoise
from hpsearch.gp.problem import Array
from hpsearch.gp.warps import Log, Warp
from hpsearch.models.auto import probes
from hpsearch.models.auto.views import (
    MAX_INPUTS,
    MAX_ROTATED_INPUTS,
    Form,
    View,
    bends_of,
    by_level,
    narrowed,
    projected,
    screened,
)
from hpsearch.models.auto.words import bends_in_words
from hpsearch.models.result import FitResult

JUMP_STATISTIC = 9.0
DECISIVE_NATS = 10.0
HEAVY_KURTOSIS = 3.3
MAX_SETTINGS_FOR_STEPS = 150
"""With more rows than this, so rough a form is slow and earns no weight."""
TUNED_PER_TURNED_INPUT = 1.8
MAX_GUESSED_COLUMNS = 200
LINE_MARGIN = 1.1
MAX_OFF_THE_LINE = 0.3  # of the target's deviation
CONTENDING = 1.1
HOPEFUL = 1.6
"""A form is followed up if its error is within this factor of the best so far."""
ADDITIVE = "additive, with some interactions"
ROUGH = "smooth and rough at once"
ISOTROPIC = "smooth, alike in all inputs"
TWO_SCALES = "smooth, with finer detail"


NAMES = (
    "smooth",
    "season",
    "changing season",
    "season and jump",
    "jump",
    "trend",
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
    "separate columns",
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
        self.inputs, self.y, self.target_range = inputs, y, target_range
        self.fits, self.errors = fits, errors
        self.given_warp, self.curves = warp, probes.curves_in(inputs) if curves is None else curves
        self.are_curves_guessed = curves is None
        self.base = "smooth"
        """The later forms build on this one."""
        self.outdated: set[str] = set()
        """These forms lack a structure that the data has shown beyond doubt, and get no weight."""

    def __iter__(self) -> Iterator[Form]:
        view = View(self.inputs, warp=self.given_warp or Warp())
        view = screened(projected(view, self.curves, 0, "by_index") if self.curves else view)
        first = view.form("smooth", Matern52(), "smooth")
        yield replace(first, n_restarts=int(view.width <= MAX_INPUTS))
        view = yield from self._of_curves(view)
        view = narrowed(view, self._gp(self.base))
        if not view.numeric:
            yield from self._of_categories(view)
            return
        if view.width > MAX_ROTATED_INPUTS:
            yield view.form("isotropic", Matern52(ard=False), ISOTROPIC)
        elif not (yield from self._seasons(view)):
            stepped = yield from self._jump(view)
            scaled = yield from self._scales(stepped)
            if not (yield from self._trend(view)):
                yield from self._of_numbers(stepped, scaled)

    def _of_curves(self, first: View) -> Generator[Form, None, View]:
        """Return the view of the curves that predicts best."""
        if not self.curves:
            return first
        whole = View(self.inputs, warp=first.warp)
        shapes = Shapes(list(Curves(self.curves, dimension=0).bind(self.inputs).groups.values()))
        yield projected(whole, self.curves, 0, "by_group").form("curves", Matern52(), "smooth")
        yield projected(whole, self.curves, 1, "by_group").form("slopes of curves", Matern52(), "smooth")
        views = {
            "curvatures of curves": projected(whole, self.curves, 2, "by_index"),
            "shapes of curves": projected(
                whole.then(shapes, "each curve standardised"), self.curves, 0, "by_index"
            ),
        }
        if self.are_curves_guessed and whole.width <= MAX_GUESSED_COLUMNS:
            views["separate columns"] = whole
        for name, view in views.items():
            yield view.form(name, Matern52(), "smooth")
        self.base = min((self.base, *views), key=self.errors.__getitem__)
        return views.get(self.base, first)

    def _of_categories(self, view: View) -> Iterator[Form]:
        view = self._with_target_scale(view, self.base)
        yield view.form("additive", ANOVA(), ADDITIVE)
        yield by_level(view).form("scales", Matern52(), "smooth")
        yield view.form("varying noise", ANOVA(total_weight=1.0), ADDITIVE, noise=VaryingNoise())
        yield from self._robust(by_level(view), view, "scales")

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
        self.outdated |= set(self.fits) - {"season", "changing season"}
        if stepped := self._stepped(view, "season"):
            yield self._after(
                "season", stepped.form("season and jump", Linear(ard=False) + Matern52() + cycle, words)
            )
            self._confirm_jump("season and jump", "season", view)
        return True

    def _jump(self, view: View) -> Generator[Form, None, View]:
        """Return the view that the later forms build on, which has the side of a jump if there is one."""
        if not (stepped := self._stepped(view, self.base)):
            return view
        yield self._after(self.base, stepped.form("jump", Matern52(), "smooth"))
        return stepped if self._confirm_jump("jump", self.base, view) else view

    def _stepped(self, view: View, name: str) -> View | None:
        """Return the view with the side of a jump, if the residuals of that form hint at one."""
        gp = self._gp(name)
        if len(view.maps) != len(self.fits[name].input_map.maps):  # type: ignore[attr-defined]
            return None
        j, place, statistic = probes.likeliest_jump(gp, view.inputs, gp.precision)
        if statistic < min(JUMP_STATISTIC + np.log(len(gp.a) * view.width), len(gp.a) / 3):
            return None
        side = Indicators([j], np.array([place]), np.array([np.finfo(float).max]))
        return view.then(side, f"a jump at {view.inputs.names[j]} = {place:.4g}", 3.0)

    def _confirm_jump(self, name: str, without: str, view: View) -> bool:
        if self._loss(name) > self._loss(without) - DECISIVE_NATS - np.log(len(view.inputs.y) * view.width):
            return False
        self.outdated |= set(self.fits) - {name}
        self.base = name
        return True

    def _trend(self, view: View) -> Generator[Form, None, bool]:
        """Return whether a line, or an exponential, does as well as any curve so far.

        Leave-one-out errors cannot show that the curves would flatten beyond the rows, so they give way.
        """
        best, y = self.fits[min(self.errors, key=self.errors.__getitem__)], view.inputs.y
        predicted = np.bincount(best.setting, best.left_out_forecast.mean[best.kept]) / np.bincount(
            best.setting
        )
        ratios = []
        for warp in (view.warp, Log()) if self.given_warp is None and self.y.min() > 0 else (view.warp,):
            z = warp.forward(y)
            if (
                len(predicted) == len(y)
                and (line := probes.line_error(view.inputs, z)) < MAX_OFF_THE_LINE * z.std()
            ):
                curve = np.sqrt(np.mean((warp.forward(predicted.clip(y.min(), y.max())) - z) ** 2))
                ratios.append((line / max(curve, 1e-6 * z.std()), warp))
        ratio, warp = min(ratios, key=lambda pair: pair[0], default=(np.inf, view.warp))
        if ratio > LINE_MARGIN:
            return False
        self.outdated |= set(self.fits)
        straight = replace(view, warp=warp)
        yield straight.form("trend", Matern52(), "a straight trend, with smooth departures", mean="linear")
        return True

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
        if view.width > 1:
            yield from self._directions(view, "", (0.5, 0.15))
        yield from self._directions(logs, " in logarithms", (0.25, 0.25))
        noise = VaryingNoise() if is_narrow else ConstantNoise()
        yield by_level(logs).form("logarithms", Matern52(), "smooth", noise=noise)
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
            yield by_level(logs).form("two scales", RBF() + Matern32(), TWO_SCALES)
            yield by_level(scaled).form("varying noise", RBF() + Matern32(), TWO_SCALES, noise=noise)
            multiscale = Matern52() + Matern32() + Matern12()
            yield scaled.form("multiscale", multiscale, ROUGH)
            if self._is_within("multiscale", 1.0):
                yield replace(view.form("multiscale as measured", multiscale, ROUGH), n_restarts=1)
        if len(self.inputs.y) <= MAX_SETTINGS_FOR_STEPS:
            yield scaled.form("steps", ANOVA(Matern12(), ard=False, total_weight=2.0), "rough in each input")
        yield from self._robust(scaled, view, "additive")

    def _directions(self, view: View, suffix: str, powers: tuple[float, float]) -> Iterator[Form]:
        """Begin with one length scale for all inputs, and turn twice along the fit's slopes."""
        yield view.form(name := f"isotropic{suffix}", Matern52(ard=False), ISOTROPIC)
        turns = {"directions": "along directions that mix the inputs", "refined directions": "refined"}
        for (turn, words), power in zip(turns.items(), powers, strict=True) if len(view.numeric) > 1 else ():
            rotation = probes.along_slopes(self._gp(name), view.inputs, power)
            view = view.then(rotation, words, TUNED_PER_TURNED_INPUT * len(view.numeric))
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
