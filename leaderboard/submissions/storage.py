"""The submissions of a run folder.

Each has a folder of its own, which appears whole and which no evaluation touches. So adding one needs no lock,
and no later run can lose it.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from shutil import rmtree
from uuid import uuid4

import pandas as pd
from pydantic import BaseModel

from leaderboard.arrays import digest
from leaderboard.disk import write_whole
from leaderboard.errors import InputError
from leaderboard.submissions.checks import checked_answers
from leaderboard.submissions.document import SUBMITTED, Header, Submission, name_key, parse, quoted
from leaderboard.submissions.grid import Grid

FOLDER, DOCUMENT, RECORD = "submissions", "submission.json", "record.json"


class SubmissionRecord(BaseModel):
    """What a board needs to know without parsing the forecasts."""

    checksum: str
    header: Header


@dataclass(frozen=True)
class StoredSubmission:
    """A kept submission. Unless it has a `reason`, it is scored."""

    folder: Path
    record: SubmissionRecord | None
    reason: str | None

    @property
    def name(self) -> str:
        return self.record.header.model.name if self.record else self.folder.name

    @property
    def checksum(self) -> str | None:
        return self.record.checksum if self.record else None

    def table(self, grid: Grid) -> pd.DataFrame:
        if (content := _document(self.folder, self.checksum)) is None:
            raise InputError(f"{quoted(self.name)} was withdrawn or replaced just now. Open the run again.")
        return grid.table(checked_answers(parse(content), grid))


def store_submission(run: Path, submission: Submission, content: bytes) -> None:
    """Store a checked submission as it came. Of two that race for one name, the second is refused."""
    header = Header.model_validate(submission.model_dump(exclude={"series"}))
    record = SubmissionRecord(checksum=digest(content), header=header).model_dump_json(indent=1).encode()
    # A stranger's name is never part of a path.
    final = run / FOLDER / digest(name_key(header.model.name), header.fingerprint)[:12]
    partial = final.with_name(f".{uuid4().hex}.partial")
    try:
        partial.mkdir(parents=True)
        for name, data in ((DOCUMENT, content), (RECORD, record)):
            write_whole(partial / name, data)
        partial.rename(final)
    except OSError as error:
        if final.is_dir():
            raise InputError(f"The name {quoted(header.model.name)} is taken, by {final}. Choose another.") from None
        raise InputError(f"Cannot write to {final.parent}: {error.strerror}.") from error
    finally:
        rmtree(partial, ignore_errors=True)


def folders(run: Path) -> list[Path]:
    return sorted(path for path in (run / FOLDER).glob("[!.]*") if path.is_dir())


def entries(kept: Sequence[Path], grid: Grid, models: Iterable[str]) -> dict[str, StoredSubmission]:
    """Each submission by its name on the board, which is never that of one of the run's `models`."""
    found = sorted((_entry(folder, grid) for folder in kept), key=lambda entry: (bool(entry.reason), entry.name))
    seen, labelled = Counter(map(name_key, models)), {}
    for entry in found:
        seen[key := name_key(entry.name)] += 1
        labelled[entry.name if seen[key] == 1 else f"{entry.name} {SUBMITTED} {entry.folder.name})"] = entry
    return labelled


def _entry(folder: Path, grid: Grid) -> StoredSubmission:
    where = f"{FOLDER}/{folder.name}"
    damaged = f"its files in {where} are damaged. Delete that folder and add it again."
    try:
        record = SubmissionRecord.model_validate_json((folder / RECORD).read_bytes())
        if record.header.fingerprint != grid.fingerprint:
            return StoredSubmission(
                folder, record, f"it no longer matches the run's data, task or rows. It is kept in {where}."
            )
        return StoredSubmission(folder, record, None if _document(folder, record.checksum) else damaged)
    except (OSError, ValueError):
        return StoredSubmission(folder, None, damaged)


def _document(folder: Path, checksum: str | None) -> bytes | None:
    """None if it is gone, or is not what was recorded."""
    try:
        content = (folder / DOCUMENT).read_bytes()
    except OSError:
        return None
    return content if digest(content) == checksum else None
