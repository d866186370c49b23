"""The look-ahead audit of whole models: plan, tuning, fits and forecasts."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from leaderboard.arrays import Rows
from leaderboard.audit.cuts import RUN, chosen_rows
from leaderboard.audit.models.futures import AlteredFuture, Moment, altered_futures, last_row
from leaderboard.audit.models.leak_value import leak_values
from leaderboard.audit.models.routines import without_probe, without_stacking
from leaderboard.audit.models.sweep import Answer, Sweep, moved, rows_of
from leaderboard.data.series import Series
from leaderboard.disk import scratch
from leaderboard.engine.discovery.registry import Model
from leaderboard.engine.evaluation import check_parameters, choose_device
from leaderboard.engine.folds import jobs_of
from leaderboard.engine.jobs import Job
from leaderboard.engine.placebo.check import placebo_faults
from leaderboard.engine.progress import ProgressObserver
from leaderboard.engine.walk_forward import Walk, walk
from leaderboard.engine.workers.cache import Cache
from leaderboard.engine.workers.pool import TIME_LIMIT_S, Pool
from leaderboard.engine.workers.scheduler import Routine, run_routines
from leaderboard.errors import LookAheadError, ModelError
from leaderboard.protocol.fold import Fold, origins_of
from leaderboard.protocol.prediction import TOLERANCE, tolerance
from leaderboard.suites.plan import Plan, SeriesPlan

MODEL_ORIGINS = 2000

T = TypeVar("T")
ModelFinding = dict[str, Any]


@dataclass(frozen=True)
class ModelAudit:
    """An audit's settings. `plan` is what the suite makes of `observed`."""

    plan: Plan
    observed: Sequence[Series]
    most_origins: int = MODEL_ORIGINS
    jobs: int | None = None
    device: str = "cpu"
    observer: ProgressObserver = field(default_factory=ProgressObserver)
    time_limit_s: float = TIME_LIMIT_S

    def run(self, models: Sequence[Model], worth: bool = False) -> tuple[list[ModelFinding], list[ModelFinding]]:
        """Each model's verdict, and if asked, what each leak was worth."""
        with scratch() as folder:
            cache, apart = Cache(Path(folder, "first")), Cache(Path(folder, "second"))
            # Each pass has new workers: what a model kept in memory from the true future must not answer for it.
            with Pool(self.jobs, self.time_limit_s) as pool:
                check_parameters(models, self.plan.task, pool)
                device = choose_device(self.device, list(models), pool)
                self.observer.audit_step(1, 3, "Running each model")
                first = _each(models, lambda model: without_probe(walk(self.plan, model.device(device))), pool, cache)
            with Pool(self.jobs, self.time_limit_s) as pool:
                self.observer.audit_step(2, 3, "Running each again on the same data")
                faults = _each(models, lambda m: self._repeat(first[m.name], m.device(device)), pool, apart)
            walks = {name: one for name, one in first.items() if isinstance(one, Walk) and not faults[name]}
            with Pool(self.jobs, self.time_limit_s) as pool:
                asked, others = self._origins(), altered_futures(self.plan, self.observed)
                self.observer.audit_step(3, 3, "Cutting the future off, and replacing it with noise")
                steady = [model for model in models if model.name in walks]
                faults |= _each(
                    steady,
                    lambda m: self._probe(walks[m.name], asked, others),
                    pool,
                    cache,
                    self.observer.model_audited,
                )
                passing = [(model, walks[model.name]) for model in steady if not faults[model.name]]
                faults |= dict(placebo_faults(passing, self.plan, pool, cache))
                leaking = [(m, walks[m.name]) for m in steady if worth and isinstance(faults[m.name], LookAheadError)]
                values = leak_values(leaking, self.plan, pool, cache, device)
        total = sum(len(part.origins("test")) for part in self.plan.parts)
        passed = f"unchanged at {sum(map(len, asked)):,} of {total:,} test origins"
        names = [model.name for model in models]
        verdicts = [{"model": n, "status": _status(faults[n]), "reason": str(faults[n] or passed)} for n in names]
        return verdicts, values

    def _origins(self) -> list[Rows]:
        """For each series, the test origins to ask alone: its share of `most_origins`."""
        total = sum(len(part.origins("test")) for part in self.plan.parts)
        return [
            _chosen_origins(part, part.folds["test"], max(1, self.most_origins * len(part.origins("test")) // total))
            for part in self.plan.parts
        ]

    def _repeat(self, first: Walk | ModelError, device: str) -> Routine[None]:
        if isinstance(first, ModelError):
            # A model may have failed for want of a later row, which a run's own check can tell.
            yield from walk(self.plan, device)
            raise first
        second = yield from without_probe(walk(self.plan, device))
        if difference := next(self._differences(first, second, TOLERANCE), None):
            raise ModelError(f"it is not deterministic: {difference} between two runs on the same data")

    def _probe(self, true: Walk, asked: Sequence[Rows], others: Sequence[AlteredFuture]) -> Routine[None]:
        """The cache answers a job only if its rows, folds and parameters are all as before, so it hides no leak."""
        yield from without_stacking(self._sweep(true, asked))
        for future in others:
            other = yield from without_probe(walk(future.plan, true.study.task.device))
            if difference := next(self._differences(true, other, 0, future.time), None):
                raise LookAheadError(f"{difference} {future}")

    def _sweep(self, true: Walk, asked: Sequence[Rows]) -> Routine[None]:
        study, seed = true.study, true.seeds[0]
        yield [
            _sweep_of(job, origins, true.answers["test"][part.series.name, seed], part.origins("test"))
            for part, origins in zip(self.plan.parts, asked, strict=True)
            for job in jobs_of(self.plan, part, "test", study.setup, seed)
        ]
        # A longer study might choose one of the other trials.
        part = self.plan.tuning_parts[0]
        rivals = [replace(study.setup, params=one["params"]) for one in study.trials if one["params"] != study.params]
        jobs = [replace(jobs_of(self.plan, part, "validation", setup, seed)[0], checked=False) for setup in rivals]
        results = yield jobs
        origins = _chosen_origins(part, part.folds["validation"][:1], 2 * RUN)
        yield [_sweep_of(job, origins, result.arrays, job.origins) for job, result in zip(jobs, results, strict=True)]

    def _differences(self, true: Walk, other: Walk, slack: float, until: Moment | None = None) -> Iterator[str]:
        """What differs in the study, or in a test forecast up to `until`. `slack` is allowed in a trial's skill."""
        if true.study.params != other.study.params:
            yield "its chosen parameters change"
        for ours, theirs in zip(true.study.trials, other.study.trials, strict=True):
            alike = ours["params"] == theirs["params"] and len(ours["skills"]) == len(theirs["skills"])
            if not (alike and np.allclose(ours["skills"], theirs["skills"], rtol=0, atol=slack)):
                yield "the trials of its tuning change"
        for part in self.plan.parts:
            key = part.series.name, true.seeds[0]
            if count := _origins_until(part, until):
                before, after = (rows_of(one.answers["test"][key], 0, count) for one in (true, other))
                allowed = tolerance(part.series, self.plan.task)
                if (changed := moved(before, after, allowed)).any():
                    origin = part.origins("test")[changed.argmax()]
                    yield f"its forecast for {part.series.name} at {part.series.when(origin)} changes"


def _each(
    models: Sequence[Model],
    routine: Callable[[Model], Routine[T]],
    pool: Pool,
    cache: Cache,
    done: Callable[[str], None] = lambda name: None,
) -> dict[str, T | ModelError]:
    outcomes = {}
    for model, outcome in run_routines([(model, routine(model)) for model in models], pool, cache):
        outcomes[model.name] = outcome
        done(model.name)
    return outcomes


def _chosen_origins(part: SeriesPlan, folds: Sequence[Fold], count: int) -> Rows:
    """Each chosen row stands for the origin at or before it."""
    origins = origins_of(folds)
    rows = chosen_rows(part.series.times, part.series.columns, [(fold.start, fold.stop) for fold in folds], count)
    return origins if len(origins) <= count else np.unique(origins[np.searchsorted(origins, rows, side="right") - 1])


def _sweep_of(job: Job, origins: Rows, answer: Answer, answered: Rows) -> Sweep:
    expected = {fold.start: rows_of(answer, *np.searchsorted(answered, [fold.start, fold.stop])) for fold in job.folds}
    return Sweep.of(job, checked=False, asked=origins, expected=expected)


def _origins_until(part: SeriesPlan, time: Moment | None) -> int:
    origins = part.origins("test")
    return len(origins) if time is None else int((origins <= last_row(part.series, time)).sum())


def _status(fault: ModelError | None) -> str:
    return "clean" if not fault else "leaks" if fault.status == "leaks" else "inconclusive"
