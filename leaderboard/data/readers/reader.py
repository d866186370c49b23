"""The one reader: from a file or a DataFrame to validated series."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from leaderboard.arrays import Floats, Rows, Times, format_time
from leaderboard.data.notes import Note, Reading
from leaderboard.data.readers.columns import Roles, find_values
from leaderboard.data.readers.counters import is_whole
from leaderboard.data.readers.covariates import parse_covariate
from leaderboard.data.readers.files import file_table
from leaderboard.data.readers.long_form import find_names, rows_by_name, stated_names
from leaderboard.data.readers.numbers import parse_columns
from leaderboard.data.readers.options import MAX_SERIES, ReadOptions, within_limit
from leaderboard.data.readers.synonyms import key
from leaderboard.data.readers.table import Column, Table, as_text, frame_table
from leaderboard.data.readers.time_columns import Timing, find_timing, refuse_second_dates
from leaderboard.data.readers.times import is_date, parse_times
from leaderboard.data.series import BAR_CHANNELS, Series
from leaderboard.errors import InputError
from leaderboard.words import counted, some

_UNAIDED = ReadOptions()
_MAX_FOOTER_ROWS = 10
_MIN_COMPARED = 20
_TALLIES = {
    "newest first": Note("Rows run newest first, and were reversed."),
    "unordered": Note("Rows were not in time order, and were sorted.", "caution"),
    "repeated": Note("Duplicate times: {} dropped for repeating another row exactly."),
    "conflicting": Note("Duplicate times: {} dropped as --duplicates asks.", "caution"),
    "no price": Note("A missing open, high or low is that row's close, in {}."),
    "no volume": Note("A missing volume is 0, in {}."),
    "adjusted": Note("Prices are adjusted for dividends and splits, forwards from the first close."),
}


@dataclass(frozen=True)
class _Layout:
    """The part that each column plays. `naming` is None while it is yet to be found from the rows."""

    timing: Timing
    sides: Mapping[str, Roles]
    extras: Mapping[str, Column]
    naming: Sequence[Column] | None


def read_file(
    path: Path, name: str | None = None, options: ReadOptions = _UNAIDED, covariates: Sequence[str] = ()
) -> Reading:
    """Read a file. A lone series is named after it, unless `name` is given."""
    return read_table(file_table(path, options), name or path.stem, options, covariates)


def read_frame(
    frame: pd.DataFrame | pd.Series, name: str, options: ReadOptions = _UNAIDED, covariates: Sequence[str] = ()
) -> Reading:
    """Read a DataFrame, whose times may be in its index."""
    frame = frame.to_frame("close") if isinstance(frame, pd.Series) else frame
    return read_table(frame_table(frame, name), name, options, covariates)


def read_table(table: Table, name: str, options: ReadOptions = _UNAIDED, covariates: Sequence[str] = ()) -> Reading:
    """Beyond the time, the value and the bar, only the columns named as `covariates` are parsed."""
    if not len(table.lines):
        raise InputError(f"{table.name} has no rows of data.")
    notes = list(table.notes)
    timing = find_timing(table, options)
    extras = {label: table.named(label, "--covariates") for label in covariates}
    naming = stated_names(table, options.series_column)
    sides = find_values(table, {*timing.parts, *extras.values(), *naming}, options, notes)
    within_limit(table.name, len(sides), MAX_SERIES, "series")
    if not options.time_column:
        refuse_second_dates(table, timing, {roles["close"] for roles in sides.values()})
    layout = _Layout(timing, sides, extras, naming if options.series_column else None)
    reading, layout = _read_rows(table, layout, name, options, notes)
    if extras and not all(roles["close"].present.all() for roles in sides.values()):
        with suppress(InputError):  # rows without a value need not be sound, and a model that needs them says so
            return replace(reading, coming=_coming(table, layout, name, options, reading.series))
    return reading


def _read_rows(
    table: Table, layout: _Layout, name: str, options: ReadOptions, notes: list[Note]
) -> tuple[Reading, _Layout]:
    timing, sides, extras, naming = layout.timing, layout.sides, layout.extras, layout.naming or []
    used = {*timing.parts, *naming, *extras.values(), *(one for roles in sides.values() for one in roles.values())}

    # From here on, only the rows with a value: the others need not even have a time.
    table, moved = _with_values(table, timing, [roles["close"] for roles in sides.values()], notes)
    used = {moved[column] for column in used}
    _refuse_short_lines(table, used)
    stamps = parse_times(table, moved[timing.joined], options, notes)
    times = stamps.times
    naming = [moved[column] for column in naming]
    if layout.naming is None:
        first = moved[next(iter(sides.values()))["close"]]
        naming = find_names(table, used, times, lambda: parse_columns(table, [first], options.decimal, [])[first])
        layout = replace(layout, naming=[column for column, kept in moved.items() if kept in naming])
    stacks = rows_by_name(table, naming, times)
    within_limit(table.name, len(stacks) * len(sides), MAX_SERIES, "series")
    notes.extend(_described(table, timing, {side: {**roles, **extras} for side, roles in sides.items()}, naming, used))
    names = {(stack, side): _name(stack, side, len(stacks), len(sides)) for stack in stacks for side in sides}
    wanted = _selected(table, names, options.series)

    series, spans, quotes, tally = [], {}, {}, Counter[str]()
    needed = dict.fromkeys(moved[column] for _, side in wanted for column in sides[side].values())
    numbers = parse_columns(table, list(needed), options.decimal, notes)
    covariates = [parse_covariate(table, label, moved[one], options.decimal, notes) for label, one in extras.items()]
    for (stack, side), label in wanted.items():
        columns = {role: numbers[moved[column]] for role, column in sides[side].items()}
        rows = stacks[stack][~np.isnan(columns["close"][stacks[stack]])]
        if not rows.size:
            notes.append(Note(f"{label} has no values, and was left out.", "caution"))
            continue
        compared = columns | {covariate.name: covariate.numbers for covariate in covariates}
        rows = _in_time_order(table, rows, times, compared, options.duplicates, tally)
        own = {role: all[rows] for role, all in columns.items()}
        for covariate in covariates:
            own |= covariate.channels(rows)
        one = _series(label or name, times[rows], own, tally)
        series.append(replace(one, utc_offsets=stamps.utc_offsets(rows), column=sides[side]["close"].label))
        spans[label or name] = (stamps.iso(rows[0]), stamps.iso(rows[-1]))
        if "adjusted" in columns:
            quotes[label or name] = Series(label or name, series[-1].times, columns["close"][rows])
    if not series:
        raise InputError(f"{table.name} has no row with a value.")
    notes += [Note(note.text.format(counted(tally[k], "row")), note.kind) for k, note in _TALLIES.items() if tally[k]]
    return Reading(series, list(dict.fromkeys(notes)), spans, quotes), layout


def _coming(
    table: Table, layout: _Layout, name: str, options: ReadOptions, observed: Sequence[Series]
) -> dict[str, Series]:
    """The rows after each series' last value, found by reading the table as if every time had one."""
    time = layout.timing.parts[0]
    headers = np.asarray(pc.equal(time.values.cast(pa.string()), time.label).fill_null(False)) & table.headed
    timed = time.present & ~headers
    filler = Column("", pa.array(np.zeros(len(timed)), mask=~timed))
    filled = replace(table, columns=[*table.columns, filler], widths=None)
    layout = replace(layout, sides={side: {"close": filler} for side in layout.sides})
    whole = _read_rows(filled, layout, name, options.model_copy(update={"duplicates": "last"}), [])[0].series
    ends = {one.name: one.times[-1] for one in observed}
    later = (one.cut(one.rows_until(ends[one.name]), len(one)) for one in whole if one.name in ends)
    return {one.name: one for one in later if len(one)}


