import numpy as np
import pytest

from leaderboard.data.sources.synthetic import simulate
from leaderboard.scoring.standard_errors import LongRunVariance
from leaderboard.trading.edge import edge, same_exposure
from leaderboard.trading.ledger import Market, trade, trade_profits
from leaderboard.trading.performance import expected_max_sharpe, is_static, performance

YEAR = np.timedelta64(31_557_600, "s")


def market_of(prices, step=YEAR, **terms):
    times = np.datetime64("2001-01-01", "ns") + np.arange(len(prices)) * step
    return Market(times, np.array(prices, dtype=float), **terms)


def walk(name="walk", rows=1000, **terms):
    series = simulate(name, rows).series
    return Market(series.times, series.values, **terms)


def figures(positions, market, tried=1):
    ledger, long_run = trade(np.atleast_2d(positions), market), LongRunVariance([market.times[:-1]], [market.times[1:]])
    return performance(ledger, long_run, tried) | edge(ledger, same_exposure(ledger), long_run, tried)


def test_a_small_ledger_agrees_to_the_cent():
    # 10,000 at 10 bp, with 2% on cash. A fill pays for the gap to the position, which then applies to what is left.
    # At 100: buy 10,000 for 10.00. 9,990.00 grows to 10,989.00.
    # At 110: sell 5,494.50 for 5.49. Of 10,983.51, half falls to 4,942.58 and half earns its way to 5,601.59.
    # At 99: sell 4,942.58 + 10,544.17 for 15.49. Short 10,528.68 gains 1,052.87, and cash of 21,057.36 earns 421.15.
    # At 89.10: buy back 9,475.81 of 12,002.69 for 9.48. 11,993.22 earns 239.86.
    # At 120: buy 12,233.08 for 12.23. 12,220.85 falls to 11,609.81, and leaving costs 11.61.
    market = market_of([100, 110, 99, 89.1, 120, 114], cost=0.001, risk_free=0.02)
    ledger = trade(np.array([[1, 0.5, -1, 0, 1]]), market)
    expected = [10_000, 10_989.00, 10_544.17, 12_002.69, 12_233.08, 11_598.20]
    assert (10_000 * ledger.equity[0]).round(2).tolist() == expected
    traded = 10_000 * ledger.turnover[0, :-1] * ledger.equity[0, :-1]
    assert traded.round(2).tolist() == [10_000, 5_494.50, 15_486.74, 9_475.81, 12_233.08]
    # 999.00 − 10.00 − 5.49; −549.18 − 4.94; 1,052.87 − 10.54 − 9.48; −611.04 − 12.23 − 11.61.
    assert (10_000 * trade_profits(ledger)).round(2).tolist() == [983.51, -554.12, 1_032.85, -634.89]
    found = figures([1, 0.5, -1, 0, 1], market)
    assert (found["trades"], found["win_rate"], found["exposure"], found["net_exposure"]) == (4, 0.5, 0.7, 0.3)
    assert found["profit_factor"] == pytest.approx((983.51 + 1_032.85) / (554.12 + 634.89), abs=1e-4)
    assert found["cagr"] == pytest.approx(1.15982**0.2 - 1, abs=1e-6)
    assert found["max_drawdown"] == pytest.approx(1 - 11_598.20 / 12_233.08, abs=1e-6)
    assert found["calmar"] == found["cagr"] / found["max_drawdown"]


@pytest.mark.parametrize("seed", range(5))
def test_the_ledger_equals_an_account_of_shares_and_cash(seed):
    market = walk(f"account {seed}", 60, cost=0.002, risk_free=0.05)
    positions = np.random.default_rng(seed).choice([-1, -0.4, 0, 0.65, 1], (3, 59))
    ledger = trade(positions, market)
    for book, row in enumerate(positions):
        shares, cash = 0, 1
        for price, position, interest in zip(market.prices, [*row, 0], [*market.interest, 0], strict=True):
            equity = shares * price + cash
            equity -= 0.002 * abs(position * equity - shares * price)
            shares, cash = position * equity / price, (1 - position) * equity * (1 + interest)
        assert ledger.equity[book, -1] == pytest.approx(cash, rel=1e-12)
        assert np.prod(1 + ledger.returns[book]) == pytest.approx(cash, rel=1e-12)


@pytest.mark.parametrize("risk_free", [0, 0.02, 0.1])
def test_a_65_percent_position_has_the_sharpe_of_buy_and_hold_before_costs(risk_free):
    market = walk(risk_free=risk_free)
    part, whole = (figures(np.full(999, size), market) for size in (0.65, 1.0))
    excess = market.returns - ((1 + risk_free) ** (np.diff(market.times) / YEAR) - 1)
    assert whole["sharpe"] == pytest.approx(excess.mean() / excess.std(ddof=1) * np.sqrt(261), rel=1e-3)
    assert part["sharpe"] == pytest.approx(whole["sharpe"], rel=1e-12)
    assert (part["beta"], part["verdict"], part["edge"]) == (pytest.approx(0.65), "static", 0)


