"""What the rows before the test say of the series: their cycles, whether they come back to a level, and zeros."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from leaderboard.arrays import less_group_means
from leaderboard.data.seasons import Season, possible_seasons, season_places, usual_places
from leaderboard.data.series import Series
from leaderboard.data.steps import are_steps
from leaderboard.protocol.task import Task
from leaderboard.suites.suite import Suite
from leaderboard.suites.typical import evenly, typical_rows

_SEASONAL_SHARE = 0.25  # of the series
_MAX_JUDGED, _MAX_ROWS, _MAX_LAG = 300, 20_000, 250
_REVERTING = 0.55  # of a random walk's moves over the same span
_ALIKE = 0.1  # the mean correlation
_ROWS_A_DAY = (24, 48, 96)
_MIN_LOOKBACK, _MAX_LOOKBACK = 8, 720


def cycle_rows(pasts: Sequence[Series], suite: Suite) -> tuple[int, ...]:
    """The rows in each cycle, shortest first: the suite's or the commonest season, and the others of its clock."""
    counts = Counter(past.season for past in pasts if past.season)
    if not counts or counts.total() < _SEASONAL_SHARE * len(pasts):
        return ()
    ((name, _),) = counts.most_common(1)
    times = max((past for past in pasts if past.season == name), key=len).local_times
    season = Season.parse(name)
    if are_steps(times):
        rows = suite.season or season.length
        return (24, 168) if rows == 168 and not suite.season else (rows, 7 * rows) if rows in _ROWS_A_DAY else (rows,)
    cycles = possible_seasons(times) if season in possible_seasons(times) else [season]
    found = {len(usual_places(one.places(times))) if len(times) >= 2 * one.length else one.length for one in cycles}
    return tuple(sorted(rows for rows in found | {suite.season or 0} if rows >= (suite.season or 2)))


def long_lookbacks(pasts: Sequence[Series], task: Task, suite: Suite) -> tuple[int, ...]:
    """Whole seasons, from about the horizon to several of the longest cycle. None for series that move like walks."""
    has_levels = task.forecasts_change and task.transform != "returns" and not task.stepwise
    if not (has_levels and (task.seasons or suite.split.holdout or _most_revert(pasts, task))):
        return ()
    if suite.lookbacks:
        return suite.lookbacks
    reach = max(*task.horizons, _MIN_LOOKBACK)
    most = min(_MAX_LOOKBACK, max(typical_rows([len(past) for past in pasts]) * 2 // 3, 2))
    unit = next((rows for rows in reversed(task.seasons) if rows <= most), 1)
    first = min(max(reach, unit), most)
    lengths = {min(-(-first * times // unit), max(most // unit, 1)) * unit for times in (1, 2, 3, 5)}
    return tuple(sorted(lengths))


def is_intermittent(pasts: Sequence[Series]) -> bool:
    """Whether most series are demand that is often zero, by the usual bound: 1.32 rows from one sale to the next."""
    return 2 * sum(past.values.min() == 0 and (past.values > 0).mean() < 1 / 1.32 for past in pasts) > len(pasts)


def move_together(pasts: Sequence[Series], task: Task) -> bool:
    """Whether the changes of two series on one date, less their season, are much alike on average."""
    times, moves = [], []
    for past in _judged(pasts):
        changes, places = task.changes(past)[1:], season_places(past)
        groups = np.zeros(len(changes), np.intp) if places is None else places[1:]
        changes = less_group_means(changes, groups)
        if changes.any():
            times.append(past.times[1:])
            moves.append(changes / changes.std())
    if not moves:
        return False
    slots, values = np.unique(np.concatenate(times), return_inverse=True)[1], np.concatenate(moves)
    counts, products = np.bincount(slots), np.square(np.bincount(slots, values)).sum() - values @ values
    return bool(products > _ALIKE * max(int(counts @ (counts - 1)), 1))


def _judged(pasts: Sequence[Series]) -> list[Series]:
    return evenly(sorted(pasts, key=lambda past: past.name), _MAX_JUDGED)


def _most_revert(pasts: Sequence[Series], task: Task) -> bool:
    judged = _judged(pasts)
    return 2 * sum(_reverts(past, task) for past in judged) > len(judged)


def _reverts(past: Series, task: Task) -> bool:
    """Whether its moves over some span are far smaller than a random walk's with the same steps."""
    levels = task.levels(past)[-_MAX_ROWS:]
    lags = np.unique(np.geomspace(1, min(max(len(levels) // 12, 4), _MAX_LAG), 8).astype(int))
    if len(levels) <= 2 * lags[-1]:
        return False
    moves = np.array([np.abs(levels[lag:] - levels[:-lag]).mean() for lag in lags]) / np.sqrt(lags)
    return bool(moves.min() < _REVERTING * moves[0])
