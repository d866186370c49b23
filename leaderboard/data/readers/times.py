"""A column of times: dates with or without a clock and a UTC offset, epoch counts, spreadsheet serials or steps."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import get_args

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from leaderboard.arrays import Rows, Times, format_time
from leaderboard.data.notes import Note
from leaderboard.data.readers.counters import LEAST_EPOCH, SERIALS, row_numbers
from leaderboard.data.readers.dates import YEARS, Written, in_order, likely_orders, written
from leaderboard.data.readers.options import DateOrder, ReadOptions
from leaderboard.data.readers.synonyms import role
from leaderboard.data.readers.table import Column, Table
from leaderboard.data.steps import are_steps, step_times

_NS = "datetime64[ns]"
_SECOND = 10**9
_DAY = 86_400 * _SECOND
_DATE_AND_CLOCK = r"^(?P<date>[^:]*?)(?:[T ,_]+(?P<clock>[0-9]{1,2}:.*))?$"
_CLOCK = re.compile(
    r"(\d\d?):([0-5]\d)(?::([0-5]\d)(?:[.,](\d+))?)? ?(?:([ap])\.? ?m\b\.?)? ?"
    r"(?:(z|utc|gmt)|[a-z]{2,5}|\w+/\w+)? ?(?:([+-])([012]?\d):?([0-5]\d)?)?(?: ?[(\[].*| utc| [-–] .*:.*)?",
    re.IGNORECASE,
)
_COMPACT = r"^((?:19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01]))[T ]?([01]\d|2[0-4])([0-5]\d)([0-5]\d)?(\D.*)?$"
_COMPACT_HOUR = r"(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d[0-2]\d"
_HALVES = {"am": "오전|上午|午前", "pm": "오후|下午|午後"}  # these stand before the clock
_COUNT = r"-?[0-9]+(\.[0-9]*)?([eE][+-]?[0-9]+)?"
_ORDER_NAMES = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
_NOT_A_TIME = "is not a date from 1678 to 2261, like 2024-01-31 or 2024-01-31 09:30."


@dataclass(frozen=True)
class Stamps:
    """Each row's time on its own clock, and that clock's offset from UTC if the table gives one."""

    local: Times
    offsets: NDArray[np.timedelta64] | None = None

    @cached_property
    def times(self) -> Times:
        """UTC, except that a bar stamped at local midnight stands for that date wherever it is read."""
        if self.offsets is None or (self.local == self.local.astype("datetime64[D]")).all():
            return self.local
        return self.local - self.offsets

    def utc_offsets(self, rows: Rows) -> NDArray[np.timedelta64] | None:
        """What takes these rows' `times` back to their own clock; None if they were left on it."""
        return None if self.offsets is None or self.times is self.local else self.offsets[rows]

    def iso(self, row: int) -> str:
        if are_steps(self.local):
            return format_time(self.local[row])
        text: str = pd.Timestamp(self.local[row]).isoformat()
        if self.offsets is None:
            return text
        minutes = int(self.offsets[row] / np.timedelta64(1, "m"))
        return f"{text}{'-' if minutes < 0 else '+'}{abs(minutes) // 60:02}:{abs(minutes) % 60:02}"


@lru_cache(maxsize=2**12)
def is_date(text: str) -> bool:
    """Whether a cell is shaped like a date that no one would take for a number."""
    parts = re.match(_DATE_AND_CLOCK, re.sub(_COMPACT, r"\1 \2:\3", text)) if len(text) < 80 else None
    if not parts or re.fullmatch(_COUNT, text):
        return False
    return bool(written(parts["date"])) and (not parts["clock"] or is_clock(parts["clock"]))


def is_clock(text: str) -> bool:
    return bool(_CLOCK.fullmatch(text))


def is_stamp(text: str) -> bool:
    """Whether a cell is a number that could be a time: a year, 20240131, a serial or an epoch count."""
    return bool(re.fullmatch(_COUNT, text)) and abs(float(text)) >= 1000


