"""A run folder on disk.

Tables are named by their content and never change. The manifest points at them and is replaced whole, so
a reader always finds a consistent run.
"""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import ArrayLike

from leaderboard.arrays import Floats, digest
from leaderboard.data.channels import HOLIDAY
from leaderboard.data.series import Series
from leaderboard.disk import write_whole
from leaderboard.errors import InputError
from leaderboard.store.manifest import FORMAT, Manifest, SeriesRecord
from leaderboard.suites.plan import Plan, SeriesPlan
from leaderboard.suites.preparing import with_season

MANIFEST = "manifest.json"
STUDIES = "optuna.db"
EARLIER = "earlier"
_UTC_OFFSET = "time.utc_offset_s"


def locate(path: Path) -> tuple[Path, Path]:
    """The folder and the manifest that a user means: the latest, or one that was set aside."""
    if path.is_file() and path.suffix == ".json":
        return path.parents[1] if path.parent.name == EARLIER else path.parent, path
    if not (path / MANIFEST).is_file():
        raise InputError(f"{path} is not a run folder: it has no {MANIFEST}. `leaderboard evaluate` makes one.")
    return path, path / MANIFEST


def read_manifest(path: Path) -> Manifest:
    try:
        fields = json.loads(path.read_bytes())
        if fields["format"] <= FORMAT:
            return Manifest.model_validate(fields)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{path} is damaged, or is not the manifest of a run. "
            "Move it away and run the evaluation again: finished jobs are kept."
        ) from error
    raise InputError(f"{path} has format {fields['format']}, from a newer leaderboard. Upgrade to open it.")


def write_manifest(folder: Path, manifest: Manifest, name: str = MANIFEST) -> None:
    """For `store.writer` alone, which holds the lock."""
    write_whole(folder / name, manifest.encoded())


def write_table(folder: Path, table: pd.DataFrame) -> str:
    """Store a table, and give its path within the folder."""
    buffer = pa.BufferOutputStream()
    repeated = [label for label in table if label not in ("forecast", "actual")]
    stored = pa.Table.from_pandas(table, preserve_index=False)
    pq.write_table(stored, buffer, compression="zstd", use_dictionary=repeated, write_statistics=False)
    content = buffer.getvalue().to_pybytes()
    name = f"tables/{digest(content)}.parquet"
    if not (folder / name).is_file() or (folder / name).read_bytes() != content:
        write_whole(folder / name, content)
    return name


def read_table(folder: Path, name: str, columns: Sequence[str] | None = None) -> pd.DataFrame:
    """With `columns`, only those of them that it has, and not to be written to."""
    path = folder / name
    content = path.read_bytes() if path.is_file() else b""
    if digest(content) != path.stem:
        raise InputError(f"{path} is missing or damaged. Run the evaluation again to restore it.")
    file = pq.ParquetFile(pa.BufferReader(content))
    found = columns and [label for label in columns if label in file.schema_arrow.names]
    return file.read(found).to_pandas(split_blocks=bool(columns))


def write_series(folder: Path, series: Sequence[Series]) -> str:
    frames = [pd.DataFrame({"series": one.name, "time": one.times, **stored_columns(one)}) for one in series]
    return write_table(folder, pd.concat(frames).astype({"series": "category"}))


def stored_columns(series: Series) -> dict[str, Floats]:
    """The values and channels, and the offsets of a local clock."""
    if series.utc_offsets is None or not (series.season or HOLIDAY in series.channels):  # only they need the clock
        return series.columns
    return series.columns | {_UTC_OFFSET: series.utc_offsets / np.timedelta64(1, "s")}


def from_stored_columns(name: str, times: ArrayLike, columns: pd.DataFrame) -> Series:
    """The inverse of `stored_columns`."""
    channels = {label: columns[label] for label in columns if label not in ("close", _UTC_OFFSET)}
    series = Series.checked(name, times, columns["close"], channels)
    if _UTC_OFFSET not in columns or columns[_UTC_OFFSET].isna().all():
        return series
    return replace(series, utc_offsets=columns[_UTC_OFFSET].to_numpy().astype("m8[s]").astype("m8[ns]"))


def as_recorded(series: Series, record: SeriesRecord, manifest: Manifest) -> Series:
    """The series with the unit and the season that the run chose for it."""
    return with_season(replace(series, unit=record.unit), record.season, max(manifest.task.horizons))


def read_plan(folder: Path, manifest: Manifest) -> Plan:
    """The plan that a run followed, from what it stored."""
    series = read_series(folder, manifest)
    parts = tuple(SeriesPlan(series[one.name], manifest.folds(one)) for one in manifest.series)
    return Plan(manifest.suite, manifest.budget, manifest.task, parts)


def read_series(folder: Path, manifest: Manifest) -> dict[str, Series]:
    frames = dict(list(read_table(folder, manifest.observed).groupby("series", observed=True)))
    series = {}
    for record in manifest.series:
        frame = frames[record.name]
        columns = frame.filter(["close", *record.channels, _UTC_OFFSET])
        series[record.name] = as_recorded(from_stored_columns(record.name, frame["time"], columns), record, manifest)
    return series


def read_quotes(folder: Path, manifest: Manifest) -> dict[str, Series]:
    frames = read_table(folder, manifest.quotes).groupby("series", observed=True) if manifest.quotes else ()
    return {name: Series.checked(name, frame["time"], frame["close"]) for name, frame in frames}
