"""From forecasts to positions. A position depends on no later forecast or price."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
import pandas as pd

from leaderboard.arrays import Floats, Rows
from leaderboard.trading.ledger import Market, trade
from leaderboard.trading.performance import sharpe_ratios

RuleName = Literal["long-cash", "long-short", "threshold", "risk-off"]
RULES: tuple[RuleName, ...] = get_args(RuleName)
PLAIN_RULES = RULES[:2]  # which need no validation
THRESHOLD_QUANTILES = (0.2, 0.4, 0.6, 0.8, 0.9)  # of the corrected forecasts' size; 0 is tried as well
FLOORS = (0.65, 0.5, 0.25)
VOLATILITY_ROWS = 20


@dataclass(frozen=True)
class Rule:
    """A rule with what validation chose for it. The plain rules have none of that."""

    name: RuleName
    horizon: int
    bias: float = np.nan
    threshold: float = np.nan
    floor: float = np.nan

    def positions(self, forecasts: Floats) -> Floats:
        """Seeds × origins, from the same. Each signal holds its share of the position until its horizon is over."""
        if self.name == "long-short":
            return _held(np.sign(forecasts), self.horizon)
        if self.name == "long-cash":
            return _held(forecasts > 0, self.horizon)
        if self.name == "threshold":
            return _held(forecasts - self.bias > self.threshold, self.horizon)
        return 1 - (1 - self.floor) * _held(forecasts - self.bias < -self.threshold, self.horizon)


def chosen_rules(forecasts: Floats, actual: Floats, market: Market, horizon: int) -> list[Rule]:
    """`threshold` and `risk-off`, each with the best Sharpe ratio after costs on these validation forecasts."""
    bias = float((forecasts - actual).mean())
    thresholds = [0.0, *np.quantile(np.abs(forecasts - bias), THRESHOLD_QUANTILES).tolist()]
    entering = [Rule("threshold", horizon, bias, threshold) for threshold in (np.inf, *thresholds)]  # first: cash
    cutting = [Rule("risk-off", horizon, bias, threshold, floor) for threshold in thresholds for floor in FLOORS]
    return [_best(rules, forecasts[:, : len(market)], market) for rules in (entering, cutting)]


def volatility_targeted(closes: Floats, origins: Rows) -> Floats:
    """Fully invested, and less in proportion while recent volatility is above its median before the first origin."""
    recent = pd.Series(np.log(closes)).diff().rolling(VOLATILITY_ROWS, min_periods=2).std().to_numpy()
    target = np.nanmedian(recent[: origins[0] + 1])
    return np.asarray(np.divide(target, recent[origins], out=np.ones(len(origins)), where=recent[origins] > target))


def _best(rules: list[Rule], forecasts: Floats, market: Market) -> Rule:
    ledger = trade(np.concatenate([rule.positions(forecasts) for rule in rules]), market)
    ratios = sharpe_ratios(ledger.excess).reshape(len(rules), -1).mean(axis=1)
    return rules[int(ratios.round(12).argmax())]  # of equals, the first


def _held(signals: np.typing.NDArray[np.generic], horizon: int) -> Floats:
    """The mean of the last `horizon` signals, or of as many as there are. Whole numbers keep it free of rounding."""
    sums = np.cumsum(signals, axis=1, dtype=np.int64)
    sums[:, horizon:] -= sums[:, :-horizon].copy()
    return np.asarray(sums / np.minimum(np.arange(1, sums.shape[1] + 1), horizon))
