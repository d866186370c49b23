"""The DataFrames on which a feature function is audited."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from leaderboard.arrays import Times
from leaderboard.data.series import Series
from leaderboard.data.steps import as_times
from leaderboard.errors import InputError
from leaderboard.suites.loading import Subject, read_subject
from leaderboard.suites.preparing import prepare_series
from leaderboard.suites.settings import Settings
from leaderboard.suites.splitting import first_test_row
from leaderboard.suites.suite import Split, validated

_MIN_ROWS = 20
_OF_MODELS = ("horizons", "transform", "refit_every")
_MENDED = re.compile(r"A missing |without a value")


@dataclass(frozen=True, eq=False)
class Sample:
    """A frame. The function may learn from the rows up to `first`; no later one may be read by an earlier."""

    name: str
    frame: pd.DataFrame
    first: int


def samples(subject: Subject, settings: Settings) -> Iterator[Sample]:
    """Each series, and again with a gap if its table had some: the user's own code would meet those."""
    given = {name: value for name, value in settings.items() if value is not None}
    if misplaced := [name for name in _OF_MODELS if name in given]:
        raise InputError(f"--{misplaced[0].replace('_', '-')} goes with --models, not with --features.")
    start = given.pop("test_start", None)
    split = None if start is None else validated(Split, {"test_start": start}, "options")
    if _is_ready(subject) and given.keys() <= {"covariates"}:
        yield _sample("series", subject, split)
        return
    problem = read_subject(subject, settings)
    for reading in problem.readings.values():
        for series in reading.series:
            first, last = np.searchsorted(series.times, prepare_series(series, problem.suite).times[[0, -1]])
            sample = _sample(series.name, series.to_frame().iloc[first : last + 1], split)
            yield sample
            if any(_MENDED.search(note.text) for note in reading.notes):
                gap, holed = len(sample.frame) - _MIN_ROWS // 2, sample.frame.copy()
                holed.iloc[gap] = np.nan
                yield Sample(f"{series.name}, with a gap like those of its table", holed, gap - 1)


def times_of(frame: pd.DataFrame) -> Times:
    """Of an index of dates, or of step numbers."""
    return as_times(frame.index.tz_localize(None) if isinstance(frame.index, pd.DatetimeIndex) else frame.index)


def _is_ready(subject: Subject) -> bool:
    """Whether it is one series on a time index, which needs no reading."""
    if not (isinstance(subject, pd.DataFrame) and isinstance(subject.index, pd.DatetimeIndex)):
        return False
    labels = {_label(label) for label in subject.columns}
    flat = subject.columns.nlevels == 1 and 0 < len(labels) == len(subject.columns)
    return bool(flat and subject.index.is_unique and not subject.index.hasnans)


def _sample(name: str, frame: pd.DataFrame, split: Split | None) -> Sample:
    frame, first = frame.rename(columns=_label).sort_index(), 0
    # Nullable and Arrow numbers become NumPy's, which can be perturbed and rewritten.
    boxed = [label for label, kind in frame.dtypes.items() if not isinstance(kind, np.dtype) and kind.kind in "fiu"]
    frame = frame.astype(dict.fromkeys(boxed, np.float64))
    if split and len(frame):
        first = first_test_row(Series(name, times_of(frame), np.zeros(len(frame))), split)
    if len(frame) - first < _MIN_ROWS:
        raise InputError(f"{name} has {len(frame) - first} rows to audit, and needs {_MIN_ROWS}.")
    return Sample(name, frame, first)


def _label(label: object) -> str:
    return str(label).strip().lower()
