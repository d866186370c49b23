"""Writing files whole, and the user's cache folder."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO
from uuid import uuid4

from platformdirs import user_cache_path

from leaderboard.errors import InputError


def cache_folder() -> Path:
    """The one place outside a run folder to which anything is written unasked."""
    return Path(os.environ.get("LEADERBOARD_CACHE") or user_cache_path("leaderboard", appauthor=False))


def scratch() -> TemporaryDirectory[str]:
    """A folder in the cache that lasts as long as its context."""
    folder = cache_folder() / "scratch"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        return TemporaryDirectory(dir=folder.absolute())
    except OSError as error:
        raise uncacheable(folder, error) from error


def uncacheable(folder: Path, error: OSError) -> InputError:
    return InputError(f"Cannot write to {folder}: {error.strerror}. Set LEADERBOARD_CACHE to another folder.")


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


def write_whole(path: Path, content: bytes, durable: bool = True) -> None:
    with replacing(path, durable) as file:
        file.write(content)


@contextmanager
def saving(path: Path) -> Iterator[BinaryIO]:
    """`replacing`, for a file that the user named."""
    try:
        with replacing(path) as file:
            yield file
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
