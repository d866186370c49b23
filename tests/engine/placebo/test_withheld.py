import numpy as np
import pandas as pd
import pytest

from leaderboard.data.series import Series
from leaderboard.engine.placebo.check import placebo_series
from leaderboard.engine.placebo.withheld import Withheld, is_noiseless

RANDOM, ROWS = np.random.default_rng(0), np.arange(600)
SEASON = 50 + 20 * np.sin(ROWS * np.pi / 6) - 10 * (RANDOM.random(600) < 0.04)
SERIES = {
    "a price": 100 * np.exp(RANDOM.normal(0, 0.01, 600).cumsum()),
    "returns": RANDOM.normal(0, 0.01, 600),
    "counts": RANDOM.poisson(3, 600),
    "sparse sales": RANDOM.poisson(0.4, 600),
    "a season with little noise": SEASON + RANDOM.normal(0, 0.05, 600),
    "a short season": (SEASON + RANDOM.normal(0, 1, 600))[:90],
}


def withheld(values):
    true, rows = Series.checked("one", pd.date_range("2020", periods=len(values)), values), len(values)
    placebo = placebo_series(true.view(0, rows - 3), rows // 2)
    return Withheld.of(true, placebo, rows // 2 - 1, rows * 7 // 10), pd.Series(true.values), pd.Series(placebo.values)


def features(values):
    centred = values.rolling(9, center=True).mean() - values
    return [one.to_numpy() for one in (values, values[::-1], values.diff().dropna(), values.ewm(0.1).mean(), centred)]


@pytest.mark.parametrize("name", SERIES)
def test_the_true_rows_are_recognised_and_the_placebo_and_the_calendar_are_not(name):
    rows, true, placebo = withheld(SERIES[name])
    assert all(map(rows.is_in, features(true)[:4]))
    calendar = [SEASON, np.sin(ROWS * np.pi / 6), ROWS * 1.0, np.zeros(600), ROWS % 7 * 1.0]
    assert not any(map(rows.is_in, [*features(placebo), *calendar, true[: len(true) // 2].to_numpy()]))


@pytest.mark.parametrize("name", ["a price", "returns", "a season with little noise", "a short season"])
def test_a_centred_window_is_recognised_however_seasonal_or_short_the_series(name):
    rows, true, _ = withheld(SERIES[name])
    assert rows.is_in(features(true)[-1])


def test_only_a_series_without_noise_can_be_known_in_advance():
    rows = np.arange(300.0)
    assert all(map(is_noiseless, [rows, rows**2, np.sin(rows / 5) + rows, np.ones(300), rows % 7]))
    assert not is_noiseless(rows + np.random.default_rng(0).normal(0, 0.01, 300))
