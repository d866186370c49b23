"""The jobs that cover the folds of a plan, for one configuration of a model."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from leaderboard.engine.jobs import Job, Result
from leaderboard.protocol.adapter import Params
from leaderboard.protocol.fold import Fold
from leaderboard.protocol.task import Task
from leaderboard.suites.plan import Phase, Plan, SeriesPlan

_MIN_JOB_ORIGINS = 64  # frequent refits share a job, or storing them would cost more than fitting


@dataclass(frozen=True)
class Setup:
    """What the jobs of one configuration of a model have in common."""

    task: Task
    params: Params
    pooled: bool = False

    @classmethod
    def proposed(cls, task: Task, declared: Mapping[str, Any]) -> "Setup":
        return cls(task, declared["trial"]["params"], declared["pooled"])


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
            pooled_data=plan.pooled_data(part, group[0]) if setup.pooled else None,
        )
        for group in groups
    ]


def total_time_s(results: Sequence[Result]) -> float:
    return float(sum(result.facts["time_s"] for result in results))


def _grouped(folds: Sequence[Fold]) -> Iterator[tuple[Fold, ...]]:
    group: list[Fold] = []
    for fold in folds:
        group.append(fold)
        if fold.stop - group[0].start >= _MIN_JOB_ORIGINS or fold is folds[-1]:
            yield tuple(group)
            group = []
