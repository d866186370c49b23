"""Finished calls, each in a file named by everything that it depends on."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4
from zipfile import BadZipFile

import numpy as np

from leaderboard.engine.calls import Result
from leaderboard.engine.sources import file_digest

_FACTS = "_facts"


@contextmanager
def replacing(path: Path, durable: bool = True) -> Iterator[BinaryIO]:
    """Write a file so that a reader, or a run after a crash, finds it whole or as it was."""
    partial = path.with_name(f".{uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


class Cache:
    """A folder of results. Deleting it costs only time."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        folder.mkdir(exist_ok=True)

    def get(self, key: str) -> Result | None:
        """The stored result; None if it is missing, fails its checksum, or came from a file that has changed."""
        try:
            with (self._folder / f"{key}.npz").open("rb") as file, np.load(file, allow_pickle=False) as stored:
                arrays = dict(stored)
            facts, files = json.loads(arrays.pop(_FACTS).tobytes())
        except (FileNotFoundError, BadZipFile, EOFError, KeyError, ValueError):
            return None
        return Result(facts, arrays, files) if all(file_digest(Path(path)) == files[path] for path in files) else None

    def put(self, key: str, result: Result) -> None:
        facts = np.frombuffer(json.dumps([result.facts, result.files]).encode(), np.uint8)
        with replacing(self._folder / f"{key}.npz", durable=False) as file:
            np.savez(file, allow_pickle=False, **result.arrays, **{_FACTS: facts})
