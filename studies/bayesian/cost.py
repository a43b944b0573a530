"""What a trial costs each sampler, with five parameters."""

import numpy as np

from hpsearch import problems
from studies import common
from studies.bayesian import contenders
from studies.bayesian.functions import started_study, step

N_WARM_UP = 2


def milliseconds(name: str, n_trials: int, window: int, seed: int) -> np.ndarray:
    """Of each trial in a window around `n_trials`, asked and told. Earlier trials are random."""
    problem = problems.styblinski_tang(5)
    earlier = problem.sample(n_trials - window // 2 - N_WARM_UP, seed=seed)
    study = started_study(contenders.make(name, seed), problem.bounds, *earlier)
    times = [common.seconds(lambda: step(study, problem)) for _ in range(N_WARM_UP + window)]
    return 1000 * np.array(times[N_WARM_UP:])
