"""Seasons as cycles of the local clock, and each row's place in one."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from leaderboard.arrays import Rows, Times
from leaderboard.data.frequency import DAY, has_weekends, step_s
from leaderboard.data.steps import are_steps, step_numbers

if TYPE_CHECKING:
    from leaderboard.data.series import Series

_CYCLE_S = {"day": DAY, "week": 7 * DAY}
_YEAR_DAYS = 365.25
_TRADING_YEAR = range(248, 263)  # rows
_STEP_CYCLES = (4, 7, 12, 24, 48, 52, 96, 168)  # what numbered rows are tested for
_MONDAY = np.datetime64("1970-01-05", "ms")


@dataclass(frozen=True)
class Season:
    """A cycle in equal places. As text it is `day/24`, `week/7`, `year/12` or `day/24/nearest`.

    A cycle that the calendar does not name counts `steps`, `months` or seconds: `steps/24`, `months/18`, `864000s/10`.
    """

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
        if self.cycle in ("steps", "months"):
            counts = step_numbers(local_times) if self.cycle == "steps" else local_times.astype("datetime64[M]")
            return np.asarray(counts.astype(np.intp) % self.length)
        if self.cycle != "year":
            cycle_ms = round(1000 * (_CYCLE_S.get(self.cycle) or float(self.cycle.removesuffix("s"))))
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
    if are_steps(local_times):
        return [Season("steps", length) for length in _STEP_CYCLES]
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


def season_of_rows(local_times: Times, rows: int) -> Season:
    """The cycle that takes so many rows. The calendar's own is preferred: five trading days are a week."""
    if are_steps(local_times):
        return Season("steps", rows * int(np.gcd.reduce(np.diff(step_numbers(local_times)), initial=0) or 1))
    for season in possible_seasons(local_times):
        if rows in (season.length, len(usual_places(season.places(local_times)))):
            return season
    step = step_s(local_times)
    if step >= 28 * DAY:
        return Season("months", rows * round(step / (_YEAR_DAYS * DAY / 12)))
    if step == DAY and (rows == 365 or (not has_weekends(local_times) and rows in _TRADING_YEAR)):
        return Season("year", 365)
    return Season(f"{rows * step:.15g}s", rows)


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
