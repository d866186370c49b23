"""The one-pass filters, against each library's own forecast from each origin."""

from copy import deepcopy
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from statsmodels.tsa.exponential_smoothing.ets import ETSModel
from statsmodels.tsa.holtwinters import ExponentialSmoothing

from leaderboard.data.sources.synthetic import simulate
from leaderboard.errors import ModelError, TooFewRowsError
from leaderboard.features.adjustment import Adjustment
from leaderboard.protocol.adapter import QUANTILE_LEVELS
from leaderboard.protocol.prediction import checked_forecasts
from leaderboard.protocol.task import Task
from leaderboard.protocol.transform import outcomes
from leaderboard.suites.preparing import with_season
from leaderboard_adapters.quiet import quiet
from leaderboard_adapters.statistical.classical import ARIMA, ETS, Theta
from leaderboard_adapters.statistical.garch import GARCH, estimated

TASK, STEPS = Task((1, 3, 7)), [0, 2, 6]
WALK = simulate("classical", 500, strength=0.8).series
# Noise on the level keeps the smoothing weights away from 1, where a filter forgets everything.
SERIES = replace(WALK, values=WALK.values * np.random.default_rng(0).lognormal(0, 0.02, 500))
PAST, ORIGINS = SERIES.cut(50, 400), np.array([470, 399, 400, 499])
ADJUSTMENT = Adjustment.fitted(PAST, TASK)
LEVELS = ADJUSTMENT.levels(SERIES)
MODELS = [ARIMA, ETS, Theta, GARCH]


def agrees(adapter, params, path):
    """`path(fitted, levels)` is the library's forecast of the next seven levels."""
    with quiet():
        fitted = adapter().fitted(ADJUSTMENT.levels(PAST), params)
        paths = [np.asarray(path(fitted, LEVELS[: row + 1])) - LEVELS[row] for row in ORIGINS - 50]
    forecasts = adapter().fit(PAST, TASK, params, 0).predict(SERIES, ORIGINS)
    np.testing.assert_allclose(forecasts, ADJUSTMENT.restored(np.array(paths)[:, STEPS], ORIGINS - 50), atol=1e-10)
    return fitted, np.array(paths[1]) + LEVELS[349]


@pytest.mark.parametrize(("p", "q", "drift"), [(1, 1, True), (3, 2, False), (0, 1, True), (0, 0, True), (0, 0, False)])
def test_arima_agrees_with_sktime_updated_to_each_origin(p, q, drift):
    def path(fitted, levels):
        new = pd.Series(np.diff(levels))[349:]
        updated = deepcopy(fitted).update(new, update_params=False) if len(new) else fitted
        return levels[-1] + updated.predict(np.arange(1, 8)).cumsum()

    agrees(ARIMA, {"p": p, "q": q, "drift": drift}, path)


@pytest.mark.parametrize("trend", ["none", "damped", "linear"])
def test_ets_agrees_with_statsmodels_run_to_each_origin_and_with_sktime_at_the_first(trend):
    def path(fitted, levels):
        model = ETSModel(pd.Series(levels), trend=fitted.trend, damped_trend=fitted.damped_trend)
        return model.smooth(fitted._fitted_forecaster.params).forecast(7)

    fitted, first = agrees(ETS, {"trend": trend}, path)
    np.testing.assert_allclose(first, fitted.predict(np.arange(1, 8)))


def test_theta_agrees_with_sktime_given_the_smoothing_up_to_each_origin():
    def path(fitted, levels):
        # sktime's own update ignores new rows, so it is handed the state that they lead to.
        moved, params = deepcopy(fitted), fitted._fitted_forecaster.params
        moved.update(pd.Series(levels), update_params=False)
        smoothing = ExponentialSmoothing(
            pd.Series(levels), initialization_method="known", initial_level=params["initial_level"]
        )
        moved._fitted_forecaster = smoothing.fit(smoothing_level=params["smoothing_level"], optimized=False)
        return moved.predict(np.arange(1, 8))

    fitted, first = agrees(Theta, {}, path)
    assert 0.1 < fitted._fitted_forecaster.params["smoothing_level"] < 0.9
    np.testing.assert_allclose(first, fitted.predict(np.arange(1, 8)))


def arch_forecast(spans, origin, **how):
    adjustment = Adjustment.fitted(WALK.cut(50, 400), TASK)
    changes = np.diff(adjustment.levels(WALK))
    fitted = estimated(changes[:349], spans)
    parts = {"volatility": fitted.model.volatility, "distribution": fitted.model.distribution}
    model = type(fitted.model)(changes[: origin - 50], lags=spans or None, rescale=False, **parts)
    return model.fix(fitted.params).forecast(horizon=7, **how), adjustment.scale


@pytest.mark.parametrize("spans", [[], [1, 2, 8]])
@pytest.mark.parametrize("origin", [399, 400, 470])
def test_garch_has_the_mean_and_variance_of_arch_at_each_origin(spans, origin):
    expected, scale = arch_forecast(spans, origin)
    fitted = GARCH().fit(WALK.cut(50, 400), TASK, {"lookback": 8, "autoregressive": bool(spans)}, 0)
    means = expected.mean.to_numpy().cumsum(axis=1)[:, STEPS] * scale
    np.testing.assert_allclose(fitted.predict(WALK, np.array([origin])), means, atol=1e-12)
    # arch gives each step's variance. That of a sum weighs each shock by all that it goes on to add.
    response = [1.0]
    for _ in range(6):
        response.append(
            sum(weight * past for weight, past in zip(fitted.process.weights, response[::-1], strict=False))
        )
    shocks, totals = expected.residual_variance.to_numpy()[0], np.cumsum(response)
    variances = [shocks[:h] @ totals[:h][::-1] ** 2 for h in TASK.horizons]
    np.testing.assert_allclose(fitted.process.deviations(*fitted._inputs(WALK, np.array([origin])))[0] ** 2, variances)


