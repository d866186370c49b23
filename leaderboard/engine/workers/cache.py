"""Finished calls, each under a key of everything that it depends on. Those that ran together share a file."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from math import prod
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from leaderboard.arrays import digest
from leaderboard.disk import replacing
from leaderboard.engine.discovery.code_hash import file_digest
from leaderboard.engine.jobs import Result

_OWNER = 12  # the first characters of a key, which are the same for all calls of one model
_DAMAGE = (FileNotFoundError, BadZipFile, EOFError, KeyError, ValueError)


def key_of(code: str, call_key: str) -> str:
    """The key of one call of the model that has this code."""
    return f"{digest(code)[:_OWNER]}-{digest(code, call_key)}"


class Cache:
    """A folder of results. Deleting it costs only time."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._indexes: dict[str, dict[str, list[Path]]] = {}
        folder.mkdir(exist_ok=True)

    def get(self, key: str) -> Result | None:
        return self.get_many([key]).get(key)

    def put(self, key: str, result: Result) -> None:
        self.put_many({key: result})

    def get_many(self, keys: Iterable[str]) -> dict[str, Result]:
        """The stored results, but for any that fails its checksum or came from a file that has changed."""
        wanted: dict[Path, set[str]] = defaultdict(set)
        for key in keys:
            for path in self._index(key).get(key, ()):
                wanted[path].add(key)
        return {
            key: result
            for path, held in wanted.items()
            for key, result in _read(path).items()
            if key in held and all(file_digest(Path(file)) == content for file, content in result.files.items())
        }

    def put_many(self, results: Mapping[str, Result]) -> None:
        """Results of one model."""
        first = next(iter(results))
        index, path = self._index(first), self._folder / f"{first[:_OWNER]}-{digest(list(results))}.npz"
        about = [
            (one.facts, one.files, [(label, array.shape) for label, array in one.arrays.items()])
            for one in results.values()
        ]
        numbers = np.concatenate([[], *(array.ravel() for one in results.values() for array in one.arrays.values())])
        with replacing(path, durable=False) as file:
            np.savez(file, allow_pickle=False, keys=_encoded(list(results)), about=_encoded(about), numbers=numbers)
        for key in results:
            index[key].append(path)

    def forget(self, code: str) -> None:
        """Delete every result of the model that has this code."""
        self._indexes.pop(owner := digest(code)[:_OWNER], None)
        for path in self._folder.glob(f"{owner}-*.npz"):
            path.unlink(missing_ok=True)

    def _index(self, key: str) -> dict[str, list[Path]]:
        """The files that hold each key of this one's model."""
        if (owner := key[:_OWNER]) not in self._indexes:
            index = self._indexes[owner] = defaultdict(list)
            for path in sorted(self._folder.glob(f"{owner}-*.npz")):
                for held in _keys(path):
                    index[held].append(path)
        return self._indexes[owner]


def _encoded(value: Any) -> Any:
    return np.frombuffer(json.dumps(value).encode(), np.uint8)


def _keys(path: Path) -> list[str]:
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
            return list(json.loads(stored["keys"].tobytes()))
    except _DAMAGE:
        return []


def _read(path: Path) -> dict[str, Result]:
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
            keys, about = (json.loads(stored[label].tobytes()) for label in ("keys", "about"))
            numbers = stored["numbers"]
    except _DAMAGE:
        return {}
    results, stop = {}, 0
    for key, (facts, files, shapes) in zip(keys, about, strict=True):
        arrays = {}
        for label, shape in shapes:
            start, stop = stop, stop + prod(shape)
            arrays[label] = numbers[start:stop].reshape(shape)
        results[key] = Result(facts, arrays, files)
    return results
