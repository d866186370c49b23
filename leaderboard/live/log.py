"""The log of a run folder's forecasts and their outcomes: numbered files that are added, and never changed."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from filelock import FileLock
from pydantic import BaseModel, Field, TypeAdapter

from leaderboard.arrays import digest, is_step
from leaderboard.data.series import Series
from leaderboard.disk import write_whole
from leaderboard.protocol.transform import Transform
from leaderboard.suites.fields import LossName

FORMAT = 2
FOLDER = "live"
_NAME = re.compile(r"(\d{6,})-([0-9a-f]{32})\.json")


class SeriesForecast(BaseModel):
    """The forecast of one series. Each list of changes has one for every horizon, and times of the clock are UTC."""

    series: str
    times: list[datetime]  # the recent rows, of which the last is the origin
    values: list[float]
    quoted: float  # the origin's value as quoted: `values` carry any dividends since the run's first row
    unit: float = 1.0  # of `signed-log`
    lowest: float | None = None  # the range that the values can take
    highest: float | None = None
    in_utc: bool
    targets: list[datetime]
    calendar: str | None
    next_row: datetime
    closes: datetime | None = None  # the origin's session, if a calendar knows it
    deadline: datetime
    not_live: str | None = None  # why
    seeds: dict[int, list[float]]  # as the model gave them
    clipped: list[float] | None = None  # their mean, brought into that range, if it lay outside
    bounds: dict[int, tuple[list[float], list[float]]]  # of the 80% and the 95% interval
    own_quantiles: bool
    baselines: dict[str, list[float]]
    members: dict[str, float] | None = None  # of a combination

    @property
    def origin(self) -> datetime:
        return self.times[-1]

    @property
    def has_steps(self) -> bool:
        return is_step(np.datetime64(self.origin))

    @property
    def is_estimated(self) -> bool:
        """Whether the targets' dates are a guess from the spacing of the rows."""
        return not (self.calendar or self.has_steps)

    @property
    def change(self) -> list[float]:
        return self.clipped or list(np.mean(list(self.seeds.values()), axis=0))

    @property
    def quote_scale(self) -> float:
        """What turns a value into one on the scale of the origin's quote."""
        return 1.0 if self.quoted == self.values[-1] else self.quoted / self.values[-1]

    @property
    def recent(self) -> Series:
        return Series(self.series, np.array(self.times, "datetime64[ns]"), np.array(self.values), unit=self.unit)


class LoggedForecast(BaseModel):
    """One model's forecast of every series, as it was made."""

    kind: Literal["forecast"] = "forecast"
    format: int = FORMAT
    made: datetime
    model: str
    verdict: str | None
    verdict_text: str
    code: dict[str, str]
    code_changed: list[str]
    params: dict[str, dict[str, Any]]
    horizons: list[int]
    transform: Transform
    trailing_mean: int
    loss: LossName
    stepwise: bool
    notes: list[str]
    outlooks: list[SeriesForecast]


class Outcome(BaseModel):
    """What followed one outlook, for its shortest horizons so far."""

    issue: int
    series: str
    times: list[datetime]
    changes: list[float]
    closed: int  # how many of them a later row has followed. The last row of a file may be an unfinished bar.
    too_late: bool  # the next row came earlier than was expected, and before the forecast


class OutcomeBatch(BaseModel):
    """The outcomes that one command brought."""

    kind: Literal["outcomes"] = "outcomes"
    format: int = FORMAT
    made: datetime
    outcomes: list[Outcome]


_ENTRY = TypeAdapter[LoggedForecast | OutcomeBatch](
    Annotated[LoggedForecast | OutcomeBatch, Field(discriminator="kind")]
)


@dataclass
class Log:
    """The issues by number, the latest outcome of each outlook, and the numbers that cannot be read."""

    folder: Path
    issues: dict[int, LoggedForecast] = field(default_factory=dict)
    outcomes: dict[tuple[int, str], Outcome] = field(default_factory=dict)
    unreadable: int = 0
    last: int = 0

    @classmethod
    def read(cls, run: Path) -> "Log":
        log = cls(run / FOLDER)
        files = sorted((int(found[1]), found[2], found[0]) for found in map(_NAME.fullmatch, names(run)) if found)
        whole = set()
        for number, checksum, name in files:
            if number not in whole and (entry := _entry(log.folder / name, number, checksum)):
                log._take(number, entry)
                whole.add(number)
        log.last = files[-1][0] if files else 0
        log.unreadable = log.last - len(whole)
        return log

    def add(self, entry: LoggedForecast | OutcomeBatch) -> None:
        """Only under `appending`."""
        number, content = self.last + 1, entry.model_dump_json().encode()
        write_whole(self.folder / f"{number:06}-{digest(number, content)}.json", content)
        self._take(number, entry)
        self.last = number

    def counted(self) -> Iterator[tuple[int, LoggedForecast, SeriesForecast]]:
        """The live outlooks: of those for one model, series and origin, the first."""
        seen = set()
        for number, issue in self.issues.items():
            for outlook in issue.outlooks:
                if not outlook.not_live and (key := (issue.model, outlook.series, outlook.origin)) not in seen:
                    seen.add(key)
                    yield number, issue, outlook

    def repeated(self, number: int) -> frozenset[str]:
        """The series of an issue that are live, but not the first from their origin."""
        first = {outlook.series for at, _, outlook in self.counted() if at == number}
        return frozenset(outlook.series for outlook in self.issues[number].outlooks if not outlook.not_live) - first

    def _take(self, number: int, entry: LoggedForecast | OutcomeBatch) -> None:
        if isinstance(entry, LoggedForecast):
            self.issues[number] = entry
        else:
            self.outcomes |= {(outcome.issue, outcome.series): outcome for outcome in entry.outcomes}


@contextmanager
def appending(run: Path) -> Iterator[Log]:
    """The log, for its only writer. The lock is not the evaluation's, so neither waits for the other's fits."""
    (run / FOLDER).mkdir(exist_ok=True)
    with FileLock(run / FOLDER / ".lock", timeout=60):
        yield Log.read(run)


def names(run: Path) -> list[str]:
    return sorted(path.name for path in (run / FOLDER).glob("[0-9]*.json"))


def _entry(path: Path, number: int, checksum: str) -> LoggedForecast | OutcomeBatch | None:
    try:
        content = path.read_bytes()
        entry = _ENTRY.validate_json(content) if digest(number, content) == checksum else None
    except (OSError, ValueError):
        return None
    return entry if entry and entry.format <= FORMAT else None
