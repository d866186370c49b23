"""Which naive forecasts a model must beat, chosen from the rows before the test."""

from collections.abc import Sequence

import numpy as np

from leaderboard.arrays import Floats
from leaderboard.data.frequency import season_rows
from leaderboard.data.series import Series
from leaderboard.protocol.splitting import earliest_test
from leaderboard.protocol.suite import BASELINES, Suite

_FEWEST_SEASONS = 3


def default_baselines(all_series: Sequence[Series], suite: Suite) -> tuple[str, ...]:
    """With `seasonal-naive` if a series repeats itself: a model that only knew the season would look clever."""
    known = _before(all_series, earliest_test(all_series, suite.split))
    seasonal = any(_is_seasonal(values, one) for one, values in known if len(values) > 2)
    return (*BASELINES, "seasonal-naive") if seasonal else BASELINES


def _is_seasonal(values: Floats, series: Series) -> bool:
    season = season_rows(series.times[: len(values)])
    if season < 2 or len(values) < _FEWEST_SEASONS * season:
        return False
    # Where noise drowns each single step, a value is still nearer to the last season's than to half a season ago's.
    whole, half = (np.abs(values[rows:] - values[:-rows]).mean() for rows in (season, season // 2))
    if whole < 0.75 * half:
        return True
    # Signs, so that neither a few large steps nor a change of level decides.
    moves = np.sign(np.diff(values))
    moves -= moves.mean()
    if not moves.any():
        return False
    echo, between = (moves[rows:] @ moves[:-rows] / (moves @ moves) for rows in (season, season // 2))
    # A lasting trend echoes at every lag.
    return bool(echo - max(between, 0) > max(0.15, 4 / np.sqrt(len(moves))))


def _before(all_series: Sequence[Series], cutoff: np.datetime64) -> list[tuple[Series, Floats]]:
    return [(one, one.values[: one.rows_before(cutoff)]) for one in all_series]
