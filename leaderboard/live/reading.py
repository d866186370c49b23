"""Reading newer data as a run read its own."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from leaderboard.data.notes import Reading
from leaderboard.data.readers.options import ReadOptions
from leaderboard.data.readers.reader import read_file, read_frame
from leaderboard.data.readers.synonyms import key
from leaderboard.data.series import Series
from leaderboard.data.steps import are_steps
from leaderboard.errors import InputError, unknown
from leaderboard.suites.loading import Table, named_tables, read_subject
from leaderboard.suites.suite import Covariate, SeriesSpec, Suite, validated
from leaderboard.words import some

Data: TypeAlias = Table | Sequence[Table] | Mapping[str, Table]
Reader: TypeAlias = Callable[[SeriesSpec], Reading]


@dataclass(frozen=True)
class NewData:
    """Rows of one of the run's series, as they were read."""

    series: Series
    where: str
    in_utc: bool
    quotes: Series | None  # if it is adjusted for dividends, so that its level depends on the row at which it starts
    cautions: Sequence[str] = ()
    coming: Series | None = None  # the covariates of the rows past the last value


def from_tables(
    suite: Suite, names: Sequence[str], data: Data, options: Mapping[str, Any], left_out: Sequence[str] = ()
) -> Iterator[NewData]:
    """Files or DataFrames. Where the run has several, each is known by its name or by the series in it."""
    specs, known = _specs(suite, options), [*names, *left_out]
    for label, table in named_tables(data):
        where = str(table) if isinstance(table, str | Path) else f"The table {label}"
        own = [spec for spec in specs if label == spec.name or (spec.file and label == spec.file.stem)]
        spec = next(iter(own or [spec for spec in specs if key(spec.name) == key(label)]), specs[0])
        alike = [name for name in known if name == label] or [name for name in known if key(name) == key(label)]
        name = known[0] if len(known) == 1 else spec.name if own else next(iter(alike), label)
        yield from _new_tables(partial(_read, table, name, suite.covariates), spec, suite, names, where, left_out)


def from_suite(
    suite: Suite,
    names: Sequence[str],
    folder: str | Path | None,
    end: datetime | None,
    options: Mapping[str, Any],
    left_out: Sequence[str] = (),
) -> Iterator[NewData]:
    """The suite's own files and sources, or those that a folder has in their place."""
    specs = _specs(suite, options)
    if not folder and (lost := [spec.name for spec in specs if not (spec.file or spec.source)]):
        raise InputError(f"The run does not know a file or a source of {some(lost)}. Give the rows with --data.")

    def read(spec: SeriesSpec) -> Reading:
        alone = suite.model_copy(update={"series": (spec,), "end": end})
        return read_subject(alone, {"data_dir": folder}).readings[spec.name]

    for spec in specs:
        yield from _new_tables(read, spec, suite, names, str(folder or spec.file or spec.source), left_out)


def _specs(suite: Suite, options: Mapping[str, Any]) -> tuple[SeriesSpec, ...]:
    if strange := options.keys() - ReadOptions.model_fields.keys():
        raise unknown("setting", min(strange), ReadOptions.model_fields)
    given = {name: value for name, value in options.items() if value is not None}
    return tuple(validated(SeriesSpec, spec.model_dump() | given, "options") for spec in suite.series)


def _read(table: Table, name: str, covariates: Sequence[Covariate], spec: SeriesSpec) -> Reading:
    labels = [covariate.name for covariate in covariates]
    if isinstance(table, str | Path):
        return read_file(Path(table), name, spec, labels)
    return read_frame(table.to_frame() if isinstance(table, Series) else table, name, spec, labels)


def _new_tables(
    read: Reader, spec: SeriesSpec, suite: Suite, names: Sequence[str], where: str, left_out: Sequence[str]
) -> Iterator[NewData]:
    reading = read(spec)
    if not any(series.name in names or series.name in left_out for series in reading.series):
        raise InputError(
            f"{where} holds {some([series.name for series in reading.series])}, and the run has {some(names)}. "
            "Name each file after its series."
        )
    cautions = [f"{where}: {note.text}" for note in reading.notes if note.kind == "caution"]
    for series in reading.series:
        if series.name in names:
            span = None if are_steps(series.times) else reading.spans.get(series.name)
            in_utc = span is not None and pd.Timestamp(span[1]).tz is not None
            quotes, coming = reading.quotes.get(series.name), reading.coming.get(series.name)
            yield NewData(series, where, in_utc, quotes, cautions, coming)
