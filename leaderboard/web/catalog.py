"""The runs that a server shows. A URL picks among them by name, and is never read as a path."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Self

from leaderboard.errors import InputError, unknown
from leaderboard.live.log import FOLDER as LIVE
from leaderboard.results import Run
from leaderboard.results.explorer import Explorer
from leaderboard.results.published import PUBLISHED, unpack
from leaderboard.store.run_folder import MANIFEST
from leaderboard.submissions import storage

RUNS_IN_MEMORY = 3


class RunCatalog:
    """One run folder, or the runs in a folder, as they stand at each call; and after them any published runs."""

    def __init__(self, root: Path, published: Path | None = None) -> None:
        self.root, self._published = root, published
        self._open = lru_cache(RUNS_IN_MEMORY)(lambda path, stamp: Explorer(Run(_run_folder(path))))

    @classmethod
    def default(cls) -> Self:
        return cls(Path("results", "runs"), Path("results", "published"))

    def runs(self) -> dict[str, Path]:
        """The manifest of each by name. Of the user's own, the one that changed last comes first."""
        if (self.root / MANIFEST).is_file():
            return {self.root.resolve().name: self.root / MANIFEST}
        own = {path.parent.name: path for path in sorted(self.root.glob(f"*/{MANIFEST}"), key=_stamp, reverse=True)}
        published = sorted(self._published.glob(f"*/{PUBLISHED}")) if self._published else []
        return own | {name: path for path in published if (name := f"{path.parent.name} (published)") not in own}

    def folder(self, name: str) -> Path:
        """The folder of a run that may be added to."""
        if (path := self._manifest(name)).name == PUBLISHED:
            raise InputError("A published run is never changed. `leaderboard evaluate` makes one of your own.")
        return path.parent

    def open(self, name: str) -> Explorer:
        path = self._manifest(name)
        return self._open(path, _stamp(path))

    def state(self, name: str | None) -> str:
        """Text that changes when a page of this run would: by default, of the latest."""
        runs = self.runs()
        path = runs.get(name or next(iter(runs), ""))
        return repr((sorted(runs), path and _stamp(path)))

    def prepare(self, name: str | None = None) -> None:
        """Load a run ahead of the questions. What is wrong with it is left for its page to say."""
        with suppress(InputError):
            self.open(name or next(iter(self.runs()), "")).prepare()

    def _manifest(self, name: str) -> Path:
        if name not in (runs := self.runs()):
            raise unknown("run", name, runs)
        return runs[name]


def _run_folder(manifest: Path) -> Path:
    return unpack(manifest.parent) if manifest.name == PUBLISHED else manifest.parent


def _stamp(manifest: Path) -> tuple[object, ...]:
    """Each version of a manifest is another file. A submission that is added anew has its old folder's name."""
    try:
        folder = manifest.parent
        found = [(path.stat(), path.name) for path in (manifest, *storage.folders(folder), *folder.glob(LIVE))]
    except FileNotFoundError:
        return ()
    return tuple((status.st_mtime_ns, status.st_ino, name) for status, name in found)
