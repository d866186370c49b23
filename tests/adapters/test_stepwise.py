"""A suite that scores single steps must not get the noise of separate fits to each horizon's whole change."""

import numpy as np
import pytest

from leaderboard import Task
from leaderboard.data.sources.synthetic import simulate
from leaderboard.engine.discovery import registry
from leaderboard.engine.jobs import Job, Proposal
from leaderboard.engine.workers.pool import Pool
from leaderboard.engine.workers.scheduler import run_routine
from leaderboard.protocol.fold import Fold

TASK = Task(tuple(range(1, 41)), stepwise=True, lookbacks=(32,), max_steps=80)
FOLD = Fold(0, 2001, 2000, 2400)


def skill(name, series, pool):
    def routine():
        (proposal,) = yield [Proposal(TASK)]
        (result,) = yield [Job(TASK, proposal.facts["trial"]["params"], series, (FOLD,), 0)]
        return result.arrays["forecast"]

    own, zero = TASK.total_losses(series, FOLD.origins, run_routine(registry.resolve([name])[0], routine(), pool))
    return 1 - np.mean(own / zero)


@pytest.fixture(scope="module")
def pool():
    with Pool(1) as pool:
        yield pool


@pytest.mark.parametrize(
    "name", ["tcn-raw", "tcn-wavelet", "gru-pooled", "lightgbm", "lightgbm-pooled", "sklearn:BayesianRidge"]
)
def test_steps_are_forecast_no_worse_than_noise_allows(name, pool):
    assert skill(name, simulate("steps", 2440).series, pool) > -0.01
    assert skill(name, simulate("steps", 2440, strength=1.5).series, pool) > 0.03
