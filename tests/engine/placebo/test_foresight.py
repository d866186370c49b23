import numpy as np
import pandas as pd
import pytest

from leaderboard.data.series import Series
from leaderboard.engine.placebo.check import placebo_series
from leaderboard.engine.placebo.foresight import foresight


def sales(random, rows=1500):
    """A trend, a week, a year, a payday and holidays."""
    days = pd.date_range("2015-01-01", periods=rows)
    holidays = random.random(rows) < 0.035
    year = np.sin(2 * np.pi * days.dayofyear / 365)
    week = random.normal(size=7)[days.weekday] * (1 + year / 2)
    return days, np.arange(rows) / 300 + week + year + (days.day == 25) - 4 * holidays


def load(random, rows=3000):
    """A local day that changes with the season, across clock changes and with missing rows."""
    hours = pd.date_range("2021-02-01", periods=rows, freq="h", tz="UTC")[random.random(rows) > 0.04]
    local = hours.tz_convert("Europe/Berlin")
    sun = np.maximum(0, np.sin(np.pi * (local.hour - 6) / 12) + (local.dayofyear - 100) / 150)
    return hours.tz_localize(None), 4 * sun * (1 + (local.weekday < 5))


def tide(random, rows=1200):
    cycles = (np.sin(2 * np.pi * np.arange(rows) / period) for period in random.uniform(5, 60, 3))
    return pd.date_range("2021-01-01", periods=rows, freq="h"), sum(cycles)


def rough_year(random, rows=1100):
    days = pd.date_range("2013-01-01", periods=rows)
    return days, random.normal(size=367)[days.dayofyear]


def months(random, rows=240):
    times = pd.date_range("2000-01-01", periods=rows, freq="MS")
    return times, random.normal(size=13)[times.month] * (1 + np.arange(rows) / 100)


def holidays(random, rows=1400):
    return pd.bdate_range("2015-01-01", periods=rows), -3.0 * (random.random(rows) < 0.06)


def flat(random, rows=1000):
    return pd.bdate_range("2015-01-01", periods=rows), np.zeros(rows)


KINDS = [sales, load, tide, rough_year, months, holidays, flat]


def found(kind, seed, noise, forecast):
    """`forecast(pattern, true, placebo)` gives each row's forecast of the next change."""
    random = np.random.default_rng(seed)
    times, pattern = map(np.asarray, kind(random))
    shocks = noise * random.standard_t(4, len(times))
    true = pattern + (shocks.cumsum() / 3 if seed % 2 else shocks)
    kept = len(true) // 2
    placebo = placebo_series(Series.checked("one", times, true), kept).values
    origins = np.arange(kept - 1, len(true) - 1)
    return foresight(times, true, placebo, origins, forecast(pattern, true, placebo)[origins, None])


def ahead(values):
    return np.roll(values, -1) - values


HONEST = [
    lambda pattern, true, placebo: ahead(pattern),
    lambda pattern, true, placebo: np.roll(pattern, -1) - placebo,
    lambda pattern, true, placebo: ahead(pattern) + np.tanh(np.roll(placebo, 1) - placebo) / 3,
    lambda pattern, true, placebo: np.roll(pattern, -7) - pattern,
]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("noise", [0.01, 0.2, 1])
def test_a_model_that_knows_the_whole_calendar_is_not_accused(kind, noise):
    assert not any(found(kind, seed, noise, forecast) for seed in range(2) for forecast in HONEST)


@pytest.mark.parametrize("kind", [load, tide, flat])
def test_a_centred_window_over_the_true_rows_is_found_beside_a_calendar(kind):
    def leaking(pattern, true, placebo):
        rest = pd.Series(true - pattern)
        return ahead(pattern) + (rest.rolling(11, center=True, min_periods=1).mean() - rest).to_numpy()

    assert all(found(kind, seed, 1, leaking) for seed in range(4))
