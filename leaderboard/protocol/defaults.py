"""The settings of data that comes without a suite. None is chosen from a value at or after a test start."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

import numpy as np

from leaderboard.arrays import Floats
from leaderboard.data.frequency import DAY, HOUR, MINUTE, has_weekends, season_rows, step_s
from leaderboard.data.series import Series
from leaderboard.protocol.splitting import earliest_test, first_test_row
from leaderboard.protocol.suite import BASELINES, Split
from leaderboard.protocol.target import Transform

_TEST_SHARE = 0.2
_FEWEST_SEASONS = 3
_FEWEST_HORIZONS = 10  # a verdict needs nine outcomes that do not overlap, and the last origin needs its own


class Pace(NamedTuple):
    """What suits one frequency."""

    horizons: tuple[int, ...]
    lookbacks: tuple[int, ...]


_TRADING_DAYS = Pace((1, 3, 5, 10), (16, 32, 64, 128))
_PACES = {  # by the longest step, in seconds
    2 * MINUTE: Pace((1, 5, 15, 30), (32, 64, 128, 256)),
    45 * MINUTE: Pace((1, 3, 6, 12), (24, 48, 96, 192)),
    2 * HOUR: Pace((1, 6, 12, 24), (24, 48, 96, 168)),
    20 * HOUR: Pace((1, 3, 6, 12), (16, 32, 64, 128)),
    4 * DAY: Pace((1, 3, 7, 14), (14, 28, 56, 112)),
    20 * DAY: Pace((1, 2, 4, 13), (13, 26, 52, 104)),
    60 * DAY: Pace((1, 3, 6, 12), (12, 24, 36, 48)),
    np.inf: Pace((1, 2, 4), (8, 12, 16, 24)),
}


def default_test_start(all_series: Sequence[Series]) -> datetime | float:
    """The last fifth of the rows: from one date if that suits every series, so that their tests line up."""
    starts = sorted(one.times[min(round((1 - _TEST_SHARE) * len(one)), len(one) - 1)] for one in all_series)
    common = starts[len(starts) // 2]
    if all(0.5 <= one.rows_before(common) / len(one) <= 0.9 for one in all_series):
        start: datetime = common.astype("datetime64[us]").item()
        return start
    return 1 - _TEST_SHARE


def default_pace(all_series: Sequence[Series], split: Split) -> Pace:
    """By the frequency of the slowest series, without any horizon that would leave the test too short for a verdict."""
    slowest = max(all_series, key=lambda one: step_s(one.times))
    step = step_s(slowest.times)
    trades = step == DAY and not all(has_weekends(one.times) for one in all_series)
    pace = _TRADING_DAYS if trades else next(pace for longest, pace in _PACES.items() if step <= longest)
    tested = min(len(one) - first_test_row(one, split) for one in all_series)
    return pace._replace(horizons=tuple(h for h in pace.horizons if h == 1 or _FEWEST_HORIZONS * h <= tested))


def default_transform(all_series: Sequence[Series], cutoff: np.datetime64) -> Transform:
    """`log` for prices, `signed-log` for counts and what may touch zero, and `identity` for signed values."""
    kinds = {_transform(values, "high" in one.channels) for one, values in _before(all_series, cutoff) if values.size}
    return "identity" if "identity" in kinds else "log" if kinds == {"log"} else "signed-log"


def _transform(values: Floats, has_bars: bool) -> Transform:
    positive = bool((values > 0).all())
    if positive and has_bars:
        return "log"
    if (values == values.round()).all():
        return "signed-log" if (values < 0).mean() < 0.05 else "identity"  # counts have negative corrections
    if not positive:
        return "identity"
    # What often moves by a third in one step, as an electricity price does, may well reach zero later.
    return "log" if (np.abs(np.diff(np.log(values))) > 0.3).sum() <= 0.01 * len(values) else "signed-log"


def default_baselines(all_series: Sequence[Series], split: Split) -> tuple[str, ...]:
    """With `seasonal-naive` if a series repeats itself: a model that only knew the season would look clever."""
    known = _before(all_series, earliest_test(all_series, split))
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
