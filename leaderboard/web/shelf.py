"""The runs that a server shows. A URL picks among them by name, and is never read as a path."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from leaderboard.engine.store import MANIFEST
from leaderboard.errors import InputError, unknown
from leaderboard.results import Run
from leaderboard.results.explorer import Explorer
from leaderboard.submissions import keeping

RUNS_IN_MEMORY = 3


class Shelf:
    """One run folder, or the runs in a folder, as they stand at each call."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._open = lru_cache(RUNS_IN_MEMORY)(lambda folder, stamp: Explorer(Run(folder)))

    def runs(self) -> dict[str, Path]:
        """By name, the one that changed last coming first."""
        if (self.root / MANIFEST).is_file():
            return {self.root.resolve().name: self.root}
        folders = sorted((path.parent for path in self.root.glob(f"*/{MANIFEST}")), key=_stamp, reverse=True)
        return {folder.name: folder for folder in folders}

    def folder(self, name: str) -> Path:
        if name not in (runs := self.runs()):
            raise unknown("run", name, runs)
        return runs[name]

    def open(self, name: str) -> Explorer:
        folder = self.folder(name)
        return self._open(folder, _stamp(folder))

    def state(self, name: str | None) -> str:
        """Text that changes when a page of this run would: by default, of the latest."""
        runs = self.runs()
        folder = runs.get(name or next(iter(runs), ""))
        return repr((sorted(runs), folder and _stamp(folder)))

    def prepare(self, name: str | None = None) -> None:
        """Load a run ahead of the questions. What is wrong with it is left for its page to say."""
        with suppress(InputError):
            self.open(name or next(iter(self.runs()), "")).prepare()


def _stamp(folder: Path) -> tuple[object, ...]:
    """Each version of a manifest is another file. A submission that is added anew has its old folder's name."""
    try:
        found = [(path.stat(), path.name) for path in (folder / MANIFEST, *keeping.folders(folder))]
    except FileNotFoundError:
        return ()
    return tuple((status.st_mtime_ns, status.st_ino, name) for status, name in found)
