"""Whole boards, under default settings, on the kinds of series that are not random-walk prices."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import leaderboard
from leaderboard_benchmarks import noise
from leaderboard_benchmarks.verdicts import allowed


@pytest.fixture
def evaluate(tmp_path):
    folders = (tmp_path / str(number) for number in range(9))
    return lambda table, models="ridge", **settings: leaderboard.evaluate(
        table, models, budget="quick", out=next(folders), jobs=1, progress=False, **settings
    )


@pytest.fixture
def random():
    return np.random.default_rng(7)


def table(step="D", start="2021-03-01", zone=None, **columns):
    rows = len(next(iter(columns.values())))
    return pd.DataFrame(columns, pd.date_range(start, periods=rows, freq=step, tz=zone, name="time"))


def board(run):
    return run.board().set_index("model")


@pytest.mark.parametrize("family", noise.FAMILIES)
def test_noise_seldom_gets_a_winner_or_a_signal(family):
    boards = 2 if family in noise.SETTINGS else 3 if "panel" in family else 12
    rates = noise.false_wins(family, range(boards))
    assert max(rates["better"], rates["signal"]) <= allowed(boards)


def test_independent_counts_are_best_forecast_by_their_average(evaluate, random):
    run = evaluate(table(value=random.poisson(40, 900)))
    assert (run.answer.case, run.answer.signals) == ("none", ())
    assert run.answer.baseline in ("running-mean", "running-median", "smoothed-level")
    assert board(run).loc["ridge", "skill"] > 0.05 > 0 > board(run).loc["ridge", "gain"]


def test_a_rolling_statistic_gets_a_caution_and_a_baseline_that_knows_its_level(evaluate, random):
    run = evaluate(table("B", spread=pd.Series(random.normal(size=2500)).rolling(20).std().to_numpy()).dropna())
    assert any(caution.startswith("Values overlap") for caution in run.cautions(["ridge"]))
    assert run.answer.baseline == "mean-reversion"
    assert board(run).loc["ridge", "gain"] < board(run).loc["ridge", "skill"] / 2


@pytest.mark.parametrize(
    ("baseline", "values"),
    [
        ("linear-drift", lambda random: 50 + random.normal(1, 1, 900).cumsum()),
        ("linear-drift", lambda random: random.poisson(30, 900).cumsum()),
        ("linear-trend", lambda random: 80 + 0.2 * np.arange(900) + random.normal(0, 4, 900)),
        ("exponential-trend", lambda random: np.exp(0.004 * np.arange(900) + random.normal(3, 0.04, 900))),
        ("smoothed-level", lambda random: random.normal(70, 3, 900) + 9 * (np.arange(900) > 750)),
    ],
    ids=["drift", "running total", "line", "growth", "shift in the test"],
)
def test_a_drift_a_trend_or_a_shift_in_noise_is_no_win(evaluate, random, baseline, values):
    run = evaluate(table(value=values(random)), "ridge,log-linear,auto")
    assert (run.answer.baseline, run.answer.winners) == (baseline, ())
    # While the smoothed level catches up with a shift, the latest values do tell more.
    assert not run.answer.signals or baseline == "smoothed-level"
    assert board(run).loc["auto", "gain"] > -0.03


def test_one_missing_day_changes_no_verdict(evaluate, random):
    sales = table(sales=(np.resize([90, 80, 85, 95, 130, 170, 55], 1100) * random.lognormal(0, 0.05, 1100)).round())
    whole, holed = (board(evaluate(rows, "ets,arima,garch")) for rows in (sales, sales.drop(sales.index[950])))
    for model in ("ets", "arima", "garch"):
        assert holed.loc[model, "gain"] == pytest.approx(whole.loc[model, "gain"], abs=0.02)
        assert holed.loc[model, "verdict"] == whole.loc[model, "verdict"] != "better"


def test_missing_hours_cost_the_same_hour_yesterday_nothing_and_make_no_winner(evaluate, random):
    load = table("h", load=200 + 40 * np.cos(np.arange(2600) * np.pi / 12) + random.normal(0, 3, 2600))
    whole, holed = (evaluate(rows) for rows in (load, load[random.random(2600) > 0.03]))
    assert board(holed).loc["seasonal-naive", "mae"] == pytest.approx(
        board(whole).loc["seasonal-naive", "mae"], rel=0.05
    )
    assert (whole.answer.case, holed.answer.case) == ("none", "none")
    assert any(note.startswith("Missing rows") for note in holed.manifest.notes)


def test_a_clock_change_in_the_test_changes_nothing(evaluate, random):
    shocks, skills = random.normal(0, 0.5, 2200), []
    for zone in (None, "America/New_York"):
        load = table("h", "2022-08-20", zone, load=shocks)
        load["load"] += 60 + 12 * np.sin(load.index.hour * np.pi / 12)
        skills.append(board(evaluate(load, "ets"))["skill"][["ets", "seasonal-naive"]].tolist())
    assert skills[1] == pytest.approx(skills[0], abs=0.01)


def test_a_halted_stock_leaves_the_panel_its_winner(evaluate, random):
    prices = (100 * np.exp(lfilter([1], [1, -0.9], random.normal(0, 0.004, (6, 1000))).cumsum(axis=1))).round(2)
    prices[5, 780:] = prices[5, 780] + 0.01 * (np.arange(220) > 100)
    wide = table(**{f"stock {number}": own for number, own in enumerate(prices)})
    long = wide.melt(var_name="series", ignore_index=False)
    five, six = evaluate(long[long["series"] != "stock 5"]), evaluate(long)
    assert five.answer.winners == six.answer.winners == ("ridge",)
    assert six.answer.gain == pytest.approx(five.answer.gain)
    assert any("froze" in warning and "stock 5" in warning for warning in six.warnings)


def test_two_sensors_that_take_turns_are_two_walks(evaluate, random):
    readings = (np.array([[20], [70]]) + random.normal(0, 0.02, (2, 450)).cumsum(axis=1)).T.ravel()
    run = evaluate(table("15min", sensor=np.resize(["north", "south"], 900), value=readings))
    assert (list(run.series), run.answer.winners, run.answer.signals) == (["north", "south"], (), ())


def test_a_covariate_that_is_known_ahead_wins_at_the_horizons_that_a_short_test_can_tell(evaluate, random):
    heat = lfilter([1], [1, -0.6], random.normal(size=1000))
    demand = np.resize([9, 9, 9, 9, 9, 8, 7.5], 1000) + 0.3 * np.abs(heat) + random.normal(0, 0.08, 1000)
    run = evaluate(table(demand=demand, heat=heat), "lightgbm", value_column="demand", covariates="heat@ahead")
    assert run.answer.winners == ("lightgbm",)
    assert 1 in board(run).loc["lightgbm", "better_at"]
