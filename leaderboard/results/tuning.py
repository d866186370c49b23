"""A model's Optuna study, read without writing to its storage."""

import sqlite3
import warnings
from contextlib import closing
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import optuna
import pandas as pd
from optuna.importance import PedAnovaImportanceEvaluator, get_param_importances

from leaderboard.engine.studies import storage_on
from leaderboard.store import run_folder
from leaderboard.store.manifest import ModelRecord

MIN_FOR_IMPORTANCE = 4

optuna.logging.set_verbosity(optuna.logging.WARNING)


@dataclass(frozen=True)
class Tuning:
    """`trials` has a row for each, and `importance` one for each parameter, or none after too few trials."""

    trials: pd.DataFrame
    importance: pd.DataFrame


def read_tuning(folder: Path, record: ModelRecord) -> Tuning | None:
    """None if the folder's storage does not hold the study behind this record."""
    latest = run_folder.read_manifest(folder / run_folder.MANIFEST).models.get(record.name)
    if not (record.study and latest and latest.study == record.study):
        return None
    try:
        return _read((folder / run_folder.STUDIES).resolve(), record.name, record.study)
    except (sqlite3.DatabaseError, KeyError):
        return None


@lru_cache(maxsize=64)
def _read(path: Path, name: str, content: str) -> Tuning:
    """`content` is the hash of the trials, and only keys the cache."""
    with closing(sqlite3.connect(":memory:")) as memory:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as disk:
            disk.backup(memory)
        storage = storage_on(memory)
        trials = optuna.load_study(study_name=name, storage=storage).trials
        storage.remove_session()
        storage.engine.dispose()
    table = pd.DataFrame(
        {"trial": trial.number + 1, "validation_skill": trial.value, "pruned": trial.state.name == "PRUNED"}
        | {f"param_{label}": value for label, value in trial.params.items()}
        for trial in trials
    )
    table.insert(3, "best_so_far", table["validation_skill"].mask(table["pruned"]).cummax().ffill())
    shares = _importance(trials) if (~table["pruned"]).sum() >= MIN_FOR_IMPORTANCE else {}
    return Tuning(table, pd.DataFrame({"parameter": list(shares), "importance": list(shares.values())}))


def _importance(trials: list[optuna.trial.FrozenTrial]) -> dict[str, float]:
    study = optuna.create_study(direction="maximize")
    study.add_trials(trials)
    with warnings.catch_warnings(action="ignore", category=optuna.exceptions.ExperimentalWarning):
        return get_param_importances(study, evaluator=PedAnovaImportanceEvaluator())