def _with_values(
    table: Table, timing: Timing, values: Sequence[Column], notes: list[Note]
) -> tuple[Table, dict[Column, Column]]:
    """The table without empty rows, repeated headers and a footer, and where each column went."""
    time = timing.parts[0]
    keep = np.logical_or.reduce([column.present for column in values])
    if empty := int((~keep & time.present).sum()):
        notes.append(Note(f"{counted(empty, 'row')} without a value dropped; nothing was filled in."))
    if time.is_text and table.headed:
        headers = np.asarray(pc.equal(time.values, time.label).fill_null(False))
        for column in values if headers.any() else ():
            for row in np.flatnonzero(headers & column.present):
                if key(as_text(column.values[int(row)].as_py())) != key(column.label):
                    raise table.fault(column, row, "starts a table with other columns. Give each table its own file.")
        keep &= ~headers
    for row in np.flatnonzero(keep)[::-1][:_MAX_FOOTER_ROWS]:
        text = as_text(time.values[int(row)].as_py())
        # What starts with a digit is a damaged time and an error, not a total or a credit.
        if (text.lstrip("-")[:1].isdigit() and not _sums_steps(table, row, text)) or is_date(text):
            break
        keep[row] = False
        notes.append(Note(f"The footer on {table.line(row)} was skipped."))
    if not keep.any():
        raise InputError(f"{table.name} has no row with a time and a value in {some([one.label for one in values])}.")
    kept = table.kept(keep)
    moved = dict(zip(table.columns, kept.columns, strict=True))
    moved.setdefault(timing.joined, Column(timing.joined.label, timing.joined.cells.filter(pa.array(keep))))
    return kept, moved


def _sums_steps(table: Table, row: int, time: str) -> bool:
    """A spreadsheet's total adds up the step numbers too. A series named Total has more rows than one."""
    cells = table.columns[0].cells
    is_total = key(as_text(cells[int(row)].as_py())) in ("total", "sum", "grandtotal")
    return is_total and is_whole(time) and pc.sum(pc.equal(cells, cells[int(row)])).as_py() == 1


def _refuse_short_lines(table: Table, used: set[Column]) -> None:
    """A line that was cut off may end in part of a number, and one that lost a cell has the rest out of place."""
    needed = max(place + 1 for place, column in enumerate(table.columns) if column in used)
    if table.widths is not None and (short := table.widths < needed).any():
        row = short.argmax()
        raise InputError(f"{table.name}, {table.line(row)}, has {table.widths[row]} cells, but needs {needed}.")


