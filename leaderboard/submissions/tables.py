"""From a table of forecasts to the answers of a grid."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from leaderboard.arrays import Floats, Rows, Times, format_time
from leaderboard.data.readers.numbers import parse_numbers
from leaderboard.data.readers.options import ReadOptions
from leaderboard.data.readers.synonyms import key
from leaderboard.data.readers.table import Column
from leaderboard.data.readers.times import parse_times
from leaderboard.data.series import Series
from leaderboard.data.steps import are_steps
from leaderboard.errors import InputError
from leaderboard.protocol.task import Task
from leaderboard.submissions.checks import check_numbers, offenders, refuse, row_text
from leaderboard.submissions.columns import Layout, names, spellings
from leaderboard.submissions.document import MAX_SEEDS, quoted
from leaderboard.submissions.grid import Grid, SubmittedForecasts
from leaderboard.submissions.scales import SCALES, Scale, as_changes, differs, scales_of, truth


@dataclass(frozen=True)
class _Part:
    """The table's `rows` of one series, with the series' row at which each is issued and at which it aims."""

    series: Series
    rows: Rows
    issued: Rows
    targets: Rows

    def kept(self, mask: np.ndarray) -> "_Part":
        return replace(self, rows=self.rows[mask], issued=self.issued[mask], targets=self.targets[mask])


def table_answers(layout: Layout, grid: Grid, scale: Scale | None, options: ReadOptions) -> SubmittedForecasts:
    """Every row of the grid must stand exactly once. `scale` is what the numbers are, if the user has said."""
    grid.task.require_change("A submission")
    reader = _Reader(layout, grid, options)
    parts = [reader.located(name, rows) for name, rows in _rows_by_series(layout, grid).items()]
    scale = reader.scale(parts, scale or ("levels" if key(layout.values[0].label) == "level" else None))
    answers = SubmittedForecasts(reader.seeds, {part.series.name: reader.arranged(part, scale) for part in parts})
    check_numbers(answers, grid)
    return answers


class _Reader:
    def __init__(self, layout: Layout, grid: Grid, options: ReadOptions) -> None:
        self._layout, self._grid, self._task = layout, grid, grid.task
        numbered = are_steps(next(iter(grid.series.values())).times)
        self._options = options.model_copy(update={"steps": numbered})
        self._values = np.column_stack([self._numbers(column) for column in layout.values])
        self._actual = self._numbers(layout.actual) if layout.actual and layout.actual.present.any() else None
        if layout.actual and self._actual is not None and (empty := np.isnan(self._actual)).any():
            raise layout.table.fault(layout.actual, empty.argmax(), "is not a number.")
        self._horizons = self._whole(layout.horizon) if layout.horizon else None
        time = layout.issued or layout.target
        self._is_indexed = layout.is_nixtla and not numbered and time is not None and _is_counter(time)
        read: Callable[[Column], np.ndarray] = self._whole if self._is_indexed else self._times
        self._issued = read(layout.issued) if layout.issued else None
        self._targets = read(layout.target) if layout.target else None
        seeds = self._whole(layout.seed) if layout.seed else np.zeros(len(self._values), np.intp)
        distinct, self._seed_places = np.unique(seeds, return_inverse=True)
        self.seeds: list[int] = distinct.tolist()
        if len(self.seeds) > MAX_SEEDS:
            raise InputError(f"{layout.table.name} has {len(self.seeds):,} seeds, and the limit is {MAX_SEEDS}.")

    def located(self, name: str, rows: Rows) -> _Part:
        series, origins = self._grid.series[name], self._grid.origins[name]
        if self._is_indexed:
            part = self._anchored(series, rows)
        elif self._issued is None:
            assert self._targets is not None
            aimed = pd.Index(series.times).get_indexer(self._targets[rows])
            refuse(offenders(f"Misdated rows, at no time of {quoted(name)}", rows[aimed < 0], self._line))
            part = self._from_only_origins(series, rows, aimed)
        else:
            index = pd.Index(series.times)
            issued = index.get_indexer(self._issued[rows])
            aimed = None if self._targets is None else index.get_indexer(self._targets[rows])
            targets: Any = aimed if self._horizons is None else issued + self._horizons[rows]
            part = _Part(series, rows, issued, targets)
            if aimed is not None:
                misdated = rows[(issued >= 0) & ((aimed != part.targets) | (aimed < 0))]
                refuse(offenders("Misdated rows, since a horizon counts the series' own rows", misdated, self._line))
        if self._layout.is_nixtla:  # it has as many windows for each series, so some may lie outside the test
            part = part.kept((part.issued < 0) | np.isin(part.issued, origins))
            part = part.kept((part.issued < 0) | (part.targets - part.issued <= max(self._task.horizons)))
        extra = part.rows[~np.isin(part.issued, origins)]
        span = f"{series.when(origins[0])} to {series.when(origins[-1])}"
        refuse(offenders(f"Extra rows, not issued at a test origin of {quoted(name)} ({span})", extra, self._line))
        ahead = part.targets - part.issued
        refuse(offenders(self._other_horizon, part.rows[(ahead < 1) | (ahead > max(self._task.horizons))], self._line))
        return part

    def scale(self, parts: list[_Part], stated: Scale | None) -> Scale:
        """The stated scale, else that of the table's outcomes, else changes. Outcomes must be the suite's."""
        shown: Scale = "changes"
        scales = scales_of(self._task)
        if stated and stated not in scales:
            raise InputError(
                "The series are returns, which have no level. Give their sum over each horizon with --values changes, "
                "or each row's own return with --values steps."
            )
        if self._actual is None and self._layout.is_nixtla:  # those libraries forecast each row's own value
            stated = stated or scales[1]
        if self._actual is not None:
            order = scales[1:] if self._layout.is_nixtla else scales
            wrong = {scale: np.concatenate([self._unlike(part, scale) for part in parts]) for scale in order}
            shown = min(wrong, key=lambda scale: len(wrong[scale]))
            refuse(offenders("Outcomes that are not the suite's, as levels or as changes", wrong[shown], self._line))
        if stated in ("levels", "transformed") and shown != stated and (adjusted := list(self._grid.adjusted)):
            raise InputError(
                f"{quoted(adjusted[0])} is scored with its dividends, so a level may mean its quoted close, a vendor's "
                "adjusted close or the run's own. Give changes: the log of each level over its origin's."
            )
        if stated or shown != "changes" or "levels" not in scales:
            return stated or shown
        # Outcomes beside the forecasts say much, so it then takes a far better fit to doubt them.
        doubt = 1 if self._actual is None else 0.25
        for part in (part for part in parts if len(part.rows)):
            given = self._values[part.rows, 0]
            gaps = [np.abs(given - truth(part.series, self._task, s, part.issued, part.targets)).mean() for s in SCALES]
            if min(gaps[1:3]) < doubt * gaps[0]:
                raise InputError(
                    f"The forecasts of {quoted(part.series.name)} lie nearer to its levels than to its changes. "
                    "Say which they are: --values changes, levels or transformed."
                )
        return shown

    def arranged(self, part: _Part, scale: Scale) -> Floats:
        """The changes: seeds × origins × horizons × columns."""
        name, grid = part.series.name, self._grid
        if scale == "steps":
            grid = replace(grid, task=replace(self._task, horizons=tuple(range(1, max(self._task.horizons) + 1))))
        origins, wanted = grid.origins[name], np.isin(part.targets - part.issued, grid.task.horizons)
        if not self._layout.is_nixtla:  # which gives every step up to the longest horizon
            refuse(offenders(self._other_horizon, part.rows[~wanted], self._line))
        part, shape = part.kept(wanted), (len(self.seeds), len(origins), len(grid.task.horizons))
        horizons = np.searchsorted(grid.task.horizons, part.targets - part.issued)
        issued = np.searchsorted(origins, part.issued)
        places = np.ravel_multi_index((self._seed_places[part.rows], issued, horizons), shape)
        missing = np.argwhere(np.bincount(places, minlength=int(np.prod(shape))).reshape(shape) == 0)
        refuse(
            offenders("Missing rows", missing, lambda place: row_text(grid, name, self.seeds, place)),
            offenders("Duplicate rows", part.rows[pd.Index(places).duplicated()], self._line),
        )
        values = self._values[part.rows[np.argsort(places)]].reshape(*shape, -1)
        return as_changes(values, part.series, self._task, scale, origins)

    def _anchored(self, series: Series, rows: Rows) -> _Part:
        """An integer index may count from anywhere, so its outcomes say which rows it means."""
        offsets: set[int] = set()
        if self._targets is not None and self._actual is not None:
            targets, first = np.unique(self._targets[rows], return_index=True)
            offsets = _offsets(series, self._task, targets, self._actual[rows[first]])
        if len(offsets) != 1 or self._targets is None:
            raise InputError(
                f"ds counts rows, and y fits {'several stretches' if offsets else 'no stretch'} of "
                f"{quoted(series.name)}, as levels or as steps. Use the suite's data, or put dates in ds and cutoff."
            )
        offset = offsets.pop()
        if self._issued is None:
            return self._from_only_origins(series, rows, self._targets[rows] + offset)
        return _Part(series, rows, self._issued[rows] + offset, self._targets[rows] + offset)

    def _from_only_origins(self, series: Series, rows: Rows, targets: Rows) -> _Part:
        """Without a cutoff, a row is issued at the one origin that aims at it. Rows before the test are left out."""
        origins, horizons = self._grid.origins[series.name], np.array(self._task.horizons)
        aims = origins[:, None] + horizons
        if len(np.unique(aims)) < aims.size:
            raise InputError(
                f"{self._layout.table.name} has no cutoff, but the test forecasts some rows of {quoted(series.name)} "
                "from several origins. Add a column cutoff, with the origin of each forecast."
            )
        issued = origins[np.maximum(np.searchsorted(origins, np.arange(len(series))) - 1, 0)]
        issued[aims] = origins[:, None]
        return _Part(series, rows, issued[targets], targets).kept(targets > origins[0])

    def _unlike(self, part: _Part, scale: Scale) -> Rows:
        assert self._actual is not None
        return part.rows[differs(self._actual[part.rows], part.series, self._task, scale, part.issued, part.targets)]

    @property
    def _other_horizon(self) -> str:
        return f"Extra rows, at a horizon other than {', '.join(map(str, self._task.horizons))}"

    def _line(self, row: int) -> str:
        ends = [times[row] for times in (self._issued, self._targets) if times is not None]
        span = " to ".join(format_time(end) if isinstance(end, np.datetime64) else str(end) for end in ends)
        horizon = "" if self._horizons is None else f", horizon {self._horizons[row]}"
        return f"{self._layout.table.line(row)} ({span}{horizon})"

    def _numbers(self, column: Column) -> Floats:
        return parse_numbers(self._layout.table, column, self._options.decimal, [])

    def _whole(self, column: Column) -> np.ndarray:
        numbers = self._numbers(column)
        if not (whole := (numbers % 1 == 0) & (numbers >= 0) & (numbers < 2**31)).all():
            raise self._layout.table.fault(column, whole.argmin(), "is not a whole number from 0 to 2,147,483,647.")
        return numbers.astype(np.intp)

    def _times(self, column: Column) -> Times:
        return parse_times(self._layout.table, column, self._options, []).times


def _rows_by_series(layout: Layout, grid: Grid) -> dict[str, Rows]:
    if layout.series is None and len(grid.series) > 1:
        raise InputError(f"{layout.table.name} needs a column that names each row's series.")
    codes, texts = names(layout.series) if layout.series else (np.zeros(len(layout.table.lines), np.intp), [""])
    if len(texts) == len(grid.series) == 1 and (layout.is_nixtla or not layout.series):
        texts = list(grid.series)  # a lone unique_id is a placeholder, and y shows whose rows they are
    known = {text: name for name in grid.series for text in spellings(name)}
    refuse(
        offenders("Missing series", sorted(grid.series.keys() - {known.get(text) for text in texts}), quoted),
        offenders("Extra series", [text for text in texts if text not in known], quoted),
    )
    rows = pd.Series(codes).groupby(np.array([known[text] for text in texts], dtype=object)[codes]).indices
    return {name: rows[name] for name in grid.series}


def _is_counter(column: Column) -> bool:
    """Whole numbers too short to be dates like 20240131."""
    is_time = pa.types.is_timestamp(column.cells.type)
    return not is_time and all(re.fullmatch(r"[0-9]{1,7}([.,]0*)?", text) for text in column.sample)


def _offsets(series: Series, task: Task, targets: Rows, actual: Floats) -> set[int]:
    """Each shift of a table's row numbers under which its outcomes are the series'."""
    found: set[int] = set()
    for scale in SCALES[1:]:
        offsets = np.arange(1 - targets[0], len(series) - targets[-1])
        for probe in np.linspace(0, len(targets) - 1, 20).astype(int):  # thin them out cheaply first
            rows = targets[probe] + offsets
            offsets = np.delete(offsets, differs(actual[probe], series, task, scale, rows, rows))
        fitting = (n for n in offsets.tolist() if not len(differs(actual, series, task, scale, *[targets + n] * 2)))
        found.update(islice(fitting, 2))
    return found
