"""Each function of `hpsearch.plots` draws one figure, and returns it as a matplotlib `Figure`."""

from hpsearch.report.figures.drivers import importance as importance
from hpsearch.report.figures.drivers import interactions as interactions
from hpsearch.report.figures.drivers import length_scales as length_scales
from hpsearch.report.figures.drivers import main_effects as main_effects
from hpsearch.report.figures.facets import facets as facets
from hpsearch.report.figures.landscape import landscape as landscape
from hpsearch.report.figures.posterior import posterior as posterior
from hpsearch.report.figures.posterior import simulations as simulations
from hpsearch.report.figures.predictions import held_out as held_out
from hpsearch.report.figures.predictions import loo_calibration as loo_calibration
from hpsearch.report.figures.predictions import sorted_predictions as sorted_predictions
from hpsearch.report.figures.progress import anytime as anytime
from hpsearch.report.figures.ranks import critical_difference as critical_difference
from hpsearch.report.figures.ranks import ranking as ranking
from hpsearch.report.figures.structure import structure_evolution as structure_evolution
from hpsearch.report.figures.structure import structure_quality as structure_quality
from hpsearch.report.figures.tradeoff import cost_accuracy as cost_accuracy
from hpsearch.report.figures.tradeoff import error_against_baselines as error_against_baselines
