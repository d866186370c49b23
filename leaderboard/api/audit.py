"""The Python interface to the look-ahead audit."""

import sys
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, Unpack

import pandas as pd

from leaderboard.api.evaluate import chosen_budget
from leaderboard.audit.covariates import screen_covariates
from leaderboard.audit.features import check
from leaderboard.audit.features.frames import samples
from leaderboard.audit.features.functions import FileFunction, Function, UnusableError
from leaderboard.audit.models import leak_value as leak_worth
from leaderboard.audit.models.check import MODEL_ORIGINS, ModelAudit
from leaderboard.engine.discovery.lineup import Models, adapters
from leaderboard.engine.progress import describe
from leaderboard.engine.workers.pool import Pool
from leaderboard.errors import InputError, ModelError
from leaderboard.suites.coverage import coverage_notes
from leaderboard.suites.loading import Settings, Subject, load_problem
from leaderboard.suites.plan import make_plan

FEATURE_CUTS = 128
_WORST_FIRST = ("leaks", "inconclusive", "clean")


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
    jobs: int | None = None,
    device: str = "auto",
    progress: bool = True,
    **settings: Unpack[Settings],
) -> Audit:
    """Check that no model's tuning or forecasts change when the future is cut off or replaced with noise.

    A model that takes rows from somewhere other than its arguments leaks too.

    The arguments are those of `evaluate`. Up to `origins` test origins are each forecast alone. With `worth`,
    a model that leaks is scored beside its causal twin.
    """
    # A study of one trial chooses nothing, so it takes two to put tuning to the test.
    limits = chosen_budget(
        budget, max(2, chosen_budget(budget, None, None).trials) if trials is None else trials, seeds=1
    )
    most = _count(origins, MODEL_ORIGINS)
    problem = load_problem(frame_or_suite, settings)
    suite, series = problem.suite, problem.series
    plan, chosen = make_plan(suite, series, limits), adapters(suite, models)

    def say(line: str) -> None:
        if progress:
            print(line, file=sys.stderr)

    say(describe(plan))
    scored = problem.without(plan.left_out).series
    verdicts, values = ModelAudit(plan, scored, most, jobs, device, say).run(chosen.models, worth)
    worths = pd.DataFrame(values, columns=leak_worth.COLUMNS) if worth else None
    return Audit(
        pd.DataFrame(verdicts), worths, (*coverage_notes(plan, series), *screen_covariates(plan), *chosen.notes)
    )


def audit_features(
    frame_or_suite: Subject,
    function: Function | str,
    *,
    origins: int | None = None,
    jobs: int | None = None,
    **settings: Unpack[Settings],
) -> Audit:
    """Check that no column of `function(frame)` changes when later rows are cut off or replaced with noise.

    `function` is a callable or `FILE.py:FUNCTION`. A DataFrame on a time index reaches it whole, gaps and all,
    with lower-case labels. With `test_start`, the function may learn from all rows up to that one.
    """
    source = FileFunction.parsed(function) if isinstance(function, str) else function
    if not (callable(source) or isinstance(source, FileFunction)):
        raise InputError(f"The features are a function or FILE.py:FUNCTION, not {type(function).__name__}.")
    most = _count(origins, FEATURE_CUTS)
    all_samples = list(samples(frame_or_suite, settings))
    work = [(source, sample.frame, sample.first, most) for sample in all_samples]
    try:
        if isinstance(source, FileFunction):
            with Pool(jobs) as pool:
                sent = [pool.submit("features", check.audit_function, *one) for one in work]
                found = [_verdicts(future) for future in sent]
        else:
            found = [check.audit_function(*one) for one in work]
    except UnusableError as error:
        raise InputError(f"Cannot audit {getattr(function, '__name__', function)}: {error}.") from error
    records = [{**record, "series": one.name} for one, some in zip(all_samples, found, strict=True) for record in some]
    return Audit(_worst_of_each_column(records))


def _verdicts(future: Future[list[dict[str, Any]]]) -> list[dict[str, Any]]:
    try:
        return future.result()
    except UnusableError:
        raise
    except ModelError as error:  # its worker died
        return [check.failure(error)]


def _worst_of_each_column(records: list[dict[str, Any]]) -> pd.DataFrame:
    def gravity(record: dict[str, Any]) -> tuple[int, bool, int]:
        return -_WORST_FIRST.index(record["status"]), record.get("whole_sample", False), record.get("rows_ahead") or 0

    worst: dict[str, dict[str, Any]] = {}
    for record in records:
        worst[record["column"]] = max(worst.get(record["column"], record), record, key=gravity)
    rows = [{"whole_sample": False, **record} for record in worst.values()]
    return pd.DataFrame(rows, columns=check.COLUMNS).astype({"rows_ahead": "Int64"})


def _count(origins: int | None, default: int) -> int:
    if origins is not None and not (isinstance(origins, int) and origins > 0):
        raise InputError(f"origins must be a whole number above 0, not {origins!r}.")
    return origins or default
