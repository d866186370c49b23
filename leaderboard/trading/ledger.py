"""What positions earn after costs. Nothing here knows of forecasting."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from leaderboard.arrays import Floats, Times

BASIS_POINT = 1e-4
_YEAR = np.timedelta64(31_557_600, "s")  # of 365.25 days


@dataclass(frozen=True)
class Market:
    """The prices at which a strategy trades. A period runs from one of them to the next."""

    times: Times
    prices: Floats
    cost: float = 0.0  # of each unit of turnover
    risk_free: float = 0.0  # a year

    def __len__(self) -> int:
        return len(self.prices) - 1

    @property
    def years(self) -> float:
        return float((self.times[-1] - self.times[0]) / _YEAR)

    @property
    def periods_a_year(self) -> float:
        return len(self) / self.years

    @cached_property
    def returns(self) -> Floats:
        return self.prices[1:] / self.prices[:-1] - 1

    @cached_property
    def interest(self) -> Floats:
        """What cash earns in each period, weekends included."""
        return np.asarray(np.expm1(np.log1p(self.risk_free) * (np.diff(self.times) / _YEAR)))


@dataclass(frozen=True)
class Ledger:
    """Several strategies in one market: strategies × periods, or strategies × fills, of which there is one more."""

    market: Market
    positions: Floats  # the share of equity that is held over each period; negative if short
    drifted: Floats  # that share just before each fill
    turnover: Floats  # at each fill, the last being the exit
    excess: Floats  # each period's return after costs, over that of cash
    equity: Floats  # before each fill, from 1; at the last, after the exit
    ruined: NDArray[np.bool_]  # of each strategy

    @property
    def returns(self) -> Floats:
        return self.excess + self.market.interest


def trade(positions: Floats, market: Market) -> Ledger:
    """Rebalance to each position in turn, from cash and back to cash. A strategy that loses everything stops there."""
    interest = market.interest
    gain = positions * (market.returns - interest)
    growth = 1 + interest + gain
    drifted = np.zeros((len(positions), len(market) + 1))
    np.divide(positions * (1 + market.returns), growth, out=drifted[:, 1:], where=growth > 0)
    turnover = np.abs(drifted)
    turnover[:, :-1] = np.abs(positions - drifted[:, :-1])
    kept = np.maximum(1 - market.cost * turnover, 0)
    kept[:, -2] *= kept[:, -1]
    kept = kept[:, :-1]
    # In this form a strategy in cash has an excess of exactly 0.
    excess = kept * gain + (kept - 1) * (1 + interest)
    factors = kept * np.maximum(growth, 0)
    if (ruined := (factors == 0).any(axis=1)).any():
        over = np.maximum.accumulate(np.pad(factors == 0, ((0, 0), (1, 0))), axis=1)
        positions, drifted, turnover = positions * ~over[:, :-1], drifted * ~over, turnover * ~over
        excess = np.where(over[:, 1:], np.where(over[:, :-1], 0, -1) - interest, excess)
    equity = np.ones_like(drifted)
    np.cumprod(factors, axis=1, out=equity[:, 1:])
    return Ledger(market, positions, drifted, turnover, excess, equity, ruined)


def trade_profits(ledger: Ledger) -> Floats:
    """The profit after costs of each strategy's trades. A trade is a stretch with one position other than cash."""
    positions, market = ledger.positions, ledger.market
    before, equity = ledger.drifted[:, :-1], ledger.equity[:, :-1]
    invested = equity * (1 - market.cost * ledger.turnover[:, :-1])
    # What a fill sells off is charged to the position that it ends, and the rest to the one that it starts.
    sold = np.where(positions * before > 0, np.maximum(np.abs(before) - np.abs(positions), 0), np.abs(before))
    selling = market.cost * sold * equity
    profits = np.diff(ledger.equity) - invested * (1 - positions) * market.interest + selling
    profits[:, :-1] -= selling[:, 1:]
    starts = np.flatnonzero(np.diff(positions, prepend=np.inf))
    return np.asarray(np.add.reduceat(profits.ravel(), starts)[positions.ravel()[starts] != 0])
