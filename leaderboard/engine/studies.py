"""The copy of each study that optuna-dashboard opens."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

import optuna

from leaderboard.disk import write_whole
from leaderboard.engine.trials import TrialRecord, frozen_trial


def is_sound(path: Path) -> bool:
    """Whether the storage exists and is whole."""
    if not (path.is_file() and path.stat().st_size):
        return False
    with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(path)) as disk:
        return bool(disk.execute("PRAGMA quick_check").fetchone() == ("ok",))
    return False


def storage_on(connection: sqlite3.Connection) -> optuna.storages.RDBStorage:
    from sqlalchemy.pool import StaticPool

    return optuna.storages.RDBStorage("sqlite://", {"creator": lambda: connection, "poolclass": StaticPool})


def write_study(path: Path, name: str, trials: Sequence[TrialRecord]) -> None:
    """Replace a model's study in Optuna's SQLite storage."""
    # Built in memory and swapped in: a kill in the middle of Optuna's many commits leaves no broken file.
    memory = sqlite3.connect(":memory:")
    if is_sound(path):
        with closing(sqlite3.connect(path)) as disk:
            disk.backup(memory)
    storage = storage_on(memory)
    with suppress(KeyError):
        optuna.delete_study(study_name=name, storage=storage)
    stored = optuna.create_study(study_name=name, storage=storage, direction="maximize")
    stored.add_trials([frozen_trial(trial) for trial in trials])
    write_whole(path, memory.serialize())
    memory.close()
