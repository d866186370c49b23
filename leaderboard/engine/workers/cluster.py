"""Running the same calls on a Ray cluster. Nodes need this package and its libraries, but none of our files."""

import logging
import os
import secrets
import signal
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

from leaderboard.engine.discovery import registry
from leaderboard.engine.discovery.entry import AdapterSource
from leaderboard.engine.discovery.registry import Model
from leaderboard.engine.execution import execute
from leaderboard.engine.jobs import Call, Result
from leaderboard.engine.workers.pool import TIME_LIMIT_S, WORKER_ENVIRONMENT, overdue, worker_count
from leaderboard.errors import InputError, ModelError

_TRIES = 3  # of a job whose worker or node dies
_VERIFIED: set[str] = set()  # in a worker: the code that it has found to be the driver's


class Cluster:
    """Hands calls to Ray, which places them and tries again when a worker dies."""

    def __init__(self, ray: Any, size: int, time_limit_s: float) -> None:
        self._ray, self.size, self._time_limit_s = ray, size, time_limit_s
        self._remote = ray.remote(num_cpus=1, max_retries=_TRIES - 1)(_execute_on_node)

    def execute(self, model: Model, calls: Sequence[Call]) -> Future[list[Result]]:
        # Ray keeps workers apart by their environment, which gives us our lanes.
        environment = {"env_vars": WORKER_ENVIRONMENT | {"LEADERBOARD_LANE": str(model.lane)}}
        reference = self._remote.options(runtime_env=environment).remote(_Shipment.of(model), calls, self._time_limit_s)
        future: Future[list[Result]] = Future()

        def settle(done: Future[list[Result] | ModelError]) -> None:
            try:
                answer = done.result()
            except self._ray.exceptions.WorkerCrashedError:
                answer = ModelError(f"its worker died {_TRIES} times")
            except Exception as error:  # noqa: BLE001 - a callback's exception would be lost, and the run would hang
                answer = ModelError(f"Ray could not run it: {str(error).strip().splitlines()[-1]}")
            future.set_exception(answer) if isinstance(answer, ModelError) else future.set_result(answer)

        reference.future().add_done_callback(settle)
        return future


@contextmanager
def connected(address: str, jobs: int | None, time_limit_s: float = TIME_LIMIT_S) -> Iterator[Cluster]:
    """The cluster at an address, or for `local` a new one that lasts as long as the context."""
    size = worker_count(jobs)
    with ExitStack() as stack:
        alone = _local_environment() if address == "local" else {}
        stack.enter_context(patch.dict(os.environ, {"RAY_USAGE_STATS_ENABLED": "0"} | alone))
        import ray

        if ray.is_initialized():
            raise InputError("This process is already connected to Ray. Call ray.shutdown() first.")
        options = _local_options(stack, size) if address == "local" else {}
        stack.callback(ray.shutdown)
        try:
            ray.init(address, log_to_driver=False, logging_level=logging.ERROR, **options)
        except (ConnectionError, ValueError) as error:
            raise InputError(f"Cannot reach a Ray cluster at {address}: {error}") from error
        resources: Mapping[str, float] = ray.cluster_resources()
        yield Cluster(ray, jobs or max(1, int(resources.get("CPU", 1))), time_limit_s)


def _local_environment() -> dict[str, str]:
    return {
        # With clusters off, Ray takes the loopback address instead of looking for this machine's own.
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        # A token of this run's own keeps other users out, and Ray from writing one to the home folder.
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
    }


def _local_options(stack: ExitStack, cores: int) -> dict[str, Any]:
    """A cluster that contacts no other address. Stating the accelerators keeps Ray from asking a cloud for them."""
    # Even with the dashboard and usage reports off, Ray's API server asks three cloud metadata addresses.
    stack.enter_context(patch("ray._private.node.Node.start_api_server"))
    # Ray may have been imported before its variable was set.
    stack.enter_context(patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False))
    return {
        "num_cpus": cores,
        "num_gpus": 0,
        "resources": {"TPU": 0},
        "include_dashboard": False,
        "object_store_memory": 2**29,
        "_temp_dir": stack.enter_context(TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True)),
    }


@dataclass(frozen=True)
class _Shipment:
    """A model for a node: the user's own files travel, and what is installed must match."""

    entry: AdapterSource
    code: str
    files: Mapping[Path, bytes]

    @classmethod
    def of(cls, model: Model) -> "_Shipment":
        home = model.entry.home
        own = [path for path in model.sources.files if isinstance(home, Path) and path.is_relative_to(home.parent)]
        return cls(model.entry, model.code, {path: path.read_bytes() for path in own})

    def unpacked(self, folder: Path) -> AdapterSource:
        entry = self.entry
        if isinstance(entry.home, Path):
            for path, source in self.files.items():
                copy = folder / path.relative_to(entry.home.parent)
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.write_bytes(source)
            entry = replace(entry, home=folder / entry.home.name)
        # Results are cached under the driver's code, so other code must not make them.
        if self.code not in _VERIFIED and not isinstance(entry.home, bytes):
            if registry.with_parameters(registry.hash_model(entry), entry.name, entry.settings).code != self.code:
                raise ModelError("a Ray node has other code, libraries or Python than this machine")
            _VERIFIED.add(self.code)
        return entry


def _execute_on_node(shipment: _Shipment, calls: Sequence[Call], time_limit_s: float) -> list[Result] | ModelError:
    # The node keeps the time, since the driver cannot tell a job that runs from one that waits.
    def stop(number: int, frame: object) -> None:
        raise overdue(time_limit_s)

    signal.signal(signal.SIGALRM, stop)
    with TemporaryDirectory() as folder:
        try:
            signal.setitimer(signal.ITIMER_REAL, time_limit_s)
            return execute(shipment.unpacked(Path(folder)), calls)
        except ModelError as error:
            return error
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
