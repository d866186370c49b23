"""Several seasons at once: a decomposition by loess, and exponential smoothing of what it leaves."""

from dataclasses import dataclass, field

import numpy as np
from statsforecast.mstl import mstl

from leaderboard.arrays import Floats, Rows, digest
from leaderboard.protocol.adapter import Params
from leaderboard.protocol.task import Task

from .classical import Classical, Filter
from .ets import Smoothing

_MIN_STRIDE = 12  # rows


def seasons_of(levels: Floats, periods: tuple[int, ...], ahead: int) -> Floats:
    """The sum of the seasons at each row, and at `ahead` more, where each season repeats its last cycle."""
    jump = max(1, periods[0] // 4)  # the smooth parts are interpolated between rows this far apart
    parts = mstl(levels, list(periods), stl_kwargs={"trend_jump": jump, "low_pass_jump": jump})
    seasons = zip(parts.filter(like="seasonal").to_numpy().T, periods, strict=True)
    return np.asarray(sum(np.append(season, np.resize(season[-period:], ahead)) for season, period in seasons))


@dataclass(frozen=True)
class Decomposition:
    """Loess looks both ways, so the seasons are found anew once a cycle, from the latest rows, and carried on."""

    periods: tuple[int, ...]
    seasons: Floats  # of the fit's rows
    smoothing: Smoothing
    _found: dict[str, Floats] = field(default_factory=dict)  # the look-ahead check asks for the same windows again

    def _carried(self, levels: Floats, ahead: int) -> Floats:
        if (key := digest(levels, ahead)) not in self._found:
            self._found[key] = seasons_of(levels, self.periods, ahead)[len(levels) :]
        return self._found[key]

    def __call__(self, levels: Floats, origins: Rows, horizons: Rows) -> Floats:
        window, stride = len(self.seasons), self.periods[-1] * -(-_MIN_STRIDE // self.periods[-1])
        seasons, coming = np.resize(self.seasons, len(levels)), np.empty((len(origins), len(horizons)))
        turns = np.maximum(origins - window, 0) // stride
        for turn in range(turns.max() + 1):
            stop, served = window + turn * stride, turns == turn
            carried = self._carried(levels[stop - window : stop], stride + int(horizons.max()))
            new = seasons[stop : stop + stride]
            new[:] = carried[: len(new)]
            coming[served] = carried[origins[served, None] + horizons - stop]
        return self.smoothing(levels - seasons, origins, horizons) + coming - seasons[origins, None]


class MSTL(Classical):
    """A decomposition into several seasons, with exponential smoothing of the rest (statsforecast)."""

    def plain(self, levels: Floats, task: Task, params: Params) -> Filter:
        return Smoothing.fitted(levels)

    def periods(self, cycle: int, task: Task, params: Params) -> tuple[int, ...]:
        return task.seasons or (cycle,)

    def seasonal(self, levels: Floats, periods: tuple[int, ...], params: Params) -> Filter:
        seasons = seasons_of(levels, periods, 0)
        return Decomposition(periods, seasons, Smoothing.fitted(levels - seasons))
