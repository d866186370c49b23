"""Running a plan's models into a run folder."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from leaderboard.engine import store
from leaderboard.engine.cache import Cache
from leaderboard.engine.calls import has_gpu
from leaderboard.engine.pool import Pool
from leaderboard.engine.progress import Reporter
from leaderboard.engine.recorder import Recorder
from leaderboard.engine.registry import Model
from leaderboard.engine.scheduler import run_routines
from leaderboard.engine.walk import walk
from leaderboard.errors import InputError, unknown
from leaderboard.protocol.plan import Plan

DEVICES = ("auto", "cpu", "cuda")


def run_plan(
    plan: Plan,
    models: list[Model],
    folder: Path,
    jobs: int | None,
    device: str,
    progress: bool,
    notes: Sequence[str] = (),
) -> None:
    """Evaluate the models, computing only what the folder's cache does not hold."""
    with Pool(jobs) as pool:
        device = choose_device(device, models, pool)
        with store.writing(folder), Reporter(plan, [model.name for model in models], progress) as reporter:
            recorder = Recorder(folder, plan, models, device, notes)
            routines = [
                (model, walk(plan, model.device(device), partial(reporter.expect, model.name))) for model in models
            ]
            for model, outcome in run_routines(routines, pool, Cache(folder / "cache"), reporter.fitted):
                reporter.finished(recorder.add(model, outcome))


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
