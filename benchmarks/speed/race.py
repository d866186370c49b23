"""Timing two ways of doing the same work, in turn, in one run."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np

from leaderboard.arrays import Floats
from leaderboard.engine import registry
from leaderboard.engine.cache import Cache
from leaderboard.engine.pool import Pool
from leaderboard.engine.scheduler import Routine, run_routine
from leaderboard.engine.walk import jobs_of
from leaderboard.protocol.adapter import Params
from leaderboard.protocol.plan import Plan
from leaderboard.protocol.target import outcomes
from leaderboard.protocol.task import Task

Side = Callable[[], Floats]
"""Does the work, and gives its forecast errors."""


@dataclass(frozen=True)
class Race:
    name: str
    target: float
    peer: Side
    ours: Side
    peer_share: float = 1.0  # of the work that the peer is timed on, where all of it would take too long


def timed(race: Race, rounds: int) -> dict[str, str | float]:
    """The first round is cold: it pays for imports and worker start-up. The ratio is of the later rounds' medians."""
    seconds: dict[str, list[float]] = {"peer": [], "ours": []}
    errors = {}
    for _ in range(1 + rounds):
        for label, side in (("peer", race.peer), ("ours", race.ours)):
            started = time.perf_counter()
            errors[label] = side()
            seconds[label].append(time.perf_counter() - started)
    sample_s, ours_s = (median(seconds[label][1:]) for label in ("peer", "ours"))
    peer_s = sample_s / race.peer_share
    return {
        "name": race.name,
        "ratio": peer_s / ours_s,
        "target": race.target,
        "cold_ratio": (seconds["peer"][0] + peer_s - sample_s) / seconds["ours"][0],
        "peer_s": peer_s,
        "ours_s": ours_s,
        "peer_mae": float(np.abs(errors["peer"]).mean()),
        "ours_mae": float(np.abs(errors["ours"]).mean()),
    }


def our_side(pool: Pool, model: str, plan: Plan, task: Task, params: Params, seeds: Sequence[int]) -> Side:
    """The engine's walk over the test folds, with its look-ahead check and its writes to an empty cache."""

    def routine() -> Routine[Floats]:
        pairs = [
            (part, job) for part in plan.parts for seed in seeds for job in jobs_of(part, "test", task, params, seed)
        ]
        results = yield [job for _, job in pairs]
        errors = []
        for (part, job), result in zip(pairs, results, strict=True):
            errors.append(result.arrays["forecast"] - outcomes(task.levels(part.series), job.origins, task.horizons))
        return np.concatenate(errors)

    (found,) = registry.resolve([model])

    def side() -> Floats:
        with TemporaryDirectory() as folder:
            return run_routine(found, routine(), pool, Cache(Path(folder)))

    return side
