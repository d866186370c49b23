"""Writing files whole, and where the user's cache is."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4

from platformdirs import user_cache_path

from leaderboard.errors import InputError


def cache_folder() -> Path:
    """The one place outside a run folder to which anything is written unasked."""
    return Path(os.environ.get("LEADERBOARD_CACHE") or user_cache_path("leaderboard", appauthor=False))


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


@contextmanager
def saving(path: Path) -> Iterator[BinaryIO]:
    """`replacing`, for a file that the user named."""
    try:
        with replacing(path) as file:
            yield file
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
