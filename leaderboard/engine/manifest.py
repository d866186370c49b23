"""The manifest: what a run was asked, what it used, and where its forecasts are."""

from dataclasses import asdict
from datetime import datetime
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, Field

from leaderboard.arrays import Rows, digest
from leaderboard.protocol.plan import Phase
from leaderboard.protocol.suite import Suite
from leaderboard.protocol.task import Budget, Task

FORMAT = 1
UNHASHED = "unhashed:"  # starts the `code` of a class that has no source to hash

StoredFile = Annotated[str, Field(pattern=r"^tables/[0-9a-f]+\.parquet$")]


class SeriesRecord(BaseModel):
    """One series. A fold is the rows `[fit_start, fit_stop, start, stop]`."""

    name: str
    fingerprint: str
    rows: int
    channels: list[str]
    unit: float = 1.0
    season: str | None = None
    folds: dict[Phase, list[tuple[int, int, int, int]]]


class ModelRecord(BaseModel):
    """One model. Unless its status is `ok`, it has a reason and no forecasts."""

    name: str
    status: Literal["ok", "failed", "leaks"]
    reason: str | None = None
    code: str
    reads: list[str] = []
    stochastic: bool = False
    pretrained: bool = False
    pooled: bool = False
    members: dict[str, dict[str, float]] | None = None  # of a combination: for each series, each model's weight
    device: str = "cpu"
    seeds: list[int] = []
    params: dict[str, Any] = {}
    about: dict[str, Any] = {}
    trials: int = 0
    pruned: int = 0
    study: str | None = None  # a hash of the trials, to tell whether Optuna's storage holds them
    tuning_time_s: float = 0.0
    test_time_s: float = 0.0
    tables: dict[Phase, StoredFile] = {}
    audit: Literal["clean", "leaks", "inconclusive"] | None = None  # of the whole pipeline, where one was run
    explanation: dict[str, list[dict[str, Any]]] | None = None  # the rows of `lookbacks` and `reliance`


class Attempt(BaseModel):
    """A configuration that was scored, with its first and last test origin in each series."""

    model: str
    configuration: str
    periods: dict[str, tuple[datetime, datetime]]

    def overlaps(self, periods: dict[str, tuple[datetime, datetime]]) -> bool:
        return any(
            name in periods and first <= periods[name][1] and periods[name][0] <= last
            for name, (first, last) in self.periods.items()
        )


class Manifest(BaseModel):
    """One evaluation, and every attempt that its folder has seen."""

    format: int = FORMAT
    started: datetime
    suite: Suite
    budget: Budget
    task: Task
    device: str
    packages: dict[str, str]
    series: list[SeriesRecord]
    left_out: dict[str, str] = {}  # the series that are not scored, with the reasons
    observed: StoredFile
    quotes: StoredFile | None = None  # the quoted closes of the series that carry dividends
    test_periods: dict[str, tuple[datetime, datetime]]
    line_up: list[str]
    notes: list[str] = []  # sentences about the data, for the board
    models: dict[str, ModelRecord] = {}
    attempts: list[Attempt] = []

    @property
    def unfinished(self) -> list[str]:
        """The models that are still running, or were when the run was stopped."""
        return [name for name in self.line_up if name not in self.models]

    def encoded(self) -> bytes:
        return self.model_dump_json(indent=1).encode()

    def put(self, record: ModelRecord) -> None:
        """Keep a model's record, at its place in the line-up."""
        records = {**self.models, record.name: record}
        self.models = {name: records[name] for name in self.line_up if name in records}

    def origins(self, phase: Phase) -> dict[str, Rows]:
        """Of each series that has folds in this phase."""
        return {one.name: np.arange(rows[0][2], rows[-1][3]) for one in self.series if (rows := one.folds.get(phase))}

    def attempt(self, record: ModelRecord) -> Attempt:
        """The attempt that scoring a model in this evaluation amounts to."""
        # The validation forecasts stand for the data and covariates, and do not change when test rows are added.
        forecasts = record.tables["validation"]
        code = record.tables["test"] if record.code.startswith(UNHASHED) else record.code
        split = self.suite.split.model_dump(mode="json", exclude={"test_start", "validation_start"})
        configuration = digest(code, forecasts, record.params, record.seeds, asdict(self.task), split)
        return Attempt(model=record.name, configuration=configuration, periods=self.test_periods)

    def count(self, attempt: Attempt) -> None:
        if attempt not in self.attempts:
            self.attempts = [*self.attempts, attempt]

    @property
    def configurations_tried(self) -> int:
        """How many configurations, baselines aside, this folder has scored on any of these test rows."""
        rivals = (attempt for attempt in self.attempts if attempt.model not in self.suite.baselines)
        return len({attempt.configuration for attempt in rivals if attempt.overlaps(self.test_periods)})