def test_garch_quantiles_are_those_of_archs_simulated_paths_from_a_later_origin():
    simulated, scale = arch_forecast([1, 2, 8], 470, method="simulation", simulations=100_000)
    sums = simulated.simulations.values[0].cumsum(axis=1)[:, STEPS] * scale
    fitted = GARCH().fit(WALK.cut(50, 400), TASK, {"lookback": 8, "autoregressive": True}, 0)
    quantiles = fitted.quantiles(WALK, np.array([470]), np.array(QUANTILE_LEVELS))[0]
    below = (sums[..., None] < quantiles).mean(axis=0)
    np.testing.assert_allclose(below, np.tile(QUANTILE_LEVELS, (3, 1)), atol=0.012)


def test_garch_intervals_hold_their_share_in_calm_and_in_wild_times():
    walk, origins = simulate("intervals", 9000), np.arange(3000, 8990)
    fitted = GARCH().fit(walk.series.cut(0, 3001), TASK, GARCH.defaults, 0)
    low, high = np.moveaxis(fitted.quantiles(walk.series, origins, np.array([0.1, 0.9])), -1, 0)
    actual = outcomes(TASK.levels(walk.series), origins, TASK.horizons)
    wild = walk.noise_variance[origins] > np.median(walk.noise_variance)
    for rows in (wild, ~wild):
        np.testing.assert_allclose(((low < actual) & (actual < high))[rows].mean(axis=0), 0.8, atol=0.04)


@pytest.mark.parametrize("adapter", MODELS)
@pytest.mark.parametrize("week", [[0, 0, 0, 0, 0], [0, 4, -1, 9, 2]], ids=["line", "season"])
def test_an_exact_line_or_season_is_carried_on(adapter, week):
    series, task = replace(SERIES, values=1e6 + 0.1 * np.arange(500) + np.resize(week, 500)), Task((1, 3), "identity")
    series, origins = with_season(series, "week/7", 3), np.arange(402, 490)
    columns = checked_forecasts(adapter().fit(series.cut(3, 403), task, adapter.defaults, 0), series, origins, task)
    np.testing.assert_allclose(columns["forecast"], outcomes(series.values, origins, task.horizons), atol=1e-6)


@pytest.mark.parametrize("adapter", MODELS)
def test_a_season_under_noise_is_found_in_any_unit(adapter):
    levels = np.log(simulate("season", 500).series.values) + np.resize([0, 0.1, -0.05, 0.2, 0], 500)
    series, task, origins = replace(SERIES, values=1e-7 * levels), Task((1, 3), "identity"), np.arange(402, 490)
    series = with_season(series, "week/7", 3)
    forecast = adapter().fit(series.cut(3, 403), task, adapter.defaults, 0).predict(series, origins)
    loss, zero = task.total_losses(series, origins, forecast)
    assert (loss < 0.2 * zero).all()


@pytest.mark.parametrize("adapter", MODELS)
@pytest.mark.parametrize("moving", [0.01, 0.1, 0.4])
@pytest.mark.parametrize("seed", range(3))
def test_a_series_that_seldom_moves_gets_modest_forecasts_and_no_warning(adapter, moving, seed, capfd, recwarn):
    random, task, origins = np.random.default_rng(seed), Task((1, 3), "identity"), np.arange(399, 490)
    series = replace(SERIES, values=(random.choice([-1.0, 1], 500) * (random.random(500) < moving)).cumsum())
    columns = checked_forecasts(adapter().fit(series.cut(0, 400), task, adapter.defaults, 0), series, origins, task)
    assert np.abs(columns["forecast"]).mean() < 0.5 * moving**0.5  # half of one step's standard deviation
    assert max(np.abs(column).max() for column in columns.values()) < 8
    assert capfd.readouterr() == ("", "")
    assert not recwarn


@pytest.mark.parametrize("seed", range(4))
def test_garch_stays_near_persistence_after_a_long_flat_start(seed):
    values = np.where(np.arange(500) < 330, 0, np.random.default_rng(seed).normal(size=500)).cumsum()
    series, task, origins = replace(SERIES, values=values), Task((1, 10), "identity"), np.arange(399, 490)
    forecast = GARCH().fit(series.cut(0, 400), task, GARCH.defaults, 0).predict(series, origins)
    loss, zero = task.total_losses(series, origins, forecast)
    assert (loss < 1.5 * zero).all()


@pytest.mark.parametrize("adapter", MODELS)
def test_too_few_rows_are_refused(adapter):
    with pytest.raises(TooFewRowsError):
        adapter().fit(SERIES.cut(0, 15), TASK, adapter.defaults, 0)


def test_an_unknown_trend_gets_the_close_one():
    with pytest.raises(ModelError, match="Did you mean 'damped'"):
        ETS().fit(PAST, TASK, {"trend": "dampened"}, 0)
