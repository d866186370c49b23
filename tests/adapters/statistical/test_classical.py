"""The one-pass filters, against each library's own forecast from each origin."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from statsforecast import models
from statsforecast.arima import Arima, forecast_arima, forward_arima
from statsforecast.ets import forecast_ets, forward_ets
from statsforecast.theta import forecast_theta, forward_theta

from leaderboard.data.series import Series
from leaderboard.data.sources.synthetic import simulate
from leaderboard.errors import ModelError, TooFewRowsError
from leaderboard.features.adjustment import Adjustment
from leaderboard.protocol.adapter import QUANTILE_LEVELS
from leaderboard.protocol.prediction import checked_forecasts
from leaderboard.protocol.task import Task
from leaderboard.protocol.transform import outcomes
from leaderboard.suites.preparing import with_season
from leaderboard_adapters.quiet import quiet
from leaderboard_adapters.statistical.arima import ARIMA, Kalman
from leaderboard_adapters.statistical.croston import Croston
from leaderboard_adapters.statistical.ets import ETS, Smoothing
from leaderboard_adapters.statistical.garch import GARCH, estimated
from leaderboard_adapters.statistical.mstl import MSTL
from leaderboard_adapters.statistical.theta import Theta

TASK, STEPS = Task((1, 3, 7)), [0, 2, 6]
WALK = simulate("classical", 500, strength=0.8).series
# Noise on the level keeps the smoothing weights away from 1, where a filter forgets everything.
SERIES = replace(WALK, values=WALK.values * np.random.default_rng(0).lognormal(0, 0.02, 500))
PAST, ORIGINS = SERIES.cut(50, 400), np.array([470, 399, 400, 499])
AUTOMATIC = [ARIMA, ETS, Theta, MSTL]
MODELS = [*AUTOMATIC, GARCH]
STEP_ROWS, EVERY_STEP = np.array([200, 119, 120, 157]), np.arange(1, 16)
SHOCKS = np.random.default_rng(1).normal(size=(2, 201))
MONTHS = (0.2 + SHOCKS[0] / 2).cumsum() + SHOCKS[1] + 3 * np.sin(np.arange(201) * np.pi / 6)


def agrees(fitted, path, atol=1e-9):
    """`path(levels)` is the library's forecast of the levels that follow."""
    with quiet():
        expected = [path(MONTHS[: row + 1]) - MONTHS[row] for row in STEP_ROWS]
        np.testing.assert_allclose(fitted(MONTHS, STEP_ROWS, EVERY_STEP), expected, atol=atol)


@pytest.mark.parametrize(
    ("order", "seasonal", "constant"),
    [
        ((1, 1, 1), (0, 0, 0), True),
        ((0, 1, 0), (0, 0, 0), False),
        ((2, 0, 1), (1, 0, 0), True),
        ((1, 0, 0), (0, 1, 1), True),
        ((0, 1, 1), (0, 1, 1), False),
    ],
)
def test_arima_agrees_with_the_library_run_to_each_origin(order, seasonal, constant):
    with quiet():
        model = Arima(MONTHS[:120], order, {"order": seasonal, "period": 12}, include_constant=constant, method="ML")
    agrees(Kalman(model), lambda levels: forecast_arima(forward_arima(model, levels), 15)["mean"], atol=1e-6)


@pytest.mark.parametrize("period", [1, 12])
@pytest.mark.parametrize("trend", ["none", "damped", "linear", None])
def test_ets_agrees_with_the_library_run_to_each_origin(period, trend):
    fitted = Smoothing.fitted(MONTHS[:120], period, trend)
    assert len(fitted.models) == (1 if trend else 3)

    def path(model, levels):
        # Step by step: asked for many at once, statsforecast 2.1 damps each after the first one time too few.
        for _ in range(15):
            levels = np.append(levels, forecast_ets(forward_ets(model, levels), 1)["mean"])
        return levels[-15:]

    agrees(fitted, lambda levels: fitted.weights @ [path(model, levels) for model in fitted.models])


def test_theta_agrees_with_the_library_run_to_each_origin():
    fitted = Theta().plain(MONTHS[:120], TASK, {})
    assert all(one["par"]["theta"] > 1 for one in fitted.models)
    agrees(fitted, lambda y: np.mean([forecast_theta(forward_theta(one, y), 15)["mean"] for one in fitted.models], 0))


def test_mstl_agrees_with_the_library_at_the_fit_and_then_decomposes_the_latest_rows_once_a_cycle():
    fitted = MSTL().seasonal(MONTHS[:120], (3, 12), {})
    library = models.MSTL([3, 12]).fit(MONTHS[:120])
    forecast = fitted(MONTHS, np.array([119]), EVERY_STEP)[0] + MONTHS[119]
    rest = fitted.smoothing(MONTHS[:120] - fitted.seasons, np.array([119]), EVERY_STEP)[0]
    seasons = library.predict(15)["mean"] - library.trend_forecaster.predict(15)["mean"]
    np.testing.assert_allclose(forecast, MONTHS[119] - fitted.seasons[-1] + rest + seasons, atol=1e-9)
    origins = np.arange(119, 200)
    alone = [fitted(MONTHS[: row + 1], np.array([row]), EVERY_STEP)[0] for row in origins[::4]]
    np.testing.assert_allclose(fitted(MONTHS, origins, EVERY_STEP)[::4], alone, atol=1e-12)


def dated(values, frequency, season, longest):
    times = pd.date_range("2001-01-01", periods=len(values), freq=frequency)
    return with_season(Series.checked("made", times, values), season, longest)


