import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import Ridge as ReferenceRidge

from leaderboard.data.series import Series
from leaderboard.data.sources.synthetic import simulate
from leaderboard.protocol.task import Task
from leaderboard_adapters import naive
from leaderboard_adapters.tabular.ridge import Ridge

SERIES = simulate("simple", 300, strength=1).series
LEVELS, TASK = np.log(SERIES.values), Task((1, 4, 7))
OBVIOUS = {
    naive.Zero: lambda t, h: 0,
    naive.Mean: lambda t, h: np.diff(LEVELS[5:21]).mean() * h,
    naive.Last: lambda t, h: (LEVELS[t] - LEVELS[t - 1]) * h,
    naive.HistoricalMean: lambda t, h: np.diff(LEVELS[: t + 1]).mean() * h,
    naive.HistoricalMedian: lambda t, h: np.median([LEVELS[s + h] - LEVELS[s] for s in range(t - h + 1)]),
    naive.LogLinear: lambda t, h: np.diff(LEVELS[t - 7 : t + 1]).mean() * h,
    naive.SeasonalNaive: lambda t, h: LEVELS[t + h - 5 * -(-h // 5)] - LEVELS[t],
    naive.RunningMean: lambda t, h: LEVELS[: t + 1].mean() - LEVELS[t],
    naive.RunningMedian: lambda t, h: np.median(LEVELS[: t + 1]) - LEVELS[t],
    naive.SeasonalMean: lambda t, h: LEVELS[(t + h) % 5 : t + 1 : 5].mean() - LEVELS[t],
    naive.SeasonalMedian: lambda t, h: np.median(LEVELS[(t + h) % 5 : t + 1 : 5]) - LEVELS[t],
}


@pytest.mark.parametrize("adapter", OBVIOUS)
@settings(max_examples=25, derandomize=True, deadline=None)
@given(first=st.integers(20, 270), count=st.integers(1, 30))
def test_a_naive_model_follows_its_definition(adapter, first, count):
    origins = np.arange(first, first + count)
    forecasts = adapter().fit(SERIES.cut(5, 21), TASK, {}, 0).predict(SERIES, origins)
    np.testing.assert_allclose(
        forecasts, [[OBVIOUS[adapter](t, h) for h in TASK.horizons] for t in origins], atol=1e-12
    )


@pytest.mark.parametrize(
    ("frequency", "rows"), [("h", 24), ("30min", 48), ("D", 7), ("B", 5), ("W", 52), ("MS", 12), ("QS", 4), ("YS", 1)]
)
def test_the_season_follows_the_rows_spacing(frequency, rows):
    series = Series.checked("rows", pd.date_range("1990-01-03", periods=200, freq=frequency), np.arange(200))
    fitted = naive.SeasonalNaive().fit(series, Task((1,), "identity"), {}, 0)
    assert fitted.predict(series, np.array([130])) == 1 - rows


@pytest.mark.parametrize("penalty", [1e-4, 1.0])
def test_ridge_agrees_with_scikit_learn(penalty):
    changes = np.diff(LEVELS[:200])
    scale = np.sqrt(np.mean(changes**2))
    windows = np.array([np.diff(LEVELS[t - 8 : t + 1]) for t in range(8, 300)]) / scale
    labels = [[LEVELS[t + h] - LEVELS[t] for h in TASK.horizons] for t in range(8, 193)]
    expected = ReferenceRidge(alpha=penalty * len(labels)).fit(windows[: len(labels)], labels).predict(windows[192:])
    fitted = Ridge().fit(SERIES.cut(0, 200), TASK, {"lookback": 8, "penalty": penalty}, 0)
    np.testing.assert_allclose(fitted.predict(SERIES, np.arange(200, 300)), expected, atol=1e-12)


def test_ridge_carries_on_a_straight_line():
    line = Series(SERIES.name, SERIES.times, 1e6 + 3.0 * np.arange(300))
    fitted = Ridge().fit(line, Task((1, 4), "identity"), {"lookback": 8, "penalty": 1e-4}, 0)
    np.testing.assert_allclose(fitted.predict(line, np.array([299])), [[3, 12]])
