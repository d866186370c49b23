"""Ensemble selection: the weights over some models that minimise the validation loss, held back from overfitting.

This is the greedy selection with replacement of Caruana and others (2004), started from the few best models and
averaged over halves of the validation rows.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from leaderboard.arrays import Floats, Rows
from leaderboard.combining.blending import WORST_MEMBER
from leaderboard.protocol.loss import Loss
from leaderboard.protocol.skill import PERFECT, panel_skill, series_scales
from leaderboard.scoring.panel import Panel

NEAR_BEST, FEW_BEST = 0.75, 3  # the selection starts from at most so many models, with this share of the best gain
_START_PICKS, _PICKS = 3, 16  # for each of those, and then to choose
_AS_GOOD, _AS_USEFUL = 1.04, 0.2  # of the best loss, and of the weight
_SPLITS, _BLOCKS = 3, 8
_TRUSTS = np.linspace(0, 1, 5)
_MAX_OUTCOMES, _MIN_ORIGINS = 60_000, 200  # beyond the first, a long series gives a sample of its origins


def select(validation: Panel, baselines: Rows) -> Floats:
    """Series × models. `baselines` has the place, among the models, of the one to beat in each series.

    All series have the same weights, unless weights of their own do better on rows that did not choose them.
    """
    rows, count = _Rows.of(validation, baselines), len(validation.parts)
    halves = [(rows.where(kept), rows.where(~kept)) for kept in rows.halves() if kept.any() and not kept.all()]
    halves = halves or [(rows, rows)]
    shared = np.array([np.tile(half.greedy(), (count, 1)) for half, _ in halves])
    if validation.task.few_origins:
        # All series share the luck of two or three stretches of time, which no halving of the series can show.
        figures, chosen = rows.figures(rows.forecasts), shared.mean(axis=0)
        as_good = (figures <= _AS_GOOD * figures.min()) | (chosen >= _AS_USEFUL)
        return np.asarray((chosen + as_good / as_good.sum()) / 2)
    if count == 1:
        return np.asarray(shared.mean(axis=0))
    own = shared.copy()
    for weights, (half, _) in zip(own, halves, strict=True):
        for place, one in half.apart():
            weights[place] = one.greedy()
    mixes = shared + _TRUSTS[:, None, None, None] * (own - shared)
    scores = [sum(rest.figure(rest.ratios(one)) for one, (_, rest) in zip(mix, halves, strict=True)) for mix in mixes]
    chosen = mixes[np.argmin(scores)].mean(axis=0)
    # Whatever the other series say, a mix that went astray in this one is not held in it.
    return np.asarray(np.where(rows.ratios(chosen)[:, None] > WORST_MEMBER, own.mean(axis=0), chosen))


@dataclass(frozen=True)
class _Rows:
    """Some validation origins of some series, one series after another, as the suite scores them."""

    forecasts: Floats  # models × origins × horizons
    actual: Floats
    naive: Floats  # the loss of each series' baseline, at each origin
    weights: Floats  # origins × horizons: of each error, so that every cell, or every scaled series, counts alike
    series: Rows
    loss: Loss
    scaled: bool

    @classmethod
    def of(cls, panel: Panel, baselines: Rows) -> "_Rows":
        task, counts = panel.task, np.diff(panel.edges)
        series, random = np.repeat(np.arange(len(counts)), counts), np.random.default_rng(0)
        shares = np.maximum(_MAX_OUTCOMES / panel.actual.size, _MIN_ORIGINS / counts)
        kept = random.random(len(series)) < shares[series]
        forecasts = np.stack([task.scored(panel.stacked(model)[:, kept].mean(axis=0)) for model in panel.seeds])
        models, pairs = list(panel.seeds), zip(panel.parts, baselines, strict=True)
        naive = np.vstack([task.losses(part.forecasts[models[at]], part.actual).mean(axis=0) for part, at in pairs])
        scales = series_scales(((part.series, part.origins) for part in panel.parts), task)
        sizes = panel.series_means(naive) if scales is None else np.outer(scales, np.ones(len(task.horizons)))
        weights = (1 / np.where(sizes > 0, sizes, np.inf) / len(task.horizons))[series[kept]]
        actual, naive = task.scored(panel.actual[kept]), (naive[kept] * weights).sum(axis=1)
        return cls(forecasts, actual, naive, weights, series[kept], task.loss_definition, scales is not None)

    def where(self, kept: NDArray[np.bool_] | slice) -> "_Rows":
        by_origin = {label: getattr(self, label)[kept] for label in ("actual", "naive", "weights", "series")}
        return replace(self, forecasts=np.ascontiguousarray(self.forecasts[:, kept]), **by_origin)

    def apart(self) -> Iterator[tuple[int, "_Rows"]]:
        places, starts, counts = self._groups()
        return ((at, self.where(slice(i, i + n))) for at, i, n in zip(places.tolist(), starts, counts, strict=True))

    def halves(self) -> Iterator[NDArray[np.bool_]]:
        """Pairs of halves: of the series if they have few origins, and else of the same stretches of each."""
        _, starts, counts = self._groups()
        within = np.arange(len(self.series)) - np.repeat(starts, counts)
        blocks = self.series if self.scaled else _BLOCKS * within // np.repeat(counts, counts)
        random = np.random.default_rng(0)
        for _ in range(_SPLITS):
            kept = random.permutation(blocks.max() + 1)[blocks] % 2 == 0
            yield from (kept, ~kept)

    def greedy(self) -> Floats:
        """The share of the picks that go to each model, each pick being the one that lowers the loss most."""
        gains, picks = 1 - self.figures(self.forecasts), np.zeros(len(self.forecasts))
        best = np.argsort(-gains, kind="stable")[:FEW_BEST]
        picks[best[gains[best] >= min(NEAR_BEST * gains.max(), gains.max())]] = _START_PICKS
        total = np.tensordot(picks, self.forecasts, axes=1)
        for _ in range(_PICKS):
            pick = self.figures((total + self.forecasts) / (picks.sum() + 1)).argmin()
            picks[pick] += 1
            total += self.forecasts[pick]
        return np.asarray(picks / picks.sum())

    def figures(self, blends: Floats) -> Floats:
        """The loss of each of some forecasts, as a share of the baselines'."""
        _, starts, counts = self._groups()
        naive = np.add.reduceat(self.naive, starts) / counts
        return self._figures(np.add.reduceat(self._losses(blends), starts, axis=-1) / counts, naive)

    def ratios(self, weights: Floats) -> Floats:
        """Each series' loss under its row of the weights, over its baseline's."""
        _, starts, _ = self._groups()
        losses = self._losses(np.einsum("om,moh->oh", weights[self.series], self.forecasts))
        return np.asarray(np.add.reduceat(losses, starts) / np.add.reduceat(self.naive, starts).clip(PERFECT))

    def figure(self, ratios: Floats) -> float:
        return float(self._figures(ratios, np.ones_like(ratios)))

    def _figures(self, losses: Floats, naive: Floats) -> Floats:
        """The loss as a share of the baselines', by the rule of skill. The last axis holds the series."""
        if len(naive) == 1:
            return np.asarray(losses[..., 0] / max(naive[0], PERFECT))
        scales = np.ones(len(naive)) if self.scaled else None
        return 1 - panel_skill(losses[..., None], naive.clip(PERFECT)[:, None], scales=scales)

    def _losses(self, blends: Floats) -> Floats:
        return np.asarray(np.einsum("...oh,oh->...o", self.loss.function(blends, self.actual), self.weights))

    def _groups(self) -> tuple[Rows, Rows, Rows]:
        return np.unique(self.series, return_index=True, return_counts=True)
