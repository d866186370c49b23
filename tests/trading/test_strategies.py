from dataclasses import replace

import numpy as np
import pytest

from leaderboard.data.series import Series
from leaderboard.data.sources.synthetic import simulate
from leaderboard.errors import InputError
from leaderboard.protocol.task import Task
from leaderboard.protocol.transform import outcomes
from leaderboard.scoring.panel import Panel, SeriesPanel
from leaderboard.trading.fills import TradingCosts
from leaderboard.trading.rules import Rule, volatility_targeted
from leaderboard.trading.strategies import backtest_series, strategy_tables
from leaderboard_benchmarks import trading
from leaderboard_benchmarks.verdicts import WORLDS

START = 700


def panels(series, forecasts, horizons=(1,)):
    """The test and validation panels of one model, from its forecast at every row."""
    task, made = Task(horizons), []
    for origins in (np.arange(START, len(series) - max(horizons)), np.arange(200, START - max(horizons))):
        actual = outcomes(task.levels(series), origins, horizons)
        answers = {"model": forecasts.reshape(len(series), -1)[None, origins]}
        made.append(Panel(task, (SeriesPanel(series, origins, actual, answers),), {"model": (0,)}))
    return made


def desk_of(series, forecasts, horizons=(1,), **terms):
    return backtest_series(*panels(series, forecasts, horizons), TradingCosts(**terms))[series.name]


def books_of(series, forecasts, **terms):
    return strategy_tables(panels(series, forecasts)[0], [desk_of(series, forecasts, **terms)])[0].set_index("rule")


def gapped(seed, rows=3000):
    """Bars whose nights and days are independent, with the gap that follows each close."""
    nights, days = np.random.default_rng(seed).normal(0, 0.007, (2, rows))
    closes = np.cumsum(nights + days)
    times = np.busday_offset(np.datetime64("2000-01-03"), np.arange(rows))
    return Series.checked("fund", times, np.exp(closes), {"open": np.exp(closes - days)}), np.roll(nights, -1), days


def test_knowing_only_the_coming_gap_earns_nothing_at_the_next_open():
    def sharpes(**terms):
        made = (gapped(seed)[:2] for seed in range(10))
        return [books_of(*one, cost_bp=0, tradable=("fund",), **terms).loc["long-short", "sharpe"] for one in made]

    # Ten books of nine years each, so the mean has a standard error of 0.11.
    assert abs(np.mean(sharpes())) < 0.25
    assert min(sharpes(fill="same-close")) > 9


def test_knowing_the_coming_day_pays_at_the_next_open_and_not_at_the_next_close():
    series, _, days = gapped(0)
    at_open, at_close = (books_of(series, np.roll(days, -1), tradable=names) for names in [("fund",), ()])
    assert (set(at_open["fill"]), set(at_open["verdict"])) == ({"next-open"}, {"better"})
    assert (set(at_close["fill"]), "better" in set(at_close["verdict"])) == ({"next-close"}, False)


@pytest.mark.parametrize("fill", ["next-open", "next-close", "same-close"])
@pytest.mark.parametrize("horizons", [(1,), (1, 5)])
@pytest.mark.parametrize("row", [START, START + 90])
def test_no_position_depends_on_a_later_price_or_forecast(fill, horizons, row):
    planted = simulate("planted", 1000, 0.5)
    series, forecasts, later = planted.series, planted.best_forecast(horizons), np.arange(1000) > row
    shock = np.exp(later * np.random.default_rng(0).normal(0, 0.1, 1000))
    changed = Series.checked("planted", series.times, series.values * shock, {"open": series.channels["open"] * shock})

    def positions(*given):
        traded = desk_of(*given, horizons, fill=fill, tradable=("planted",))
        rules = [rule for horizon in horizons for rule in traded.rules("model", horizon)]
        ledgers = [*(traded.ledger("model", rule) for rule in rules), *traded.benchmarks.values()]
        return repr(rules), np.concatenate([ledger.positions for ledger in ledgers])

    (rules, before), (again, after) = positions(series, forecasts), positions(changed, forecasts - later[:, None])
    assert rules == again
    assert np.array_equal(before[:, : row - START + 1], after[:, : row - START + 1])
    assert not np.array_equal(before, after)


