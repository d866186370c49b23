"""Spawned worker processes.

`multiprocessing` pools fail every job when one worker dies, outlive a killed parent, and run the caller's
script again in each child. Here a death is one call's failure, and a worker ends with its pipe.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, Self, TypeVar

from leaderboard.disk import cache_folder
from leaderboard.engine.discovery.registry import Model
from leaderboard.engine.execution import execute
from leaderboard.engine.jobs import MEMORY_ADVICE, Call, Result
from leaderboard.errors import InputError, ModelError

T = TypeVar("T")

# One thread a worker keeps sums in one order, and so results exact, whatever the number of workers.
_ONE_THREAD = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
WORKER_ENVIRONMENT = dict.fromkeys(_ONE_THREAD, "1") | {"PYTHONHASHSEED": "0"}
TIME_LIMIT_S = 3600.0  # of one job


def overdue(time_limit_s: float) -> ModelError:
    return ModelError(f"a job was stopped after {time_limit_s:g} s. If it is slow and not hung, raise --time-limit")


def worker_count(jobs: int | None) -> int:
    """`jobs`, or else the cores that this process may use."""
    if jobs is None:
        from joblib import cpu_count

        return int(cpu_count())
    if jobs < 1:
        raise InputError(f"jobs must be at least 1, not {jobs}.")
    return jobs


class Pool:
    """Runs up to `size` calls at once, each in a worker of its lane. Workers start when first needed."""

    def __init__(self, size: int | None = None, time_limit_s: float = TIME_LIMIT_S) -> None:
        self.size, self._time_limit_s = worker_count(size), time_limit_s
        self._threads = ThreadPoolExecutor(self.size)
        self._lock = threading.Lock()
        self._idle: defaultdict[Hashable, list[_Worker]] = defaultdict(list)
        self._workers: list[_Worker] = []
        self._closed = False

    def submit(self, lane: Hashable, function: Callable[..., T], *args: Any) -> Future[T]:
        """Run `function(*args)` in a worker."""
        return self._threads.submit(self._run, lane, function, args)

    def execute(self, model: Model, calls: Sequence[Call]) -> Future[list[Result]]:
        return self.submit(model.lane, execute, model.entry, calls)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._closed = True
            for worker in self._workers:
                worker.kill()
        self._threads.shutdown(cancel_futures=True)
        for worker in self._workers:
            worker.reap()

    def _run(self, lane: Hashable, function: Callable[..., T], args: tuple[Any, ...]) -> T:
        request = pickle.dumps((function, args), pickle.HIGHEST_PROTOCOL)
        # The second try is in a new worker, in case an earlier job or the system caused the death.
        for fresh in (False, True):
            worker = self._borrow(lane, fresh)
            try:
                reply: T = worker.ask(request, self._time_limit_s)
            except (EOFError, OSError, pickle.UnpicklingError):
                ending = worker.ending()
                if worker.killed_for_time:
                    raise overdue(self._time_limit_s) from None
                continue
            if not worker.killed_for_time:
                with self._lock:
                    self._idle[lane].append(worker)
            if isinstance(reply, ModelError):
                raise reply
            return reply
        raise ModelError(f"its worker died {ending}")

    def _borrow(self, lane: Hashable, fresh: bool) -> "_Worker":
        with self._lock:
            if self._closed:
                raise CancelledError
            if self._idle[lane] and not fresh:
                return self._idle[lane].pop()
            self._workers.append(_Worker())
            return self._workers[-1]


def _torch_folder() -> dict[str, str]:
    """torch makes a folder on import, by default among the system's temporary files, and fails if it cannot."""
    with suppress(OSError):
        (folder := cache_folder() / "torch").mkdir(parents=True, exist_ok=True)
        return {"TORCHINDUCTOR_CACHE_DIR": str(folder)}
    return {}


class _Worker:
    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "leaderboard.engine.workers.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=_torch_folder() | os.environ | WORKER_ENVIRONMENT,
            start_new_session=True,  # Ctrl-C reaches the parent alone, which then ends its workers
        )
        self._killed = self.killed_for_time = False
        assert self._process.stdin
        assert self._process.stdout
        self._requests, self._replies = self._process.stdin, self._process.stdout
        pickle.dump(sys.path, self._requests)

    def ask(self, request: bytes, time_limit_s: float) -> Any:
        def stop() -> None:
            self.killed_for_time = True
            self.kill()

        timer = threading.Timer(time_limit_s, stop)
        timer.start()
        try:
            pickle.dump(request, self._requests, pickle.HIGHEST_PROTOCOL)
            self._requests.flush()
            return pickle.load(self._replies)
        finally:
            timer.cancel()

    def ending(self) -> str:
        """How a worker that stopped answering ended."""
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(timeout=5)
        self.kill()
        status = self._process.wait()
        if status >= 0:
            return f"(exit status {status})"
        guess = f", as happens when memory runs out; {MEMORY_ADVICE}" if -status == signal.SIGKILL else ""
        return f"(signal {-status}, {signal.strsignal(-status)}){guess}"

    def kill(self) -> None:
        """End the worker, with any processes that an adapter started. Only once: its id may then be reused."""
        if os.name == "posix" and not self._killed:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._killed = True
        self._process.kill()

    def reap(self) -> None:
        self._process.wait()
        self._replies.close()
        with suppress(OSError):
            self._requests.close()
