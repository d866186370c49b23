"""Finished calls, each in a file named by everything that it depends on."""

import json
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from leaderboard.arrays import digest
from leaderboard.disk import replacing
from leaderboard.engine.discovery.code_hash import file_digest
from leaderboard.engine.jobs import Result

_FACTS = "_facts"


def key_of(code: str, call_key: str) -> str:
    """The key of one call of the model that has this code."""
    return f"{digest(code)[:12]}-{digest(code, call_key)}"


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

    def forget(self, code: str) -> None:
        """Delete every result of the model that has this code."""
        for path in self._folder.glob(f"{digest(code)[:12]}-*.npz"):
            path.unlink(missing_ok=True)

    def put(self, key: str, result: Result) -> None:
        facts = np.frombuffer(json.dumps([result.facts, result.files]).encode(), np.uint8)
        with replacing(self._folder / f"{key}.npz", durable=False) as file:
            np.savez(file, allow_pickle=False, **result.arrays, **{_FACTS: facts})
