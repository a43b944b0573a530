"""Exact inference, as a part."""

from functools import partial

from hpsearch.gp.inference.base import Inference, Setup, Tuning
from hpsearch.gp.inference.exact.loss import ExactLoss
from hpsearch.gp.inference.exact.posterior import Posterior
from hpsearch.gp.inference.limits import require_exact_size
from hpsearch.gp.model import Model
from hpsearch.gp.observations import Observations


class Exact(Inference):
    """Condition on all rows at once, in O(n^3) time and O(n^2) memory, for up to 20,000 distinct rows.

    Attributes
    ----------
    uses_gradients : bool
        It is false. `TaylorPoints` is the exact inference that uses gradients.

    Examples
    --------
    >>> import hpsearch
    >>> hpsearch.GPRegressor(inference=hpsearch.inference.Exact())
    GPRegressor(inference=Exact())
    """

    def check_size(self, n_settings: int) -> None:
        require_exact_size(n_settings)

    def prepare(self, model: Model, observations: Observations, setup: Setup) -> Tuning:
        loss = ExactLoss(model, setup.objective, observations)
        return Tuning(loss, partial(Posterior.at, loss))


def fit_single_start(model: Model, observations: Observations, setup: Setup) -> Posterior:
    """Return the exact GP at the end of one descent from the model's start."""
    posterior = Exact().prepare(model, observations, setup).fit_single_start(setup)
    assert isinstance(posterior, Posterior)
    return posterior
