"""Dividing a series into validation and test folds."""

from collections.abc import Sequence
from datetime import datetime
from itertools import pairwise

import numpy as np

from leaderboard.arrays import format_time
from leaderboard.data.series import Series
from leaderboard.errors import InputError
from leaderboard.protocol.fold import Cutoff, Fold
from leaderboard.suites.fields import CALENDAR_UNITS
from leaderboard.suites.suite import Split


def first_test_row(series: Series, split: Split) -> int:
    """Where the test period of a series starts: at row 0 if the series starts within it."""
    row = len(series) - count_test_rows(series, split)
    if row >= len(series):
        raise _nothing_to("test", series, split)
    return row


def earliest_test(all_series: Sequence[Series], split: Split) -> Cutoff:
    """Before which every choice is made: one study, and one transform, serve all the series."""
    return split.holdout or earliest_test_time(all_series, split)


def earliest_test_time(all_series: Sequence[Series], split: Split) -> np.datetime64:
    rows = [first_test_row(one, split) for one in all_series]
    if not any(rows):
        raise _nothing_to("learn from", all_series[0], split)
    return min(np.datetime64(one.times[row]) for one, row in zip(all_series, rows, strict=True))


def count_test_rows(series: Series, split: Split) -> int:
    """How many rows lie at or after the test start."""
    start = -split.holdout - 1 if split.holdout else split.test_start
    return len(series) - _row(series, start, end=len(series))


def count_test_origins(series: Series, split: Split, longest: int, fit_rows: int = 0) -> int:
    """How many rows `test_folds` would span; 0 where it would refuse for lack of them."""
    return max(0, min(count_test_rows(series, split) - split.warm_up, len(series) - fit_rows + 1) - longest)


def test_folds(series: Series, split: Split, longest: int, fit_rows: int = 0) -> tuple[Fold, ...]:  # noqa: PT028
    """Folds over every row from the test start whose longest horizon has an outcome, once a fit has `fit_rows`."""
    test_row = first_test_row(series, split)
    if not (test_row or fit_rows):
        raise _nothing_to("learn from", series, split)
    start, stop = test_row + split.warm_up, len(series) - longest
    if start >= stop:
        raise InputError(
            f"{series.name} has {len(series) - test_row} rows from its test start, {series.when(test_row)}, "
            f"but needs {split.warm_up + longest + 1} for a horizon of {longest}. "
            "Start the test earlier or shorten the horizons."
        )
    every = split.refit_every or max(250, test_row // 16)
    if isinstance(every, int):
        refits = list(range(start + every, stop, every))
    elif every in CALENDAR_UNITS:
        periods = series.times[start:stop].astype("datetime64[M]").astype(np.int64) // CALENDAR_UNITS[every]
        refits = (start + 1 + np.flatnonzero(np.diff(periods))).tolist()
    else:
        refits = []
    folds = _folds([start, *refits, stop], split, _validation_row(series, split, test_row))
    folds = delay_folds(folds, split, fit_rows) or folds
    if (rows := folds[0].fit_stop - folds[0].fit_start) < _fewest_rows(longest):
        raise InputError(
            f"{series.name} has {rows} rows to learn from before its test start, {series.when(test_row)}, "
            f"but needs {_fewest_rows(longest)} for a horizon of {longest}."
        )
    return folds


def validation_folds(series: Series, split: Split, longest: int, cutoff: np.datetime64) -> tuple[Fold, ...]:
    """Folds whose origins and outcomes all lie before `cutoff`; none if the rows are too few."""
    known = series.rows_before(cutoff)
    first = _validation_row(series, split, known)
    start, stop = first + split.warm_up, known - longest
    start += (first_test_row(series, split) + split.warm_up - start) % split.origin_every  # in step with the test
    if start >= stop or first < _fewest_rows(longest):
        return ()
    edges = np.unique(np.linspace(start, stop, split.validation_folds + 1).round().astype(int))
    return _folds(edges.tolist(), split, first)


def delay_folds(folds: Sequence[Fold], split: Split, fit_rows: int) -> tuple[Fold, ...]:
    """The folds without the origins that have fewer than `fit_rows` to learn from."""
    kept = []
    for fold in folds:
        fit_stop, start = (_in_step(max(row, fit_rows - 1), row, fold.step) for row in (fold.fit_stop - 1, fold.start))
        if start < fold.stop:
            kept.append(fold_of(split, fit_stop + 1, start, fold.stop))
    return tuple(kept)


def too_few_to_validate(all_series: Sequence[Series], split: Split, longest: int) -> InputError:
    """The error when no series has a validation fold. It names the series whose test starts first."""
    series = min(all_series, key=lambda one: one.times[first_test_row(one, split)])
    known = first_test_row(series, split)
    first = min(_validation_row(series, split, known), known)
    return InputError(
        f"Too few rows lie before the test start of {series.name}, {series.when(known)}. It has {first} to "
        f"learn from and {known - first} to validate on, but a horizon of {longest} needs "
        f"{_fewest_rows(longest)} and {split.warm_up + longest + 1}. Start the test later, or shorten the horizons."
    )


def _nothing_to(verb: str, series: Series, split: Split) -> InputError:
    return InputError(
        f"{series.name} runs from {series.when(0)} to {series.when(-1)} ({len(series)} rows), so a test "
        f"start of {_shown(split.test_start)} leaves nothing to {verb}."
    )


def _fewest_rows(longest: int) -> int:
    return longest + 10


def fold_of(split: Split, fit_stop: int, start: int, stop: int) -> Fold:
    """The fold of the origins from `start` that lie before `stop`."""
    last = stop - 1 - (stop - 1 - start) % split.origin_every
    return Fold(max(0, fit_stop - (split.window or fit_stop)), fit_stop, start, last + 1, split.origin_every)


def _folds(edges: list[int], split: Split, validation_row: int) -> tuple[Fold, ...]:
    folds, step = [], split.origin_every
    fixed = validation_row - (validation_row - 1 - edges[0]) % step  # so that every fit ends in step with the origins
    for start, stop in pairwise(edges):
        if (start := _in_step(start, edges[0], step)) < stop:
            fit_stop = start + 1 if split.fit_until == "origin" else min(fixed, start + 1)
            folds.append(fold_of(split, fit_stop, start, stop))
    return tuple(folds)


def _in_step(row: int, origin: int, step: int) -> int:
    """The first row from this one that lies a whole number of steps from an origin."""
    return row + (origin - row) % step


def _validation_row(series: Series, split: Split, known: int) -> int:
    """Where validation starts, when only the first `known` rows may be used."""
    row = 0 if split.validation_start is None else _row(series, split.validation_start, end=known)
    if row == 0:  # also where the series starts after the stated date
        return known - known // 4
    if isinstance(split.validation_start, float):
        return row * known // max(1, first_test_row(series, split))
    return row


def _row(series: Series, boundary: datetime | float | int, end: int) -> int:
    if isinstance(boundary, datetime):
        return series.rows_before(np.datetime64(boundary, "ns"))
    # Rounded down, but not for 0.7 × 44,640 being a hair under 31,248 in floating point.
    return int(boundary * len(series) + 1e-6) if isinstance(boundary, float) else max(0, end + boundary)


def _shown(boundary: datetime | float | int) -> str:
    return format_time(np.datetime64(boundary)) if isinstance(boundary, datetime) else str(boundary)
