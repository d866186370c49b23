"""When the coming rows are due, and from what moment something of them could be known."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from leaderboard.arrays import Times
from leaderboard.data.frequency import DAY, step_s
from leaderboard.data.schedule import next_times
from leaderboard.errors import InputError

EASTMOST = np.timedelta64(14, "h")  # no clock is further ahead of UTC
_GRACE = np.timedelta64(1, "h")  # where one session opens as the last closes, its data takes a while to arrive
_CHECKED_ROWS = 250


@dataclass(frozen=True)
class Schedule:
    """The times of the coming rows. A forecast is live only if it is made before `deadline`, in UTC."""

    times: Times
    deadline: np.datetime64
    calendar: str | None = None  # without one, the times are estimates
    note: str | None = None
    closes: np.datetime64 | None = None  # when the last row's own session does, in UTC


def schedule(times: Times, count: int, calendar: str | None, in_utc: bool) -> Schedule:
    """The `count` rows that follow `times`: an exchange's sessions, or else more of the same spacing."""
    note = None
    if calendar and step_s(times) != DAY:
        note = f"The calendar {calendar} serves daily rows only, so the dates are estimated."
    elif calendar and (found := _by_calendar(times, count, calendar, in_utc)):
        return found
    elif calendar:
        note = f"The calendar {calendar} does not cover these dates, so they are estimated."
    coming = next_times(times, count)
    return Schedule(coming, knowable_from(coming[0], is_dated(times), in_utc), note=note)


def is_dated(times: Times) -> bool:
    """Whether the rows have dates without a clock."""
    recent = times[-_CHECKED_ROWS:]
    return bool((recent == recent.astype("datetime64[D]")).all())


def knowable_from(time: np.datetime64, dated: bool, in_utc: bool) -> np.datetime64:
    """The earliest moment, in UTC, for a row with this time. No exchange closes before its date starts in UTC."""
    return time if dated or in_utc else time - EASTMOST


def calendar_named(name: str) -> str:
    """The library's name for a calendar, however it was typed."""
    import exchange_calendars

    names = {known.lower(): known for known in exchange_calendars.get_calendar_names()}
    if name.lower() not in names:
        raise InputError(f"There is no exchange calendar {name!r}. Give an exchange's code, such as XNYS or XETR.")
    return str(names[name.lower()])


def _by_calendar(times: Times, count: int, name: str, in_utc: bool) -> Schedule | None:
    days = times[-_CHECKED_ROWS:].astype("datetime64[D]")
    if (table := _sessions(name, str(days[0]), str(days[-1] + 2 * count + 20))) is None:
        return None
    sessions, opens, closes = table
    first = int(np.searchsorted(sessions, days[-1], side="right"))
    if not 0 < first <= len(sessions) - count:
        return None
    coming = sessions[first : first + count] + (times[-1] - days[-1])
    deadline = max(opens[first], closes[first - 1] + _GRACE)
    if (odd := len(np.setxor1d(days, sessions[:first]))) <= 0.01 * len(days):
        return Schedule(coming, deadline, name, closes=closes[first - 1])
    # Another exchange's calendar must not buy time.
    unaided = knowable_from(next_times(times, 1)[0], is_dated(times), in_utc)
    note = f"The last {len(days)} rows and the sessions of {name} differ on {odd} days: is it the right calendar?"
    return Schedule(coming, min(deadline, unaided), name, note)


@lru_cache(maxsize=32)
def _sessions(name: str, start: str, end: str) -> tuple[Times, Times, Times] | None:
    """Each session's date, and its open and close in UTC. None beyond the years that the calendar knows."""
    import exchange_calendars

    known = calendar_named(name)
    try:
        table = exchange_calendars.get_calendar(known, start=start, end=end).schedule
    except ValueError:
        return None
    opens, closes = (table[label].dt.tz_localize(None).to_numpy("M8[ns]") for label in ("open", "close"))
    return table.index.to_numpy("M8[D]"), opens, closes
