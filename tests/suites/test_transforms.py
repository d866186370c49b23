"""The default transform and the unit, on kinds of series and in several units."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import lfilter

from leaderboard.data.series import Series
from leaderboard.errors import InputError
from leaderboard.protocol.limits import value_limits
from leaderboard.protocol.task import Task
from leaderboard.protocol.units import common_step, count_unit
from leaderboard.suites.suite import parse_suite
from leaderboard.suites.transforms import transform_notes, with_transform

ROWS, KNOWN = 750, 600
TIMES = np.datetime64("2020-01-01", "ns") + np.arange(ROWS) * np.timedelta64(1, "D")
RANDOM = np.random.default_rng(0)
NOISE, WEEK = RANDOM.standard_t(5, ROWS), np.sin(np.arange(ROWS) * 2 * np.pi / 7)
PRICE = (3000 * np.exp(0.01 * NOISE.cumsum())).round()
EPIDEMIC = RANDOM.poisson(np.exp(8 + 2 * np.sin(np.arange(ROWS) / 40))) * np.where(np.arange(ROWS) % 97, 1.0, -1)
KINDS = {
    "returns": ((NOISE + 0.05).round(2), "returns"),
    "whole-number price": (PRICE, "log"),
    "counts": (RANDOM.poisson(3, ROWS), "signed-log"),
    "large counts": (RANDOM.poisson(500, ROWS), "signed-log"),
    "seasonal sales": (RANDOM.poisson(2000 + 300 * WEEK), "signed-log"),
    "sparse sales": (RANDOM.poisson(0.1, ROWS), "signed-log"),
    "corrected counts": (EPIDEMIC, "signed-log"),
    "weekly lumps": (np.abs(EPIDEMIC) * (np.arange(ROWS) % 7 == 0), "signed-log"),
    "variance": (np.exp(RANDOM.normal(size=ROWS)), "signed-log"),
    "temperature": ((8 + lfilter([1], [1, -0.9], 1.5 * NOISE)).round(1), "identity"),
    "spread": (lfilter([1], [1, -0.6], NOISE), "identity"),
    "seasonal balance": (NOISE + 2.5 * (np.arange(ROWS) % 7 == 0) - 0.4, "identity"),
    "net counts": (RANDOM.poisson(2, ROWS) - RANDOM.poisson(2, ROWS), "identity"),
}


def series(values, name="s", **fields):
    return replace(Series.checked(name, TIMES[-len(values) :], values), **fields)


def suite(**fields):
    return parse_suite({"name": "s", "series": [{"name": "s"}], **fields}, "test")


def chosen(*all_series, **fields):
    return with_transform(all_series, suite(**fields), TIMES[KNOWN])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("factor", [100, 1e-3, 1e-9, np.pi])
def test_each_kind_has_its_transform_and_its_target_in_any_unit(kind, factor):
    values, expected = KINDS[kind]
    (transform, (one,)), (other, (scaled,)) = chosen(series(values)), chosen(series(values * factor))
    assert transform == other == expected
    task = Task((1, 5), transform)
    size = factor if transform in ("identity", "returns") else 1
    np.testing.assert_allclose(task.labels(scaled) / size, task.labels(one), atol=1e-9)
    np.testing.assert_allclose(task.values_from(scaled, task.levels(scaled)) / factor, values, atol=1e-9)


@pytest.mark.parametrize("kind", KINDS)
def test_no_row_of_the_test_changes_the_choice(kind):
    values = KINDS[kind][0].astype(float)
    transform, (one,) = chosen(series(values))
    other, (rewritten,) = chosen(series(np.append(values[:KNOWN], RANDOM.uniform(1, 9, ROWS - KNOWN))))
    assert (transform, one.unit) == (other, rewritten.unit)


def test_counts_have_a_unit_of_one_even_under_a_trailing_mean():
    assert count_unit(EPIDEMIC) == count_unit(np.convolve(EPIDEMIC, np.ones(7) / 7, "valid"), 7) == 1
    assert common_step(np.array([612_345.0, 798_761, 954_322])) == 1
    assert common_step((KINDS["counts"][0] / 3).astype(np.float32).astype(float)) == pytest.approx(1 / 3)
    assert common_step(NOISE) is None


def test_each_series_of_a_panel_has_its_own_unit_and_one_that_never_sold_has_the_others():
    counts = KINDS["counts"][0]
    late, unsold = series(7 * counts[:100]), series(np.append(np.zeros(KNOWN), 50 * counts[KNOWN:]))
    _, found = chosen(series(counts), series(counts * 50), series(counts * 100), late, unsold)
    assert [one.unit for one in found] == [1, 50, 100, 7, 50]


@pytest.mark.parametrize("column", ["return", "Ret", "log_return", "pct_change", "dailyReturn", "Change %"])
def test_a_name_makes_returns_of_values_that_persist_but_not_of_a_shops_returns_or_cumulative_ones(column):
    assert chosen(series(KINDS["spread"][0], column=column))[0] == "returns"
    assert chosen(series(KINDS["counts"][0], column=column))[0] == "signed-log"
    assert chosen(series(NOISE.cumsum() - NOISE.cumsum().mean(), column=column))[0] == "identity"


def test_a_panel_is_of_returns_unless_one_series_is_plainly_a_level():
    tickers = [series(row) for row in np.random.default_rng(1).standard_t(4, (20, ROWS))]
    assert chosen(*tickers, series(KINDS["spread"][0]), series(NOISE[:20]))[0] == "returns"
    assert chosen(*tickers, series(PRICE))[0] == "identity"


def test_the_target_of_returns_is_their_sum_over_the_horizon():
    task, one, origins = Task((1, 3), "returns"), series([1.0, -2, 4, 8, -16]), np.array([0, 1])
    assert task.labels(one).tolist() == task.actual_values(one, origins).tolist() == [[-2, 10], [4, -4]]
    assert not task.values_after(one, origins, np.zeros((2, 2))).any()


def test_a_later_zero_stops_no_default_and_the_board_names_it():
    closed = series(np.where(np.arange(ROWS) == 700, 0, PRICE))
    transform, found = chosen(closed)
    assert transform == "signed-log"
    assert "s is 0 at 2021-12-01" in next(transform_notes(found, suite(), transform, TIMES[KNOWN]))
    with pytest.raises(InputError, match="no logarithm"):
        chosen(closed, transform="log")


@pytest.mark.parametrize(
    ("values", "low", "high"),
    [
        (KINDS["counts"][0], 0, np.inf),
        (-KINDS["large counts"][0], -np.inf, 0),
        (NOISE, -np.inf, np.inf),
        (RANDOM.beta(8, 2, ROWS), 0, 1),
        (np.minimum(100, 80 + 10 * NOISE.clip(-5)).round(), 0, 100),
        (100 * np.exp(0.01 * NOISE.cumsum() - 0.01 * NOISE.cumsum().max()), 0, np.inf),
        (np.linspace(400, 790, ROWS) + 200 * WEEK, 0, np.inf),
    ],
    ids=["counts", "outflows", "signed", "share", "percent", "price under 100", "sales growing towards 1,000"],
)
def test_the_range_is_judged_from_the_rows_so_far(values, low, high):
    limits = np.stack(value_limits(values.astype(float)))
    assert limits[:, -1].tolist() == [low, high]
    for stop in (5, 60, 400):
        assert np.array_equal(np.stack(value_limits(values[:stop].astype(float))), limits[:, :stop])
