"""Looking into a finished model: what it relies on, and what other lookbacks would have scored."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from optuna.distributions import CategoricalDistribution, json_to_distribution

from leaderboard.arrays import Floats
from leaderboard.engine.folds import Setup, jobs_of
from leaderboard.engine.jobs import Job, Proposal, Result
from leaderboard.engine.permuting import PERMUTATIONS, PermutingJob
from leaderboard.engine.workers.scheduler import Routine
from leaderboard.protocol.skill import panel_skill, series_scales
from leaderboard.suites.plan import PHASES, Phase, Plan, SeriesPlan


def reliance(plan: Plan, setup: Setup, seeds: Sequence[int]) -> Routine[dict[str, Floats]]:
    """For each input and permutation, by what share the test loss rises."""
    pairs = [(part, PermutingJob.of(job)) for part, job in _jobs(plan, plan.parts, "test", setup, seeds)]
    results = yield [job for _, job in pairs]
    true, scales = _cell_losses(pairs, results, "forecast")[0], _scales(plan, plan.parts, "test")
    return {
        label: -panel_skill(
            np.array([_cell_losses(pairs, results, f"{n}:{label}")[0] for n in range(PERMUTATIONS)]),
            true,
            scales=scales,
        )
        for label in dict.fromkeys(name[2:] for result in results for name in result.arrays if name[:2] == "0:")
    }


def lookback_skills(plan: Plan, setup: Setup, seeds: Sequence[int]) -> Routine[dict[int, dict[Phase, float]]]:
    """The skill of each lookback that the model could have chosen, its other parameters as they are."""
    (proposal,) = yield [Proposal(plan.task)]
    space = proposal.facts["trial"]["space"].get("lookback")
    choices = json_to_distribution(space) if space else None
    if not isinstance(choices, CategoricalDistribution):
        return {}
    skills: dict[int, dict[Phase, float]] = {}
    for lookback in (choice for choice in choices.choices if isinstance(choice, int)):
        for phase in PHASES:
            parts, used = (plan.parts, seeds) if phase == "test" else (plan.tuned_on(setup.pooled), seeds[:1])
            pairs = _jobs(plan, parts, phase, replace(setup, params={**setup.params, "lookback": lookback}), used)
            results = yield [job for _, job in pairs]
            model_loss, zero_loss = _cell_losses(pairs, results, "forecast")
            figure = panel_skill(model_loss, zero_loss, scales=_scales(plan, parts, phase))
            skills.setdefault(lookback, {})[phase] = float(figure)
    return skills


def _jobs(
    plan: Plan, parts: Sequence[SeriesPlan], phase: Phase, setup: Setup, seeds: Sequence[int]
) -> list[tuple[SeriesPlan, Job]]:
    return [(part, job) for part in parts for seed in seeds for job in jobs_of(plan, part, phase, setup, seed)]


def _scales(plan: Plan, parts: Sequence[SeriesPlan], phase: Phase) -> Floats | None:
    return series_scales(((part.series, part.origins(phase)) for part in parts), plan.task)


def _cell_losses(pairs: Sequence[tuple[SeriesPlan, Job]], results: Sequence[Result], column: str) -> Floats:
    """A column's mean loss, and `zero`'s, in each cell. Where an input is absent, the forecast stands."""
    totals: dict[str, Floats] = {}
    origins: Counter[str] = Counter()
    for (part, job), result in zip(pairs, results, strict=True):
        loss = job.task.total_losses(part.series, job.origins, result.arrays.get(column, result.arrays["forecast"]))
        totals[part.series.name] = loss + totals.get(part.series.name, 0.0)
        origins[part.series.name] += len(job.origins)
    return np.stack([total / origins[name] for name, total in totals.items()], axis=1)
