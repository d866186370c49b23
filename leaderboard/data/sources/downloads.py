"""Fetching from a source, and the cache of what was fetched."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pandas as pd
import pyarrow as pa

from leaderboard.arrays import digest
from leaderboard.data.readers.options import MAX_BYTES, within_limit
from leaderboard.disk import cache_folder, uncacheable
from leaderboard.errors import InputError

TIMEOUT_S = 10
_FRESH_FOR = timedelta(hours=12)
_SETTLED_AFTER = timedelta(days=2)  # by then a day is over in every time zone


class SourceError(InputError):
    """A source gave no usable answer. Whatever is in the cache stays as it is."""


def offline(source: str) -> SourceError:
    return SourceError(f"Cannot reach {source}. Check the connection, or put the data in a --data-dir.")


def throttled(source: str) -> SourceError:
    return SourceError(f"{source} is limiting requests from this address. Try again in a few minutes.")


def now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


def get(url: str, source: str) -> bytes | None:
    """The content at an address, or None if there is none. It is asked for once."""
    import requests

    try:
        with requests.get(url, timeout=TIMEOUT_S, stream=True) as response:
            if response.status_code == 404:
                return None
            if response.status_code in (418, 429):
                raise throttled(source)
            if response.status_code != 200:
                raise SourceError(f"{source} answered {response.status_code} {response.reason}. Try again later.")
            content = bytearray()
            for chunk in response.iter_content(2**20):
                content += chunk
                within_limit(url, len(content), MAX_BYTES, "bytes or more")
            return bytes(content)
    except requests.exceptions.ChunkedEncodingError as error:
        raise SourceError(f"The download from {source} broke off. Try again.") from error
    except requests.RequestException as error:
        raise offline(source) from error


@dataclass(frozen=True)
class Stored:
    content: bytes
    fetched: datetime
    path: Path


class Download:
    """The cached copy of one download.

    A file is named by the fingerprint of its content, so one that is damaged or half written is not found.
    """

    def __init__(self, source: str, item: str) -> None:
        self._folder = cache_folder() / source
        self._stem = f"{re.sub('[^A-Za-z0-9-]', '_', item)[:60]}-{digest(item)[:8]}"

    def get(self) -> Stored | None:
        for path in sorted(self._folder.glob(f"{self._stem}.*"), key=os.path.getmtime, reverse=True):
            if digest(content := path.read_bytes()) == path.suffix[1:]:
                return Stored(content, datetime.fromtimestamp(path.stat().st_mtime, UTC).replace(tzinfo=None), path)
        return None

    def put(self, content: bytes) -> None:
        """The earlier copy goes only when the new one is whole."""
        path = self._folder / f"{self._stem}.{digest(content)}"
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            if path.exists() and path.read_bytes() == content:
                path.touch()
            else:
                path.write_bytes(content)
        except OSError as error:
            raise uncacheable(self._folder, error) from error
        for other in set(self._folder.glob(f"{self._stem}.*")) - {path}:
            with suppress(OSError):
                other.unlink()


def history(cached: Download, end: datetime | None, download: Callable[[], pd.DataFrame]) -> pd.DataFrame:
    """A table that grows at its source: from the cache if that is recent or reaches past `end`."""
    stored = cached.get()
    known = None if stored is None else pd.read_parquet(pa.BufferReader(stored.content))
    if stored and (now() - stored.fetched < _FRESH_FOR or (end and end <= stored.fetched - _SETTLED_AFTER)):
        return known
    try:
        frame = download()
        if stored and known is not None and len(frame) < 0.9 * len(known):
            raise SourceError(f"The source sent {len(frame):,} rows, and {stored.path} has {len(known):,}.")
    except SourceError as error:
        if stored is None:
            raise
        reach = f"{stored.fetched - _SETTLED_AFTER:%Y-%m-%d}"
        raise SourceError(f"{error} The cached copy is untouched: --end {reach} uses it.") from error
    cached.put(frame.to_parquet(compression="zstd"))
    return frame
