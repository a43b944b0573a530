"""What a member's search found, in words."""

from collections.abc import Callable, Sequence
from typing import Any

from hpsearch.gp.inference import Local, Sparse
from hpsearch.gp.kernels.warped import WarpedInputs
from hpsearch.gp.problem import Array
from hpsearch.models.auto.views import Form
from hpsearch.models.result import FitResult
from hpsearch.text.wording import listed

NOTABLE_BEND = 1.5
NOTABLE_NOISE_SLOPE = 0.5


def in_words(form: Form, result: FitResult) -> str:
    """Add to the form's own words what its search found."""
    gp: Any = result.gp
    words, kernel = [form.words], gp.model.kernel.leaves()[0]
    if isinstance(kernel, WarpedInputs):
        words.append(bends_in_words(kernel.bends(gp.values), form.features) or "inputs bent a little")
    slopes = {
        p.owner: value
        for p, value in zip(gp.model.parameters, gp.values, strict=True)
        if p.role == "noise_slope"
    }
    for verb, sign in (("grows", 1), ("falls", -1)):
        if names := [name for name, slope in slopes.items() if sign * slope > NOTABLE_NOISE_SLOPE]:
            words.append(f"noise {verb} with {listed(names, str, 3)}")
    if slopes and all(abs(slope) <= NOTABLE_NOISE_SLOPE for slope in slopes.values()):
        words.append("noise that varies a little")
    if isinstance(form.spec.inference, Local | Sparse):
        words.append(f"{form.name} approximation")
    return "; ".join(filter(None, words))


def bends_in_words(bends: Array, columns: Sequence[str]) -> str:
    kinds: dict[str, Callable[[float], bool]] = {
        "logarithm": lambda bend: bend >= NOTABLE_BEND,
        "mirrored logarithm": lambda bend: bend <= -NOTABLE_BEND,
    }
    named = {
        kind: [columns[j] for j, bend in enumerate(bends) if holds(bend)] for kind, holds in kinds.items()
    }
    return "; ".join(f"{kind} of {listed(names, str)}" for kind, names in named.items() if names)
