"""What a leak was worth: the score that it shows, beside an honest one on the same origins."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from leaderboard.arrays import Floats
from leaderboard.audit.models.sweep import OneAtATime
from leaderboard.engine.discovery.registry import Model, resolve
from leaderboard.engine.folds import jobs_of
from leaderboard.engine.jobs import concatenate_folds
from leaderboard.engine.walk_forward import Walk, walk
from leaderboard.engine.workers.cache import Cache
from leaderboard.engine.workers.pool import Pool
from leaderboard.engine.workers.scheduler import Routine, run_routines
from leaderboard.errors import InputError, LeaderboardError
from leaderboard.protocol.skill import panel_skill, series_scales
from leaderboard.suites.plan import Plan

COLUMNS = ("model", "apparent_skill", "twin", "twin_skill", "twin_failure")

Forecasts = Mapping[str, Floats]
"""For each series, test origins × horizons."""


def leak_values(
    leaking: Sequence[tuple[Model, Walk]], plan: Plan, pool: Pool, cache: Cache, device: str
) -> list[dict[str, Any]]:
    """One record for each model. Without a declared twin, it is compared with itself, asked one origin at a time."""
    records = []
    for model, leaked in leaking:
        declared = leaked.study.declared["causal_twin"]
        outcome: Forecasts | LeaderboardError
        try:
            twin = resolve([declared])[0] if declared else model
        except InputError as error:
            outcome = error
        else:
            routine = _walked(plan, twin.device(device)) if declared else _one_at_a_time(plan, leaked)
            ((_, outcome),) = run_routines([(twin, routine)], pool, cache)
        honest = (np.nan, str(outcome)) if isinstance(outcome, LeaderboardError) else (_skill(plan, outcome), None)
        values = model.name, _skill(plan, _forecasts(leaked)), declared, *honest
        records.append(dict(zip(COLUMNS, values, strict=True)))
    return records


def _walked(plan: Plan, device: str) -> Routine[Forecasts]:
    return _forecasts((yield from walk(plan, device)))


def _one_at_a_time(plan: Plan, leaked: Walk) -> Routine[Forecasts]:
    forecasts = {}
    for part in plan.parts:
        jobs = jobs_of(plan, part, "test", leaked.study.setup, leaked.seeds[0])
        results = yield [OneAtATime.of(job, checked=False) for job in jobs]
        forecasts[part.series.name] = concatenate_folds([result.arrays for result in results])["forecast"]
    return forecasts


def _forecasts(walked: Walk) -> Forecasts:
    return {name: answer["forecast"] for (name, _), answer in walked.answers["test"].items()}


def _skill(plan: Plan, forecasts: Forecasts) -> float:
    cells = [plan.task.total_losses(p.series, p.origins("test"), forecasts[p.series.name]) for p in plan.parts]
    tested = [(part.series, part.origins("test")) for part in plan.parts]
    model_loss, zero_loss = np.stack(cells, axis=1) / [[len(origins)] for _, origins in tested]
    return float(panel_skill(model_loss, zero_loss, scales=series_scales(tested, plan.task)))
