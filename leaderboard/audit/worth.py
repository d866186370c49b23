"""What a leak was worth: the score that it shows, beside an honest one on the same origins."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from leaderboard.arrays import Floats
from leaderboard.audit.sweep import OneAtATime
from leaderboard.engine.cache import Cache
from leaderboard.engine.pool import Pool
from leaderboard.engine.registry import Model, resolve
from leaderboard.engine.scheduler import Routine, run_routines
from leaderboard.engine.walk import Walk, jobs_of, joined, walk
from leaderboard.errors import InputError, LeaderboardError
from leaderboard.protocol.plan import Plan
from leaderboard.protocol.target import outcomes, skill

COLUMNS = ("model", "apparent_skill", "twin", "twin_skill", "twin_failure")

Forecasts = Mapping[str, Floats]
"""For each series, test origins × horizons."""


def worth_of(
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
        jobs = jobs_of(part, "test", leaked.study.task, leaked.study.params, leaked.seeds[0])
        forecasts[part.series.name] = joined((yield [OneAtATime.of(job) for job in jobs]))["forecast"]
    return forecasts


def _forecasts(walked: Walk) -> Forecasts:
    return {name: answer["forecast"] for (name, _), answer in walked.answers["test"].items()}


def _skill(plan: Plan, forecasts: Forecasts) -> float:
    task, cells = plan.task, []
    for part in plan.parts:
        actual = outcomes(task.levels(part.series), part.origins("test"), task.horizons)
        cells.append(task.losses(np.stack([forecasts[part.series.name] - actual, actual])).mean(axis=1))
    model_loss, zero_loss = np.concatenate(cells, axis=1)
    return float(skill(model_loss, zero_loss))
