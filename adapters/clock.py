"""Where rows keep step with a season, so that a model may count rows in place of reading the clock."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from leaderboard.arrays import Rows
from leaderboard.data.seasons import Season, usual_places
from leaderboard.data.series import Series


@dataclass(frozen=True)
class Cycle:
    """A season, and the places in it that the rows of a fit mostly have."""

    season: Season
    places: Rows

    @classmethod
    def of(cls, past: Series, season: Season) -> "Cycle":
        return cls(season, usual_places(season.places(past.local_times)))

    def __len__(self) -> int:
        return len(self.places)

    def is_kept(self, series: Series, first: Rows | int, last: Rows | int) -> NDArray[np.bool_]:
        """Whether no row from each `first` to its `last` skips or repeats a place. `last` may be a row to come."""
        following = np.full(self.season.length, -1)
        following[self.places] = np.roll(self.places, -1)
        places = self.season.places(np.concatenate([series.local_times, series.next_times]))
        slips = np.append(0, np.cumsum(following[places[:-1]] != places[1:]))
        return np.asarray(slips[first] == slips[last])
