"""Running a plan's models into a run folder."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from leaderboard.data.notes import Note
from leaderboard.engine.discovery.lineup import LineUp
from leaderboard.engine.discovery.registry import Model
from leaderboard.engine.execution import has_gpu
from leaderboard.engine.jobs import ParameterCheck
from leaderboard.engine.placebo.check import placebo_faults
from leaderboard.engine.placebo.watching import OutsideRowsError
from leaderboard.engine.progress import ProgressObserver
from leaderboard.engine.recorder import Recorder
from leaderboard.engine.walk_forward import Walk, walk
from leaderboard.engine.workers.cache import Cache
from leaderboard.engine.workers.pool import TIME_LIMIT_S, Pool, worker_count
from leaderboard.engine.workers.scheduler import Routine, Workers, run_routines
from leaderboard.errors import InputError, ModelError, unknown
from leaderboard.protocol.parameter_checks import SettingError
from leaderboard.protocol.task import Task
from leaderboard.store import run_folder
from leaderboard.store.writer import RunWriter
from leaderboard.suites.plan import Plan

DEVICES = ("auto", "cpu", "cuda")
_MAX_LIMIT_S = 1_000_000


@dataclass(frozen=True)
class Hardware:
    """Where a run computes. No forecast depends on `jobs` or `ray`."""

    jobs: int | None = None
    device: str = "auto"
    ray: str | None = None
    time_limit_s: float = TIME_LIMIT_S

    def __post_init__(self) -> None:
        if not 0 < self.time_limit_s <= _MAX_LIMIT_S:
            raise InputError(f"The time limit must lie between 0 and {_MAX_LIMIT_S:,} seconds.")
        if self.jobs is not None:
            worker_count(self.jobs)
        if self.ray is not None and self.device not in ("auto", "cpu"):
            raise InputError(f"Jobs on Ray run on CPUs, so the device cannot be {self.device!r}.")
        if self.device not in DEVICES:
            raise unknown("device", self.device, DEVICES)

    @contextmanager
    def started(self, models: list[Model]) -> Iterator[tuple[Workers, str]]:
        """The workers, and the device that networks get."""
        if self.ray is None:
            with Pool(self.jobs, self.time_limit_s) as pool:
                yield pool, choose_device(self.device, models, pool)
        else:
            from leaderboard.engine.workers.cluster import connected

            with connected(self.ray, self.jobs, self.time_limit_s) as cluster:
                yield cluster, "cpu"


@contextmanager
def run_plan(
    plan: Plan, chosen: LineUp, folder: Path, hardware: Hardware, observer: ProgressObserver, notes: Sequence[Note] = ()
) -> Iterator[RunWriter]:
    """Evaluate the models, computing only what the folder's cache does not hold. The context keeps its lock."""
    models = chosen.models
    path = folder / run_folder.MANIFEST
    ranked = (
        {one.code for one in run_folder.read_manifest(path).models.values() if one.tables} if path.is_file() else set()
    )
    with ExitStack() as lock:
        with hardware.started(models) as (workers, device):
            check_parameters([model for model in models if model.code not in ranked], plan.task, workers)
            writer = lock.enter_context(RunWriter.open(folder))
            observer.planned(plan)
            observer.fitting_started([model.name for model in models])
            try:
                recorder = Recorder(writer, plan, chosen, device, notes)
                if recorder.changed:
                    observer.series_changed(recorder.changed)
                routines = [
                    (one, walk(plan, one.device(device), partial(observer.fits_expected, one.name))) for one in models
                ]
                cache = Cache(folder / "cache")
                outcomes = run_routines(routines, workers, cache, observer.fitted)
                for model, outcome, doubt in _placebo_checked(outcomes, plan, workers, cache):
                    observer.model_finished(model.name, recorder.add(model, outcome, doubt))
            finally:
                observer.fitting_ended()
        yield writer


def _placebo_checked(
    outcomes: Iterable[tuple[Model, Walk | ModelError]], plan: Plan, workers: Workers, cache: Cache
) -> Iterator[tuple[Model, Walk | ModelError, ModelError | None]]:
    """Each outcome, with what kept it from being checked. Built-in models are left to the audit."""
    due: dict[str, tuple[Model, Walk]] = {}
    for model, outcome in outcomes:
        if isinstance(outcome, Walk) and not model.entry.is_built_in:
            due[model.name] = model, outcome
        else:
            yield model, outcome, None
    for name, fault in placebo_faults(list(due.values()), plan, workers, cache):
        model, walked = due[name]
        if isinstance(fault, OutsideRowsError):
            # Or these forecasts would be ranked as soon as the file that they came from is mended or moved.
            cache.forget(model.code)
            yield model, fault, None
        else:
            yield model, walked, fault


def check_parameters(models: Sequence[Model], task: Task, workers: Workers) -> None:
    """Refuse a wrong bridged name or parameter as bad input. Only a worker can tell, since it imports the model."""

    def asked() -> Routine[None]:
        yield [ParameterCheck(task)]

    typed = [model for model in models if model.entry.bridged or model.entry.settings]
    outcomes = {model.name: outcome for model, outcome in run_routines([(one, asked()) for one in typed], workers)}
    if faults := [one.name for one in typed if isinstance(outcomes[one.name], SettingError)]:
        raise InputError("\n".join(f"Cannot run {name}: {outcomes[name]}" for name in faults))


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
