"""The work that both sides do, and the engine's way of doing it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from leaderboard.arrays import Floats
from leaderboard.engine.discovery import registry
from leaderboard.engine.discovery.registry import Model
from leaderboard.engine.folds import Setup, jobs_of
from leaderboard.engine.walk_forward import walk
from leaderboard.engine.workers.cache import Cache
from leaderboard.engine.workers.pool import Pool
from leaderboard.engine.workers.scheduler import Routine, run_routines
from leaderboard.errors import ModelError
from leaderboard.protocol.adapter import Params
from leaderboard.protocol.task import Budget
from leaderboard.protocol.transform import outcomes
from leaderboard.suites.loading import load_problem
from leaderboard.suites.plan import Plan, make_plan
from leaderboard.suites.suite import Split

LOOKBACK, HORIZON, STEPS, TRIALS = 64, 10, 200, 8


@dataclass(frozen=True)
class Work:
    """Forecasting 1 to 10 steps ahead on the last `origins` closes of `indices`."""

    origins: int = 1000
    refit_every: int = 250
    series: int = 1
    seeds: int = 1
    device: str = "cpu"

    @property
    def plan(self) -> Plan:
        return _plan(self)


@cache
def _plan(work: Work) -> Plan:
    problem = load_problem("indices", {})
    split = Split(
        test_start=-work.origins - HORIZON, validation_start=-250, validation_folds=1, refit_every=work.refit_every
    )
    suite = problem.suite.model_copy(update={"split": split, "horizons": tuple(range(1, HORIZON + 1))})
    closes = [replace(one, channels={}) for one in problem.series[: work.series]]
    return make_plan(suite, closes, Budget(TRIALS, work.seeds, STEPS, width=32))


def with_parameters(work: Work, models: Mapping[str, Params]) -> Floats:
    """The walk over the test folds."""
    plan, task = work.plan, replace(work.plan.task, device=work.device)

    def routine(name: str) -> Routine[Floats]:
        walks = [(part, seed) for part in plan.parts for seed in plan.seeds]
        setup = Setup(task, models[name])
        results = yield [job for part, seed in walks for job in jobs_of(plan, part, "test", setup, seed)]
        return np.concatenate([result.arrays["forecast"] for result in results])

    return _errors(plan, {name: {} for name in models}, routine)


def with_tuning(work: Work, model: str, parameters: Params) -> Floats:
    """A study on one validation fold, and then the walk."""

    def routine(name: str) -> Routine[Floats]:
        outcome = yield from walk(work.plan, work.device)
        return np.concatenate([answers["forecast"] for answers in outcome.answers["test"].values()])

    return _errors(work.plan, {model: parameters}, routine)


def _errors(plan: Plan, parameters: Mapping[str, Params], routine: Callable[[str], Routine[Floats]]) -> Floats:
    """Includes the look-ahead check, the trips to the workers, and the writes to an empty cache."""
    pool, found = _warm(tuple(parameters))
    models = [registry.with_parameters(model, model.name, parameters[model.name]) for model in found]
    task, errors = plan.task, []
    actual = [outcomes(task.levels(p.series), p.origins("test"), task.horizons) for p in plan.parts for _ in plan.seeds]
    with TemporaryDirectory() as folder:
        for _, outcome in run_routines([(model, routine(model.name)) for model in models], pool, Cache(Path(folder))):
            if isinstance(outcome, ModelError):
                raise outcome
            errors.append(outcome - np.concatenate(actual))
    return np.concatenate(errors)


@cache
def _warm(specs: tuple[str, ...]) -> tuple[Pool, list[Model]]:
    """Workers last from round to round, and end with this process."""
    return Pool(), registry.resolve(specs)
