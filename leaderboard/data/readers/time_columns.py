"""Which columns give the time."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import dropwhile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from leaderboard.data.readers.counters import is_whole
from leaderboard.data.readers.dates import month_named
from leaderboard.data.readers.numbers import holds_numbers, is_ordered
from leaderboard.data.readers.options import ReadOptions
from leaderboard.data.readers.synonyms import CALENDAR, key, role
from leaderboard.data.readers.table import Column, Table, ranked
from leaderboard.data.readers.times import is_clock, is_date, is_stamp
from leaderboard.errors import InputError
from leaderboard.words import some

_STEP_NAMES = ("step", "timestep", "t", "timeidx", "timeindex")
_DAY_ZERO = "^(?:1899-12-3[01]|1900-01-01)[ T]"


@dataclass(frozen=True)
class Timing:
    """The columns that give the time, and the one that they make together."""

    parts: Sequence[Column]
    joined: Column


def find_timing(table: Table, options: ReadOptions) -> Timing:
    """A column of dates and perhaps one of clocks, columns for the year, the month and so on, or one of steps."""
    dated = [column for column in table.columns if column.mostly(is_date)]
    stamped = [column for column in table.columns if column.mostly(is_stamp)]
    if any(len(set(one.sample)) > 1 for one in dated):
        stamped = [one for one in stamped if is_ordered(one)]  # Data may be Italian for date, or just data
    named = [one for name in ("time", "week", "quarter", "clock") for one in ranked(dated + stamped, name)]
    calendar = {name: found[0] for name in CALENDAR if (found := ranked(table.columns, name))}
    if options.time_column:
        first = table.named(options.time_column, "--time-column")
    elif options.steps and (counters := _counters(table)):
        first = counters[0]
    elif not named and not dated and "year" in calendar:
        first = calendar["year"]
    elif candidates := named or dated or [one for one in stamped if _is_unnamed_time(one, table)]:
        first = candidates[0]
    elif counters := _counters(table):
        return Timing(counters[:1], counters[0])
    else:
        raise _no_dates(table)
    if options.steps:
        return Timing([first], first)
    parts, joined = _from_year(table, calendar) if first is calendar.get("year") else ([first], _text(first))
    if not any(re.search(r"[1-9].?:|:.?[1-9]", text) for text in first.sample):
        clock, text = _clock(table, first, calendar)
        if clock:
            parts += clock
            joined = pc.binary_join_element_wise(pc.replace_substring_regex(joined, "[T ]00:00.*", ""), text, " ")
    return Timing(parts, Column(" and ".join(part.label for part in parts), joined) if parts[1:] else first)


def refuse_second_dates(table: Table, timing: Timing, values: Collection[Column]) -> None:
    """Series pasted side by side, each after its own dates, must not all be given the first one's."""
    time = timing.parts[0]
    last = max(place for place, column in enumerate(table.columns) if column in values)
    between = table.columns[table.columns.index(time) + 1 : last]
    for other in dropwhile(lambda one: one.mostly(is_date) or not holds_numbers(one), between):
        if other not in values and other.mostly(is_date) and not other.values.equals(time.values):
            raise InputError(
                f"{table.name} has different dates in the columns {time.label} and {other.label}, each before values. "
                "Give each series its own file, or choose with --time-column and --value-column."
            )


def _counters(table: Table) -> list[Column]:
    """The columns that may number the steps: by their name, or else by counting up, where none is named as a time."""
    whole = [column for column in table.columns if column.mostly(is_whole)]
    steps = [column for column in whole if key(column.label) in _STEP_NAMES]
    named = [*ranked(whole, "time"), *steps, *ranked(whole, "clock")]
    if named or ranked(table.columns, "time") or ranked(table.columns, "clock"):
        return named
    counting = [one for one in whole if role(one.label) in CALENDAR and is_ordered(one)]
    return counting + [
        one for one in whole if _counts_up(one) and (one is table.columns[0] or role(one.label) == "counter")
    ]


def _counts_up(column: Column) -> bool:
    gaps = np.diff([float(text.replace(",", ".")) for text in column.sample if is_whole(text)])
    return len(gaps) > 0 and bool(np.median(gaps) and (gaps == np.median(gaps)).mean() > 0.8)


