"""Telling a column that numbers its rows from one of dates that are written in digits."""

import re
from collections.abc import Iterator
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from leaderboard.arrays import MAX_STEP, Rows
from leaderboard.data.readers.dates import YEARS
from leaderboard.data.readers.table import Column, Table

SERIALS = (3_000, 80_000)  # days since 1899-12-30
LEAST_EPOCH = 10**8
_WHOLE = r"[0-9]{1,10}(?:[.,]0{0,2})?"  # 1.000 may be a thousand
_MAX_SLIPS = 10
_LEAP = 10  # usual gaps


def is_whole(text: str) -> bool:
    return bool(re.fullmatch(_WHOLE, text))


def row_numbers(table: Table, column: Column, cells: pa.Array, stated: bool) -> Rows | None:
    """The step of each row. Unless they are `stated` to be steps, None for cells that are meant as dates."""
    if not (stated or column.mostly(is_whole)):
        return None
    whole = np.asarray(pc.match_substring_regex(cells, f"^{_WHOLE}$"))
    digits = pc.replace_substring_regex(cells.filter(pa.array(whole)), "[.,].*", "")
    numbers = np.asarray(digits.cast(pa.int64()))
    if not stated and _are_dates(np.unique(numbers)):
        return None
    whole = whole.copy()
    whole[whole] = numbers <= MAX_STEP
    if not whole.all():
        raise table.fault(column, whole.argmin(), f"is not a step's number: a whole number from 0 to {MAX_STEP:,}.")
    return numbers


def _are_dates(numbers: Rows) -> bool:
    """Whether all are dates of one kind, but for a few slips that lie far from the rest."""
    gaps = np.diff(numbers)
    has_leap = len(gaps) > 0 and gaps.max() > _LEAP * np.quantile(gaps, 0.5, method="lower")
    slips = min(_MAX_SLIPS, len(numbers) // 2) if has_leap else 0
    return any((~fits).sum() <= slips for fits in _as_dates(numbers))


def _as_dates(numbers: Rows) -> Iterator[NDArray[np.bool_]]:
    def within(values: Rows, least: int, most: int) -> NDArray[np.bool_]:
        return (values >= least) & (values <= most)

    years = YEARS[0], YEARS[-1]
    yield within(numbers, *years)
    yield within(numbers, *SERIALS) & (numbers[0] <= (date.today() - date(1899, 12, 29)).days)
    yield numbers >= LEAST_EPOCH
    yield within(numbers // 100, *years) & within(numbers % 100, 1, 53)  # a month or a week
    yield within(numbers // 1000, *years) & within(numbers % 1000, 1, 366)
    yield (numbers > 10_000) & within(numbers // 100 % 100, 1, 12) & within(numbers % 100, 1, 31)  # year, month, day
    yield (numbers > 10**6) & within(numbers % 10_000, 1900, 2100) & (np.ptp(numbers) > 10_000)  # the year last
