"""Runs many models side by side.

A model's work is a routine: a generator that yields the calls it needs next, and is sent their results. So a
routine reads as sequential code, and knows nothing of workers or of the cache.
"""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from queue import SimpleQueue
from typing import Generic, Protocol, TypeVar

from leaderboard.engine.discovery.registry import Model
from leaderboard.engine.jobs import Call, Job, Result
from leaderboard.engine.workers.cache import Cache, key_of
from leaderboard.errors import ModelError

T = TypeVar("T")
Routine = Generator[Sequence[Call], list[Result], T]
OnFits = Callable[[str, int, float], None]

MAX_STACK = 96  # fits that go to a GPU together
_SHORTEST_BATCH_S = 0.05  # quicker jobs travel together, so that the trip is a small part of their cost


class Workers(Protocol):
    """Where calls run: this machine's pool, or a Ray cluster."""

    size: int

    def execute(self, model: Model, calls: Sequence[Call]) -> Future[list[Result]]: ...


@dataclass(eq=False)
class _Running(Generic[T]):
    model: Model
    routine: Routine[T]
    calls: Sequence[Call] = ()
    keys: Sequence[str] = ()
    results: dict[int, Result] = field(default_factory=dict)
    unsent: deque[int] = field(default_factory=deque)
    job_time_s: float | None = None
    over: bool = False

    def next_batch(self) -> list[int]:
        first = self.calls[self.unsent[0]]
        if fit := _shared_fit(first):
            together = [index for index in self.unsent if _shared_fit(self.calls[index]) == fit]
            self.unsent = deque(index for index in self.unsent if _shared_fit(self.calls[index]) != fit)
            return together
        if isinstance(first, Job) and first.task.device != "cpu":
            size = MAX_STACK // len(first.folds)
        else:
            size = min(int(_SHORTEST_BATCH_S / self.job_time_s), 32) if self.job_time_s else 1
        batch = [self.unsent.popleft()]
        while self.unsent and len(batch) < size and _alike(first, self.calls[self.unsent[0]]):
            batch.append(self.unsent.popleft())
        return batch


def run_routines(
    routines: Iterable[tuple[Model, Routine[T]]],
    pool: Workers,
    cache: Cache | None = None,
    on_fits: OnFits = lambda model, fits, time_s: None,
) -> Iterator[tuple[Model, T | ModelError]]:
    """Give each routine's value, or its model's failure, as it ends."""
    return _Scheduler[T](pool, cache, on_fits).run([_Running(model, routine) for model, routine in routines])


def run_routine(model: Model, routine: Routine[T], pool: Workers, cache: Cache | None = None) -> T:
    """One routine's value. Its failure is raised, under the model's name."""
    ((_, outcome),) = run_routines([(model, routine)], pool, cache)
    if isinstance(outcome, ModelError):
        raise type(outcome)(f"{model.name} {outcome.status}: {outcome}")
    return outcome


class _Scheduler(Generic[T]):
    def __init__(self, pool: Workers, cache: Cache | None, on_fits: OnFits) -> None:
        self._pool, self._cache, self._on_fits = pool, cache, on_fits
        self._waiting: deque[_Running[T]] = deque()
        self._sent: dict[Future[list[Result]], tuple[_Running[T], list[int]]] = {}
        self._answered: SimpleQueue[Future[list[Result]]] = SimpleQueue()

    def run(self, routines: list[_Running[T]]) -> Iterator[tuple[Model, T | ModelError]]:
        for running in routines:
            yield from self._step(running, None)
        while self._sent:
            future = self._answered.get()
            running, batch = self._sent.pop(future)
            if not running.over:
                yield from self._step(running, (future, batch))
            self._send()

    def _step(
        self, running: _Running[T], answer: tuple[Future[list[Result]], list[int]] | None
    ) -> Iterator[tuple[Model, T | ModelError]]:
        """Take in an answer, and advance the routine as far as its results and the cache allow."""
        outcome: T | ModelError
        try:
            if answer:
                self._store(running, answer[1], answer[0].result())
            else:
                self._look_up(running, next(running.routine))
            while len(running.results) == len(running.calls):
                self._look_up(running, running.routine.send([running.results[i] for i in range(len(running.calls))]))
        except StopIteration as stop:
            outcome = stop.value
        except ModelError as error:
            outcome = error
        else:
            self._send()
            return
        running.over = True
        yield running.model, outcome

    def _look_up(self, running: _Running[T], calls: Sequence[Call]) -> None:
        running.calls, running.results = calls, {}
        running.keys = [key_of(running.model.code, call.key) for call in calls]
        for index in range(len(calls)):
            if self._cache and (result := self._cache.get(running.keys[index])):
                running.results[index] = result
            else:
                running.unsent.append(index)
        if running.unsent:
            self._waiting.append(running)

    def _store(self, running: _Running[T], batch: list[int], results: list[Result]) -> None:
        if self._cache and (changed := running.model.sources.changed_file()):
            raise ModelError(f"{changed.name} changed during the run; run it again")
        for index, result in zip(batch, results, strict=True):
            # A pretrained model's proposal names its weights, which may change while its code does not.
            if self._cache and not result.facts.get("pretrained"):
                # The key covers the files that the source leads to. Others were reached by a computed path or name.
                traced = running.model.sources.files.values()
                others = {path: content for path, content in result.files.items() if content not in traced}
                self._cache.put(running.keys[index], replace(result, files=others))
            running.results[index] = result
            if isinstance(job := running.calls[index], Job):
                running.job_time_s = result.facts["time_s"]
                self._on_fits(running.model.name, len(job.folds), result.facts["time_s"])

    def _send(self) -> None:
        """Models take turns. A few batches more than there are workers keep them busy while we store results."""
        while self._waiting and len(self._sent) < 2 * self._pool.size:
            running = self._waiting.popleft()
            if running.over:
                continue
            batch = running.next_batch()
            future = self._pool.execute(running.model, [running.calls[i] for i in batch])
            self._sent[future] = running, batch
            future.add_done_callback(self._answered.put)
            if running.unsent:
                self._waiting.append(running)


def _shared_fit(call: Call) -> str | None:
    return call.shared_fit if isinstance(call, Job) else None


def _alike(first: Call, second: Call) -> bool:
    return (
        isinstance(first, Job)
        and isinstance(second, Job)
        and (first.task, first.params) == (second.task, second.params)
    )
