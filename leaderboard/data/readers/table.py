"""A table's cells before any of them has a meaning."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Number
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from leaderboard.arrays import Rows
from leaderboard.data.notes import Note
from leaderboard.data.readers.options import MAX_ROWS, within_limit
from leaderboard.data.readers.synonyms import key, meaning, role
from leaderboard.errors import InputError
from leaderboard.words import some

_ABSENT = ("", ".", "..", "...", "-", "--", "–", "—", "?", "null", "none", "nan", "nat", "na", "n/a", "n.a.", "nd")
_UNAVAILABLE = (":", "…", "<na>", "\\n", "#n/a", "#n/a n/a", "#nv", "#n/d", "#value!", "#div/0!", "#num!")
MISSING = frozenset(form for text in (*_ABSENT, *_UNAVAILABLE) for form in (text, text.upper(), text.title())) | {
    "NaN",
    "NaT",
}
_MISSING = pa.array(sorted(MISSING))
_SAMPLE = 50
# Marks that set the direction of writing, other kinds of space, and full-width forms.
_UNPLAIN = r"[\p{Cf}\xa0\x{2000}-\x{200a}\x{202f}\x{3000}\x{ff00}-\x{ffef}]"


@dataclass(frozen=True, eq=False)
class Column:
    """Text, or the numbers or times of a typed source. `group` is the series named by a second header row."""

    label: str
    cells: pa.Array
    group: str = ""

    @property
    def is_text(self) -> bool:
        return bool(pa.types.is_string(self.cells.type))

    @cached_property
    def values(self) -> pa.Array:
        """The cells, with null for each that is missing, and text in its plain form."""
        return _plain(self.cells) if self.is_text else self.cells

    @cached_property
    def sample(self) -> list[str]:
        """The first few cells that are not missing, as text."""
        head = Column(self.label, self.cells[: 4 * _SAMPLE]).values.drop_null()
        cells = head if len(head) else self.values.drop_null()
        return [as_text(cell) for cell in cells[:_SAMPLE].to_pylist()]

    def mostly(self, test: Callable[[str], bool]) -> bool:
        """Whether most of the first cells pass a test."""
        first = self.sample[:11]
        return 2 * sum(map(test, first)) > len(first)

    @property
    def present(self) -> NDArray[np.bool_]:
        return np.asarray(self.values.is_valid())


@dataclass(frozen=True)
class Table:
    """Columns of one length. `lines` has each row's number in the file, and `widths` its count of cells."""

    name: str
    columns: Sequence[Column]
    lines: Rows
    notes: Sequence[Note] = ()
    separator: str = ""
    headed: bool = True
    widths: Rows | None = None

    def line(self, row: int | np.integer[Any]) -> str:
        return f"{'line' if self.separator else 'row'} {self.lines[row]}"

    def fault(self, column: Column, row: int | np.integer[Any], problem: str) -> InputError:
        """The error for one cell."""
        cell = column.cells[int(row)].as_py()
        shown = repr("" if cell is None else str(cell).strip()[:60])
        return InputError(f"{self.name}, {self.line(row)}, column {column.label}: {shown} {problem}")

    def named(self, label: str, flag: str) -> Column:
        """The column that a user means."""
        found = [column for column in self.columns if column.label == label]
        found = found or [column for column in self.columns if key(column.label) == key(label)]
        if len(found) != 1:
            count = "more than one column" if found else "no column"
            raise InputError(f"{self.name} has {count} {label!r} for {flag}. Its columns are: {self.labels}.")
        return found[0]

    @property
    def labels(self) -> str:
        return some([column.label for column in self.columns], shown=20)

    def kept(self, rows: NDArray[np.bool_]) -> "Table":
        if rows.all():
            return self
        mask = pa.array(rows)
        columns = [replace(column, cells=column.cells.filter(mask)) for column in self.columns]
        widths = None if self.widths is None else self.widths[rows]
        return replace(self, columns=columns, lines=self.lines[rows], widths=widths)


def ranked(columns: Iterable[Column], name: str) -> list[Column]:
    """The columns whose labels name a role, best first."""
    return sorted((one for one in columns if role(one.label) == name), key=lambda one: meaning(one.label)[1])


def frame_table(frame: pd.DataFrame, name: str) -> Table:
    """A DataFrame's columns, after the levels of its index."""
    within_limit(name, len(frame), MAX_ROWS, "rows")
    columns = []
    for level, label in enumerate(frame.index.names):
        index = frame.index.get_level_values(level)
        if label not in frame.columns and (label is not None or not pd.api.types.is_numeric_dtype(index)):
            columns.append(Column("index" if label is None else str(label), _cells(index.to_series())))
    levels = [[str(label) for label in frame.columns.get_level_values(n)] for n in range(frame.columns.nlevels)]
    labels = max(reversed(levels), key=lambda level: sum(bool(role(label)) for label in level))
    groups = next((level for level in levels if level is not labels), [""] * len(labels))
    for label, group, (_, values) in zip(labels, groups, frame.items(), strict=True):
        columns.append(Column(label.strip() or group, _cells(values), group))
    return Table(name, columns, np.arange(1, len(frame) + 1))


def text_cells(cells: Iterable[Any]) -> pa.Array:
    return pa.array([as_text(cell) for cell in cells], pa.string())


def as_text(cell: Any) -> str:
    """A typed cell as text that cannot be misread: a fraction has an exponent, which no thousands mark has."""
    if isinstance(cell, Number) and not isinstance(cell, int | complex):
        number = float(cell)  # type: ignore[arg-type]
        return str(int(number)) if number.is_integer() else np.format_float_scientific(number)
    return "" if cell is None else str(cell)


def _cells(values: pd.Series) -> pa.Array:
    if isinstance(values.dtype, pd.PeriodDtype):
        values = values.dt.to_timestamp()
    if isinstance(values.dtype, pd.SparseDtype):
        values = values.sparse.to_dense()
    typed = values.dtype.kind in "iuf" or isinstance(values.dtype, pd.DatetimeTZDtype) or values.dtype == "M8[ns]"
    if not typed and pd.api.types.infer_dtype(values) != "string":
        codes, distinct = pd.factorize(values) if values.dtype.kind != "O" else (np.arange(len(values)), values)
        return text_cells(distinct).take(pa.array(codes, mask=codes < 0))
    cells = pa.array(values, from_pandas=True)
    cells = cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
    return cells if typed else cells.cast(pa.string())


def _plain(cells: pa.Array) -> pa.Array:
    is_ascii = pc.all(pc.string_is_ascii(cells), min_count=0).as_py()
    if not is_ascii and pc.any(pc.match_substring_regex(cells, _UNPLAIN)).as_py():
        cells = pc.replace_substring_regex(pc.utf8_normalize(cells, "NFKC"), r"\p{Cf}", "")
    cells = pc.ascii_trim_whitespace(cells)
    absent = pc.is_in(cells, _MISSING)
    return pc.if_else(absent, None, cells) if pc.any(absent).as_py() else cells
