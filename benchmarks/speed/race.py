"""Timing two ways of doing the same work, in turn, each in a process of its own."""

import multiprocessing
import os
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from statistics import median

import numpy as np

from leaderboard.arrays import Floats

Side = Callable[[], Floats]
"""Does the work, and gives its forecast errors. It must pickle."""


@dataclass(frozen=True)
class Race:
    name: str
    target: float | None
    peer: Side
    ours: Side
    peer_share: float = 1.0  # of the work that the peer is timed on, where all of it would take too long


def timed(race: Race, rounds: int) -> dict[str, str | float | None]:
    """The first round is cold: it pays for imports and worker start-up. The ratio is of the later rounds' medians."""
    with _Runner() as peer, _Runner() as ours:
        for _ in range(1 + rounds):
            peer.run(race.peer)
            ours.run(race.ours)
    sample_s, ours_s = median(peer.seconds[1:]), median(ours.seconds[1:])
    peer_s = sample_s / race.peer_share
    return {
        "name": race.name,
        "ratio": peer_s / ours_s,
        "target": race.target,
        "cold_ratio": (peer.seconds[0] + peer_s - sample_s) / ours.seconds[0],
        "peer_s": peer_s,
        "ours_s": ours_s,
        "peer_gb": peer.peak_bytes / 1e9,
        "ours_gb": ours.peak_bytes / 1e9,
        "peer_mae": peer.mae,
        "ours_mae": ours.mae,
    }


class _Runner(ProcessPoolExecutor):
    def __init__(self) -> None:
        super().__init__(1, multiprocessing.get_context("spawn"))
        self.seconds: list[float] = []
        self.mae, self.peak_bytes = float("nan"), 0

    def __exit__(self, *_: object) -> None:
        # sktime's workers would otherwise hold the process open for minutes.
        self.submit(_stop_joblib).result()
        self.shutdown()

    def run(self, side: Side) -> None:
        import psutil

        process = psutil.Process(self.submit(os.getpid).result())
        started, future = time.perf_counter(), self.submit(_mean_error, side)
        while wait([future], timeout=0.1).not_done:
            with suppress(psutil.NoSuchProcess):
                family = [process, *process.children(recursive=True)]
                self.peak_bytes = max(self.peak_bytes, sum(member.memory_info().rss for member in family))
        self.seconds.append(time.perf_counter() - started)
        self.mae = future.result()


def _stop_joblib() -> None:
    from joblib.externals.loky import get_reusable_executor

    get_reusable_executor(reuse=True).shutdown()


def _mean_error(side: Side) -> float:
    warnings.simplefilter("ignore")
    return float(np.abs(side()).mean())
