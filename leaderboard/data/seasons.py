"""Seasons as cycles of the local clock, and each row's place in one."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from leaderboard.arrays import Rows, Times
from leaderboard.data.frequency import DAY, step_s

if TYPE_CHECKING:
    from leaderboard.data.series import Series

_CYCLE_S = {"day": DAY, "week": 7 * DAY}
_YEAR_DAYS = 365.25
_MONDAY = np.datetime64("1970-01-05", "ms")


@dataclass(frozen=True)
class Season:
    """A day, a week or a year in equal places. As text it is `day/24`, `week/7`, `year/12` or `day/24/nearest`."""

    cycle: str
    length: int
    nearest: bool = False  # for stamps that fall on both sides of a place's start, as 08:59:58 and 10:00:03 do

    @classmethod
    def parse(cls, text: str) -> "Season":
        cycle, length, *nearest = text.split("/")
        return cls(cycle, int(length), bool(nearest))

    def __str__(self) -> str:
        return f"{self.cycle}/{self.length}" + "/nearest" * self.nearest

    def places(self, local_times: Times) -> Rows:
        """The place of each time, from 0 at midnight, on Monday or in January."""
        if self.cycle in _CYCLE_S:
            cycle_ms = 1000 * _CYCLE_S[self.cycle]
            elapsed_ms = (local_times.astype("datetime64[ms]") - _MONDAY).astype(np.int64) % cycle_ms
            return np.asarray((elapsed_ms * self.length + self.nearest * cycle_ms // 2) // cycle_ms % self.length)
        if 12 % self.length == 0:
            return np.asarray(local_times.astype("datetime64[M]").astype(np.intp) % 12 * self.length // 12)
        days = (local_times.astype("datetime64[D]") - local_times.astype("datetime64[Y]")).astype(np.intp)
        # Whole weeks, so that weekly rows skip no place. The year's last day or two join the last one.
        year_days = 364 if 52 % self.length == 0 else 365
        return np.asarray(np.minimum(days * self.length // year_days, self.length - 1))


def possible_seasons(local_times: Times) -> list[Season]:
    """By the spacing of the rows, shortest first: a day and a week within days, a week for days, and else a year."""
    step = step_s(local_times)
    if step < 1:
        return []
    if step > 5 * DAY:
        length = round(_YEAR_DAYS * DAY / step)
        return [Season("year", length)] if length > 1 else []
    daily = max(1, round(DAY / step))
    # How far into its place each stamp is, from 0 to 1.
    late = (local_times[-1000:].astype("datetime64[ms]") - _MONDAY).astype(np.int64) * daily / (1000 * DAY) % 1
    nearest = bool(((late + 0.5) % 1).std() < late.std() / 2 - 1e-3)
    week = Season("week", 7 * daily, nearest)
    return [Season("day", daily, nearest), week] if daily > 1 else [week]


def season_places(series: "Series") -> Rows | None:
    """Each row's place in the series' season; None if it has none."""
    return Season.parse(series.season).places(series.local_times) if series.season else None


def usual_places(places: Rows) -> Rows:
    """The places that mostly have a row, in order: not the days or hours at which a shop is closed."""
    counts = np.bincount(places)
    return np.flatnonzero(counts >= np.quantile(counts[counts > 0], 0.75) / 2)


def places_after(places: Rows, steps: Rows, usual: Rows) -> Rows:
    """The places that lie some steps after each of `places`, if no row is missing: places × steps."""
    return np.asarray(usual[(np.searchsorted(usual, places, side="right")[:, None] + steps - 1) % len(usual)])
