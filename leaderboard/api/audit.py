"""The Python interface to the look-ahead audit."""

from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, Unpack

import pandas as pd

from leaderboard.api.request import chosen_budget
from leaderboard.api.terminal_progress import observer_for
from leaderboard.audit.covariates import screen_covariates
from leaderboard.audit.features import check
from leaderboard.audit.features.frames import samples
from leaderboard.audit.features.functions import FileFunction, Function, UnusableError
from leaderboard.audit.models import leak_value as leak_worth
from leaderboard.audit.models.check import MODEL_ORIGINS, ModelAudit
from leaderboard.engine.discovery.lineup import Models, adapters
from leaderboard.engine.workers.pool import Pool
from leaderboard.errors import InputError, ModelError
from leaderboard.suites.coverage import coverage_notes
from leaderboard.suites.loading import Subject, load_problem
from leaderboard.suites.plan import make_plan
from leaderboard.suites.settings import Settings

FEATURE_CUTS = 128
_WORST_FIRST = ("leaks", "inconclusive", "clean")


@dataclass(frozen=True, eq=False)
class Audit:
    """What a look-ahead audit found. `audit_features` and `audit_models` return one.

    Attributes
    ----------
    table : DataFrame
        One row for each `model` or feature `column`, with its `status` (`clean`, `leaks` or `inconclusive`) and the
        `reason`. A feature's row also has `rows_ahead`, the furthest that it was seen to read; `whole_sample`, if
        that is at least half of the rows; and the `series` that gave its worst result.
    worth : DataFrame or None
        If `audit_models` was asked for it, one row for each `model` that leaks: its `apparent_skill`, its causal
        `twin`, and the `twin_skill` or else the `twin_failure`.
    notes : tuple of str
        Remarks on the data, the covariates and the models that were left out.

    Examples
    --------
    >>> import pandas as pd
    >>> import leaderboard
    >>> prices = pd.DataFrame({"close": range(100, 160)}, index=pd.date_range("2024-01-01", periods=60))
    >>> audit = leaderboard.audit_features(prices, lambda frame: frame["close"].diff())
    >>> audit.status
    'clean'
    """

    table: pd.DataFrame
    worth: pd.DataFrame | None = None
    notes: tuple[str, ...] = ()

    @property
    def status(self) -> str:
        """The worst status in the table: `leaks` if any row does, else `inconclusive` if any is, else `clean`."""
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

    A model that takes rows from somewhere other than its arguments leaks too. No run is stored.

    Parameters
    ----------
    frame_or_suite : DataFrame, str, Path, Suite, list or dict
        The data or the suite, as `evaluate` takes it.
    models : str, Adapter subclass, or a list of those, optional
        Names, `FILE.py:Class` texts or classes. By default, the suite's own models.
    worth : bool, default False
        Also score each model that leaks beside its causal twin, to show what the leak was worth.
    origins : int, optional
        The most test origins to forecast one at a time: by default 2,000. Fewer is quicker, and may miss a rare leak.
    budget : {"quick", "standard", "full"}, default "quick"
        How much work a fit and its tuning may take. One seed is audited under any budget.
    trials : int, optional
        Tuning trials for each model. By default the budget's, but at least 2, so that tuning has a choice to make.
    jobs : int, optional
        The number of worker processes. By default, one for each core.
    device : {"auto", "cpu", "cuda"}, default "auto"
        Where networks train. `auto` takes a GPU if there is one.
    progress : bool, default True
        Report each stage on standard error.
    **settings
        The settings of `evaluate` for the data and its split, such as `horizons` or `test_start`.

    Returns
    -------
    Audit
        With a row for each model. A leak raises nothing: read `status`.

    Examples
    --------
    >>> import leaderboard
    >>> audit = leaderboard.audit_models("planted-signal", "last", origins=8, jobs=1, progress=False)
    >>> audit.table[["model", "status"]]
      model status
    0  last  clean
    """
    # A study of one trial chooses nothing, so it takes two to put tuning to the test.
    limits = chosen_budget(
        budget, max(2, chosen_budget(budget, None, None).trials) if trials is None else trials, seeds=1
    )
    most = _count(origins, MODEL_ORIGINS)
    problem = load_problem(frame_or_suite, settings)
    suite, series = problem.suite, problem.series
    plan = make_plan(suite, series, limits)
    chosen = adapters(plan.suite, models)
    observer = observer_for(progress)
    observer.planned(plan)
    scored = problem.without(plan.left_out).series
    verdicts, values = ModelAudit(plan, scored, most, jobs, device, observer).run(chosen.models, worth)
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

    Parameters
    ----------
    frame_or_suite : DataFrame, str, Path, Suite, list or dict
        The data or the suite, as `evaluate` takes it. A DataFrame on a time index reaches the function whole, gaps
        and all, with lower-case labels.
    function : callable or str
        The feature code, or its place as `FILE.py:FUNCTION`. It takes a DataFrame on a time index, and returns a
        DataFrame or a Series on that index.
    origins : int, optional
        How many rows to cut the data at: by default 128. The audit adds cuts where it suspects a leak.
    jobs : int, optional
        The number of worker processes for `FILE.py:FUNCTION`. By default, one for each core. A callable
        runs in this process.
    **settings
        The settings of `evaluate` for the data, such as `covariates`. With `test_start`, the function may learn from
        all rows up to that one, as a scaler does.

    Returns
    -------
    Audit
        With a row for each column that the function returns. A leak raises nothing: read `status`.

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> import leaderboard
    >>> walk = 100 + np.random.default_rng(0).normal(size=60).cumsum()
    >>> prices = pd.DataFrame({"close": walk}, index=pd.date_range("2024-01-01", periods=60))
    >>> def build(frame):
    ...     close = frame["close"]
    ...     return pd.DataFrame({"momentum": close.diff(5), "smooth": close.rolling(7, center=True).mean()})
    >>> leaderboard.audit_features(prices, build).table[["column", "status", "rows_ahead"]]
         column status  rows_ahead
    0  momentum  clean        <NA>
    1    smooth  leaks           3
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
