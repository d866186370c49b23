"""The manifest: what a run was asked, what it used, and where its forecasts are."""

from collections.abc import Collection
from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, ModelWrapValidatorHandler, model_validator

from leaderboard.arrays import Rows, digest
from leaderboard.data.channels import comes_from
from leaderboard.protocol.fold import Fold, origins_of
from leaderboard.protocol.task import Budget, Task
from leaderboard.store.migration import from_format_1
from leaderboard.suites.plan import Phase
from leaderboard.suites.suite import Suite

FORMAT = 2
UNHASHED = "unhashed:"  # starts the `code` of a class that has no source to hash

StoredFile = Annotated[str, Field(pattern=r"^tables/[0-9a-f]+\.parquet$")]
Periods = dict[str, tuple[datetime, datetime]]
"""The first and last test origin of each series."""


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
    configuration: str | None = None  # of its attempt; a combination's follows from the line-up
    reads: list[str] = []
    stochastic: bool = False
    pretrained: bool = False
    named: bool = False  # asked for by its own name, and not with a group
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

    def reads_any(self, channels: Collection[str]) -> bool:
        """Whether it reads one of these channels, a value of it as a category, or either some rows ahead."""
        return any(comes_from(label, name) for label in self.reads for name in channels)


class Caution(BaseModel):
    """A sentence that claims must carry: about one model, about those that read some channels, or else about all."""

    text: str
    model: str | None = None
    channels: tuple[str, ...] = ()


class Attempt(BaseModel):
    """A configuration that was scored, with its first and last test origin in each series."""

    model: str
    configuration: str
    periods: Periods
    # Hashes by which a later evaluation knows that it repeats this one.
    choice: str | None = None
    covariates: str | None = None
    inputs: str | None = None
    outputs: str | None = None

    def overlaps(self, periods: Periods) -> bool:
        return any(
            name in periods and first <= periods[name][1] and periods[name][0] <= last
            for name, (first, last) in self.periods.items()
        )


class Manifest(BaseModel):
    """One evaluation, and every attempt that its folder has seen. Only `RunWriter` changes one."""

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
    test_periods: Periods
    line_up: list[str]
    notes: list[str] = []  # sentences about the data, for the board
    cautions: list[Caution] = []
    models: dict[str, ModelRecord] = {}
    attempts: list[Attempt] = []

    @model_validator(mode="wrap")
    @classmethod
    def _migrated(cls, fields: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        if not isinstance(fields, dict) or fields.get("format") != 1:
            return validate(fields)
        manifest = validate(from_format_1(fields))
        # Format 1 counted a combination by its weights.
        combinations = (record for record in manifest.models.values() if record.members is not None)
        renamed = {record.configuration: manifest.attempt(record).configuration for record in combinations}
        for attempt in manifest.attempts:
            attempt.configuration = renamed.get(attempt.configuration, attempt.configuration)
        return manifest

    @property
    def unfinished(self) -> list[str]:
        """The models that are still running, or were when the run was stopped."""
        return [name for name in self.line_up if name not in self.models]

    def encoded(self) -> bytes:
        return self.model_dump_json(indent=1).encode()

    def changed_series(self, earlier: "Manifest") -> list[str]:
        """The series that an earlier board had too, but with other rows."""
        before = {one.name: one.fingerprint for one in earlier.series}
        return [one.name for one in self.series if before.get(one.name) not in (None, one.fingerprint)]

    def origins(self, phase: Phase) -> dict[str, Rows]:
        """Of each series that has folds in this phase."""
        return {one.name: origins_of(self.folds(one)[phase]) for one in self.series if one.folds.get(phase)}

    def folds(self, record: SeriesRecord) -> dict[Phase, tuple[Fold, ...]]:
        step = self.task.origin_every
        return {phase: tuple(Fold(*rows, step) for rows in folds) for phase, folds in record.folds.items()}

    def attempt(self, record: ModelRecord) -> Attempt:
        """The attempt of a model on this board. With other parameters than the board's, it is one more."""
        if record.members is not None:
            rivals = (one for one in self.models.values() if one.name not in self.suite.baselines)
            line_up = sorted(str(one.configuration) for one in rivals if one.tables and one.members is None)
            configuration = digest(record.name, line_up, self.task.horizons, self.task.loss)
        else:
            tuned = self.models.get(record.name, record).params
            changed = {label: value for label, value in record.params.items() if value != tuned.get(label)}
            configuration = digest(record.configuration, changed) if changed else str(record.configuration)
        return Attempt(model=record.name, configuration=configuration, periods=self.test_periods)

    @property
    def configurations_tried(self) -> int:
        """How many configurations, baselines aside, this folder has scored on any of these test rows."""
        rivals = (attempt for attempt in self.attempts if attempt.model not in self.suite.baselines)
        return len({attempt.configuration for attempt in rivals if attempt.overlaps(self.test_periods)})
