"""Every figure as a function that returns a matplotlib `Figure`. Reached as `hpsearch.plots`."""

from hpsearch.report.figures.predictions import held_out as held_out
from hpsearch.report.figures.predictions import loo_calibration as loo_calibration
from hpsearch.report.figures.predictions import sorted_predictions as sorted_predictions
from hpsearch.report.figures.progress import anytime as anytime
from hpsearch.report.figures.tradeoff import cost_accuracy as cost_accuracy
from hpsearch.report.figures.tradeoff import error_against_baselines as error_against_baselines