def parse_times(table: Table, column: Column, options: ReadOptions, notes: list[Note]) -> Stamps:
    """The time of every row."""
    if not column.present.all():
        raise table.fault(column, column.present.argmin(), "is not a time, but the row has a value.")
    if pa.types.is_timestamp(column.cells.type) and not options.steps:
        years = np.asarray(pc.year(column.cells))
        if (outside := (years < YEARS.start) | (years >= YEARS.stop)).any():
            raise table.fault(column, outside.argmax(), _NOT_A_TIME)
        return _typed(column.cells)
    if column.is_text and all(re.fullmatch(r"[0-9]+\.0", text) for text in column.sample):
        column = replace(column, cells=pc.replace_substring_regex(column.values, r"\.0$", ""))
    cells = column.values if column.is_text else _whole_if_possible(column.cells).cast(pa.string())
    if (numbers := row_numbers(table, column, cells, options.steps)) is not None:
        notes.append(Note(f"The column {column.label} numbers the steps, so the rows have no dates."))
        return Stamps(step_times(numbers))
    hourly = all(re.fullmatch(_COMPACT_HOUR, text) for text in column.sample)
    if hourly or all(re.match(_COMPACT, text) for text in column.sample):
        cells = pc.binary_join_element_wise(cells, "00", "") if hourly else cells
        cells = pc.replace_substring_regex(cells, _COMPACT, r"\1 \2:\3:\4\5")
        cells = pc.replace_substring_regex(cells, r":(\D|$)", r"\1")
    elif all(re.fullmatch(_COUNT, text) for text in column.sample) and not all(map(written, column.sample)):
        stamps = _counted(table, column, cells, notes)
        if stamps.local.min() > np.datetime64("now") + np.timedelta64(1, "D"):
            raise table.fault(column, 0, _NOT_A_TIME)  # digits of a date, such as 050103, and no count
        return stamps
    try:
        return _typed(cells.cast(pa.timestamp("ns")))
    except pa.ArrowInvalid:
        return _spelled(table, column, cells, options.date_order, notes)


def _whole_if_possible(numbers: pa.Array) -> pa.Array:
    try:
        return numbers.cast(pa.int64())
    except pa.ArrowInvalid:
        return numbers


def _typed(cells: pa.Array) -> Stamps:
    instants = np.asarray(cells.cast(pa.timestamp(cells.type.unit)), dtype=_NS)
    if cells.type.tz is None:
        return Stamps(instants)
    local = np.asarray(cells.to_pandas().dt.tz_localize(None), dtype=_NS)
    return Stamps(local, local - instants)


def _counted(table: Table, column: Column, cells: pa.Array, notes: list[Note]) -> Stamps:
    if not (counts := np.asarray(pc.match_substring_regex(cells, f"^{_COUNT}$"))).all():
        raise table.fault(column, counts.argmin(), _NOT_A_TIME)
    numbers = np.asarray(cells.cast(pa.float64()))
    sizes = np.abs(numbers)
    if np.median(sizes) < LEAST_EPOCH:
        if (outside := (numbers < SERIALS[0]) | (numbers > SERIALS[1])).any():
            raise table.fault(column, outside.argmax(), _NOT_A_TIME)
        notes.append(Note("Times were read as spreadsheet serial numbers, in days since 1899-12-30.", "caution"))
        seconds = np.round(numbers * 86_400).astype("timedelta64[s]")
        return Stamps((np.datetime64("1899-12-30") + seconds).astype(_NS))
    # Row by row, since an archive may move from milliseconds to microseconds. Only near 1970 is a count short.
    unit = np.searchsorted([1e11, 1e14, 1e17], sizes)
    unit = np.where(unit == 0, min(int(np.median(unit)), 1), unit)
    microseconds = np.round(numbers * np.array([1e6, 1e3, 1, 1e-3])[unit])
    if (outside := np.abs(microseconds) > 9.2e15).any():
        raise table.fault(column, outside.argmax(), _NOT_A_TIME)
    notes.append(Note("Times were read as counts since 1970, in UTC."))
    return Stamps(microseconds.astype(np.int64).astype("datetime64[us]").astype(_NS), np.zeros(len(unit), "m8[ns]"))


def _spelled(table: Table, column: Column, cells: pa.Array, order: DateOrder | None, notes: list[Note]) -> Stamps:
    """Each distinct date and each distinct clock is parsed once, so long files cost little more than short ones."""
    if not all(map(str.isascii, column.sample)):
        for half, words in _HALVES.items():
            cells = pc.replace_substring_regex(cells, f"(?:{words}) ?(.*)", rf"\1 {half}")
    parts = pc.extract_regex(cells, _DATE_AND_CLOCK)
    if parts.null_count:
        raise table.fault(column, np.asarray(parts.is_null()).argmax(), _NOT_A_TIME)
    days = _days(table, column, parts.field("date").dictionary_encode(), order, notes)
    clocks = parts.field("clock").dictionary_encode()
    read = np.array([_clock(text) for text in clocks.dictionary.to_pylist()], np.int64)[np.asarray(clocks.indices)]
    since_midnight, offsets, zoned = read.T
    if (since_midnight < 0).any():
        raise table.fault(column, since_midnight.argmin(), _NOT_A_TIME)
    if (unlike := zoned != zoned[0]).any():
        raise table.fault(column, unlike.argmax(), "cannot be placed: only some of the times have a UTC offset.")
    # In 13:00-13:15, what looks like an offset moves with the clock: it is where the row's period ends.
    is_offset = zoned[0] and not (len(pd.unique(offsets)) > 2 and _is_steady((since_midnight + offsets) % _DAY))
    return Stamps(days.astype(_NS) + since_midnight.astype("m8[ns]"), offsets.astype("m8[ns]") if is_offset else None)


