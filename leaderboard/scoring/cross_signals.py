"""The test of a signal where each series has few origins: does a model know which series will err which way?

What the series share is taken out of both sides, so no bet on a common shock passes, however lucky.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtr

from leaderboard.arrays import Floats, Rows
from leaderboard.scoring.common_moves import CommonMoves
from leaderboard.scoring.dependence import effective_tests
from leaderboard.scoring.panel import Panel
from leaderboard.scoring.standard_errors import SIZE

MIN_SPARE = 10  # series, beyond one for each thing that is taken out
_LIMIT = 3.0  # of an error or a departure, in the series' usual moves
_ROUNDING = 1e-6


def cross_signal_p_values(
    panel: Panel, moves: CommonMoves, best: str, baselines: Sequence[str], models: Sequence[str]
) -> tuple[Floats, float]:
    """For each model, the chance of so clear a signal were it none; and how many tests those are worth."""
    task, sizes = panel.task, np.where(moves.sizes > 0, moves.sizes, np.inf)
    naive = panel.stacked(best).mean(axis=0)
    sides = [panel.actual, *(panel.stacked(model).mean(axis=0) for model in (*models, *baselines))]
    apart = np.stack([(task.scored(one - naive) / sizes).clip(-_LIMIT, _LIMIT) for one in sides], axis=-1)
    products, squares = np.zeros((len(naive), len(models))), np.zeros(1 + len(models))
    spare = 0
    for at in moves.by_window():
        dates = np.unique(moves.issued[at], return_inverse=True)[1]
        factors = _less_means(moves.loadings[at, 1:], dates)
        room = len(at) - dates.max() - factors.shape[1] - len(baselines)
        for column in range(len(task.horizons)) if room >= MIN_SPARE else ():
            own, others = np.split(_less_means(apart[at, column], dates), [1 + len(models)], axis=1)
            inputs = np.hstack([others, factors])
            left = own - inputs @ np.linalg.lstsq(inputs, own, rcond=_ROUNDING)[0]
            left *= np.abs(left).max(axis=0) > _ROUNDING
            products[at] += left[:, :1] * left[:, 1:] * len(at) / room
            squares += np.square(left).sum(axis=0)
        spare = max(spare, room)
    by_series = np.add.reduceat(products, panel.edges[:-1])
    # Loadings from n rows miss about 1/n of a factor, which leaves that much correlation to luck.
    variance = np.square(by_series).sum(axis=0) + squares[0] * squares[1:] / max(moves.usual_rows, 1) ** 2
    statistics = by_series.sum(axis=0) / np.sqrt(np.where(variance > 0, variance, np.inf))
    return np.asarray(stdtr(max(spare, 1), -statistics)), effective_tests(by_series, SIZE)


def _less_means(values: Floats, groups: Rows) -> Floats:
    sums = np.zeros((groups.max() + 1, values.shape[1]))
    np.add.at(sums, groups, values)
    return np.asarray(values - (sums / np.bincount(groups)[:, None])[groups])
