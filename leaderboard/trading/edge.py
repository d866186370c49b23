"""Does a strategy earn more than a constant position of the same average size?"""

import numpy as np

from leaderboard.scoring.standard_errors import SIZE, LongRunVariance
from leaderboard.trading.ledger import BASIS_POINT, Ledger, trade
from leaderboard.trading.performance import is_static

_ROUNDING = 1e-12


def same_exposure(ledger: Ledger) -> Ledger:
    """For each seed, its average signed position, held throughout and paying the same costs."""
    return trade(np.broadcast_to(ledger.positions.mean(axis=1, keepdims=True), ledger.positions.shape), ledger.market)


def edge(ledger: Ledger, matched: Ledger, long_run: LongRunVariance, tried: int) -> dict[str, float | str]:
    """The mean return a year over `matched`, tested period by period, with Bonferroni's bound over all `tried`."""
    ruined = ledger.ruined.any() or matched.ruined.any()
    gaps = (ledger.excess - matched.excess).mean(axis=0) * (np.nan if ruined else 1)
    gaps[np.abs(gaps) < _ROUNDING] = 0
    gap, (error,) = gaps.mean(), long_run.error(long_run.terms([gaps[:, None]]))
    static, margin = is_static(ledger), long_run.critical(SIZE / 2) * error
    statistic = gap / error if error > 0 and not static else np.nan
    ahead, behind = np.minimum(1, max(tried, 2) * long_run.p_above(np.array([statistic, -statistic])))
    verdicts = {
        "ruined": ledger.ruined.any(),
        "static": static,
        "untested": np.isnan(statistic),
        "better": ahead <= SIZE,
        "worse": behind <= SIZE,
    }
    yearly = ledger.market.periods_a_year
    return {
        "edge": gap * yearly,
        "edge_low": (gap - margin) * yearly,
        "edge_high": (gap + margin) * yearly,
        "statistic": statistic,
        "p_value": ahead,
        "break_even_bp": np.nan if ruined or static else _break_even(ledger, matched) / BASIS_POINT,
        "verdict": next((verdict for verdict, holds in verdicts.items() if holds), "tied"),
    }


def _break_even(ledger: Ledger, matched: Ledger) -> float:
    """The cost at which these positions have no edge; 0 if they have none without costs."""
    (gain, paid), (matched_gain, matched_paid) = _before_costs(ledger), _before_costs(matched)
    return max(gain - matched_gain, 0) / (paid - matched_paid) if paid > matched_paid else np.nan


def _before_costs(ledger: Ledger) -> tuple[float, float]:
    """The summed excess return at no cost, and how much each unit of cost takes from it."""
    market = ledger.market
    gain = ledger.positions * (market.returns - market.interest)
    growth = 1 + market.interest + gain
    return gain.sum(), (ledger.turnover[:, :-1] * growth).sum() + ledger.turnover[:, -1] @ growth[:, -1]
