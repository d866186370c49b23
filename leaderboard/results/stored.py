"""Scores kept in the run folder. Deleting them costs only time."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from leaderboard.arrays import digest
from leaderboard.disk import write_whole
from leaderboard.engine.discovery.code_hash import own_digest
from leaderboard.store.manifest import Manifest

_SOURCE = own_digest("data/*.py", "protocol/*.py", "results/*.py", "scoring/*.py", "submissions/*.py")


class StoredScores:
    """Tables under a key made of the forecasts, the facts that scoring reads, and its source."""

    def __init__(self, folder: Path, manifest: Manifest, submitted: Mapping[str, str | None]) -> None:
        """`submitted` has the checksum of each submission, and None for one that is not scored."""
        facts = manifest.model_dump(
            mode="json",
            include={
                "observed": True,
                "series": True,
                "task": True,
                "suite": {"baselines", "held_out"},
            },
        )
        tables = [(name, record.tables) for name, record in manifest.models.items() if record.status == "ok"]
        key = digest(facts, tables, submitted, manifest.configurations_tried, _SOURCE, np.__version__, pd.__version__)
        self._folder = folder / "scores" / key
        self._tables: dict[str, pd.DataFrame] = {}

    def get(self, name: str, compute: Callable[[], Mapping[str, pd.DataFrame]]) -> pd.DataFrame:
        """A copy of the table `name`. If it is not stored, all that `compute` gives is stored."""
        if name not in self._tables:
            try:
                self._tables[name] = _read(self._folder / name)
            except OSError:
                for label, table in compute().items():
                    self._tables[label] = table
                    with suppress(OSError):  # a read-only folder is scored anew each time
                        _write(self._folder / label, table)
        return self._tables[name].copy()


def _read(stem: Path) -> pd.DataFrame:
    """The file's name holds its checksum."""
    for path in stem.parent.glob(f"{stem.name}.*.parquet"):
        if digest(content := path.read_bytes()) in path.name:
            return pq.ParquetFile(pa.BufferReader(content)).read().to_pandas()
    raise FileNotFoundError(stem)


def _write(stem: Path, table: pd.DataFrame) -> None:
    content = table.to_parquet(index=False, compression="zstd")
    stem.parent.mkdir(parents=True, exist_ok=True)
    write_whole(stem.with_name(f"{stem.name}.{digest(content)}.parquet"), content, durable=False)
