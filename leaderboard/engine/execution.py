"""Running a batch of calls in a worker: one by one, as a stack on a GPU, or from one pooled fit."""

import time
from collections.abc import Sequence
from contextlib import nullcontext
from copy import deepcopy
from dataclasses import replace

from leaderboard.arrays import derived_seed
from leaderboard.engine.discovery.code_hash import file_digest
from leaderboard.engine.discovery.entry import AdapterSource
from leaderboard.engine.jobs import (
    TOO_FEW_ROWS,
    Call,
    Job,
    Proposal,
    Result,
    as_declared,
    as_model_error,
    concatenate_folds,
)
from leaderboard.engine.placebo.watching import Watch, WatchedJob, watching
from leaderboard.errors import TooFewRowsError
from leaderboard.protocol.adapter import PooledAdapter, StackingAdapter
from leaderboard.protocol.pooled_data import PooledData
from leaderboard.protocol.seeding import seed_global_generators

_MAX_HASHED_BYTES = 2**27


def execute(entry: AdapterSource, calls: Sequence[Call]) -> list[Result]:
    """Run calls of one model. Jobs that arrive together share a pooled fit, or for a GPU their parameters."""
    results: list[Result] = []
    while len(results) < len(calls):
        files: dict[str, str] = {}
        call, jobs = calls[len(results)], [call for call in calls if isinstance(call, Job)]
        watched = nullcontext(Watch()) if entry.is_built_in else watching(jobs, entry.package)
        with watched as watch, as_model_error(), entry.loaded(files) as adapter:
            if isinstance(call, Proposal):
                new = [replace(call, settings=entry.settings).run(adapter)]
            elif call.pooled_data and issubclass(adapter, PooledAdapter):
                new = _run_pooled(adapter, call.pooled_data, jobs)
            elif call.task.device != "cpu" and not call.task.few_origins and issubclass(adapter, StackingAdapter):
                new = _run_stacked(adapter, jobs)
            else:
                new = [call.run(adapter)]
        if isinstance(call, WatchedJob):  # its result stands only while the files that it read do
            files |= {str(path): file_digest(path) for path in watch.inputs if path.stat().st_size < _MAX_HASHED_BYTES}
        results += [replace(result, files=files) for result in new]
    return results


def has_gpu() -> bool:
    """Whether torch can use a CUDA device."""
    # Imported by name: an import statement here would count as a library of every model.
    return bool(__import__("torch").cuda.is_available())


def _run_stacked(adapter: type[StackingAdapter], jobs: Sequence[Job]) -> list[Result]:
    started = time.perf_counter()
    fits = [(job, fold) for job in jobs for fold in job.folds]
    pasts = [job.past(adapter, fold) for job, fold in fits]
    seeds = [job.fit_seed(fold) for job, fold in fits]
    forecasters = iter(adapter().fit_many(pasts, jobs[0].task, dict(jobs[0].params), seeds))
    answers = [[job.forecast(adapter, next(forecasters), fold) for fold in job.folds] for job in jobs]
    seconds_per_fit = (time.perf_counter() - started) / len(fits)
    return [Result({"time_s": seconds_per_fit * len(folds)}, concatenate_folds(folds)) for folds in answers]


def _run_pooled(adapter: type[PooledAdapter], pooled_data: PooledData, jobs: Sequence[Job]) -> list[Result]:
    started, when = time.perf_counter(), pooled_data.when
    try:
        with as_model_error(f" (pooled fit at {when})"):
            if not pooled_data.pasts:
                raise TooFewRowsError("no series has rows to learn from")
            seed_global_generators(seed := derived_seed(jobs[0].seed, when))
            pasts = [as_declared(adapter, past).cut(0, len(past)) for past in pooled_data.pasts]
            fitted = adapter().fit_pooled(pasts, jobs[0].task, dict(jobs[0].params), seed)
    except TooFewRowsError as error:
        return [Result({"time_s": 0.0, TOO_FEW_ROWS: str(error)}, job.unfitted(job.folds[0], error)) for job in jobs]
    # A copy for each, or what it saw of one series' later rows could tell it another's future.
    answers = [job.forecast(adapter, deepcopy(fitted), job.folds[0]) for job in jobs]
    return [Result({"time_s": (time.perf_counter() - started) / len(jobs)}, answer) for answer in answers]
