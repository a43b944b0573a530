from . import inference, kernels, maps, noise, objectives, plots, problems, samplers, warps
from .comparison.compare import compare
from .comparison.loading import list_comparisons, load_comparison
from .comparison.sweep import sweep
from .errors import HpsearchWarning, InputError
from .estimators.catalogue import load
from .estimators.functional import FunctionalGPRegressor
from .estimators.many_inputs import AdditiveGPRegressor, KPLSRegressor, SubspaceGPRegressor
from .estimators.many_rows import LocalGPRegressor, SparseGPRegressor
from .estimators.objective import GPObjective
from .estimators.prediction import predict_file
from .estimators.regressor import GPRegressor
from .experiments.suggest import suggest
from .search.optimize import optimize
from .structure.selection import select_structure
from .tables.check import check_data, check_file
from .tables.files import read_table
from .version import __version__ as __version__

__all__ = [
    "AdditiveGPRegressor",
    "FunctionalGPRegressor",
    "GPObjective",
    "GPRegressor",
    "HpsearchWarning",
    "InputError",
    "KPLSRegressor",
    "LocalGPRegressor",
    "SparseGPRegressor",
    "SubspaceGPRegressor",
    "check_data",
    "check_file",
    "compare",
    "inference",
    "kernels",
    "list_comparisons",
    "load",
    "load_comparison",
    "maps",
    "noise",
    "objectives",
    "optimize",
    "plots",
    "predict_file",
    "problems",
    "read_table",
    "samplers",
    "select_structure",
    "suggest",
    "sweep",
    "warps",
]
