"""Each model's loss at each origin, which is all that the tests between models read."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial

import numpy as np
from numpy.typing import NDArray

from leaderboard.arrays import Floats, Rows, Times
from leaderboard.protocol.loss import LOSSES, Loss
from leaderboard.protocol.skill import PERFECT, counted_cells, limited_log_ratios, panel_skill, usual_loss
from leaderboard.scoring.dependence import series_correlation
from leaderboard.scoring.panel import Panel
from leaderboard.scoring.standard_errors import SIZE, AcrossSeries, LongRunVariance


@dataclass(frozen=True)
class SeriesLosses:
    """One series. `values` is models × origins × horizons; `matured` and `zero` are origins × horizons."""

    name: str
    issued: Times
    matured: Times
    zero: Floats
    values: Floats
    usual: Floats  # the mean loss of `zero` before the first origin, at each horizon

    @cached_property
    def zero_means(self) -> Floats:
        return np.asarray(self.zero.mean(axis=0))

    @cached_property
    def means(self) -> Floats:
        return np.asarray(self.values.mean(axis=1))

    def effects(self, weights: Floats) -> Floats:
        """Origins × models: each origin's first-order effect on a weighted sum of log(loss / `zero`'s loss).

        The weights are models × horizons, and 0 wherever `zero` has no loss.
        """
        zero_means = np.where(self.zero_means > 0, self.zero_means, 1)
        own = np.einsum("moh,mh->om", self.values, weights / np.maximum(self.means, PERFECT * zero_means))
        effects = own - self.zero @ (weights / zero_means).T
        return np.asarray(effects - effects.mean(axis=0))


@dataclass(frozen=True)
class Losses:
    """The suite's loss, as the mean over each model's seeds."""

    models: tuple[str, ...]
    horizons: tuple[int, ...]
    parts: tuple[SeriesLosses, ...]
    loss: Loss = LOSSES["absolute"]
    correlation: Callable[[], float] = lambda: 1.0  # between series; worked out only for a short test

    @classmethod
    def of(cls, panel: Panel) -> "Losses":
        task, parts = panel.task, []
        for part in panel.parts:
            values = np.stack([task.losses(part.forecasts[model], part.actual).mean(axis=0) for model in panel.seeds])
            matured = part.series.times[part.origins[:, None] + np.array(task.horizons)]
            zero, usual = task.naive_losses(part.actual), usual_loss(part.series, task, part.origins)
            parts.append(SeriesLosses(part.series.name, part.issue_times, matured, zero, values, usual))
        correlation = cache(partial(series_correlation, panel))
        return cls(tuple(panel.seeds), task.horizons, tuple(parts), task.loss_definition, correlation)

    def among(self, models: Sequence[str]) -> "Losses":
        if tuple(models) == self.models:
            return self
        rows = [self.models.index(model) for model in models]
        return replace(self, models=tuple(models), parts=tuple(replace(p, values=p.values[rows]) for p in self.parts))

    def with_mix(self, name: str, chosen: Mapping[str, str]) -> "Losses":
        """With one more model, which in each series is the chosen one."""
        count = len(self.models)
        parts = (replace(p, values=p.values[[*range(count), self.models.index(chosen[p.name])]]) for p in self.parts)
        return replace(self, models=(*self.models, name), parts=tuple(parts))

    def in_series(self, name: str) -> "Losses":
        return replace(self, parts=tuple(part for part in self.parts if part.name == name))

    def at_horizon(self, horizon: int) -> "Losses":
        if self.horizons == (horizon,):
            return self
        at = slice(index := self.horizons.index(horizon), index + 1)
        parts = (
            SeriesLosses(p.name, p.issued, p.matured[:, at], p.zero[:, at], p.values[..., at], p.usual[at])
            for p in self.parts
        )
        return replace(self, horizons=(horizon,), parts=tuple(parts))

    def at_origins(self, chosen: Mapping[str, NDArray[np.bool_]]) -> "Losses":
        """The origins that are true in each series' mask, of which there must be one at least."""
        parts = (
            SeriesLosses(part.name, part.issued[at], part.matured[at], part.zero[at], part.values[:, at], part.usual)
            for part in self.parts
            if (at := chosen[part.name]).any()
        )
        return replace(self, parts=tuple(parts))

    @cached_property
    def zero_means(self) -> Floats:
        """Series × horizons."""
        return np.stack([part.zero_means for part in self.parts])

    @cached_property
    def means(self) -> Floats:
        """Models × series × horizons."""
        return np.stack([part.means for part in self.parts], axis=1)

    @cached_property
    def counts(self) -> NDArray[np.bool_]:
        """Series × horizons: whether the cell counts towards skill."""
        return counted_cells(self.zero_means, np.stack([part.usual for part in self.parts]), self.loss)

    @property
    def cells(self) -> int:
        """How many cells count."""
        return int(self.counts.sum())

    @cached_property
    def counted(self) -> Rows:
        """The places of the series with a cell that counts; of all of them if none has."""
        return np.flatnonzero(self.counts.any(axis=1) | (not self.cells))

    @cached_property
    def long_run(self) -> LongRunVariance:
        parts = [self.parts[index] for index in self.counted]
        return LongRunVariance([part.issued for part in parts], [part.matured[:, -1] for part in parts])

    @cached_property
    def across(self) -> AcrossSeries | None:
        """The series as the sample, where they hold far more independent evidence than the dates do."""
        return AcrossSeries.beside(self.long_run, len(self.counted), self.correlation)

    @property
    def testable(self) -> bool:
        return bool(self.cells) and (self.long_run.testable or self.across is not None)

    @cached_property
    def _limited(self) -> tuple[Floats, Rows]:
        return limited_log_ratios(self.means, self.zero_means, self.counts)

    @property
    def outliers(self) -> NDArray[np.bool_]:
        """Models × series: whether a loss ratio was so extreme that it was limited."""
        return np.asarray((self._limited[1] != np.arange(len(self.parts))[:, None]).any(axis=-1))

    @cached_property
    def by_series(self) -> Floats:
        """Counted series × models, whose sum is log(1 − skill)."""
        return np.asarray(self._limited[0].sum(axis=-1).T[self.counted] / (self.cells or np.nan))

    @cached_property
    def terms(self) -> Floats:
        """Dates × models, whose sum is log(1 − skill). Around that, each date holds its first-order effect."""
        weights, models = np.zeros_like(self.means), np.arange(len(self.models))[:, None, None]
        np.add.at(
            weights, (models, self._limited[1], np.arange(len(self.horizons))), self.counts / (self.cells or np.nan)
        )
        pairs = zip(self.counted, self.by_series, strict=True)
        return self.long_run.terms([total + self.parts[index].effects(weights[:, index]) for index, total in pairs])

    @property
    def skill(self) -> Floats:
        return panel_skill(self.means, self.zero_means, self.counts)

    def skills(self) -> dict[str, Floats]:
        """Each model's skill, with its 95% interval."""
        margin = self.long_run.margin(self.terms)
        if self.across and not self.long_run.testable:
            margin = self.across.critical(SIZE / 2) * self.across.error(self.by_series, self.terms)
        figure, stretch = self.skill, np.exp(margin)
        return {"skill": figure, "skill_low": 1 - (1 - figure) * stretch, "skill_high": 1 - (1 - figure) / stretch}
