"""Finding the table among a file's first rows: its titles, its header and its first row of data."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate

from leaderboard.data.notes import Note
from leaderboard.data.readers.counters import is_whole
from leaderboard.data.readers.numbers import is_number
from leaderboard.data.readers.synonyms import key, role
from leaderboard.data.readers.table import MISSING
from leaderboard.data.readers.times import is_date, is_stamp
from leaderboard.words import counted

HEAD_ROWS = 300
_COLUMNS_SEARCHED = 40

Cells = Sequence[str]


@dataclass(frozen=True)
class Header:
    """Where the data starts and what its columns are called. `evidence` counts the rows behind it."""

    first_row: int
    labels: list[str]
    groups: list[str]
    headed: bool
    evidence: tuple[bool, int]
    notes: list[Note]


def find_headers(heads: Mapping[str, Sequence[Cells]], labels: Cells = ()) -> dict[str, Header]:
    """The header of each head that has a row with all the `labels`. If none has, of each that has dated rows."""
    named = {name: header for name, head in heads.items() if labels and (header := _labelled_header(head, labels))}
    return named or {name: header for name, head in heads.items() if (header := _dated_header(head))}


def _labelled_header(head: Sequence[Cells], labels: Cells) -> Header | None:
    for first, row in enumerate(head, 1):
        if set(map(key, labels)) <= set(map(key, row)):
            names = [" ".join(cell.split()) or str(n + 1) for n, cell in enumerate(row)]
            return Header(first, names, [""] * len(row), True, (True, len(head) - first), [])
    return None


def _dated_header(head: Sequence[Cells]) -> Header | None:
    """None if no row has a time beside another cell."""
    rows = [[_plain(cell) for cell in row[:_COLUMNS_SEARCHED]] for row in head]
    if not (found := _time_cells(rows)):
        return None
    place, timed, is_dated = found
    valued = [_has_number([*row[:place], *row[place + 1 :]]) for row in rows]
    first = next((n for n in range(len(rows)) if timed[n] and valued[n]), timed.index(True))
    width = Counter(_filled_width(row) for row, dated in zip(head, timed, strict=True) if dated).most_common(1)[0][0]
    # Rows without a value, or with a damaged time, may come first. They are data all the same.
    while first and (timed[first - 1] or not any(rows[first - 1]) or _is_damaged(rows[first - 1], place, width)):
        first -= 1
    labels, groups = _labels([[" ".join(cell.split()) for cell in row] for row in head[:first]], width)
    notes = []
    if skipped := sum(map(any, rows[:first])) - bool(labels) - bool(groups):
        notes.append(Note(f"{counted(skipped, 'line')} above the data, besides the header, skipped."))
    headed = bool(labels)
    size = len(labels) if headed else max(len(row) for row, dated in zip(head, timed, strict=True) if dated)
    labels = [(labels[n] if headed else "") or str(n + 1) for n in range(size)]
    groups = (groups + groups[-1:] * size)[:size] or [""] * size
    return Header(first, labels, groups, headed, (is_dated, sum(timed)), notes)


def _time_cells(rows: Sequence[Cells]) -> tuple[int, list[bool], bool] | None:
    """The column that most likely holds the time, the rows that have one there, and whether they are plain dates."""
    dates, stamps = (_cells_where(test, rows) for test in (is_date, is_stamp))
    # One date in a title does not outweigh a column of epoch counts.
    if 4 * sum(dates[1]) > sum(map(_has_number, rows)):
        return *dates, True
    place, whole = _cells_where(is_whole, rows, slack=1)  # a header may hold whole numbers too
    # A title may hold a number too, but seldom two.
    first = next((n for n, row in enumerate(rows) if whole[n] and sum(map(is_number, row)) > 1), len(rows))
    steps = [is_step and n >= first for n, is_step in enumerate(whole)]
    if sum(steps) > sum(stamps[1]):
        return place, steps, False
    return (*stamps, False) if any(stamps[1]) else None


def _cells_where(test: Callable[[str], bool], rows: Sequence[Cells], slack: int = 0) -> tuple[int, list[bool]]:
    """The first column with the most cells that pass a test, and which of its cells do."""
    places = Counter(place for row in rows if len(row) > 1 for place, cell in enumerate(row) if test(cell))
    best = [place for place, count in places.items() if count >= max(places.values()) - slack]
    place = min(best, default=0) if slack else next(iter(best), 0)
    return place, [len(row) > max(place, 1) and test(row[place]) for row in rows]


def _plain(cell: str) -> str:
    return re.sub("[\u200e\u200f]", "", unicodedata.normalize("NFKC", cell)).strip()


def _has_number(row: Cells) -> bool:
    return any(map(is_number, row))


def _filled_width(row: Cells) -> int:
    return max((place + 1 for place, cell in enumerate(row) if cell.strip()), default=0)


def _is_damaged(row: Cells, place: int, width: int) -> bool:
    """Whether a row is all numbers but for a time that has a digit and is not one."""
    others = [cell for other, cell in enumerate(row) if other != place and cell not in MISSING]
    full = len(row) > place and _filled_width(row) >= min(width, _COLUMNS_SEARCHED)
    return full and row[place][:1].isdigit() and all(map(is_number, others))


def _labels(above: Sequence[Cells], width: int) -> tuple[list[str], list[str]]:
    """The header among the rows above the data, and the row beside it that says whose each column is."""
    wide = [n for n, row in enumerate(above) if _filled_width(row) > 1 and 2 * sum(map(bool, row)) >= width]
    if not wide:
        return [], []
    known = {n: sum(role(cell) not in ("", "series", "group", "counter") for cell in above[n]) for n in wide}
    named = {n: any(cell not in MISSING for cell in above[n]) for n in wide}  # a row of units may be all dashes
    top = max(reversed(wide), key=lambda n: (_filled_width(above[n]) >= width, known[n], named[n]))
    labels = list(above[top])
    if len({label for label in labels if role(label)}) < sum(bool(role(label)) for label in labels):
        for row in (*above[top + 1 : top + 2], *above[max(top - 1, 0) : top]):
            # A merged cell names the columns to its right as well.
            padded = [*row, *[""] * (len(labels) - len(row))]
            groups: list[str] = list(accumulate(padded, lambda left, cell: cell or left, initial=""))[1:]
            pairs = [pair for pair in zip(labels, groups, strict=False) if pair[0]]
            if len(set(pairs)) == len(pairs):
                return labels, groups
    return labels, []