def _described(
    table: Table, timing: Timing, sides: Mapping[str, Roles], naming: Sequence[Column], used: set[Column]
) -> list[Note]:
    roles = {"time": timing.joined.label}
    if naming:
        roles["series"] = " and ".join(column.label for column in naming)
    for role in dict.fromkeys(role for side in sides.values() for role in ("close", *side)):
        labels = dict.fromkeys(side[role].label for side in sides.values() if role in side)
        roles["value" if role == "close" else role] = some(list(labels), shown=4)
    lead = "Columns" if table.headed else "There is no header. Columns by number"
    notes = [Note(f"{lead}: {'; '.join(f'{role} = {label}' for role, label in roles.items()).rstrip('.')}.")]
    if unused := [one.label for one in table.columns if one not in used and one not in naming and one.sample]:
        notes.append(Note(f"Not read, unless named with --covariates: {some(list(dict.fromkeys(unused)))}."))
    return notes


def _name(stack: str, side: str, stacks: int, sides: int) -> str:
    """Only what tells a series from the table's others: nothing, if it is alone."""
    return "/".join(part for part, count in [(stack, stacks), (side, sides)] if count > 1)


def _selected(table: Table, names: dict[tuple[str, str], str], asked: Sequence[str]) -> dict[tuple[str, str], str]:
    if not asked:
        return names
    exact = {label or "".join(place): place for place, label in names.items()}
    loose = {key(label): place for label, place in exact.items()}
    places = [exact.get(label) or loose.get(key(label)) for label in asked]
    if None in places:
        known = some([label for label in exact if label]) or "one series, without a name"
        raise InputError(f"{table.name} has no series {asked[places.index(None)]!r}. It has: {known}.")
    return {place: names[place] for place in places if place}


def _in_time_order(
    table: Table, rows: Rows, times: Times, columns: Mapping[str, Floats], keep: str | None, tally: Counter[str]
) -> Rows:
    """One row for each time, oldest first."""
    steps = np.diff(times[rows]).astype(np.int64)
    if (steps > 0).all():
        return rows
    if (steps < 0).any():
        tally["unordered" if (steps > 0).any() else "newest first"] += 1
    rows = rows[np.argsort(times[rows], kind="stable")]
    again = times[rows[1:]] == times[rows[:-1]]
    earlier, later = rows[:-1][again], rows[1:][again]
    same = [(one[earlier] == one[later]) | (np.isnan(one[earlier]) & np.isnan(one[later])) for one in columns.values()]
    differ = ~np.logical_and.reduce(same)
    if differ.any() and not keep:
        first, second = earlier[differ][0], later[differ][0]
        raise InputError(
            f"{table.name} has the duplicate time {format_time(times[first])}, with different values, on "
            f"{table.line(first)} and {table.line(second)}. If a column names each row's series, give it as "
            "--series-column; otherwise choose with --duplicates first or --duplicates last."
        )
    tally.update({"conflicting": int(differ.sum()), "repeated": int((~differ).sum())})
    return np.delete(rows, np.flatnonzero(again) + (keep != "last"))


def _series(name: str, times: Times, columns: dict[str, Floats], tally: Counter[str]) -> Series:
    """Fill a bar's gaps from its own row, and carry dividends and splits forwards."""
    close = columns.pop("close")
    factor = _adjustment(name, close, columns.pop("adjusted")) if "adjusted" in columns else np.ones(len(close))
    tally["adjusted"] += bool((factor != 1).any())
    prices = [label for label in BAR_CHANNELS if label != "volume" and label in columns]
    tally["no price"] += int(np.logical_or.reduce([np.isnan(columns[label]) for label in prices]).sum())
    for label in prices:
        columns[label] = np.where(np.isnan(columns[label]), close, columns[label]) * factor
    if "volume" in columns:
        tally["no volume"] += int(np.isnan(columns["volume"]).sum())
        columns["volume"] = np.nan_to_num(columns["volume"])
    order = [*(label for label in BAR_CHANNELS if label in columns), *columns]
    return Series.checked(name, times, close * factor, {label: columns[label] for label in order})


def _adjustment(name: str, close: Floats, adjusted: Floats) -> Floats:
    """What turns each raw price into a total return from the first row.

    A vendor scales every earlier row when a dividend is paid, so the level of an adjusted close tells of later
    dividends. Its ratio to the first row's does not.
    """
    known = (close > 0) & (adjusted > 0)
    if not known.any():
        return np.ones(len(close))
    ratios = adjusted[known] / close[known]
    # A true ratio rests between dividends. That of a factor, a flag or a seasonal adjustment moves with the close.
    steps = np.abs(np.diff(np.log([ratios, close[known]])))
    if len(ratios) > _MIN_COMPARED and np.median(steps[0]) > 0.9 * np.median(steps[1]) > 0:
        raise InputError(f"The adjusted column of {name} does not follow its close. Choose one with --value-column.")
    return np.asarray((ratios / ratios[0])[np.maximum(np.cumsum(known) - 1, 0)])
