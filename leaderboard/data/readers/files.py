"""From a file to its table: delimited text, a workbook or Parquet."""

import csv
import io
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv as arrow_csv
import pyarrow.parquet as pq

from leaderboard.arrays import Rows
from leaderboard.data.notes import Note
from leaderboard.data.readers.headers import HEAD_ROWS, Header, find_headers
from leaderboard.data.readers.options import MAX_BYTES, MAX_ROWS, MAX_WORKBOOK_BYTES, ReadOptions, within_limit
from leaderboard.data.readers.table import Column, Table, as_text, frame_table, text_cells
from leaderboard.data.readers.times import is_date, is_stamp
from leaderboard.errors import InputError, unknown
from leaderboard.words import some

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_PARQUET = (".parquet", ".pq")
_NOT_TABLES = (".zip", ".gz", ".bz2", ".xz", ".7z", ".json", ".pdf", ".pkl")
SUFFIXES = (".csv", ".tsv", ".txt", *_PARQUET, *_WORKBOOKS)
_SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}  # a tie goes to the first
_HEAD_CHARACTERS = 2**21


def file_table(path: Path, options: ReadOptions, labels: Sequence[str] = ()) -> Table:
    """The table of a file, whose suffix gives its format. It is found by a row with the `labels`, or by its dates."""
    suffix, name = path.suffix.lower(), str(path)
    try:
        within_limit(name, path.stat().st_size, MAX_WORKBOOK_BYTES if suffix in _WORKBOOKS else MAX_BYTES, "bytes")
        if suffix in _NOT_TABLES:
            raise InputError(f"{name} is not CSV, TSV, Parquet or Excel. Unpack it, or save it as one of those.")
        if suffix in _WORKBOOKS:
            return _workbook_table(path, options.sheet, labels)
        if suffix in _PARQUET:
            within_limit(name, pq.read_metadata(path).num_rows, MAX_ROWS, "rows")
            return frame_table(pd.read_parquet(path), name)
        return text_table(path.read_text(encoding=options.encoding), name, labels)
    except UnicodeError:
        raise InputError(
            f"{name} is not {options.encoding.removesuffix('-sig').upper()} text. Save it as CSV UTF-8, "
            "or name its encoding, as in --encoding cp1252 or --encoding utf-16."
        ) from None
    except (OSError, LookupError, pa.ArrowException) as error:
        raise InputError(f"Cannot read {name}: {getattr(error, 'strerror', None) or error}.") from error


def text_table(text: str, name: str, labels: Sequence[str] = ()) -> Table:
    """Delimited text. The separator is the one under which the most rows have a time."""
    within_limit(name, text.count("\n") - 1, MAX_ROWS, "rows")
    head = list(islice(io.StringIO(text[:_HEAD_CHARACTERS]), HEAD_ROWS))
    splits = {mark: _split(head, mark) for mark in _SEPARATORS}
    found = find_headers({mark: rows for mark, (rows, _) in splits.items()}, labels)
    if len(found) > 1:
        found.pop(" ", None)  # dates and titles hold spaces too
    if not found:
        raise _no_table(name, head)
    separator = max(found, key=lambda mark: found[mark].evidence)
    header = found[separator]
    above = splits[separator][1][header.first_row]
    if not (body := text[sum(map(len, head[:above])) :]):
        raise InputError(f"{name} has no rows of data.")
    if separator == " ":
        body = re.sub(r"(?m)^ +| +$|(?<= ) +", "", body)
    elif any(f'{separator} "' in line for line in head):
        body = body.replace(f'{separator} "', f'{separator}"')
    cells, widths = _parsed(body.encode(), separator, len(header.labels), name, above)
    lines = np.arange(len(widths)) + above + 1
    notes = [Note(f"Cells are separated by {_SEPARATORS[separator]}."), *header.notes]
    return Table(name, _columns(header, cells), lines, notes, separator, header.headed, widths)


def _split(lines: Sequence[str], separator: str) -> tuple[list[list[str]], list[int]]:
    """Rows of cells, and the number of lines above each: a quoted cell may hold several."""
    reader = csv.reader((line.strip(" \n") + "\n" for line in lines), delimiter=separator, skipinitialspace=True)
    rows, above = [], [0]
    with suppress(csv.Error):  # under the wrong separator, a whole wide line is one cell too long to hold
        for row in reader:
            rows.append(row)
            above.append(reader.line_num)
    return rows, above


