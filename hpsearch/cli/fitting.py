"""The options of `fit` that concern curves and structure, and the estimator that they call for."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from hpsearch.cli.options import option
from hpsearch.cli.output import note
from hpsearch.errors import InputError

if TYPE_CHECKING:
    from hpsearch.estimators.base import BaseRegressor
    from hpsearch.structure.result import StructureSelection
    from hpsearch.tables.check import DataCheck

AUTO = "auto"
OF_THE_STRUCTURE_SEARCH = ("sampler", "n_trials", "storage")
CONSTRAINT_OF = {
    "basis": "bases",
    "dimension": "dimensions",
    "distance": "distances",
    "derivative": "derivatives",
}


@dataclass(frozen=True)
class CurveOptions:
    curve: Annotated[
        list[str] | None, option("NAME=COLUMNS", "A curve, as in nir=FIRST:LAST or 'nir=nm_*'. Repeatable.")
    ] = None
    basis: Annotated[str | None, option("splines|pca", "What each curve is projected on.")] = None
    dimension: Annotated[int | None, option("N", "How many basis functions; 0 for no projection.")] = None
    distance: Annotated[str | None, option("NAME", "by_group or by_index: length scales for a curve.")] = None
    derivative: Annotated[int | None, option("0|1|2", "Project the curve, its slope or its curvature.")] = (
        None
    )
    select_structure: Annotated[
        bool, Option("--select-structure", help="Search for the inputs, bases and kernel that predict best.")
    ] = False

    def selections(self) -> dict[str, str]:
        """Return the columns of each curve, as they were typed."""
        selections = {}
        for given in self.curve or ():
            name, _, columns = given.partition("=")
            if not (name and columns) or name in selections:
                raise InputError(
                    "--curve takes a name of its own and columns, as in nir=FIRST:LAST or 'nir=nm_*', "
                    f"not {given!r}."
                )
            selections[name] = columns
        if self.projection() and not selections:
            raise InputError(f"--{next(iter(self.projection()))} applies to curves. Name one with --curve.")
        return selections

    def members(self, check: "DataCheck") -> dict[str, list[str]]:
        return {name: check.find(columns) for name, columns in self.selections().items()}

    def projection(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in CONSTRAINT_OF if getattr(self, name) is not None}


def model_asked_for(name: str | None, curves: CurveOptions, **of_a_single_gp: object) -> str | None:
    """Return the model's name, or None for the usual single GP, which any option of its own asks for."""
    given = {**of_a_single_gp, **curves.projection(), "select-structure": curves.select_structure or None}
    flags = [f"--{option}" for option, value in given.items() if value is not None]
    if name is None:
        return None if flags else AUTO
    if name.lower() == AUTO and flags:
        raise InputError(
            f"{flags[0]} is an option of a single GP, and the automatic model makes that choice itself. "
            "Leave it out, or name a kernel with --model."
        )
    return name.lower()


def fit_model(
    check: "DataCheck", name: str | None, curves: CurveOptions, options: dict[str, Any]
) -> "BaseRegressor":
    from hpsearch.estimators.catalogue import default_model, make_model

    if name == AUTO:
        return make_model(name, **options, curves=curves.members(check) or None).fit(check.X, check.y)
    if not curves.curve:
        name = name or default_model(*check.X.drop_duplicates().shape)[0]
        return make_model(name, **options).fit(check.X, check.y)
    from hpsearch.estimators.functional import FunctionalGPRegressor

    _refuse_range(options)
    options = options | curves.projection() | ({"kernel": name} if name else {})
    return FunctionalGPRegressor(curves.members(check), **options).fit(check.X, check.y)


def _refuse_range(options: dict[str, Any]) -> None:
    if options.get("target_range"):
        raise InputError(
            "With curves or a structure search, only the automatic model takes --target-range. "
            "Leave it out, or leave out the options of a single GP."
        )


def choose_structure(
    check: "DataCheck", kernel: str | None, curves: CurveOptions, options: dict[str, Any]
) -> "StructureSelection":
    from hpsearch.estimators.functional import FunctionalGPRegressor
    from hpsearch.structure.selection import select_structure

    if "start_from" in options:
        raise InputError("Give --start-from or --select-structure, not both: each structure starts afresh.")
    _refuse_range(options)
    of_search = {name: value for name, value in options.items() if name in OF_THE_STRUCTURE_SEARCH}
    of_each_fit = {name: value for name, value in options.items() if name not in of_search}
    fixed = {CONSTRAINT_OF[name]: value for name, value in curves.projection().items()}
    note("Searching for the structure, and again on five folds for a held-out score.")
    return select_structure(
        check.X,
        check.y,
        curves.members(check),
        kernels=kernel,
        model=FunctionalGPRegressor(n_restarts=0, **of_each_fit),
        random_state=options["random_state"],
        **of_search,
        **fixed,
    )
