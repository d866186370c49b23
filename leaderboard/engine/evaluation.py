"""Running a plan's models into a run folder."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from leaderboard.engine import store
from leaderboard.engine.cache import Cache
from leaderboard.engine.calls import has_gpu
from leaderboard.engine.manifest import Manifest
from leaderboard.engine.pool import Pool
from leaderboard.engine.progress import Reporter
from leaderboard.engine.recorder import Recorder
from leaderboard.engine.registry import Model
from leaderboard.engine.scheduler import Workers, run_routines
from leaderboard.engine.walk import walk
from leaderboard.errors import InputError, unknown
from leaderboard.protocol.plan import Plan

DEVICES = ("auto", "cpu", "cuda")


@dataclass(frozen=True)
class Hardware:
    """Where a run computes. No forecast depends on `jobs` or `ray`."""

    jobs: int | None = None
    device: str = "auto"
    ray: str | None = None

    @contextmanager
    def started(self, models: list[Model]) -> Iterator[tuple[Workers, str]]:
        """The workers, and the device that networks get."""
        if self.ray is None:
            with Pool(self.jobs) as pool:
                yield pool, choose_device(self.device, models, pool)
        elif self.device in ("auto", "cpu"):
            from leaderboard.engine.cluster import connected

            with connected(self.ray, self.jobs) as cluster:
                yield cluster, "cpu"
        else:
            raise InputError(f"Jobs on Ray run on CPUs, so the device cannot be {self.device!r}.")


def run_plan(
    plan: Plan, models: list[Model], folder: Path, hardware: Hardware, progress: bool, notes: Sequence[str] = ()
) -> Manifest:
    """Evaluate the models, computing only what the folder's cache does not hold."""
    names = [model.name for model in models]
    with hardware.started(models) as (workers, device), store.writing(folder), Reporter(plan, names, progress) as shown:
        recorder = Recorder(folder, plan, models, device, notes)
        routines = [(model, walk(plan, model.device(device), partial(shown.expect, model.name))) for model in models]
        for model, outcome in run_routines(routines, workers, Cache(folder / "cache"), shown.fitted):
            shown.finished(model.name, recorder.add(model, outcome))
    return recorder.manifest


def choose_device(wanted: str, models: list[Model], pool: Pool) -> str:
    """Where the networks run. A worker asks, so that this process never imports torch."""
    if wanted not in DEVICES:
        raise unknown("device", wanted, DEVICES)
    network = next((model for model in models if model.uses_torch), None)
    if wanted == "cpu" or network is None:
        return "cpu"
    if pool.submit(network.lane, has_gpu).result():
        return "cuda"
    if wanted == "cuda":
        raise InputError("torch finds no CUDA device here. Use --device cpu, or install a CUDA build of torch.")
    return "cpu"
