"""Series as they were read, with what the user should know about them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from leaderboard.data.series import Series


@dataclass(frozen=True)
class Note:
    """One sentence. `inspect` prints all, and a board all but details. A caution also follows each claim of a win."""

    text: str
    kind: Literal["detail", "choice", "caution", "credit"] = "detail"
    channels: tuple[str, ...] = ()  # of a caution that bears only on the models that read one of these


@dataclass(frozen=True)
class Reading:
    """The series of one table. `spans` has each one's first and last time as written, with any UTC offset.

    `quotes` has the close as quoted, for each series that was scaled by an adjusted close.
    `coming` has the covariates of the rows that follow a series' last value. Their own values mean nothing.
    """

    series: Sequence[Series]
    notes: Sequence[Note] = ()
    spans: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    quotes: Mapping[str, Series] = field(default_factory=dict)
    coming: Mapping[str, Series] = field(default_factory=dict)