def mean_error(adapter, series, task, origins):
    fitted = adapter().fit(series.cut(0, origins[0] + 1), task, adapter.defaults, 0)
    forecast = checked_forecasts(fitted, series, origins, task)["forecast"]
    return np.abs(forecast - task.outcomes(series, origins)).mean()


@pytest.mark.parametrize("adapter", AUTOMATIC)
def test_a_season_that_grows_with_the_level_is_followed_in_any_unit(adapter):
    rows, task = np.arange(132), Task(tuple(range(1, 13)), "identity", seasons=(12,), few_origins=True)
    values = (50 + 3 * rows) * (1 + 0.4 * np.sin(rows * np.pi / 6)) * np.random.default_rng(0).lognormal(0, 0.01, 132)
    errors = [
        mean_error(adapter, dated(unit * values, "MS", "year/12", 12), task, np.array([119])) / unit
        for unit in (1, 2.0**-30)
    ]
    assert errors[0] < 0.5 * np.abs(values[120:] - values[108:120]).mean()
    assert errors[1] == pytest.approx(errors[0], rel=0.02)


def test_mstl_follows_the_week_as_well_as_the_day():
    hours, task = np.arange(1100), Task((1, 24), "identity", seasons=(24, 168))
    values = 5 * np.sin(hours * np.pi / 12) - 6 * (hours % 168 >= 120) + np.random.default_rng(0).normal(0, 0.3, 1100)
    assert mean_error(MSTL, dated(values, "h", "day/24", 24), task, np.arange(850, 1070)) < 0.45


@pytest.mark.parametrize("adapter", AUTOMATIC)
@pytest.mark.parametrize("missing", [150, 230], ids=["in the fit", "among the origins"])
def test_a_missing_row_does_not_shift_the_season(adapter, missing):
    values = np.resize([90, 80, 85, 95, 130, 170, 55], 280) + np.random.default_rng(0).normal(size=280)
    whole, task = dated(values, "D", None, 0), Task((1, 3), "identity", seasons=(7,))
    holed = Series.checked("holed", np.delete(whole.times, missing), np.delete(values, missing))
    assert mean_error(adapter, with_season(holed, "week/7", 3), task, np.arange(200, 270)) < 1.3


@pytest.mark.parametrize("adapter", AUTOMATIC)
def test_values_that_were_positive_in_the_fit_may_fall_below_zero(adapter):
    rows, task = np.arange(140), Task((1, 3), "identity", seasons=(12,))
    values = (50 + 3 * rows) * (1 + 0.4 * np.sin(rows * np.pi / 6)) * np.random.default_rng(0).lognormal(0, 0.01, 140)
    values[[125, 128]] = 0, -20
    assert mean_error(adapter, dated(values, "MS", "year/12", 3), task, np.arange(119, 137)) < 300


@pytest.mark.parametrize("adapter", [*AUTOMATIC, Croston])
@pytest.mark.parametrize("transform", ["identity", "log", "signed-log", "returns"])
@pytest.mark.parametrize(("frequency", "season"), [("MS", "year/12"), ("QS", "year/4")])
def test_a_holdout_after_a_few_rows_gets_a_modest_forecast(adapter, transform, frequency, season):
    task = Task((1, 2, 6), transform, few_origins=True)
    for rows in (1, 3, 6, 7, 12, 26):
        values = np.random.default_rng(rows).lognormal(0, 0.1, rows + 6) - (transform == "returns")
        error = mean_error(adapter, dated(values, frequency, season, 6), task, np.array([rows - 1]))
        assert error < np.ptp(values) * (np.mean(task.horizons) if transform == "returns" else 1)


def test_a_suite_may_set_the_order_of_arima():
    forecast = ARIMA().fit(PAST, TASK, {"p": 0, "q": 0}, 0).predict(SERIES, ORIGINS)
    np.testing.assert_allclose(forecast, np.tile(TASK.changes(PAST)[1:].mean() * np.array([1, 3, 7]), (4, 1)), 1e-2)
    assert not ARIMA().fit(PAST, TASK, {"p": 0, "q": 0, "drift": False}, 0).predict(SERIES, ORIGINS).round(12).any()
    with pytest.raises(ModelError, match="p must be a whole number"):
        ARIMA().fit(PAST, TASK, {"p": -1}, 0)


def demand(chance, loss, params):
    random = np.random.default_rng(0)
    series = replace(SERIES, values=(random.random(500) < chance) * random.integers(4, 7, 500).astype(float))
    task = Task((1, 3), "identity", loss)
    forecast = Croston().fit(series.cut(50, 400), task, Croston.defaults | params, 0).predict(series, ORIGINS)
    return series.values, task.values_after(series, ORIGINS, forecast)


@pytest.mark.parametrize(
    ("method", "library"),
    [("tsb", models.TSB(0.1, 0.1)), ("sba", models.CrostonSBA()), ("adida", models.ADIDA()), ("imapa", models.IMAPA())],
)
def test_croston_under_the_squared_loss_is_the_rate_of_the_library(method, library):
    values, forecast = demand(0.2, "squared", {"method": method})
    np.testing.assert_allclose(forecast, [library.forecast(values[50 : row + 1], 2)["mean"] for row in ORIGINS])


def test_croston_under_the_absolute_loss_is_zero_unless_a_sale_is_likely():
    assert not demand(0.2, "absolute", {})[1].any()
    assert np.isin(demand(0.9, "absolute", {})[1], [4, 5, 6]).all()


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
