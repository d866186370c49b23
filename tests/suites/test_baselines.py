"""Which season and which baselines each kind of series gets."""

import numpy as np
import pandas as pd
import pytest

from leaderboard.data.seasons import Season
from leaderboard.data.series import Series
from leaderboard.protocol.seasonality import find_seasons, seasonal_pattern
from leaderboard.protocol.task import Task
from leaderboard.suites.baselines import default_baselines
from leaderboard.suites.suite import BASELINES, Suite

WEEK = np.array([0, -0.5, -0.3, 0.2, 0.8, 2, -2.2])
LEVELS, NEVER = Task((1,), "identity"), np.datetime64("2200", "ns")


def noise(random, times):
    return 100 + random.normal(0, 3, len(times))


def walk(random, times):
    sizes = np.exp(np.sin(np.arange(len(times)) / 40))
    return 100 * np.exp(np.cumsum(0.0005 + 0.005 * sizes * random.standard_t(4, len(times))))


def counts(random, times):
    return random.poisson(4, len(times))


def sparse(random, times):
    return (random.random(len(times)) < 0.15) * (1 + random.poisson(2, len(times)))


def weekly(random, times):
    return noise(random, times) + 6 * WEEK[times.dayofweek]


def daily(random, times):
    return noise(random, times) + 6 * np.sin(2 * np.pi * (times.hour + times.minute / 60) / 24)


def wandering(random, times):
    return noise(random, times) + random.normal(0, 1, len(times)).cumsum()


def made(kind, rows, seed=0, step="D", missing=0.0, start="2001-01-01"):
    random, times = np.random.default_rng(seed), pd.date_range(start, periods=rows, freq=step)
    kept = random.random(rows) >= missing
    return Series.checked(f"{kind.__name__}{seed}", times[kept], np.asarray(kind(random, times))[kept])


def further(*series, **settings):
    settings = {"horizons": (1,) if len(series[0]) < 100 else (1, 3, 7), **settings}
    chosen = default_baselines(series, Suite(name="kinds", series=[{"name": "kinds"}], **settings))
    assert chosen[:3] == BASELINES
    return set(chosen[3:])


@pytest.mark.parametrize(("loss", "average"), [("absolute", "median"), ("squared", "mean")])
@pytest.mark.parametrize(("rows", "least"), [(40, 18), (600, 20)])
@pytest.mark.parametrize("kind", [noise, counts, sparse, weekly])
def test_noise_gets_the_average_that_is_best_for_it(kind, rows, least, loss, average):
    best = f"{'seasonal' if kind is weekly else 'running'}-{average}"
    assert sum(best in further(made(kind, rows, seed, missing=0.03), loss=loss) for seed in range(20)) >= least


def test_symmetric_noise_gets_both_averages_and_sparse_sales_only_the_median():
    assert {"running-mean", "running-median"} <= further(made(noise, 600))
    assert further(made(sparse, 600)) == {"running-median"}


def test_walks_keep_the_usual_three_alone_and_in_a_panel():
    walks = [made(walk, 500, seed, "B") for seed in range(150)]
    assert sum(bool(further(one)) for one in walks[:50]) <= 1
    assert not further(*walks)


def test_one_series_of_noise_among_walks_brings_its_baseline():
    assert "running-median" in further(made(noise, 500), *(made(walk, 500, seed) for seed in range(20)))


def test_a_wandering_level_gets_the_smoothed_level_also_in_many_short_series():
    assert further(made(wandering, 800)) == {"smoothed-level"}
    assert "smoothed-level" in further(*(made(wandering, 60, seed) for seed in range(40)))


def test_a_drifting_walk_with_a_pattern_gets_the_seasonal_drift():
    def sales(random, times):
        return np.exp(5 + random.normal(0.02, 0.02, len(times)).cumsum() + np.sin(times.month) / 5)

    assert {"seasonal-naive", "seasonal-drift"} <= further(made(sales, 200, step="MS"))


def test_a_rolling_deviation_gets_a_baseline_that_knows_its_level():
    def volatility(random, times):
        return pd.Series(random.normal(size=len(times) + 20)).rolling(21).std()[20:]

    assert "mean-reversion" in further(made(volatility, 2000, step="B"))


def test_a_season_that_starts_with_the_test_is_not_chosen():
    def late(random, times):
        return walk(random, times) + 30 * (times.dayofweek == 5) * (np.arange(len(times)) >= 400)

    assert not further(made(late, 500))


def test_the_week_is_chosen_for_hours_only_where_its_days_differ():
    def office(random, times):
        return daily(random, times) - 10 * (times.dayofweek > 4) * (times.hour > 8)

    series = [made(kind, 1500, step="h", missing=0.05) for kind in (daily, office, noise, walk)]
    assert find_seasons(series, LEVELS, NEVER) == ["day/24", "week/168", None, None]


def test_a_series_that_starts_too_late_to_be_tested_follows_the_others():
    series = [made(weekly, 300), made(weekly, 300, 1, start="2005-01-01"), made(noise, 90, 2, "MS", start="2005-01-01")]
    assert find_seasons(series, LEVELS, np.datetime64("2002", "ns")) == ["week/7", "week/7", None]


def test_a_smooth_pattern_is_found_in_noisy_minutes_and_comes_out_smooth():
    series = made(daily, 10_000, step="min")
    assert find_seasons([series], LEVELS, NEVER) == ["day/1440"]
    pattern = seasonal_pattern(series.values, Season("day", 1440).places(series.times), 1440)
    error = pattern - 6 * np.sin(2 * np.pi * np.arange(1440) / 1440)
    assert error.std() < 0.4  # the plain mean of seven days errs by 1.1


def test_neither_gaps_nor_a_trend_nor_a_bad_value_bends_the_pattern():
    def growing(random, times):
        return np.where(np.arange(len(times)) == 200, -999, weekly(random, times) + np.arange(len(times)))

    series = made(growing, 1400, missing=0.2)
    assert series.values.min() == -999
    assert find_seasons([series], LEVELS, NEVER) == ["week/7"]
    np.testing.assert_allclose(
        seasonal_pattern(series.values, Season("week", 7).places(series.times), 7), 6 * WEEK, atol=1
    )


def test_a_holdout_of_series_too_short_to_judge_gets_the_baselines_of_levels_and_lines():
    random, months = np.random.default_rng(0), pd.date_range("2020-01-01", periods=20, freq="MS")
    series = [Series.checked(f"s{n}", months, noise(random, months)) for n in range(30)]
    suite = Suite(name="short", series=[{"name": one.name} for one in series], horizons="1-6", split={"holdout": 6})
    assert {"running-median", "smoothed-level", "linear-trend"} <= set(default_baselines(series, suite))
