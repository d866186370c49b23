"""One model's way through a plan: tune on validation folds, then walk forward."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from leaderboard.arrays import Floats
from leaderboard.engine.calls import Job, Proposal, Result, joined
from leaderboard.engine.sampling import TrialRecord, should_prune
from leaderboard.engine.scheduler import Routine
from leaderboard.protocol.adapter import Params
from leaderboard.protocol.fold import Fold
from leaderboard.protocol.plan import PHASES, Phase, Plan, SeriesPlan
from leaderboard.protocol.skill import counted_cells, panel_skill, usual_loss
from leaderboard.protocol.task import Task

_FEWEST_JOB_ORIGINS = 64  # frequent refits share a job, or storing them would cost more than fitting

Answers = dict[tuple[str, int], dict[str, Floats]]
"""For each series and seed, the table's columns as origins × horizons."""


@dataclass(frozen=True)
class Setup:
    """What the jobs of one configuration of a model have in common."""

    task: Task
    params: Params
    pooled: bool = False

    @classmethod
    def proposed(cls, task: Task, declared: Mapping[str, Any]) -> "Setup":
        return cls(task, declared["trial"]["params"], declared["pooled"])


@dataclass(frozen=True)
class Study:
    """A model's tuning. `declared` is what the adapter said along with the chosen trial."""

    trials: tuple[TrialRecord, ...]
    declared: Mapping[str, Any]
    task: Task
    time_s: float

    @property
    def setup(self) -> Setup:
        return Setup.proposed(self.task, self.declared)

    @property
    def params(self) -> Params:
        return self.setup.params


@dataclass(frozen=True)
class Walk:
    """All that one model gave."""

    study: Study
    seeds: tuple[int, ...]
    answers: Mapping[Phase, Answers]
    test_time_s: float


def walk(plan: Plan, device: str, expect: Callable[[int], None] = lambda fits_left: None) -> Routine[Walk]:
    """Tune, then forecast every validation and test origin with the chosen parameters."""
    (first,) = yield [Proposal(plan.task)]
    device = device if first.facts["uses_device"] else "cpu"
    seeds = plan.seeds if first.facts["stochastic"] else plan.seeds[:1]
    test_fits = len(seeds) * sum(len(part.folds["test"]) for part in plan.parts)
    study = yield from _tune(plan, replace(plan.task, device=device), first, lambda fits: expect(fits + test_fits))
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
        phase: {key: joined([part.arrays for part in parts]) for key, parts in pieces[phase].items()}
        for phase in PHASES
    }
    return Walk(study, seeds, answers, sum(_time_s(parts) for parts in pieces["test"].values()))


def _tune(plan: Plan, task: Task, proposal: Result, expect: Callable[[int], None]) -> Routine[Study]:
    """Run the budget's trials in order, and choose the finished one with the most validation skill."""
    if not proposal.facts["trial"]["space"]:
        return Study((), proposal.facts, task, 0.0)
    trials: list[TrialRecord] = []
    proposals, time_s = [], 0.0
    for number in range(plan.budget.trials):
        expect((plan.budget.trials - number) * sum(len(part.folds["validation"]) for part in plan.tuning_parts))
        if number:
            (proposal,) = yield [Proposal(plan.task, tuple(trials))]
        trial, seconds = yield from _trial(plan, task, proposal.facts, trials)
        trials.append(trial)
        proposals.append(proposal.facts)
        time_s += seconds
    finished = [number for number, trial in enumerate(trials) if not trial["pruned"]]
    best = max(finished, key=lambda number: trials[number]["skills"][-1])
    return Study(tuple(trials), proposals[best], task, time_s)


def jobs_of(plan: Plan, part: SeriesPlan, phase: Phase, setup: Setup, seed: int) -> list[Job]:
    """The jobs that cover one series in one phase, in time order."""
    folds = part.folds[phase]
    groups = _grouped(folds) if phase == "test" and not setup.pooled else [(fold,) for fold in folds]
    return [
        Job(
            setup.task,
            setup.params,
            part.history(group[-1].stop),
            group,
            seed,
            peers=plan.peers(part, group[0]) if setup.pooled else None,
        )
        for group in groups
    ]


def _trial(
    plan: Plan, task: Task, proposal: Mapping[str, Any], earlier: Sequence[TrialRecord]
) -> Routine[tuple[TrialRecord, float]]:
    """Score one configuration fold by fold, until it is pruned."""
    parts, setup = plan.tuning_parts, Setup.proposed(task, proposal)
    by_part = [jobs_of(plan, part, "validation", setup, plan.seeds[0]) for part in parts]
    stages = [
        [(index, jobs[stage]) for index, jobs in enumerate(by_part) if stage < len(jobs)]
        for stage in range(max(map(len, by_part)))
    ]
    if task.device != "cpu" and proposal["stacks"]:
        yield [job for jobs in by_part for job in jobs]  # one stack costs no more than its first fold

    loss = np.zeros((2, len(parts), len(task.horizons)))  # the model's, and zero's
    origins = np.zeros((len(parts), 1))
    usual = np.array([usual_loss(part.series, task, part.folds["validation"][0].start) for part in parts])
    skills: list[float] = []
    time_s = 0.0
    for stage in stages:
        if skills and should_prune(earlier, skills):
            break
        results = yield [job for _, job in stage]
        for (index, job), result in zip(stage, results, strict=True):
            loss[:, index] += task.total_losses(parts[index].series, job.origins, result.arrays["forecast"])
            origins[index] += len(job.origins)
        means = loss / origins.clip(min=1)
        counted = counted_cells(means[1], usual, task.loss)
        skills.append(float(np.nan_to_num(panel_skill(means[0], means[1], counted))))
        time_s += _time_s(results)
    return {**proposal["trial"], "skills": skills, "pruned": len(skills) < len(stages)}, time_s


def _time_s(results: Sequence[Result]) -> float:
    return float(sum(result.facts["time_s"] for result in results))


def _grouped(folds: Sequence[Fold]) -> Iterator[tuple[Fold, ...]]:
    group: list[Fold] = []
    for fold in folds:
        group.append(fold)
        if fold.stop - group[0].start >= _FEWEST_JOB_ORIGINS or fold is folds[-1]:
            yield tuple(group)
            group = []
