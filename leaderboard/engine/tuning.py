"""Choosing a model's parameters on the validation folds."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from leaderboard.engine.folds import Setup, jobs_of, total_time_s
from leaderboard.engine.jobs import Proposal, Result
from leaderboard.engine.trials import TrialRecord, should_prune
from leaderboard.engine.workers.scheduler import Routine
from leaderboard.protocol.adapter import Params
from leaderboard.protocol.skill import counted_cells, panel_skill, usual_loss
from leaderboard.protocol.task import Task
from leaderboard.suites.plan import Plan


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


def tune(plan: Plan, task: Task, proposal: Result, expect: Callable[[int], None]) -> Routine[Study]:
    """Run the budget's trials in order, and choose the finished one with the most validation skill."""
    if not proposal.facts["trial"]["space"]:
        return Study((), proposal.facts, task, 0.0)
    trials: list[TrialRecord] = []
    proposals, time_s = [], 0.0
    fits = sum(len(part.folds["validation"]) for part in plan.tuned_on(proposal.facts["pooled"]))
    for number in range(plan.budget.trials):
        expect((plan.budget.trials - number) * fits)
        if number:
            (proposal,) = yield [Proposal(plan.task, tuple(trials))]
        trial, seconds = yield from _trial(plan, task, proposal.facts, trials)
        trials.append(trial)
        proposals.append(proposal.facts)
        time_s += seconds
    finished = [number for number, trial in enumerate(trials) if not trial["pruned"]]
    best = max(finished, key=lambda number: trials[number]["skills"][-1])
    return Study(tuple(trials), proposals[best], task, time_s)


def _trial(
    plan: Plan, task: Task, proposal: Mapping[str, Any], earlier: Sequence[TrialRecord]
) -> Routine[tuple[TrialRecord, float]]:
    """Score one configuration fold by fold, until it is pruned."""
    parts, setup = plan.tuned_on(proposal["pooled"]), Setup.proposed(task, proposal)
    by_part = [jobs_of(plan, part, "validation", setup, plan.seeds[0]) for part in parts]
    # Counted from the last fold, which the series that start late share with the others.
    stages = [
        [(index, jobs[stage]) for index, jobs in enumerate(by_part) if -stage <= len(jobs)]
        for stage in range(-max(map(len, by_part)), 0)
    ]
    if task.device != "cpu" and proposal["stacks"]:
        yield [job for jobs in by_part for job in jobs]  # one stack costs no more than its first fold

    loss = np.zeros((2, len(parts), len(task.horizons)))  # the model's, and zero's
    origins = np.zeros((len(parts), 1))
    usual = np.array([usual_loss(part.series, task, part.origins("validation")) for part in parts])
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
        counted = counted_cells(means[1], usual, task.loss_definition)
        scales = usual[:, 0] * (origins[:, 0] > 0) if task.few_origins else None  # of the series scored so far
        skills.append(float(np.nan_to_num(panel_skill(means[0], means[1], counted, scales))))
        time_s += total_time_s(results)
    return {**proposal["trial"], "skills": skills, "pruned": len(skills) < len(stages)}, time_s
