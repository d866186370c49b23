"""Each model's loss at each origin, which is all that the tests between models read."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial

import numpy as np
from numpy.typing import NDArray
from scipy.special import exprel

from leaderboard.arrays import Floats, Rows, Times
from leaderboard.protocol.loss import LOSSES, Loss
from leaderboard.protocol.skill import (
    PERFECT,
    counted_cells,
    limited_log_ratios,
    panel_skill,
    scaled_weights,
    usual_loss,
)
from leaderboard.scoring.dependence import series_correlation
from leaderboard.scoring.panel import Panel
from leaderboard.scoring.shocks import Shocks
from leaderboard.scoring.standard_errors import MIN_DEGREES, SIZE, AcrossSeries, LongRunVariance


@dataclass(frozen=True)
class SeriesLosses:
    """One series. `values` is models × origins × horizons; `matured` and `zero` are origins × horizons."""

    name: str
    issued: Times
    matured: Times
    zero: Floats
    values: Floats
    usual: Floats  # the `usual_loss` before the first origin, at each horizon

    @cached_property
    def zero_means(self) -> Floats:
        return np.asarray(self.zero.mean(axis=0))

    @cached_property
    def means(self) -> Floats:
        return np.asarray(self.values.mean(axis=1))

    def effects(self, own: Floats, zero: Floats) -> Floats:
        """Origins × models: each origin's effect on a weighted sum of a model's mean losses, less one of `zero`'s.

        The weights are models × horizons.
        """
        effects = np.einsum("moh,mh->om", self.values, own) - self.zero @ zero.T
        return np.asarray(effects - effects.mean(axis=0))


@dataclass(frozen=True)
class Losses:
    """The suite's loss, as the mean over each model's seeds."""

    models: tuple[str, ...]
    horizons: tuple[int, ...]
    parts: tuple[SeriesLosses, ...]
    loss: Loss = LOSSES["absolute"]
    correlation: Callable[[], float] = lambda: 1.0  # between series; worked out only for a short test
    origin_every: int = 1
    few_origins: bool = False
    shocks: Shocks | None = None  # with few origins, these take the place of the correlation

    @classmethod
    def of(cls, panel: Panel) -> "Losses":
        task, parts, horizons = panel.task, [], np.array(panel.task.horizons)
        zero, values = task.naive_losses(panel.actual), np.empty((len(panel.seeds), *panel.actual.shape))
        for row, model in zip(values, panel.seeds, strict=True):
            task.losses(panel.stacked(model), panel.actual).mean(axis=0, out=row)
        for part, rows in zip(panel.parts, map(slice, panel.edges, panel.edges[1:]), strict=True):
            times = part.issue_times, part.series.times[part.origins[:, None] + horizons]
            usual = usual_loss(part.series, task, part.origins)
            parts.append(SeriesLosses(part.series.name, *times, zero[rows], values[:, rows], usual))
        shocks = Shocks(panel) if task.few_origins and task.forecasts_change else None
        correlation = cache(partial(series_correlation, panel)) if shocks is None else lambda: 0.0
        split = task.origin_every, task.few_origins
        return cls(tuple(panel.seeds), task.horizons, tuple(parts), task.loss_definition, correlation, *split, shocks)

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
    def scales(self) -> Floats | None:
        """Of each series, where skill is measured by them."""
        return np.array([part.usual[0] for part in self.parts]) if self.few_origins else None

    @cached_property
    def counts(self) -> NDArray[np.bool_]:
        """Series × horizons: whether the cell counts towards skill."""
        if self.scales is not None:
            scaled = np.broadcast_to(self.scales[:, None] > 0, self.zero_means.shape)
            return np.asarray(scaled & self.zero_means[scaled].any())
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
        if not self.few_origins:
            return AcrossSeries.beside(self.long_run, len(self.counted), self.correlation)
        sample = AcrossSeries(self.long_run, len(self.counted), self.correlation())
        return sample if sample.degrees >= MIN_DEGREES else None

    @property
    def overlap(self) -> int:
        """The longest horizon, counted in origins."""
        return -(-max(self.horizons) // self.origin_every)

    @property
    def by_date(self) -> bool:
        """Whether the dates are a sample. The last rows of series that end apart are not."""
        return self.long_run.testable and not self.few_origins

    @property
    def testable(self) -> bool:
        return bool(self.cells) and (self.by_date or self.across is not None)

    @cached_property
    def _limited(self) -> tuple[Floats, Rows]:
        return limited_log_ratios(self.means, self.zero_means, self.counts)

    @cached_property
    def _scaled(self) -> tuple[Floats, Floats, Floats]:
        """With `zero` after the models: each one's weight of each series, its part of the scaled loss, and that."""
        assert self.scales is not None
        means = np.concatenate([self.means, self.zero_means[None]])
        weights = scaled_weights(means, self.scales)
        shares = weights * means.sum(axis=-1)
        totals = shares.sum(axis=1)
        return weights, shares, np.maximum(totals, PERFECT * (totals[-1] or np.nan))

    @property
    def outliers(self) -> NDArray[np.bool_]:
        """Models × series: whether a loss was so extreme that it was limited."""
        if self.scales is not None:
            return np.asarray(self._scaled[0][:-1] < scaled_weights(0 * self.zero_means, self.scales))
        return np.asarray((self._limited[1] != np.arange(len(self.parts))[:, None]).any(axis=-1))

    @cached_property
    def by_series(self) -> Floats:
        """Counted series × models, whose sum is log(1 − skill). Of scaled losses, each holds its first-order effect."""
        if self.few_origins:
            _, shares, totals = self._scaled
            effects = shares.T[self.counted] / totals
            logs = effects - effects.mean(axis=0) + np.log(totals) / len(self.counted)
            return np.asarray(logs[:, :-1] - logs[:, -1:])
        return np.asarray(self._limited[0].sum(axis=-1).T[self.counted] / (self.cells or np.nan))

    @cached_property
    def slopes(self) -> tuple[Floats, Floats]:
        """Models × series × horizons, twice: how log(1 − skill) rises with a cell's loss, and falls with `zero`'s."""
        if self.few_origins:
            weights, _, totals = self._scaled
            slopes = (weights / totals[:, None])[..., None]
            return np.broadcast_to(slopes[:-1], self.means.shape), np.broadcast_to(slopes[-1], self.means.shape)
        weights, models = np.zeros_like(self.means), np.arange(len(self.models))[:, None, None]
        np.add.at(
            weights, (models, self._limited[1], np.arange(len(self.horizons))), self.counts / (self.cells or np.nan)
        )
        zero_means = np.where(self.zero_means > 0, self.zero_means, 1)
        return weights / np.maximum(self.means, PERFECT * zero_means), weights / zero_means

    @cached_property
    def terms(self) -> Floats:
        """Dates × models, whose sum is log(1 − skill). Around that, each date holds its first-order effect."""
        (own, zero), values = self.slopes, []
        for index, total in zip(self.counted, self.by_series, strict=True):
            part = self.parts[index]
            values.append(total + part.effects(own[:, index], zero[:, index]) if len(part.zero) > 1 else total[None])
        return self.long_run.terms(values)

    @property
    def sample(self) -> Floats:
        """The parts of log(1 − skill) that tell how alike two models are: by date, or with few origins by series."""
        return self.by_series if self.few_origins else self.terms

    @cached_property
    def shock_errors(self) -> Floats:
        """With `zero` after the models: the standard error that common shocks give the gap between each two."""
        if not (self.shocks and self.testable):
            return np.zeros((len(self.models) + 1,) * 2)
        weights, _, totals = self._scaled
        errors = self.shocks.gap_error([*self.models, None], [p.name for p in self.parts], self.horizons, weights)
        # Over their logarithmic mean, the difference of two losses is the difference of their logarithms.
        return np.asarray(errors / (totals * exprel(np.log(totals[:, None] / totals))))

    @property
    def skill(self) -> Floats:
        return panel_skill(self.means, self.zero_means, self.counts, self.scales)

    def skills(self) -> dict[str, Floats]:
        """Each model's skill, with its 95% interval."""
        margin = self.long_run.margin(self.terms) if self.by_date else np.full(len(self.models), np.nan)
        if self.across and not self.by_date:
            error = np.hypot(self.across.error(self.by_series, self.terms), self.shock_errors[-1, :-1])
            margin = self.across.critical(SIZE / 2) * error
        figure, stretch = self.skill, np.exp(margin)
        return {"skill": figure, "skill_low": 1 - (1 - figure) * stretch, "skill_high": 1 - (1 - figure) / stretch}
