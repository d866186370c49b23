"""One model's way through a plan: tune on validation folds, then walk forward."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from leaderboard.arrays import Floats
from leaderboard.engine.folds import jobs_of, total_time_s
from leaderboard.engine.jobs import Proposal, Result, concatenate_folds
from leaderboard.engine.tuning import Study, tune
from leaderboard.engine.workers.scheduler import Routine
from leaderboard.suites.plan import PHASES, Phase, Plan

ForecastColumns = dict[tuple[str, int], dict[str, Floats]]
"""For each series and seed, the table's columns as origins × horizons."""


@dataclass(frozen=True)
class Walk:
    """All that one model gave."""

    study: Study
    seeds: tuple[int, ...]
    answers: Mapping[Phase, ForecastColumns]
    test_time_s: float


def walk(plan: Plan, device: str, expect: Callable[[int], None] = lambda fits_left: None) -> Routine[Walk]:
    """Tune, then forecast every validation and test origin with the chosen parameters."""
    (first,) = yield [Proposal(plan.task)]
    device = device if first.facts["uses_device"] else "cpu"
    seeds = plan.seeds if first.facts["stochastic"] else plan.seeds[:1]
    test_fits = len(seeds) * sum(len(part.folds["test"]) for part in plan.parts)
    study = yield from tune(plan, replace(plan.task, device=device), first, lambda fits: expect(fits + test_fits))
    seeds = plan.seeds if study.declared["stochastic"] else plan.seeds[:1]
    expect(len(seeds) * sum(len(part.folds["test"]) for part in plan.parts))
    # Validation is forecast under the seed that tuned, so its jobs are mostly in the cache.
    jobs = [
        (phase, job)
        for phase in PHASES
        for part in plan.parts
        for seed in (seeds if phase == "test" else seeds[:1])
        for job in jobs_of(plan, part, phase, study.setup, seed)
    ]
    results = yield [job for _, job in jobs]
    pieces: dict[Phase, dict[tuple[str, int], list[Result]]] = {phase: {} for phase in PHASES}
    for (phase, job), result in zip(jobs, results, strict=True):
        pieces[phase].setdefault((job.series.name, job.seed), []).append(result)
    answers = {
        phase: {key: concatenate_folds([part.arrays for part in parts]) for key, parts in pieces[phase].items()}
        for phase in PHASES
    }
    return Walk(study, seeds, answers, sum(total_time_s(parts) for parts in pieces["test"].values()))
