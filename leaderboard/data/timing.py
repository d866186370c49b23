"""Which columns give the time."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from leaderboard.data.synonyms import CALENDAR, role
from leaderboard.data.table import Column, Table, ranked
from leaderboard.data.times import is_clock, is_date, is_stamp
from leaderboard.errors import InputError


@dataclass(frozen=True)
class Timing:
    """The columns that give the time, and the one that they make together."""

    parts: Sequence[Column]
    joined: Column


def find_timing(table: Table, stated: str | None) -> Timing:
    """A column of dates and perhaps one of clocks, or columns for the year, the month and so on."""
    dated = [column for column in table.columns if column.mostly(is_date)]
    stamped = [column for column in table.columns if column.mostly(is_stamp)]
    named = [one for name in ("time", "clock") for one in ranked(dated + stamped, name)]
    calendar = {name: found[0] for name in CALENDAR if (found := ranked(table.columns, name))}
    if stated:
        first = table.named(stated, "--time-column")
    elif not named and not dated and "year" in calendar:
        first = calendar["year"]
    elif candidates := named or dated or [one for one in stamped if _is_unnamed_time(one, table)]:
        first = candidates[0]
    else:
        raise InputError(f"{table.name} has no column of dates. Name it with --time-column, from: {table.labels}.")
    parts, joined = [first], _text(first)
    if first is calendar.get("year") and "month" in calendar:
        parts += [calendar[name] for name in ("month", "day") if name in calendar]
        joined = pc.binary_join_element_wise(*map(_text, parts), "-")
    if not any(re.search(r"[1-9].?:|:.?[1-9]", text) for text in first.sample):
        clock, text = _clock(table, first, calendar)
        if clock:
            parts += clock
            joined = pc.binary_join_element_wise(pc.replace_substring_regex(joined, "[T ]00:00.*", ""), text, " ")
    return Timing(parts, Column(" and ".join(part.label for part in parts), joined) if parts[1:] else first)


def _clock(table: Table, date: Column, calendar: dict[str, Column]) -> tuple[list[Column], pa.Array]:
    """The columns that hold the time of day, and it as text."""
    others = [column for column in table.columns if column is not date]
    named = ranked(others, "clock")
    # Where no date comes twice, the time of sunrise or the hour of a peak is just another column.
    repeats = len(set(date.sample)) < len(date.sample)
    following = table.columns[table.columns.index(date) + 1 :][:1] if repeats else []
    for column in (*named, *following):
        if column.mostly(is_clock):
            return [column], _text(column)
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
    """Whether numbers are times although no label says date: 202401 under "month", or a leading epoch count."""
    long = column.mostly(lambda text: is_stamp(text) and abs(float(text)) >= 1e7)
    return role(column.label) in CALENDAR or (column is table.columns[0] and (long or column.label == "1"))


def _text(column: Column) -> pa.Array:
    return column.values.cast(pa.string())
