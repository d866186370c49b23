"""A Date,Open,High,Low,Close,Volume table, from a CSV file or a DataFrame."""

from pathlib import Path

import numpy as np
import pandas as pd

from leaderboard.arrays import Floats, Times
from leaderboard.data.series import BAR_CHANNELS, Series
from leaderboard.errors import InputError

_TIME_LABELS = ("date", "datetime", "time", "timestamp")


def read_file(path: Path, name: str | None = None) -> Series:
    """Read a CSV file. The series is named after it unless `name` is given."""
    try:
        frame = pd.read_csv(path, encoding="utf-8-sig", dtype=str, skipinitialspace=True)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {path}: {error}") from error
    return read_frame(frame, name or path.stem)


def read_frame(frame: pd.DataFrame, name: str) -> Series:
    """Read a table with a close, and with its times in a column or in the index."""
    if isinstance(frame.index, pd.DatetimeIndex):
        frame = frame.rename_axis("date").reset_index()
    frame = frame.rename(columns=lambda label: str(label).strip().lower()).dropna(how="all")
    time = next((label for label in _TIME_LABELS if label in frame), None)
    if time is None or "close" not in frame:
        raise InputError(f"{name} needs the columns Date and Close, but has: {', '.join(frame.columns)}.")
    frame = frame[frame["close"].notna()]
    times = _times(frame[time], name)
    order = np.argsort(times, kind="stable")
    channels = {label: _numbers(frame[label], name)[order] for label in BAR_CHANNELS if label in frame}
    return Series.checked(name, times[order], _numbers(frame["close"], name)[order], channels)


def _times(column: pd.Series, name: str) -> Times:
    times = pd.to_datetime(column, format="ISO8601", utc=True, errors="coerce")
    if times.isna().any():
        raise InputError(f"{name}: {column[times.isna()].iloc[0]!r} is not a date like 2024-01-31.")
    return np.asarray(times.dt.tz_localize(None), dtype="datetime64[ns]")


def _numbers(column: pd.Series, name: str) -> Floats:
    try:
        return np.asarray(column, dtype=np.float64)
    except ValueError as error:
        raise InputError(f"{name}, column {column.name}: {error}.") from error
