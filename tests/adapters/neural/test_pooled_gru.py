import copy
from dataclasses import replace

import numpy as np
import pytest
import torch

from leaderboard.data.sources.synthetic import simulate
from leaderboard.features.pooling import unit_changes
from leaderboard.protocol.prediction import checked_forecasts
from leaderboard.protocol.task import Task
from leaderboard_adapters.neural.sequence import PooledGRU

TASK, PARAMS = Task((1, 4), transform="identity", max_steps=30), {**PooledGRU.defaults, "lookback": 8}
# One is long, one began late, one ended early, and one is too short to learn from.
SPANS = [(0, 600), (450, 600), (0, 300), (590, 600)]
PASTS = [simulate(f"pooled-{span}", 600, strength=1).series.cut(*span) for span in SPANS]
UNSEEN, ORIGINS = simulate("unseen", 700, strength=1).series, np.arange(599, 690)


@pytest.fixture(autouse=True)
def one_thread():
    torch.set_num_threads(1)


def sources(rows):
    """For rows of the pooled table: the series of each, and its row in that series."""
    starts = np.cumsum([0, *(len(past) - max(TASK.horizons) for past in PASTS[:3])])
    owners = np.searchsorted(starts, rows, side="right") - 1
    return [(PASTS[owner], row - starts[owner]) for owner, row in zip(owners, rows, strict=True)]


def test_every_window_and_label_comes_from_one_series():
    member, _ = PooledGRU().prepared_pool(PASTS, TASK, PARAMS, 0)
    rows = np.concatenate([member.training, member.stopping])
    scale = np.sqrt(np.square(unit_changes(max(PASTS, key=len), TASK)[1:]).mean())
    changes = {past.name: unit_changes(past, TASK) / scale for past in PASTS}
    labels = {past.name: TASK.labels(past) for past in PASTS}
    for row, (past, own) in zip(rows, sources(rows), strict=True):
        np.testing.assert_allclose(member.inputs[row - 7 : row + 1, 0], changes[past.name][own - 7 : own + 1], 1e-6)
        np.testing.assert_array_equal(np.sign(member.labels[row]), np.sign(labels[past.name][own]))
    assert {past.name for past, _ in sources(rows)} == {past.name for past in PASTS[:3]}


def test_the_tail_is_the_latest_time_and_every_training_label_ends_by_its_start():
    member, _ = PooledGRU().prepared_pool(PASTS, TASK, PARAMS, 0)
    learned = max(past.times[row + max(TASK.horizons)] for past, row in sources(member.training))
    assert learned <= min(past.times[row] for past, row in sources(member.stopping))
    assert len(member.stopping) / (len(member.training) + len(member.stopping)) == pytest.approx(0.2, abs=0.01)


def test_a_copy_serves_an_unseen_series_in_whatever_unit():
    forecaster = PooledGRU().fit_pooled(PASTS, TASK, PARAMS, 0)
    forecast = checked_forecasts(copy.deepcopy(forecaster), UNSEEN, ORIGINS, TASK)["forecast"]
    np.testing.assert_array_equal(forecast, forecaster.predict(UNSEEN, ORIGINS))
    in_other_units = forecaster.predict(replace(UNSEEN, values=1e6 * UNSEEN.values - 5e7), ORIGINS)
    np.testing.assert_allclose(in_other_units / 1e6, forecast, atol=1e-5)
    assert np.abs(forecast).mean() > 1e-3


def test_it_recovers_half_of_a_planted_signal_in_a_series_held_out_of_the_fit():
    task, origins = Task((1, 5)), np.arange(999, 2990)
    pasts = [simulate(f"planted-{number}", 1000, 0.4).series for number in range(3)]
    held_out = simulate("held-out", 3000, 0.4)
    forecast = PooledGRU().fit_pooled(pasts, task, PooledGRU.defaults, 0).predict(held_out.series, origins)
    loss, of_zero = task.total_losses(held_out.series, origins, forecast).sum(axis=1)
    best = task.total_losses(held_out.series, origins, held_out.best_forecast(task.horizons)[origins])[0].sum()
    assert of_zero - loss > (of_zero - best) / 2 > 0


def test_the_unit_of_a_series_in_the_fit_changes_nothing():
    rescaled = [replace(PASTS[0], values=1024 * PASTS[0].values), *PASTS[1:]]
    first, second = (PooledGRU().fit_pooled(pasts, TASK, PARAMS, 0) for pasts in (PASTS, rescaled))
    np.testing.assert_array_equal(first.predict(UNSEEN, ORIGINS), second.predict(UNSEEN, ORIGINS))


def test_untrained_it_is_near_persistence():
    _, untrained = PooledGRU().prepared_pool(PASTS, TASK, PARAMS, 0)
    assert np.abs(untrained.predict(UNSEEN, ORIGINS)).mean() < 0.1 * np.abs(TASK.labels(UNSEEN)).mean()
