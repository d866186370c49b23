"""The placebo check: a model forecasts from made-up rows on the true dates, and must show no sign of the true ones.

Cutting later rows off finds look-ahead only in the rows that a model is given. This finds the model that has others.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from leaderboard.data.series import Series
from leaderboard.engine.discovery.registry import Model
from leaderboard.engine.placebo.foresight import foresight
from leaderboard.engine.placebo.watching import OutsideRowsError, WatchedJob
from leaderboard.engine.placebo.withheld import Withheld, is_noiseless
from leaderboard.engine.walk_forward import Walk
from leaderboard.engine.workers.cache import Cache
from leaderboard.engine.workers.scheduler import Routine, Workers, run_routines
from leaderboard.errors import ModelError
from leaderboard.suites.plan import PHASES, Plan, SeriesPlan
from leaderboard.suites.typical import evenly

_MAX_SERIES = 10
_ENOUGH_ORIGINS, _MAX_ORIGINS = 1000, 2000


def placebo_faults(
    walks: Sequence[tuple[Model, Walk]], plan: Plan, workers: Workers, cache: Cache
) -> Iterator[tuple[str, ModelError | None]]:
    """Each model's name, with an `OutsideRowsError`, or with the error that kept it from being checked."""
    # An installed package stays loaded between jobs, and may still hold the true rows that they were given.
    routines = [
        (replace(model, family=f"{model.family} placebo") if model.entry.package else model, _check(plan, walk))
        for model, walk in walks
    ]
    for model, fault in run_routines(routines, workers, cache):
        if fault and not isinstance(fault, OutsideRowsError):
            fault = ModelError(f"it fails on a placebo series: {fault}")
        yield model.name, fault


def placebo_series(series: Series, kept: int) -> Series:
    """The first `kept` rows, and then those same rows backwards and forwards again, on the true dates.

    So bars stay bars, counts stay counts, no value leaves the range that was fitted on, and nothing jumps.
    """
    known = [np.isfinite(column[:kept]).argmax() for column in series.channels.values()]
    span = max(1, kept - 1 - min(int(max(known, default=0)), kept // 2))
    later = np.arange(1, len(series) - kept + 1) % (2 * span)
    rows = np.concatenate([np.arange(kept), np.maximum(0, kept - 1 - np.minimum(later, 2 * span - later))])
    channels = {label: column[rows] for label, column in series.channels.items()}
    return replace(series, values=series.values[rows], channels=channels)


def _check(plan: Plan, walk: Walk) -> Routine[None]:
    parts = evenly(plan.tuning_parts, _MAX_SERIES)
    jobs = [_job(plan, part, walk) for part in parts]
    results = yield jobs
    for part, job, result in zip(parts, jobs, results, strict=True):
        if job.withheld is None:
            continue
        true, given = plan.task.levels(part.series), plan.task.levels(job.series)
        given = np.pad(given, (0, len(true) - len(given)), mode="edge")
        if correlation := foresight(part.series.times, true, given, job.origins, result.arrays["forecast"]):
            raise OutsideRowsError.because(
                f"given made-up rows, its forecasts still follow the true {part.series.name} "
                f"(correlation {correlation:.2f})"
            )


def _job(plan: Plan, part: SeriesPlan, walk: Walk) -> WatchedJob:
    """One of the run's own fits, so that the model gives rows from elsewhere the weight that they had there."""
    setup, folds = walk.study.setup, [fold for phase in PHASES for fold in part.folds[phase]]
    first = next((fold for fold in reversed(folds) if folds[-1].stop - fold.start >= _ENOUGH_ORIGINS), folds[0])
    fold = replace(first, stop=min(folds[-1].stop, first.start + _MAX_ORIGINS), step=1)
    series = placebo_series(part.series.view(0, fold.stop), fold.start + 1)
    first_test = max(part.origins("test")[:1], default=0)
    return WatchedJob(
        setup.task,
        setup.params,
        series,
        (fold,),
        walk.seeds[0],
        checked=False,
        pooled_data=plan.pooled_data(part, first) if setup.pooled else None,
        data_files=tuple(spec.file for spec in plan.suite.series if spec.file),
        withheld=None if _is_noiseless(plan, part) else Withheld.of(part.series, series, fold.start, first_test),
    )


def _is_noiseless(plan: Plan, part: SeriesPlan) -> bool:
    return is_noiseless(part.series.values) or is_noiseless(plan.task.levels(part.series))
