"""The figures of one strategy. Each seed is traded alone, and a figure is the mean over the seeds."""

import numpy as np
from scipy.special import ndtr, ndtri

from leaderboard.arrays import Floats
from leaderboard.scoring.standard_errors import SIZE, LongRunVariance
from leaderboard.trading.ledger import Ledger, trade_profits

MIN_SWINGS, MIN_SWING = 10, 0.25


def sharpe_ratios(excess: Floats) -> Floats:
    """Of each row, for one period. Cash has 0."""
    spread = excess.std(axis=1, ddof=1)
    return np.asarray(np.divide(excess.mean(axis=1), spread, out=np.zeros(len(excess)), where=spread > 0))


def is_static(ledger: Ledger) -> bool:
    """Whether the position's changes add up to only a few swings from its lowest to its highest."""
    swing = np.maximum(np.ptp(ledger.positions, axis=1), MIN_SWING)
    return bool((np.abs(np.diff(ledger.positions)).sum(axis=1) / swing).mean() < MIN_SWINGS)


def performance(ledger: Ledger, long_run: LongRunVariance, tried: int | None = None) -> dict[str, float]:
    """docs/methods/backtest.md defines each figure. The number of strategies `tried` deflates the Sharpe ratio."""
    market, equity = ledger.market, ledger.equity
    profits = trade_profits(ledger)
    moves = market.returns - market.interest
    moves = moves - moves.mean()
    drawdown = (1 - equity / np.maximum.accumulate(equity, axis=1)).max(axis=1).mean()
    with np.errstate(all="ignore"):  # a figure without a denominator is undefined
        cagr = (equity[:, -1] ** (1 / market.years) - 1).mean()
        return {
            "total_return": equity[:, -1].mean() - 1,
            "cagr": cagr,
            "volatility": ledger.excess.std(axis=1, ddof=1).mean() * np.sqrt(market.periods_a_year),
            **_sharpe(ledger, long_run, tried),
            "max_drawdown": drawdown,
            "calmar": cagr / drawdown if drawdown else np.nan,
            "turnover": ledger.turnover.sum(axis=1).mean() / market.years,
            "exposure": np.abs(ledger.positions).mean(),
            "net_exposure": ledger.positions.mean(),
            "trades": len(profits) / len(equity),
            "win_rate": np.divide((profits > 0).sum(), len(profits)),
            "profit_factor": profits[profits > 0].sum() / np.abs(profits[profits < 0]).sum(),
            "beta": (ledger.excess.mean(axis=0) @ moves) / (moves @ moves),
        }


def expected_max_sharpe(tried: int) -> float:
    """The expected largest of so many standard normals, as Bailey and López de Prado (2014) approximate it."""
    if tried < 2:
        return 0.0
    return float((1 - np.euler_gamma) * -ndtri(1 / tried) + np.euler_gamma * -ndtri(1 / (tried * np.e)))


def _sharpe(ledger: Ledger, long_run: LongRunVariance, tried: int | None) -> dict[str, float]:
    excess, yearly = ledger.excess, np.sqrt(ledger.market.periods_a_year)
    ratios, spread = sharpe_ratios(excess), excess.std(axis=1, keepdims=True)
    if ledger.ruined.any() or not spread.any():  # a mean return says nothing once everything is lost
        ratios = ratios * np.nan
    # Each period's share in the ratio's error, which is how skew and fat tails widen the interval.
    scores = (excess - excess.mean(axis=1, keepdims=True)) / np.where(spread > 0, spread, np.inf)
    shares = (scores - ratios[:, None] / 2 * (scores**2 - 1)).mean(axis=0)
    ratio, (error,) = ratios.mean(), long_run.error(long_run.terms([shares[:, None]]))
    margin = long_run.critical(SIZE / 2) * error
    figures = {
        "sharpe": ratio * yearly,
        "sharpe_low": (ratio - margin) * yearly,
        "sharpe_high": (ratio + margin) * yearly,
        "sharpe_seed_sd": ratios.std(ddof=1) * yearly if len(ratios) > 1 else np.nan,
    }
    if tried:
        figures["deflated_sharpe"] = ndtr((ratio - expected_max_sharpe(tried) / np.sqrt(len(shares) - 1)) / error)
    return figures
