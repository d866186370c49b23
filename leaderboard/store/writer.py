"""The owner of a run folder: the only code that changes a manifest, or writes one."""

import errno
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

from filelock import FileLock, Timeout

from leaderboard.arrays import digest
from leaderboard.errors import InputError
from leaderboard.store.manifest import Attempt, Caution, Manifest, ModelRecord
from leaderboard.store.run_folder import EARLIER, MANIFEST, STUDIES, read_manifest, write_manifest
from leaderboard.suites.plan import Phase

_ANY_TABLE = f"tables/{'[0-9a-f]' * 32}.parquet"
_CANNOT_WRITE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES)


class RunWriter:
    """Holds a run folder's lock, and makes every change to its manifest. Get one from `RunWriter.open`.

    Each method stores its whole change before it returns, so a reader or a resumed run never finds half of one.
    """

    def __init__(self, folder: Path) -> None:
        self.folder, self._is_locked = folder, False

    @classmethod
    @contextmanager
    def open(cls, folder: Path) -> Iterator[Self]:
        """Be the folder's only writer. The system frees the lock when the process ends, however it does."""
        writer = cls(folder)
        try:
            with _lock(folder):
                writer._is_locked = True
                yield writer
        except OSError as error:
            if error.errno not in _CANNOT_WRITE:
                raise
            raise InputError(
                f"Cannot write to the run folder {folder}: {error.strerror}. "
                "Finished work is kept: put that right, and run the same command again."
            ) from error
        finally:
            writer._is_locked = False

    @cached_property
    def manifest(self) -> Manifest:
        """The folder's latest board, for reading."""
        return read_manifest(self.folder / MANIFEST)

    def start_board(self, manifest: Manifest) -> Manifest | None:
        """Begin a new board, which goes on counting the folder's attempts. Give the one that it replaces."""
        self._require_lock()
        earlier = self.manifest if (self.folder / MANIFEST).exists() else None
        if earlier and (manifest.changed_series(earlier) or not earlier.unfinished):
            self._archive(earlier)
        manifest.attempts = earlier.attempts if earlier else self._archived_attempts()
        self.manifest = manifest
        self._save()
        return earlier

    def add_model(self, record: ModelRecord, attempt: Attempt | None = None, unchecked: str | None = None) -> None:
        """Put a model at its place in the line-up. `unchecked` is what kept it from the placebo check."""
        manifest = self.manifest
        records = {**manifest.models, record.name: record}
        manifest.models = {name: records[name] for name in manifest.line_up if name in records}
        if attempt:
            self._count(attempt)
        if unchecked is not None:
            text = f"{record.name} could not be checked for rows from somewhere else"
            manifest.notes.append(f"{text}: {unchecked}.")
            manifest.cautions.append(Caution(text=f"{text}.", model=record.name))
        self._save()

    def add_note(self, text: str) -> None:
        """A sentence for the board."""
        self.manifest.notes.append(text)
        self._save()

    def leave_out(self, name: str, reason: str) -> None:
        """Take a model that cannot run here out of the line-up, with a note."""
        self.manifest.line_up.remove(name)
        self.add_note(f"{name} is left out: {reason}.")

    def add_audit(self, name: str, status: Literal["clean", "leaks", "inconclusive"], reason: str) -> None:
        """Mark a model with what its audit found. One that leaks loses its forecasts, and so its rank."""
        models = self.manifest.models
        if status == "leaks":
            models[name] = ModelRecord(name=name, status=status, reason=reason, code=models[name].code)
        elif status == "inconclusive":
            self.manifest.notes.append(f"The audit of {name} is inconclusive: {reason}.")
        models[name].audit = status
        self._save()

    def add_explanation(
        self, explained: ModelRecord, explanation: dict[str, list[dict[str, Any]]], attempts: Iterable[Attempt]
    ) -> None:
        """Count the attempts behind an explanation, and keep it if the board still has the forecasts it is about."""
        for attempt in attempts:
            self._count(attempt)
        record = self.manifest.models.get(explained.name)
        if record and record.tables == explained.tables:
            record.explanation = explanation
        self._save()

    def _count(self, attempt: Attempt) -> None:
        """Add an attempt. It takes the place of one that it repeats on some of the same rows."""
        manifest = self.manifest
        for index, one in enumerate(manifest.attempts):
            same = (one.model, one.configuration) == (attempt.model, attempt.configuration)
            if same and one.overlaps(attempt.periods):
                if attempt.choice or not one.choice:  # or the hashes that tell a repeat would be lost
                    manifest.attempts = [*manifest.attempts[:index], attempt, *manifest.attempts[index + 1 :]]
                return
        manifest.attempts = [*manifest.attempts, attempt]

    def _archive(self, manifest: Manifest) -> None:
        """Keep a board that another is about to replace. A repeat of one board is kept once."""
        archive = self.folder / EARLIER
        archive.mkdir(exist_ok=True)
        content = digest(manifest.model_dump(mode="json", exclude={"started", "attempts"}))[:8]
        if not any(archive.glob(f"*-{content}.json")):
            write_manifest(archive, manifest, f"{manifest.started:%Y%m%dT%H%M%S}-{content}.json")

    def _archived_attempts(self) -> list[Attempt]:
        """What the latest archived board had counted: a lost manifest must not make a verdict easier."""
        for path in sorted((self.folder / EARLIER).glob("*.json"), reverse=True):
            with suppress(InputError):
                return read_manifest(path).attempts
        return []

    def _save(self) -> None:
        self._require_lock()
        write_manifest(self.folder, self.manifest)

    def _require_lock(self) -> None:
        if not self._is_locked:
            raise RuntimeError(f"{self.folder} is not locked: write within `RunWriter.open`")


def write_copy(
    path: Path, manifest: Manifest, tables: Mapping[str, dict[Phase, str]], notes: Sequence[str] = ()
) -> Manifest:
    """Write a finished board to another folder, where each model has these tables, and give what was written.

    It takes no lock: a copy is written once and whole, and is the same whoever writes it.
    """
    models = {name: record.model_copy(update={"tables": tables[name]}) for name, record in manifest.models.items()}
    copy = manifest.model_copy(update={"models": models, "notes": [*manifest.notes, *notes]})
    write_manifest(path.parent, copy, path.name)
    return copy


def _lock(folder: Path) -> AbstractContextManager[object]:
    if (folder / STUDIES).exists() and not ((folder / MANIFEST).exists() or any(folder.glob(_ANY_TABLE))):
        raise InputError(f"{folder} is no run folder, and its {STUDIES} would be overwritten. Choose another --out.")
    try:
        (folder / "tables").mkdir(parents=True, exist_ok=True)
        return FileLock(folder / ".lock").acquire(blocking=False)
    except Timeout:
        raise InputError(f"Another evaluation is writing to {folder}. Wait for it, or choose another --out.") from None
    except OSError as error:
        raise InputError(f"Cannot write to the run folder {folder}: {error.strerror}.") from error
