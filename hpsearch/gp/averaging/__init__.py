"""Averaging: several GPs and their weights, as one mixture."""

from hpsearch.gp.averaging.base import Averaging
from hpsearch.gp.averaging.partitions.averaging import Partitions
from hpsearch.gp.averaging.subspaces import Subspaces

__all__ = ["Averaging", "Partitions", "Subspaces"]