def _columns(header: Header, cells: Sequence[pa.Array]) -> list[Column]:
    return [Column(*column) for column in zip(header.labels, cells, header.groups, strict=True)]


def _parsed(body: bytes, separator: str, width: int, name: str, above: int) -> tuple[list[pa.Array], Rows]:
    """Every line's cells as text, and how many it had. A line that is too short is padded."""
    names = [str(place) for place in range(width)]
    ragged: dict[int, str] = {}

    def set_aside(row: Any) -> str:
        ragged[row.number - 1] = row.text
        return "skip"

    table = arrow_csv.read_csv(
        pa.BufferReader(body),
        arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=max(2**22, 2**13 * width)),
        arrow_csv.ParseOptions(
            delimiter=separator, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=set_aside
        ),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )
    widths = np.full(len(table) + len(ragged), width)
    if body.count(b'"') % 2 and len(widths) < body.count(b"\n"):
        raise InputError(f"{name} has a quotation mark that is never closed, and would swallow the lines after it.")
    if ragged:
        rows = []
        for row, line in ragged.items():
            cells = next(iter(_split([line], separator)[0]), [])
            if any(map(str.strip, cells[width:])) and any(is_date(cell) or is_stamp(cell) for cell in cells):
                raise InputError(
                    f"{name}, line {row + above + 1}, has {len(cells)} cells for {width} columns. "
                    f"Put quotes around any cell that holds {_SEPARATORS[separator]}."
                )
            widths[row] = len(cells)
            rows.append((cells + [""] * width)[:width])
        padded = pa.table([text_cells(cells) for cells in zip(*rows, strict=True)], names)
        places = np.concatenate([np.delete(np.arange(len(widths)), list(ragged)), list(ragged)])
        table = pa.concat_tables([table, padded]).take(np.argsort(places))
    return [column.combine_chunks() for column in table.columns], widths


def _workbook_table(path: Path, sheet: str | None, labels: Sequence[str]) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(path) as workbook:
            if sheet is not None and sheet not in workbook.sheet_names:
                raise unknown(f"sheet of {path} named", sheet, workbook.sheet_names)
            names = workbook.sheet_names if sheet is None else [sheet]
            sheets = {name: workbook.get_sheet_by_name(name, load_merged_cells=False) for name in names}
            grids = {name: cells.to_python(skip_empty_area=False) for name, cells in sheets.items()}
    except CalamineError as error:
        raise InputError(f"Cannot read {path} as a workbook: {error}. If it is text, rename it to .csv.") from error
    heads = {name: [list(map(as_text, row)) for row in grid[:HEAD_ROWS]] for name, grid in grids.items()}
    found = find_headers(heads, labels)
    if not found:
        raise _no_table(str(path), [", ".join(row) for head in heads.values() for row in head])
    # A cover sheet may have a date or two.
    tables = [name for name, header in found.items() if header.evidence[1] > 5] or list(found)
    if len(tables) > 1:
        raise InputError(f"{path} has a table on each of the sheets {some(tables)}. Choose one with --sheet.")
    header = found[tables[0]]
    if not (rows := grids[tables[0]][header.first_row :]):
        raise InputError(f"{path} has no rows of data.")
    columns = _columns(header, [text_cells(cells) for cells in zip(*rows, strict=True)])
    notes = [Note(f"The table is on the sheet {tables[0]}."), *header.notes]
    return Table(str(path), columns, np.arange(len(rows)) + header.first_row + 1, notes, headed=header.headed)


def _no_table(name: str, head: Sequence[str]) -> InputError:
    lines = [line.strip() for line in head if line.strip()]
    if len(lines) < 2:
        return InputError(f"{name} has no rows of data.")
    return InputError(
        f"{name} has no column of dates, like 2024-01-31, or of steps 1, 2, 3, beside a column of values. "
        f"It begins {lines[0][:80]!r}, then {lines[1][:80]!r}."
    )
