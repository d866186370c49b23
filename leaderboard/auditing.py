"""The Python interface to the look-ahead audit."""

import sys
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from leaderboard.api import Models, _budget, line_up
from leaderboard.audit import features
from leaderboard.audit import worth as leak_worth
from leaderboard.audit.functions import FileFunction, Function, UnusableError
from leaderboard.audit.models import ModelAudit
from leaderboard.audit.screening import screen_covariates
from leaderboard.data.series import Series
from leaderboard.engine.pool import Pool
from leaderboard.engine.progress import describe
from leaderboard.errors import InputError, ModelError
from leaderboard.protocol.loading import Subject, load_subject
from leaderboard.protocol.plan import make_plan
from leaderboard.protocol.splitting import first_test_row
from leaderboard.protocol.suite import SeriesSpec, Suite

MODEL_ORIGINS, FEATURE_CUTS = 2000, 128
_WORST_FIRST = ("leaks", "inconclusive", "clean")
_FEWEST_ROWS = 20


@dataclass(frozen=True, eq=False)
class Audit:
    """What an audit found. `table` has a row for each model or column, with its `status` and a `reason`."""

    table: pd.DataFrame
    worth: pd.DataFrame | None = None  # on request, each leaking model's apparent skill and its twin's
    notes: tuple[str, ...] = ()

    @property
    def status(self) -> str:
        """`leaks` if any row does, else `inconclusive` if any is, else `clean`."""
        return str(min(self.table["status"], key=_WORST_FIRST.index))

    def __repr__(self) -> str:
        lines = [f"{row[0]} {row.status}: {row.reason}" for row in self.table.itertuples(index=False)]
        return "\n".join([f"Audit: {self.status}", *lines, *self.notes])


def audit_models(
    frame_or_suite: Subject,
    models: Models | None = None,
    *,
    worth: bool = False,
    origins: int | None = None,
    budget: str = "quick",
    trials: int | None = None,
    horizons: Sequence[int] | None = None,
    transform: str | None = None,
    test_start: str | date | float | None = None,
    refit_every: int | str | None = None,
    data_dir: str | Path | None = None,
    jobs: int | None = None,
    device: str = "auto",
    progress: bool = True,
) -> Audit:
    """Check that no model's tuning or forecasts change when the future is cut off or replaced with noise.

    The arguments are those of `evaluate`. Up to `origins` test origins are each forecast alone. With `worth`,
    a model that leaks is scored beside its causal twin.
    """
    # A study of one trial chooses nothing, so it takes two to put tuning to the test.
    limits = _budget(budget, max(2, _budget(budget, None, None).trials) if trials is None else trials, seeds=1)
    most = _count(origins, MODEL_ORIGINS)
    suite, series = load_subject(frame_or_suite, Path(data_dir) if data_dir else None)
    suite = suite.overridden(horizons, transform, test_start, refit_every)
    plan, chosen = make_plan(suite, series, limits), line_up(suite, models)

    def say(line: str) -> None:
        if progress:
            print(line, file=sys.stderr)

    say(describe(plan))
    verdicts, values = ModelAudit(plan, series, most, jobs, device, say).run(chosen, worth)
    worths = pd.DataFrame(values, columns=leak_worth.COLUMNS) if worth else None
    return Audit(pd.DataFrame(verdicts), worths, tuple(screen_covariates(plan)))


def audit_features(
    frame_or_suite: Subject,
    function: Function | str,
    *,
    origins: int | None = None,
    test_start: str | date | float | None = None,
    data_dir: str | Path | None = None,
    jobs: int | None = None,
) -> Audit:
    """Check that no column of `function(frame)` changes when later rows are cut off or replaced with noise.

    `function` is a callable or `FILE.py:FUNCTION`. A DataFrame on a time index reaches it whole, gaps and all,
    with lower-case labels. With `test_start`, the function may learn from all rows up to that one.
    """
    source = FileFunction.parsed(function) if isinstance(function, str) else function
    if not (callable(source) or isinstance(source, FileFunction)):
        raise InputError(f"The features are a function or FILE.py:FUNCTION, not {type(function).__name__}.")
    most = _count(origins, FEATURE_CUTS)
    frames = _frames(frame_or_suite, Path(data_dir) if data_dir else None)
    work = [(source, frame, _first_row(name, frame, test_start), most) for name, frame in frames.items()]
    try:
        if isinstance(source, FileFunction):
            with Pool(jobs) as pool:
                sent = [pool.submit("features", features.audit_function, *one) for one in work]
                found = [_verdicts(future) for future in sent]
        else:
            found = [features.audit_function(*one) for one in work]
    except UnusableError as error:
        raise InputError(f"Cannot audit {getattr(function, '__name__', function)}: {error}.") from error
    records = [{**record, "series": name} for name, some in zip(frames, found, strict=True) for record in some]
    return Audit(_worst_of_each_column(records))


def _verdicts(future: Future[list[dict[str, Any]]]) -> list[dict[str, Any]]:
    try:
        return future.result()
    except UnusableError:
        raise
    except ModelError as error:  # its worker died
        return [features.failure(error)]


def _frames(subject: Subject, data_dir: Path | None) -> dict[str, pd.DataFrame]:
    if isinstance(subject, pd.DataFrame) and isinstance(subject.index, pd.DatetimeIndex) and not data_dir:
        frame = subject.rename(columns=lambda label: str(label).strip().lower()).sort_index()
        if frame.index.hasnans or frame.index.has_duplicates or frame.columns.has_duplicates or frame.empty:
            raise InputError("The DataFrame needs rows and columns, each with a time or a name of its own.")
        return {"series": frame}
    return {series.name: series.to_frame() for series in load_subject(subject, data_dir)[1]}


def _first_row(name: str, frame: pd.DataFrame, test_start: Any) -> int:
    first = 0
    if test_start is not None:
        split = Suite(name="features", series=(SeriesSpec(name=name),)).overridden(test_start=test_start).split
        first = first_test_row(Series(name, frame.index.tz_localize(None).to_numpy(), np.zeros(len(frame))), split)
    if len(frame) - first < _FEWEST_ROWS:
        raise InputError(f"{name} has {len(frame) - first} rows to audit, and needs {_FEWEST_ROWS}.")
    return first


def _worst_of_each_column(records: list[dict[str, Any]]) -> pd.DataFrame:
    def gravity(record: dict[str, Any]) -> tuple[int, bool, int]:
        return -_WORST_FIRST.index(record["status"]), record.get("whole_sample", False), record.get("rows_ahead") or 0

    worst: dict[str, dict[str, Any]] = {}
    for record in records:
        worst[record["column"]] = max(worst.get(record["column"], record), record, key=gravity)
    rows = [{"whole_sample": False, **record} for record in worst.values()]
    return pd.DataFrame(rows, columns=features.COLUMNS).astype({"rows_ahead": "Int64"})


def _count(origins: int | None, default: int) -> int:
    if origins is not None and not (isinstance(origins, int) and origins > 0):
        raise InputError(f"origins must be a whole number above 0, not {origins!r}.")
    return origins or default