def _no_dates(table: Table) -> InputError:
    first = [str(cell) for one in table.columns[:40] for cell in list(filter(None, one.cells[:9].to_pylist()))[:1]]
    return InputError(
        f"{table.name} has no column of dates like 2024-01-31, or of steps 1, 2, 3: "
        f"its columns begin {some(first, shown=6)}. "
        f"Give each time a row of its own, or name the column with --time-column, from: {table.labels}."
    )


def _from_year(table: Table, calendar: dict[str, Column]) -> tuple[list[Column], pa.Array]:
    """A year with its month and day, or with a period such as Q1, M01 or week 13."""
    parts, mark = [calendar[name] for name in ("year", "month", "day") if name in calendar], "-"
    if "month" not in calendar:
        parts = parts[:1]
        for column in table.columns:
            letter = next((name[0] for name in ("quarter", "week") if column is calendar.get(name)), "")
            is_month = len(set(column.sample)) > 3 and all(t.isalpha() and month_named([t]) for t in column.sample)
            if is_month or column.mostly(lambda text: bool(re.fullmatch(r"[QMW]\d\d?", text))):
                parts, mark = [parts[0], column], "-"
                break
            if letter and column.mostly(str.isdecimal):
                parts, mark = [parts[0], column], f"-{letter.upper()}"
    whole = (pc.replace_substring_regex(_text(part), r"\.0$", "") for part in parts)
    return parts, pc.binary_join_element_wise(*whole, mark)


def _clock(table: Table, date: Column, calendar: dict[str, Column]) -> tuple[list[Column], pa.Array]:
    """The columns that hold the time of day, and it as text."""
    others = [column for column in table.columns if column is not date]
    named = ranked(others, "clock")
    # Where no date comes twice, the time of sunrise or the hour of a peak is just another column.
    repeats = len(set(date.sample)) < len(date.sample)
    following = table.columns[table.columns.index(date) + 1 :][:1] if repeats else []
    for column in (*named, *following):
        # A spreadsheet keeps a time of day on its day zero.
        if column.mostly(lambda text: is_clock(re.sub(_DAY_ZERO, "", text))):
            halves = [one for one in others if one.mostly(lambda text: text.upper() in ("AM", "PM"))][:1]
            clock = pc.replace_substring_regex(_text(column), _DAY_ZERO, "")
            return [column, *halves], pc.binary_join_element_wise(clock, *map(_text, halves), " ")
    if repeats and named and named[0].mostly(lambda text: text.isdecimal() and len(text) <= 6):
        digits = _text(named[0])
        longest = pc.max(pc.utf8_length(digits)).as_py()  # 9, 930 or 93000
        padded = pc.utf8_rpad(pc.utf8_lpad(digits, longest + longest % 2, "0"), 6, "0")
        return named[:1], pc.replace_substring_regex(padded, "^(..)(..)", r"\1:\2:")
    if repeats and "hour" in calendar and calendar["hour"].mostly(str.isdecimal):
        parts = [calendar[name] for name in ("hour", "minute") if name in calendar]
        minutes = pc.utf8_lpad(_text(parts[1]), 2, "0") if parts[1:] else "00"
        return parts, pc.binary_join_element_wise(_text(parts[0]), minutes, ":")
    return [], None


def _is_unnamed_time(column: Column, table: Table) -> bool:
    """Whether numbers are times although no label says date: 202401 under "month", or epoch counts in order."""
    numbers = np.array([float(text) for text in column.sample if is_stamp(text)])
    steps = np.diff(numbers)
    least = 1e9 if column is not table.columns[0] else 0 if column.label == "1" else 1e7
    # Beside other columns, a count must also step evenly, as a growing total does not.
    even = column is table.columns[0] or (steps.any() and 2 * len(set(steps)) <= len(steps))
    return role(column.label) in CALENDAR or bool(is_ordered(column) and even and np.median(abs(numbers)) >= least)


def _text(column: Column) -> pa.Array:
    return column.values.cast(pa.string())
