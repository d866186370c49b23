"""The conformance suite: what every adapter must do, ours and a user's alike."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from leaderboard.arrays import Floats
from leaderboard.audit.noise import with_noise
from leaderboard.data.channels import ahead_label
from leaderboard.data.seasons import Season
from leaderboard.data.series import Series
from leaderboard.data.sources.synthetic import PLANTED_STRENGTH, simulate
from leaderboard.engine.discovery.registry import Model
from leaderboard.engine.evaluation import check_parameters
from leaderboard.engine.jobs import Job, Proposal
from leaderboard.engine.trials import TrialRecord
from leaderboard.engine.workers.pool import Pool
from leaderboard.engine.workers.scheduler import Routine, run_routines
from leaderboard.errors import LookAheadError, ModelError
from leaderboard.protocol.adapter import Params
from leaderboard.protocol.fold import Fold
from leaderboard.protocol.pooled_data import PooledData
from leaderboard.protocol.prediction import beyond_rounding, tolerance
from leaderboard.protocol.task import Task
from leaderboard.suites.preparing import with_season

_ROWS, _FIRST_ORIGIN = 760, 700
_FOLD = Fold(0, _FIRST_ORIGIN + 1, _FIRST_ORIGIN, _ROWS)
_TASK = Task(horizons=(1, 3, 5), lookbacks=(14, 32), max_steps=20)

Check = Callable[[Task], Routine[None]]


def conformance(models: list[Model], pool: Pool, device: str) -> pd.DataFrame:
    """One row for each model and check."""
    check_parameters(models, _TASK, pool)
    bars = simulate("conformance", _ROWS, 2 * PLANTED_STRENGTH).series
    rows = [
        {"model": model.name, "check": name, "passed": outcome is None, "reason": outcome and str(outcome)}
        for name, check in _checks(bars)
        for model, outcome in run_routines(
            [(model, check(replace(_TASK, device=model.device(device)))) for model in models], pool
        )
    ]
    order = [model.name for model in models]
    return pd.DataFrame(sorted(rows, key=lambda row: order.index(str(row["model"]))))


def _checks(bars: Series) -> Iterator[tuple[str, Check]]:
    close_only = replace(bars, channels={})
    flat = Series(bars.name, bars.times, np.full(_ROWS, 7.0), {label: np.full(_ROWS, 7.0) for label in bars.channels})
    no_volume = replace(bars, channels={**bars.channels, "volume": np.zeros(_ROWS)})
    signed = replace(close_only, values=np.round(bars.values - np.median(bars.values), 1))
    yield "forecasts bars", partial(_runs, bars)
    yield "forecasts a close alone", partial(_runs, close_only)
    yield "forecasts a flat series", partial(_runs, flat)
    yield "forecasts without volume", partial(_runs, no_volume)
    yield ("forecasts signed values", lambda task: _runs(signed, replace(task, transform="identity", loss="squared")))
    yield "forecasts counts", lambda task: _runs(signed, replace(task, transform="signed-log"))
    yield "forecasts a single horizon", lambda task: _runs(bars, replace(task, horizons=(1,)))
    yield "forecasts a season, with covariates", partial(_follows_a_season, close_only)
    yield "runs what it suggests", partial(_runs_suggestions, bars)
    yield "repeats itself under one seed", partial(_repeats, bars)
    yield "declares whether seeds matter", partial(_declares_seeds, bars)
    yield "ignores later rows", partial(_ignores_later_rows, bars)
    yield "forecasts changes, not levels", partial(_forecasts_changes, bars)


def _forecast(series: Series, task: Task, seed: int = 0, params: Params | None = None) -> Routine[Floats]:
    (proposal,) = yield [Proposal(task)]
    pooled_data = _pooled_data(series) if proposal.facts["pooled"] else None
    (result,) = yield [
        Job(task, params or proposal.facts["trial"]["params"], series, (_FOLD,), seed, pooled_data=pooled_data)
    ]
    return result.arrays["forecast"]


def _pooled_data(series: Series) -> PooledData:
    """A pool without the series itself: one like it, one of a close alone in other units, and a very short one."""
    other = Series("other", series.times, 100 * series.values)
    short = replace(series, name="short").view(_FIRST_ORIGIN - 5, _ROWS)
    return PooledData.at(series.times[_FIRST_ORIGIN], [replace(series, name="alike"), other, short])


def _runs(series: Series, task: Task) -> Routine[None]:
    """Every job checks shape, finiteness and look-ahead, so it is enough that this one ends."""
    yield from _forecast(series, task)


def _follows_a_season(series: Series, task: Task) -> Routine[None]:
    """Many models read other inputs where a series has a level to come back to."""
    offers = np.random.default_rng(0).integers(0, 2, _ROWS + max(task.horizons)).astype(float)
    channels = {ahead_label("offer", h) if h else "offer": offers[h : h + _ROWS] for h in (0, *task.horizons)}
    weekly = 10 * np.sin(Season("week", 7).places(series.times)) + 100 * np.exp(task.changes(series))
    sales = with_season(
        replace(series, values=weekly + offers[:_ROWS], channels=channels), "week/7", max(task.horizons)
    )
    seasonal = replace(task, transform="identity", seasons=(5,), long_lookbacks=(10, 20))
    yield from _ignores_later_rows(sales, seasonal, cuts=(7,))


def _runs_suggestions(series: Series, task: Task) -> Routine[None]:
    trials: list[TrialRecord] = []
    for _ in range(3):
        (proposal,) = yield [Proposal(task, tuple(trials))]
        trials.append({**proposal.facts["trial"], "skills": [0.0], "pruned": False})
    for trial in trials[1:]:
        yield from _forecast(series, task, params=trial["params"])


def _repeats(series: Series, task: Task) -> Routine[None]:
    first = yield from _forecast(series, task)
    second = yield from _forecast(series, task)
    if (np.abs(first - second) > (0 if task.device == "cpu" else tolerance(series, task))).any():
        raise ModelError("two fits with one seed differ; draw every random number from the seed that fit is given")


def _declares_seeds(series: Series, task: Task) -> Routine[None]:
    (proposal,) = yield [Proposal(task)]
    first = yield from _forecast(series, task, seed=0)
    second = yield from _forecast(series, task, seed=1)
    if (differ := not np.array_equal(first, second)) != proposal.facts["stochastic"]:
        raise ModelError(f"two seeds give {'different' if differ else 'the same'} forecasts; set stochastic = {differ}")


def _ignores_later_rows(series: Series, task: Task, cuts: tuple[int, ...] = (7, 40)) -> Routine[None]:
    original = yield from _forecast(series, task)
    for last_kept in (_FIRST_ORIGIN + cut for cut in cuts):
        rewritten = yield from _forecast(with_noise(series, last_kept), task)
        moved = beyond_rounding(original, rewritten, tolerance(series, task))[: last_kept + 1 - _FIRST_ORIGIN]
        if moved.any():
            origin = series.when(_FIRST_ORIGIN + moved.any(axis=1).argmax())
            raise LookAheadError(f"its forecast at {origin} changes with rows after {series.when(last_kept)}")


def _forecasts_changes(series: Series, task: Task) -> Routine[None]:
    """A pull towards the mean is a large change in a trend, so they must be too large in a steady series too."""
    ratios = []
    for one in (series, replace(series, values=100 * np.exp(task.changes(series)), channels={})):
        forecast = yield from _forecast(one, task)
        ratios.append(np.abs(forecast).mean() / np.abs(task.labels(one)).mean())
        if ratios[-1] <= 5:
            return
    raise ModelError(f"its forecasts are {ratios[0]:.0f} times the size of the target, which is a change")