def test_a_fractional_position_pays_for_its_drift_and_buy_and_hold_only_to_enter_and_leave():
    part, whole = trade(np.array([[0.5, 0.5], [1, 1]]), market_of([100, 150, 150])).turnover
    assert (part, whole) == (pytest.approx([0.5, 0.6 - 0.5, 0.5]), pytest.approx([1, 0, 1]))


def test_cash_earns_the_risk_free_rate_and_has_no_sharpe():
    found = figures(np.zeros(999), walk(cost=0.001, risk_free=0.03))
    assert (found["cagr"], found["trades"], found["verdict"]) == (pytest.approx(0.03), 0, "static")
    assert np.isnan([found["sharpe"], found["win_rate"], found["calmar"]]).all()


def test_a_short_that_loses_everything_stops_and_never_recovers():
    market = market_of([100, 90, 200, 20, 10], cost=0.001, risk_free=0.02)
    ledger = trade(np.array([[-1.0] * 4, [1.0] * 4]), market)
    assert ledger.ruined.tolist() == [True, False]
    assert ledger.equity[0, 2:].tolist() == ledger.turnover[0, 2:].tolist() == [0, 0, 0]
    assert ledger.returns[0, 1:] == pytest.approx([-1, 0, 0])
    found = figures([-1.0] * 4, market)
    assert (found["verdict"], found["cagr"], found["max_drawdown"]) == ("ruined", -1, 1)
    assert np.isnan([found["sharpe"], found["edge"], found["p_value"]]).all()


@pytest.mark.parametrize(("step", "periods"), [((1, "m"), 525_960), ((1, "D"), 365.25), ((7, "D"), 365.25 / 7)])
def test_a_year_follows_the_frequency_of_the_series(step, periods):
    market = market_of(walk().prices, np.timedelta64(*step))
    volatility = market.returns.std(ddof=1) * np.sqrt(periods)
    assert figures(np.ones(999), market)["volatility"] == pytest.approx(volatility)


def test_the_edge_vanishes_at_the_break_even_cost():
    market = walk(risk_free=0.02)
    positions = 1.0 * (market.returns + np.random.default_rng(0).normal(0, 0.05, 999) > 0)
    found = figures(positions, market)
    assert found["edge"] > 0.1
    at_cost = figures(positions, walk(risk_free=0.02, cost=found["break_even_bp"] / 1e4))
    assert at_cost["edge"] == pytest.approx(0, abs=1e-5)
    assert at_cost["break_even_bp"] == pytest.approx(found["break_even_bp"])
    assert figures(1 - positions, market)["break_even_bp"] == 0


def test_each_seed_trades_alone():
    market = walk(cost=0.001)
    positions = np.sign(market.returns + np.random.default_rng(0).normal(0, 0.1, (3, 999)))
    together, alone = figures(positions, market), [figures(row, market) for row in positions]
    for label in ("sharpe", "cagr", "volatility", "turnover", "edge", "max_drawdown", "trades"):
        assert together[label] == pytest.approx(np.mean([one[label] for one in alone]))
    assert together["sharpe_seed_sd"] == pytest.approx(np.std([one["sharpe"] for one in alone], ddof=1))


def test_a_wider_search_deflates_the_sharpe_and_weakens_the_verdict():
    market = walk()
    positions = np.sign(market.returns + np.random.default_rng(1).normal(0, 0.06, 999))
    few, many = figures(positions, market, 2), figures(positions, market, 100_000)
    assert (few["verdict"], many["verdict"]) == ("better", "tied")
    assert few["deflated_sharpe"] > 0.95 > many["deflated_sharpe"]
    assert few["sharpe"] == many["sharpe"]


@pytest.mark.parametrize("tried", [12, 500])
def test_the_luckiest_of_many_is_what_simulation_gives(tried):
    assert expected_max_sharpe(tried) == pytest.approx(
        np.random.default_rng(0).normal(size=(2000, tried)).max(1).mean(), abs=0.06
    )


def test_the_interval_of_the_sharpe_holds_the_truth_19_times_in_20():
    returns = 0.001 + 0.01 * np.random.default_rng(0).standard_t(5, (400, 500)) * np.sqrt(3 / 5)
    found = [figures(np.ones(499), market_of(np.cumprod(1 + row), np.timedelta64(1, "D"))) for row in returns]
    assert 0.93 < np.mean([one["sharpe_low"] < 0.1 * np.sqrt(365.25) < one["sharpe_high"] for one in found]) < 0.985


@pytest.mark.parametrize(
    ("low", "rows", "static"), [(0, 200, True), (0, 50, False), (0.65, 50, False), (0.99, 9, True)]
)
def test_a_book_that_hardly_trades_is_static(low, rows, static):
    assert is_static(trade(np.where(np.arange(999) // rows % 2, low, 1.0)[None], walk())) == static
