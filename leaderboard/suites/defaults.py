"""The settings of data that comes without a suite. None is chosen from a value at or after a test start."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

import numpy as np

from leaderboard.data.frequency import DAY, HOUR, MINUTE, has_weekends, step_s
from leaderboard.data.series import Series
from leaderboard.data.steps import are_steps
from leaderboard.suites.splitting import count_test_rows
from leaderboard.suites.suite import Split
from leaderboard.suites.typical import of_main_frequency, typical_rows, weights

_TEST_SHARE = 0.2
_FULL_LENGTH = 0.8  # of the typical series' rows
_MIN_HORIZONS = 10  # a verdict needs nine outcomes that do not overlap, and the last origin needs its own


class FrequencyDefaults(NamedTuple):
    """What suits one frequency."""

    horizons: tuple[int, ...]
    lookbacks: tuple[int, ...]


_TRADING_DAYS = FrequencyDefaults((1, 3, 5, 10), (16, 32, 64, 128))
_PACES = {  # by the longest step, in seconds
    2 * MINUTE: FrequencyDefaults((1, 5, 15, 30), (32, 64, 128, 256)),
    45 * MINUTE: FrequencyDefaults((1, 3, 6, 12), (24, 48, 96, 192)),
    2 * HOUR: FrequencyDefaults((1, 6, 12, 24), (24, 48, 96, 168)),
    20 * HOUR: FrequencyDefaults((1, 3, 6, 12), (16, 32, 64, 128)),
    4 * DAY: FrequencyDefaults((1, 3, 7, 14), (14, 28, 56, 112)),
    20 * DAY: FrequencyDefaults((1, 2, 4, 13), (13, 26, 52, 104)),
    60 * DAY: FrequencyDefaults((1, 3, 6, 12), (12, 24, 36, 48)),
    np.inf: FrequencyDefaults((1, 2, 4), (8, 12, 16, 24)),
}


def default_test_start(all_series: Sequence[Series]) -> datetime | float:
    """The last fifth of the full-length series' rows: from one date if that suits most, so that their tests line up."""
    series = of_main_frequency(all_series)
    rows = np.array([len(one) for one in series])
    typical = typical_rows(rows.tolist())
    full = [one for one in series if len(one) >= _FULL_LENGTH * typical]
    starts = sorted(one.times[min(round((1 - _TEST_SHARE) * len(one)), len(one) - 1)] for one in full)
    common = starts[len(starts) // 2]
    before = np.array([one.rows_before(common) for one in series])
    suited = (before >= 0.5 * rows) & (rows - before >= 0.1 * np.minimum(rows, typical))
    if 2 * weights(rows)[suited].sum() > weights(rows).sum():
        start: datetime = common.astype("datetime64[us]").item()
        return start
    return 1 - _TEST_SHARE


def frequency_defaults(all_series: Sequence[Series], split: Split) -> FrequencyDefaults:
    """By the main frequency, without any horizon that would leave the typical test too short for a verdict."""
    series = of_main_frequency(all_series)
    step = step_s(max(series, key=len).times)
    shares = weights([len(one) for one in series])
    trades = step == DAY and 2 * shares[[has_weekends(one.times) for one in series]].sum() <= shares.sum()
    is_plain = trades or are_steps(series[0].times)
    pace = _TRADING_DAYS if is_plain else next(pace for longest, pace in _PACES.items() if step <= longest)
    tested = typical_rows([count_test_rows(one, split) for one in series])
    return pace._replace(horizons=tuple(h for h in pace.horizons if h == 1 or _MIN_HORIZONS * h <= tested))
