"""What makes a forecast live, and finding its outcome."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

from leaderboard.data.frequency import DAY, step_s
from leaderboard.data.series import Series
from leaderboard.data.sources import downloads
from leaderboard.errors import InputError
from leaderboard.live.dates import EASTMOST, is_dated, knowable_from
from leaderboard.live.log import FOLDER, Log, LoggedForecast, Outcome, OutcomeBatch, SeriesForecast, appending
from leaderboard.live.matching import match
from leaderboard.protocol.task import Task

NUMBERED = "the rows are numbered steps, with no clock to show that the next one was still unknown"
CUT = "rows after the origin are already known"
FUTURE = "the origin is dated after this machine's clock"
STALE = "the row after the origin could already be known. Give newer rows with --data or --refresh"
UNFINISHED = "the origin's session has not closed, so its row is unfinished. Forecast again after the close"
BEGUN = "the next row's date has begun in UTC. Give newer rows or, if the exchange has been shut since, its --calendar"
UNZONED = "the next row may be known in some time zone. Give times with a UTC offset, by --data or --refresh"
_MAX_HOLIDAY = timedelta(days=10)


def mark_live(issue: LoggedForecast, log: Log, latest: Mapping[str, np.datetime64]) -> LoggedForecast:
    """The issue as made at this moment, with the reason of each outlook that is not live.

    `latest` has the last row that is known of each series, before any cut.
    """
    now = downloads.now()
    reached = {name: time.astype("datetime64[us]").item() for name, time in latest.items()}
    for earlier in log.issues.values():
        for one in earlier.outlooks:
            if one.series in reached and one.not_live != FUTURE:
                reached[one.series] = max(reached[one.series], one.origin)
    outlooks = [one.model_copy(update={"not_live": _reason(one, now, reached[one.series])}) for one in issue.outlooks]
    return issue.model_copy(update={"made": now, "outlooks": outlooks})


def _reason(outlook: SeriesForecast, now: datetime, reached: datetime) -> str | None:
    if outlook.has_steps:
        return NUMBERED
    if outlook.origin > now + EASTMOST.item():
        return FUTURE
    if outlook.origin < reached:
        return CUT
    if outlook.closes and now < outlook.closes:
        return UNFINISHED
    if now < outlook.deadline:
        return None
    times = outlook.recent.times
    if outlook.calendar or now >= outlook.next_row + _MAX_HOLIDAY:
        return STALE
    if is_dated(times):
        return BEGUN if step_s(times) == DAY else STALE
    return STALE if outlook.in_utc or now >= outlook.next_row + EASTMOST.item() else UNZONED


def record_actuals(folder: Path, series: Mapping[str, Series], trailing_mean: int) -> None:
    """Log the outcomes that an evaluation's rows bring, if the folder has forecasts."""
    if (folder / FOLDER).is_dir():
        with appending(folder) as log:
            add_actuals(log, series, trailing_mean)


def add_actuals(log: Log, series: Mapping[str, Series], trailing_mean: int) -> None:
    """Log each outcome that is new. Once a later row has followed one, no revision changes it."""
    now, found = downloads.now(), []
    # A row that is dated after the clock is no observation.
    past = {name: one.view(0, one.rows_before(np.datetime64(now) + EASTMOST)) for name, one in series.items()}
    for number, issue, outlook in log.counted():
        known = log.outcomes.get((number, outlook.series))
        is_open = not known or known.closed < len(issue.horizons)
        if is_open and outlook.series in past and issue.trailing_mean == trailing_mean:
            with suppress(InputError):  # other data under the same name
                if (outcome := _outcome(number, issue, outlook, past[outlook.series], known)) and outcome != known:
                    found.append(outcome)
    if found:
        log.add(OutcomeBatch(made=now, outcomes=found))


def _outcome(
    number: int, issue: LoggedForecast, outlook: SeriesForecast, series: Series, known: Outcome | None
) -> Outcome | None:
    recent = outlook.recent
    origin = series.rows_before(recent.times[-1])
    rows = np.array([origin + horizon for horizon in issue.horizons if origin + horizon < len(series)], np.intp)
    if not len(rows) or series.times[origin] != recent.times[-1]:
        return None
    closed, kept = int((rows < len(series) - 1).sum()), known.closed if known else 0
    if known and (len(rows), closed) < (len(known.times), kept):
        return None
    scale = match(recent, series.view(max(0, origin + 1 - len(recent)), origin + 1)).last_scale
    path, task = series.view(origin, rows[-1] + 1), Task(tuple(issue.horizons[: len(rows)]), issue.transform)
    with np.errstate(divide="ignore", invalid="ignore"):
        (changes,) = task.outcomes(replace(path, values=path.values / scale, unit=outlook.unit), np.array([0]))
    if not np.isfinite(changes).all():  # a value has no logarithm
        return None
    times = series.times[rows].astype("datetime64[us]").tolist()
    following = series.times[origin + 1]
    early = following < np.datetime64(outlook.next_row)
    too_late = early and knowable_from(following, is_dated(recent.times), outlook.in_utc) <= np.datetime64(issue.made)
    return Outcome(
        issue=number,
        series=outlook.series,
        times=[*(known.times[:kept] if known else ()), *times[kept:]],
        changes=[*(known.changes[:kept] if known else ()), *changes[kept:]],
        closed=closed,
        too_late=bool(too_late or (known and known.too_late)),
    )
