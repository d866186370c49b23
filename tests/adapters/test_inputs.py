"""The models that read levels, the calendar and covariates, on series where each of those matters."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from leaderboard.data.series import Series
from leaderboard.engine.jobs import Job, Proposal
from leaderboard.features.inputs import FORMS, Inputs
from leaderboard.features.levels import SCALINGS
from leaderboard.protocol.fold import Fold
from leaderboard.protocol.pooled_data import PooledData
from leaderboard.protocol.task import Task
from leaderboard.suites.covariates import with_covariates
from leaderboard.suites.preparing import with_season
from leaderboard.suites.suite import Suite
from leaderboard_adapters.bridges.nixtla_bridge import NeuralForecast
from leaderboard_adapters.bridges.sklearn_bridge import SklearnBridge
from leaderboard_adapters.neural.mlp import MLP
from leaderboard_adapters.neural.nixtla import NBeats, PatchTST
from leaderboard_adapters.tabular.boosting import LightGBM
from leaderboard_adapters.tabular.ridge import Ridge
from leaderboard_benchmarks import seasonal

ROWS, FIRST = 800, 699
DAYS = np.datetime64("2020-01-06") + np.arange(ROWS)
TASK = Task((1, 2, 7), "identity", lookbacks=(14,), max_steps=400, seasons=(7,), long_lookbacks=(14,))
FOLD = Fold(0, FIRST + 1, FIRST, ROWS - 7)
WEEK = np.resize([0, 5, 10, 20, 50, 90, 30], ROWS)
MODELS = [Ridge, LightGBM, MLP, NBeats, PatchTST, SklearnBridge.of("Ridge")]


@pytest.fixture(autouse=True)
def one_thread():
    torch.set_num_threads(1)


def sales(extra=0.0, name="shop", seed=0, covariates=(), **channels):
    values = 200 + WEEK + extra + np.random.default_rng(seed).normal(size=ROWS)
    suite = Suite(name="s", series=[{"name": name}], horizons=TASK.horizons, covariates=covariates)
    return with_season(with_covariates(Series.checked(name, DAYS, values, channels), suite), "week/7", 7)


def forecasts(adapter, series, pool=None, task=TASK, **settings):
    """Through the look-ahead check, as in a run."""
    params = Proposal(task, settings=settings).run(adapter).facts["trial"]["params"]
    job = Job(task, params, series.view(0, FOLD.stop), (FOLD,), 0)
    if pool:
        fitted = adapter().fit_pooled(PooledData.at(series.times[FIRST], pool).pasts, task, params, 0)
        return job.forecast(adapter, fitted, FOLD)["forecast"]
    return job.run(adapter).arrays["forecast"]


def error(adapter, series, **settings):
    return np.abs(forecasts(adapter, series, **settings) - TASK.outcomes(series, FOLD.origins)).mean()


@pytest.mark.parametrize("adapter", MODELS)
def test_a_covariate_is_read_at_the_time_of_each_target(adapter):
    offer = (np.random.default_rng(1).random(ROWS) < 0.3).astype(float)
    knowing, blind = (sales(20 * offer, covariates=[name], offer=offer) for name in ("offer@ahead", "offer"))
    assert error(adapter, knowing) < 0.5 * error(adapter, blind)


@pytest.mark.parametrize("adapter", [Ridge, LightGBM, MLP])
def test_a_day_of_the_year_is_learned_from_the_calendar(adapter):
    days = (DAYS - DAYS.astype("datetime64[Y]")).astype(int)
    series = sales(300 * np.sin(2 * np.pi * 3 * days / 365))
    short = {"lookback": 1, "scaling": "series", "form": "changes"}
    assert error(adapter, series, **short) < 0.6 * error(adapter, series, context=False, **short)


@pytest.mark.parametrize("adapter", [Ridge, LightGBM, MLP])
def test_a_pool_learns_what_a_static_attribute_means_and_serves_a_series_that_it_never_saw(adapter):
    def shop(number, covariates):
        kind = np.full(ROWS, number % 2, float)
        return sales(4 * (2 * kind - 1) * np.arange(ROWS), f"shop-{number}", number, covariates, kind=kind)

    short = {"lookback": 1, "scaling": "series", "adjust": True, "context": False}
    knowing, blind = (
        error(adapter.pooled(), shop(9, names), pool=[shop(n, names) for n in range(4)], **short)
        for names in (["kind"], [])
    )
    assert knowing < 0.5 * blind


@pytest.mark.parametrize("scaling", SCALINGS)
@pytest.mark.parametrize("form", FORMS)
def test_labels_lead_back_to_the_values_and_no_input_depends_on_the_unit_or_on_a_later_row(form, scaling):
    values = np.concatenate([np.zeros(20), np.random.default_rng(0).normal(3, 2, 60), np.zeros(30), [4.0] * 10])
    series = with_season(Series.checked("odd", DAYS[:120], values), "week/7", 7)
    inputs = Inputs.fitted([series], TASK, {"lookback": 14, "form": form, "scaling": scaling})
    origins = np.arange(113)
    examples = inputs.at(series, origins, np.ones(113))
    moved = examples.scaler.scale[:, 0] > 0
    np.testing.assert_array_equal(moved, origins >= 20)
    restored, true = examples.scaler.levels(examples.labels.astype(float)), TASK.actual_values(series, origins)
    np.testing.assert_allclose(restored[moved], true[moved], atol=1e-4)
    in_cents = inputs.at(replace(series, values=100 * values), origins)
    np.testing.assert_allclose(in_cents.window, examples.window, atol=1e-4)
    for origin in (2, 21, 60, 105):
        alone = inputs.at(series.cut(0, origin + 1), np.array([origin]))
        np.testing.assert_allclose(alone.window[0], examples.window[origin], atol=1e-6)
        np.testing.assert_allclose(inputs.flat(alone)[0], inputs.flat(examples)[origin], atol=1e-6)
        np.testing.assert_allclose(
            alone.scaler.levels(np.ones((1, 1)))[0], examples.scaler.levels(np.ones((113, 1)))[origin]
        )


def test_only_origins_in_step_with_the_tests_are_learned_from():
    task, series = replace(TASK, horizons=(1,), origin_every=2), Series.checked("count", DAYS, np.arange(ROWS))
    examples = Inputs.fitted([series], task, {"lookback": 4, "form": "changes"}).training([series], {})
    assert set((ROWS - 1 - examples.scaler.centre[:, 0]) % 2) == {0}


@pytest.mark.parametrize("adapter", [Ridge, LightGBM, MLP])
def test_a_series_that_never_moved_stays_and_one_that_was_never_negative_is_not_forecast_so(adapter):
    flat, falling = (replace(sales(), values=one) for one in (np.full(ROWS, 7.0), np.arange(720.0, -80, -1).clip(0)))
    assert not forecasts(adapter, flat).any()
    assert (falling.values[FOLD.origins, None] + forecasts(adapter, falling, adjust=False)).min() >= 0


def test_counts_are_not_forecast_below_zero_when_their_season_is_put_back():
    series = replace(sales(), values=np.random.default_rng(0).poisson(WEEK / 10).astype(float))
    assert (series.values[FOLD.origins, None] + forecasts(Ridge, series, adjust=True)).min() == 0


@pytest.mark.parametrize("name", ["DeepNPTS", "NHITS", "LSTM"])
def test_a_bridged_network_finds_a_plain_season_in_its_window(name):
    assert seasonal.skill(NeuralForecast.of(name)) > 0.8


def test_fits_of_a_stack_are_those_made_alone():
    params = {**Proposal(TASK).run(MLP).facts["trial"]["params"], "width": 16, "max_steps": 10}
    pasts = [sales(seed=seed).cut(0, 700 + seed) for seed in range(2)]
    together, alone = MLP().fit_many(pasts, TASK, params, [3, 4])[1], MLP().fit(pasts[1], TASK, params, 4)
    np.testing.assert_allclose(*(one.predict(sales(seed=1), FOLD.origins) for one in (together, alone)), atol=1e-3)