def test_each_rule_takes_the_positions_that_it_states():
    forecasts = np.array([[3, 1, 0, -1, -3, 2.0]])
    for rule, expected in [
        (Rule("long-cash", 1), [1, 1, 0, 0, 0, 1]),
        (Rule("long-short", 1), [1, 1, 0, -1, -1, 1]),
        (Rule("long-short", 2), [1, 1, 0.5, -0.5, -1, 0]),
        (Rule("threshold", 1, bias=1, threshold=1), [1, 0, 0, 0, 0, 0]),
        (Rule("risk-off", 1, bias=1, threshold=1, floor=0.65), [1, 1, 1, 0.65, 0.65, 1]),
    ]:
        assert rule.positions(forecasts)[0].tolist() == expected


def test_validation_takes_a_bias_out_of_the_forecasts():
    planted = simulate("planted", 2000, 0.6)
    fair, biased = (books_of(planted.series, planted.best_forecast((1,)) + shift) for shift in (0, 0.1))
    assert biased.loc["long-cash", "verdict"] == "static"
    for rule in ("threshold", "risk-off"):
        assert biased.loc[rule, "bias"] == pytest.approx(fair.loc[rule, "bias"] + 0.1)
        assert (biased.loc[rule, "edge"], biased.loc[rule, "verdict"]) == (fair.loc[rule, "edge"], "better")


def test_the_threshold_rule_holds_cash_if_nothing_paid_on_validation():
    noise = np.random.default_rng(0).normal(0, 0.01, 1000)
    book = books_of(simulate("walk", 1000).series, noise, cost_bp=200).loc["threshold"]
    assert (book["threshold"], book["exposure"], book["verdict"]) == (np.inf, 0, "static")


def test_the_targeted_holding_shrinks_in_proportion_to_volatility():
    steps = np.resize([1, -1], 300) * np.repeat([0.01, 0.04, 0.001], 100)
    positions = volatility_targeted(np.exp(np.cumsum(steps)), np.arange(90, 300))
    assert positions[[0, 100, 200]] == pytest.approx([1, 0.25, 1])


@pytest.mark.parametrize(
    ("opens", "fault"),
    [
        (lambda one: {}, "has no open"),
        (lambda one: {"open": np.roll(one.values, 1)}, "only repeat the previous close"),
        (lambda one: {"open": one.channels["open"] * np.linspace(1.15, 1, len(one))}, "only the close is adjusted"),
    ],
)
def test_a_tradable_series_without_a_usable_open_fills_at_the_next_close_and_says_why(opens, fault):
    series = simulate("fund", 1000).series
    terms, series = TradingCosts(tradable=("fund",)), replace(series, channels=opens(series))
    fill, note = terms.fill_of(series, START)
    assert (fill, fault in note) == ("next-close", True)
    with pytest.raises(InputError, match=fault):
        replace(terms, fill="next-open").fill_of(series, START)


def test_a_sound_history_does_not_hide_stale_opens_in_the_test():
    series, gaps, _ = gapped(0, 860)
    series.channels["open"] = np.where(np.arange(860) > START, np.roll(series.values, 1), series.channels["open"])
    books = books_of(series, gaps, tradable=("fund",))
    assert "better" not in set(books["verdict"])
    assert set(books["fill"]) == {"next-close"}


def test_an_open_of_zero_fills_at_that_close():
    series = simulate("fund", 1000).series
    series.channels["open"] = np.where(np.arange(1000) == START + 1, 0, series.channels["open"])
    market = desk_of(series, np.ones(1000), tradable=("fund",)).market
    assert market.prices[:2].tolist() == [series.values[START + 1], series.channels["open"][START + 2]]


@pytest.mark.parametrize("world", ["random walk", "drift"])
def test_luck_is_not_called_an_edge_though_some_interval_often_excludes_zero(world):
    rates = trading.false_calls(WORLDS[world], 240, 12)
    assert rates["better"] <= 1 / 12 < rates["some interval above 0"]


def test_a_planted_signal_is_mostly_found_among_the_useless_ones():
    assert trading.power(0.4, 1000, 6) > 0.5
