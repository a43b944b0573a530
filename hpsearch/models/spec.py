"""A model as the parts that it is put together from, before it has met any data."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, field

from hpsearch.errors import InputError
from hpsearch.gp.averaging import Averaging
from hpsearch.gp.inference import Exact, Inference
from hpsearch.gp.kernels import Kernel, Matern52
from hpsearch.gp.maps import InputMap
from hpsearch.gp.noise import ConstantNoise, Noise
from hpsearch.gp.objectives import MAP, Objective
from hpsearch.gp.warps import Warp
from hpsearch.models.result import FitResult
from hpsearch.models.training import Training
from hpsearch.search.options import SearchOptions


@dataclass(frozen=True)
class Spec:
    kernel: Kernel = field(default_factory=Matern52)
    input_map: InputMap = field(default_factory=InputMap)
    noise: Noise = field(default_factory=ConstantNoise)
    warps: tuple[Warp, ...] = (Warp(),)
    """The first is used unless a later one predicts clearly better."""
    objective: Objective = field(default_factory=MAP)
    inference: Inference = field(default_factory=Exact)
    averaging: Averaging | None = None
    """If there is one, it makes exact GPs of the kernel's shape, in place of the `inference`."""
    mean: str = "constant"
    normalize: bool = True
    signal_variance: float | None = None
    """It is learned if it is None."""
    screens_outliers: bool = False
    target_range: tuple[float, float] = (-math.inf, math.inf)
    selection: "Selection | None" = None
    """If there is one, it chooses the other parts from the data. Given a single warp, it keeps to that."""

    def __post_init__(self) -> None:
        if self.signal_variance == 0:
            raise InputError("signal_variance must be positive, or 'learn'.")

    def check_size(self, n_settings: int) -> None:
        """Refuse more distinct rows than the model can take."""
        if self.selection is None:
            (self.averaging or self.inference).check_size(n_settings)


class Selection(ABC):
    """A way to make one fit out of those of many specs."""

    @abstractmethod
    def fit(self, spec: Spec, data: Training, options: SearchOptions) -> FitResult: ...

    @abstractmethod
    def update(self, spec: Spec, old: FitResult, data: Training, outliers: list[int]) -> FitResult:
        """Condition on other rows, without choosing or tuning anew."""
