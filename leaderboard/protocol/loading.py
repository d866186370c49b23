"""From what the user points at to a suite and its series."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from leaderboard.data.reader import read_file, read_frame
from leaderboard.data.series import Series
from leaderboard.data.sources import fetch
from leaderboard.errors import InputError
from leaderboard.protocol.suite import SeriesSpec, Suite, load_suite, parse_suite, suite_name

Table: TypeAlias = pd.DataFrame | pd.Series | Series | str | Path
Subject: TypeAlias = Suite | Table | Sequence[Table] | Mapping[str, Table]


def load_subject(subject: Subject, data_dir: Path | None = None) -> tuple[Suite, list[Series]]:
    """A suite (itself, its name or its TOML file), or tables and data files to make one from."""
    if isinstance(subject, str | Path) and Path(subject).suffix.lower() in ("", ".toml"):
        subject = load_suite(subject)
    if isinstance(subject, Suite):
        return subject, [_series_of(spec, data_dir) for spec in subject.series]
    if data_dir:
        raise InputError("A data folder holds the series of a suite; it cannot be combined with data files.")
    if isinstance(subject, Mapping):
        series = [_read(table, str(name)) for name, table in subject.items()]
    else:
        series = [_read(table) for table in (subject if isinstance(subject, list | tuple) else [subject])]
    names = [one.name for one in series]
    name = "+".join(names[:3]) + (f"+{len(names) - 3}" if len(names) > 3 else "")
    return parse_suite({"name": suite_name(name), "series": [{"name": name} for name in names]}, "data"), series


def _read(table: Table, name: str | None = None) -> Series:
    if isinstance(table, Series):
        return Series.checked(name or table.name, table.times, table.values, table.channels)
    if isinstance(table, pd.Series):
        return read_frame(table.to_frame("close"), name or str(table.name or "series"))
    if isinstance(table, pd.DataFrame):
        return read_frame(table, name or "series")
    if isinstance(table, str | Path):
        return read_file(Path(table), name)
    raise InputError(f"Expected a suite, a file or a DataFrame, but got a {type(table).__name__}.")


def _series_of(spec: SeriesSpec, data_dir: Path | None) -> Series:
    if data_dir:
        return read_file(data_dir / f"{spec.name}.csv", spec.name)
    if spec.file:
        return read_file(spec.file, spec.name)
    if spec.source:
        return fetch(spec.source, spec.name)
    raise InputError(f"The series {spec.name} has no file or source. Put {spec.name}.csv in a --data-dir.")
