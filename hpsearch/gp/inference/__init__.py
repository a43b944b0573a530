"""Inference: from a model and its rows, the problem to search and the posterior."""

from hpsearch.errors import unknown_name
from hpsearch.gp.inference.base import Inference
from hpsearch.gp.inference.exact.inference import Exact
from hpsearch.gp.inference.exact.taylor import TaylorPoints
from hpsearch.gp.inference.local.inference import Local
from hpsearch.gp.inference.sparse.inference import Sparse

__all__ = ["BY_NAME", "Exact", "Inference", "Local", "Sparse", "TaylorPoints"]

BY_NAME: dict[str, type[Inference]] = {"exact": Exact, "sparse": Sparse, "local": Local}


def make(inference: str | Inference) -> Inference:
    """Return the inference of that name. An object is returned as it is."""
    if isinstance(inference, Inference):
        return inference
    if not isinstance(inference, str) or inference.lower() not in BY_NAME:
        raise unknown_name("inference", inference, BY_NAME)
    return BY_NAME[inference.lower()]()
