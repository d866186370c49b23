"""Models and baselines on series whose season must be read from the clock."""

import numpy as np
import pandas as pd
import pytest

import leaderboard
from leaderboard.data.seasons import season_places
from leaderboard.data.series import Series
from leaderboard.engine.discovery import registry
from leaderboard.features.seasonal import seasonally_adjusted
from leaderboard.protocol.adapter import Adapter
from leaderboard.protocol.naive import trend_line
from leaderboard.protocol.prediction import checked_forecasts
from leaderboard.protocol.task import Task
from leaderboard.suites.preparing import with_season
from leaderboard_adapters import naive
from leaderboard_adapters.tabular.ridge import PooledRidge

TASK, ORIGINS = Task((1, 3, 7), max_steps=20), np.arange(500, 600)
WEEK = np.array([0, -0.1, -0.05, 0.05, 0.2, 0.5, -0.6])
NOISE = 0.02


def shop(name="shop", week=WEEK, seed=0):
    """Daily sales, with a tenth of the days missing."""
    random, days = np.random.default_rng(seed), pd.date_range("2021-01-04", periods=720)
    days = days[random.random(720) > 0.1]
    values = 100 * np.exp(week[days.dayofweek] + random.normal(0, NOISE, len(days)))
    return with_season(Series.checked(name, days, values), "week/7", 7)


def error(forecaster, series):
    forecast = checked_forecasts(forecaster, series, ORIGINS, TASK)["forecast"]
    return TASK.total_losses(series, ORIGINS, forecast)[0].max() / len(ORIGINS)


@pytest.mark.parametrize(
    "name",
    [
        *("seasonal-naive", "seasonal-mean", "seasonal-median", "seasonal-drift", "smoothed-level", "mean-reversion"),
        *("ridge", "pca-ridge", "recursive-ridge", "ridge-pooled", "lightgbm", "lightgbm-pooled", "ets", "garch"),
        *("gru", "sklearn:Ridge"),
    ],
)
def test_missing_days_cost_a_model_nothing(name):
    series, (model,) = shop(), registry.resolve([name])
    with model.entry.loaded({}) as adapter:
        forecaster = adapter().fit(series.cut(0, 501), TASK, adapter.defaults, 0)
    assert error(forecaster, series) < 1.5 * NOISE  # one day's slip would cost over ten times the noise


@pytest.mark.parametrize(
    ("adapter", "statistic"),
    [(naive.SeasonalNaive, lambda rows: rows[-1]), (naive.SeasonalMean, np.mean), (naive.SeasonalMedian, np.median)],
)
def test_a_seasonal_baseline_takes_the_known_rows_of_the_target_s_weekday(adapter, statistic):
    series = shop()
    levels, days = np.log(series.values), pd.DatetimeIndex(series.times).dayofweek
    expected = [
        [statistic(levels[: t + 1][days[: t + 1] == days[t + h]]) - levels[t] for h in TASK.horizons] for t in ORIGINS
    ]
    forecast = adapter().fit(series.cut(0, 501), TASK, {}, 0).predict(series.cut(0, 600), ORIGINS)
    np.testing.assert_allclose(forecast, expected, atol=1e-12)


def test_the_smoothed_level_is_the_last_value_of_a_walk_and_the_mean_of_noise_until_that_shifts():
    def levels_foreseen(values):
        series = Series.checked("made", np.datetime64("2010-01-01") + np.arange(len(values)), values)
        fitted = naive.SmoothedLevel().fit(series.cut(0, 1500), Task((1, 5), "identity"), {}, 0)
        return values[1500:] + fitted.predict(series, np.arange(1500, 2000))[:, 0]

    shocks = np.random.default_rng(0).normal(size=2000)
    assert np.abs(levels_foreseen(shocks)).mean() < 0.05
    assert np.abs(levels_foreseen(shocks.cumsum()) - shocks.cumsum()[1500:]).mean() < 0.1
    assert levels_foreseen(shocks + 5 * (np.arange(2000) > 1700))[250:].mean() == pytest.approx(5, abs=0.3)


def test_the_trend_line_is_that_of_least_squares():
    values = np.random.default_rng(0).normal(1, 3, 300).cumsum() + 1e6
    expected = [np.polyval(np.polyfit(np.arange(t + 1), values[: t + 1], 1), [t + 1, t + 7]) for t in (1, 40, 299)]
    assert trend_line(values, np.array([1, 40, 299]), (1, 7)) + values[[1, 40, 299], None] == pytest.approx(
        np.array(expected), abs=1e-5
    )


def test_a_pooled_model_gives_each_series_its_own_pattern_also_one_that_it_never_saw():
    seen, unseen = shop(), shop("unseen", WEEK[::-1], seed=1)
    plain = shop("plain", 0 * WEEK, seed=2).with_season(None, seen.times[:0])
    forecaster = PooledRidge().fit_pooled([seen.cut(0, 450), plain.cut(0, 450)], TASK, PooledRidge.defaults, 0)
    assert max(error(forecaster, series) for series in (seen, unseen, plain)) < 1.5 * NOISE


def test_an_own_adapter_sees_the_true_values_unless_it_opts_in():
    class Own(Adapter):
        def fit(self, past, task, params, seed):
            self.levels = task.levels(past)
            return self

    @seasonally_adjusted
    class Adjusted(Own):
        pass

    series = shop()
    np.testing.assert_array_equal(Own().fit(series, TASK, {}, 0).levels, np.log(series.values))
    fitted = Adjusted().fit(series, TASK, {}, 0)
    assert fitted.forecaster.levels.std() == pytest.approx(NOISE, rel=0.1)
    assert not hasattr(fitted, "quantiles")


def test_a_run_keeps_the_local_clock_through_storing_auditing_and_forecasting(tmp_path):
    random = np.random.default_rng(0)
    times = pd.date_range("2023-09-28", periods=840, freq="h", tz="Europe/Berlin").delete([100, 101, 700])

    def usual(times):
        return 50.0 + 20 * (times.hour % 6)

    table = pd.DataFrame({"time": times.astype(str), "load": usual(times) + random.normal(0, 0.5, len(times))})
    table[:-20].to_csv(tmp_path / "load.csv", index=False)
    run = leaderboard.evaluate(
        tmp_path / "load.csv", "ridge", budget="quick", jobs=1, out=tmp_path / "run", horizons=[1, 3], audit=True
    )
    series = run.series["load"]
    np.testing.assert_array_equal(season_places(series), times.hour[:-20])
    assert series.fingerprint == run.manifest.series[0].fingerprint
    assert run.manifest.models["ridge"].audit == "clean"
    assert any(note.startswith("Missing rows: load (2 gaps") for note in run.manifest.notes)
    assert run.verdict.startswith("Nothing beats")
    made = leaderboard.forecast(run, "ridge", data=table[-40:], jobs=1).table()
    np.testing.assert_allclose(made["level"], usual(times[-1] + pd.to_timedelta([1, 3], "h")), atol=2)