def _is_steady(numbers: NDArray[np.int64]) -> bool:
    return bool((numbers == np.median(numbers)).mean() > 0.9)


def _clock(text: str) -> tuple[int, int, bool]:
    """Nanoseconds since midnight (negative if it is no clock), the UTC offset, and whether one is given."""
    found = _CLOCK.fullmatch(text or "0:00")
    if not found or int(found[1]) > (12 if found[5] else 24):
        return -1, 0, False
    hour, minute, second, fraction, half, utc, sign, hours, minutes = found.groups("")
    whole_hours = int(hour) % 12 + 12 * (half.lower() == "p") if half else int(hour)
    seconds = 3600 * whole_hours + 60 * int(minute) + int(second or 0)
    offset = (3600 * int(hours or 0) + 60 * int(minutes or 0)) * (-1 if sign == "-" else 1)
    return seconds * _SECOND + int(fraction[:9].ljust(9, "0")), offset * _SECOND, bool(utc or sign)


def _days(
    table: Table, column: Column, texts: pa.DictionaryArray, stated: DateOrder | None, notes: list[Note]
) -> Times:
    dates, codes = [written(text) for text in texts.dictionary.to_pylist()], np.asarray(texts.indices)
    _refuse_unlike_periods(table, column, dates, codes, stated)
    open_orders = {order for one in dates if one and len(one.orders) > 1 for order in one.orders}
    orders = [stated] if stated else [order for order in get_args(DateOrder) if order in open_orders] or ["ymd"]
    readings = {order: in_order(dates, order) for order in orders}
    whole = {order: days for order, days in readings.items() if not np.isnat(days).any()}
    if not whole:
        best = min(readings, key=lambda order: np.isnat(readings[order]).sum())
        problem = f"is not a date with the {_ORDER_NAMES[best]}." if open_orders else _NOT_A_TIME
        raise table.fault(column, np.isnat(readings[best])[codes].argmax(), problem)
    if "dmy" in whole and all("." in text for text in texts.dictionary.to_pylist()):
        whole.pop("mdy", None)  # between points, the day comes before the month
    chosen, *rivals = likely_orders(whole)
    if differing := [order for order in rivals if (whole[order] != whole[chosen]).any()]:
        row = (whole[chosen] != whole[differing[0]])[codes].argmax()
        choices = " or ".join(f"{whole[order][codes[row]]} (--date-order {order})" for order in [chosen, *differing])
        raise table.fault(column, row, f"is ambiguous, and no other date settles it. Say whether it is {choices}.")
    steps = np.diff(whole[chosen]).astype(int)
    if open_orders and any(one and one.orders == ("ymd",) for one in dates) and steps.min() < 0 < steps.max():
        problem = "is one of several spellings, and the dates are out of order: a spreadsheet may have swapped days"
        row = np.array([one is not None and len(one.orders) > 1 for one in dates])[codes].argmax()
        raise table.fault(column, row, f"{problem} and months. Export the file again with one spelling.")
    if open_orders and not stated:
        by_spacing = any((days != whole[chosen]).any() for days in whole.values())
        reason = ", which alone spaces them evenly; --date-order sets it" if by_spacing else ""
        notes.append(Note(f"Dates were read {_ORDER_NAMES[chosen]}{reason}.", "caution" if by_spacing else "detail"))
    return whole[chosen].take(codes)


def _refuse_unlike_periods(
    table: Table, column: Column, dates: Sequence[Written | None], codes: Rows, stated: DateOrder | None
) -> None:
    """A year's total among months would pass for January, the quarter 2024.2 for February, and 02-Jan for 2002."""
    known = {code: one for code, one in enumerate(dates) if one}
    if len(spans := Counter(one.span for one in known.values())) > 1:
        usual = spans.most_common(1)[0][0]
        code, odd = next((code, one.span) for code, one in known.items() if one.span != usual)
        raise table.fault(column, (codes == code).argmax(), f"is a {odd} among {usual}s. Keep rows of one kind.")
    numbered = [int(one.numbers[1]) for one in known.values() if one.span == "month"]
    says_month = any(map(str.isalpha, column.sample[0])) or "month" in map(role, column.label.split())
    if not (stated or says_month) and len(numbered) > 4 and set(numbered) == {1, 2, 3, 4}:
        raise table.fault(column, 0, "may be a quarter. Write it like 2024Q1, or give --date-order ymd for a month.")
    months = [one.numbers[1] for one in known.values() if one.span == "month" and len(one.numbers[0]) == 2]
    if not stated and months and 2 * sum(a == b for a, b in pairwise(months)) > len(months):
        raise table.fault(column, 0, "seems to lack its year. Add it, or give --date-order ymd if the number is one.")
