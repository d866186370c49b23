"""Wrappers that change how a routine's jobs run, and leave the routine itself as a run has it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from leaderboard.engine.jobs import Call, Job, Result, concatenate_folds
from leaderboard.engine.workers.scheduler import Routine

T = TypeVar("T")


def without_probe(routine: Routine[T]) -> Routine[T]:
    """The routine without a run's own look-ahead check, which would stop a leak before it could be measured."""

    def answer(calls: Sequence[Call]) -> Routine[list[Result]]:
        return (yield [replace(call, checked=False) if isinstance(call, Job) else call for call in calls])

    return without_stacking(_answered(routine, answer))


def without_stacking(routine: Routine[T]) -> Routine[T]:
    """The routine with each fit on a GPU made alone: a stack's rounding depends on its size, and training grows it."""

    def answer(calls: Sequence[Call]) -> Routine[list[Result]]:
        jobs = [call for call in calls if isinstance(call, Job) and call.task.device != "cpu" and not call.pooled_data]
        if not jobs:
            return (yield calls)
        results = []
        for job in jobs:
            pieces: list[Result] = []
            for fold in job.folds:
                pieces += yield [replace(job, folds=(fold,))]
            time_s = sum(piece.facts["time_s"] for piece in pieces)
            results.append(Result({"time_s": time_s}, concatenate_folds([piece.arrays for piece in pieces])))
        return results

    return _answered(routine, answer)


def _answered(routine: Routine[T], answer: Callable[[Sequence[Call]], Routine[list[Result]]]) -> Routine[T]:
    results: Any = None
    while True:
        try:
            calls = routine.send(results)
        except StopIteration as stop:
            value: T = stop.value
            return value
        results = yield from answer(calls)
