"""Synthetic problems: functions on a box, from which tables of any size are sampled."""

from hpsearch.problems.curves import CurveProblem, bb3, bb7
from hpsearch.problems.engineering import borehole, example, otl_circuit, piston, wing_weight
from hpsearch.problems.optimisation import (
    ackley,
    branin,
    cross_in_tray,
    griewank,
    hartmann6,
    holder_table,
    michalewicz,
    styblinski_tang,
)
from hpsearch.problems.planted import friedman, gp_draw, planted_partition, sines
from hpsearch.problems.problem import SyntheticProblem

__all__ = [
    "CurveProblem",
    "SyntheticProblem",
    "ackley",
    "bb3",
    "bb7",
    "borehole",
    "branin",
    "cross_in_tray",
    "example",
    "friedman",
    "gp_draw",
    "griewank",
    "hartmann6",
    "holder_table",
    "michalewicz",
    "otl_circuit",
    "piston",
    "planted_partition",
    "sines",
    "styblinski_tang",
    "wing_weight",
]
