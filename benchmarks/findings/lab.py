"""Running a study's evaluations, and keeping their scores with a record of how they were made."""

import json
import time
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self, TypeVar

import pandas as pd

import leaderboard
from leaderboard import Params, Run, Suite
from leaderboard.errors import ModelError
from leaderboard.protocol.task import Budget

from . import smoke

T = TypeVar("T")
Tables = dict[str, pd.DataFrame]
LineUp = Mapping[str, Params]
"""Each model with the values and spaces of its `[parameters.NAME]` table. The rest is the adapter's to tune."""

RECORD = "study.json"
PUBLISHED_SIZES: Params = {"lookback": 20, "width": 64, "learning_rate": 1e-3, "batch_size": 32, "huber": True}


@dataclass
class Lab:
    """Where a study computes. Its run folders lie in `work`, so a study that was stopped resumes."""

    work: Path
    data_dir: Path | None = None
    device: str = "auto"
    jobs: int | None = None
    smoke: bool = False
    _runs: dict[str, Run] = field(default_factory=dict, init=False)
    _started: float = field(default_factory=time.monotonic, init=False)

    def evaluate(self, name: str, models: LineUp, budget: Budget, variant: str = "", **changes: Any) -> Run:
        """Evaluate models on a built-in suite, with `changes` to the fields of its file."""
        fields, parameters = tomllib.loads(leaderboard.suite_text(name)), {one: dict(models[one]) for one in models}
        changes["split"] = fields["split"] | changes.get("split", {})
        own = {"name": name, "models": list(models), "parameters": {k: v for k, v in parameters.items() if v}}
        suite, data = Suite.model_validate(fields | own | changes), self.data_dir
        if self.smoke:
            suite, budget, data = smoke.shrunk(suite), smoke.BUDGET, self.work / "data"
            smoke.write_stand_ins(suite, data)
        label = f"{name}+{variant}" if variant else name
        options = {"data_dir": data, "out": self.work / label, "jobs": self.jobs, "device": self.device}
        self._runs[label] = leaderboard.evaluate(suite, budget=budget, **options)  # type: ignore[arg-type]
        return self._runs[label]

    def default_board(self, name: str) -> Run:
        """What `leaderboard evaluate --suite NAME` gives."""
        models, budget = (["last"], smoke.BUDGET) if self.smoke else (None, "standard")
        return leaderboard.evaluate(name, models, budget=budget, out=self.work, jobs=self.jobs, device=self.device)

    def first_in_smoke(self, items: Sequence[T]) -> Sequence[T]:
        return items[:1] if self.smoke else items

    @property
    def any_failed(self) -> bool:
        return any(run.failures for run in self._runs.values())

    def write(self, tables: Tables, to: Path) -> None:
        """Store the scores, and each run's board and settings."""
        runs = {label: leaderboard.load(run.folder) for label, run in self._runs.items()}
        # A reason may hold a path, and the flags are for submissions.
        boards = {label: run.board().drop(columns=["reason", "flags"]) for label, run in runs.items()}
        to.mkdir(parents=True, exist_ok=True)
        for name, table in (tables | {"boards": stacked(boards, "run")}).items():
            table.to_csv(to / f"{name}.csv", index=False, float_format="%.6g", lineterminator="\n")
        record = {
            "smoke": self.smoke,
            "time_s": round(time.monotonic() - self._started),
            "runs": {label: _record(run) for label, run in runs.items()},
        }
        (to / RECORD).write_text(json.dumps(record, indent=1) + "\n", encoding="utf-8")


@dataclass(frozen=True)
class Stored:
    """What `Lab.write` stored."""

    tables: Tables
    record: dict[str, Any]

    @classmethod
    def read(cls, folder: Path) -> Self:
        tables = {path.stem: pd.read_csv(path, dtype={"horizon": str}) for path in folder.glob("*.csv")}
        return cls(tables, json.loads((folder / RECORD).read_text(encoding="utf-8")))

    def rows(self, table: str, **wanted: Any) -> pd.DataFrame:
        """The rows of a table whose columns have these values, or one of these lists' values."""
        rows = self.tables[table]
        for label, values in wanted.items():
            rows = rows[rows[label].isin(values if isinstance(values, list | tuple) else [values])]
        return rows


def require(run: Run, model: str) -> None:
    """Stop if the model that a study is about has no scores."""
    if model in run.failures:
        raise ModelError(f"{model} failed on {run.manifest.suite.name}: {run.failures[model]}")


def stacked(tables: Mapping[Any, pd.DataFrame], label: str) -> pd.DataFrame:
    """Tables end to end, with their keys in a first column."""
    whole = pd.concat([table.dropna(axis=1, how="all").assign(**{label: key}) for key, table in tables.items()])
    columns = dict.fromkeys([label, *(column for table in tables.values() for column in table)])
    return whole.reindex(columns=list(columns)).reset_index(drop=True)


def _record(run: Run) -> dict[str, Any]:
    manifest = run.manifest
    facts = manifest.model_dump(
        mode="json",
        include={
            "started": True,
            "device": True,
            "packages": True,
            "test_periods": True,
            "series": {"__all__": {"name", "fingerprint", "rows"}},
            "models": {"__all__": {"status", "device", "seeds", "params", "trials"}},
        },
    )
    suite = manifest.suite.model_dump(mode="json", exclude_defaults=True)
    return {"verdict": run.verdict, "budget": asdict(manifest.budget), **facts, "suite": suite}
