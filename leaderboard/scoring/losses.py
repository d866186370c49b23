"""Each model's loss at each origin, which is all that the tests between models read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from leaderboard.arrays import Floats, Times
from leaderboard.protocol.target import skill
from leaderboard.scoring.panel import Panel
from leaderboard.scoring.sampling import Calendar

_PERFECT = 1e-9  # of `zero`'s loss: what is left below this is rounding, and must not decide a test


@dataclass(frozen=True)
class SeriesLosses:
    """One series. `values` is models × origins × horizons; `matured` and `zero` are origins × horizons."""

    name: str
    issued: Times
    matured: Times
    zero: Floats
    values: Floats

    @cached_property
    def zero_means(self) -> Floats:
        return np.asarray(self.zero.mean(axis=0))

    @cached_property
    def means(self) -> Floats:
        return np.asarray(self.values.mean(axis=1))

    @cached_property
    def weights(self) -> Floats:
        """Models × horizons: one over the mean loss, and nothing in a cell that is left out of skill."""
        floored = np.maximum(self.means, _PERFECT * self.zero_means)
        return np.asarray(np.divide(1, floored, out=np.zeros_like(floored), where=self.zero_means > 0))

    def log_ratios(self) -> Floats:
        """Origins × models, whose mean is the sum over counted cells of log(loss / `zero`'s loss).

        Around that mean, each origin holds its first-order effect on it.
        """
        counted = self.zero_means > 0
        zero = self.zero[:, counted] @ (1 / self.zero_means[counted])
        effects = np.einsum("moh,mh->om", self.values, self.weights) - zero[:, None]
        total = -np.log(self.weights[:, counted] * self.zero_means[counted]).sum(axis=1)
        return np.asarray(effects - effects.mean(axis=0) + total)


@dataclass(frozen=True)
class Losses:
    """The suite's loss, as the mean over each model's seeds."""

    models: tuple[str, ...]
    horizons: tuple[int, ...]
    parts: tuple[SeriesLosses, ...]

    @classmethod
    def of(cls, panel: Panel) -> "Losses":
        task, parts = panel.task, []
        for part in panel.parts:
            values = np.stack([task.losses(part.forecasts[model] - part.actual).mean(axis=0) for model in panel.seeds])
            matured = part.series.times[part.origins[:, None] + np.array(task.horizons)]
            parts.append(SeriesLosses(part.series.name, part.issue_times, matured, task.losses(part.actual), values))
        return cls(tuple(panel.seeds), task.horizons, tuple(parts))

    def among(self, models: Sequence[str]) -> "Losses":
        if tuple(models) == self.models:
            return self
        rows = [self.models.index(model) for model in models]
        return Losses(tuple(models), self.horizons, tuple(replace(p, values=p.values[rows]) for p in self.parts))

    def in_series(self, name: str) -> "Losses":
        return replace(self, parts=tuple(part for part in self.parts if part.name == name))

    def at_horizon(self, horizon: int) -> "Losses":
        at = slice(index := self.horizons.index(horizon), index + 1)
        parts = (SeriesLosses(p.name, p.issued, p.matured[:, at], p.zero[:, at], p.values[..., at]) for p in self.parts)
        return Losses(self.models, (horizon,), tuple(parts))

    def at_origins(self, chosen: Mapping[str, NDArray[np.bool_]]) -> "Losses":
        """The origins that are true in each series' mask, of which there must be one at least."""
        parts = (
            SeriesLosses(part.name, part.issued[at], part.matured[at], part.zero[at], part.values[:, at])
            for part in self.parts
            if (at := chosen[part.name]).any()
        )
        return replace(self, parts=tuple(parts))

    @cached_property
    def zero_means(self) -> Floats:
        """For each cell: the horizons of the first series, then of the next."""
        return np.concatenate([part.zero_means for part in self.parts])

    @cached_property
    def means(self) -> Floats:
        """Models × cells."""
        return np.hstack([part.means for part in self.parts])

    @property
    def cells(self) -> int:
        """How many cells count: those in which `zero` has a loss."""
        return int(np.count_nonzero(self.zero_means))

    @cached_property
    def counted(self) -> tuple[SeriesLosses, ...]:
        """The series with a cell that counts; all of them if none has."""
        return tuple(part for part in self.parts if part.zero_means.any()) or self.parts

    @cached_property
    def calendar(self) -> Calendar:
        return Calendar([part.issued for part in self.counted], [part.matured[:, -1] for part in self.counted])

    @cached_property
    def terms(self) -> Floats:
        """Dates × models, whose sum is log(1 − skill)."""
        return self.calendar.terms([part.log_ratios() for part in self.counted]) / (self.cells or np.nan)

    @property
    def skill(self) -> Floats:
        return skill(self.means, self.zero_means)

    def skills(self) -> dict[str, Floats]:
        """Each model's skill, with its 95% interval."""
        figure, stretch = self.skill, np.exp(self.calendar.margin(self.terms))
        return {"skill": figure, "skill_low": 1 - (1 - figure) * stretch, "skill_high": 1 - (1 - figure) / stretch}
