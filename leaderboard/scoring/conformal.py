"""Quantiles for a model that gives none, from its own errors as they become known."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from leaderboard.arrays import Floats, Rows
from leaderboard.data.series import Series
from leaderboard.protocol.adapter import QUANTILE_LEVELS
from leaderboard.protocol.task import Task
from leaderboard.scoring.panel import SeriesPanel

DECAY, LONG_RUN_WEIGHT = 0.94, 0.2
WINDOW, STAND_INS = 1000, 50
MIN_ERRORS, MIN_HORIZONS = 7, 5  # enough errors: so many, and of origins that span so many horizons
LEARNING_RATE = 0.004  # at horizon 1


def volatility(series: Series, task: Task) -> Floats:
    """The size of recent one-step changes at each row, from that row and earlier ones."""
    sizes = pd.Series(np.abs(task.changes(series)[1:]))
    # The long-run part keeps a quiet spell from shrinking the scale to nothing.
    blend = (1 - LONG_RUN_WEIGHT) * sizes.ewm(alpha=1 - DECAY).mean() + LONG_RUN_WEIGHT * sizes.expanding().mean()
    return np.append(0, blend)


class ConformalQuantiles:
    """The quantiles of each model on one series."""

    def __init__(self, part: SeriesPanel, validation: SeriesPanel | None, task: Task) -> None:
        self._part, self._validation, self._horizons = part, validation, np.array(task.horizons)
        own = np.concatenate([validation.origins, part.origins]) if validation else part.origins
        # Until a model has errors enough of its own, those of persistence stand in.
        self._every = every = task.origin_every
        earliest = max(0, part.origins[0] - max(task.horizons) - every * (STAND_INS - 1))
        stand_ins = np.arange(own[0] - every, earliest - 1, -every)[::-1]
        self._persistence = task.outcomes(part.series, stand_ins)
        self._origins = np.concatenate([stand_ins, own])
        if task.forecasts_change:
            self._scale = volatility(part.series, task)[self._origins, None]
            self._limits = task.change_limits(part.series, part.origins)
        else:  # the size and the range of the changes say nothing of another target's
            self._scale, self._limits = np.ones((len(self._origins), 1)), np.array([-np.inf, np.inf])

    def of(self, model: str) -> Iterator[Floats]:
        """Seeds × origins × horizons, for each of `QUANTILE_LEVELS` in turn, within the range of the series."""
        part, scale = self._part, self._scale[-len(self._part.origins) :]
        if model in part.quantiles:
            yield from (level.clip(*self._limits) for level in part.quantiles[model])
            return
        is_limited = np.isfinite(self._limits).any()
        for level in self.scaled_errors(model):
            level *= scale
            level += part.forecasts[model]
            yield level.clip(*self._limits, out=level) if is_limited else level

    def scaled_errors(self, model: str) -> Iterator[Floats]:
        """The quantiles of a model's errors, in units of `volatility`, shaped as those of `of`."""
        part, earlier, stand_ins = self._part, [self._persistence], len(self._persistence)
        if validation := self._validation:
            # A submitted entry has no validation errors, unless it repeats a model that has. Persistence stands in.
            source = model if model in validation.forecasts else part.twin(model, validation.forecasts)
            earlier.append(validation.actual - (validation.forecasts[source][0] if source else 0))
            stand_ins += 0 if source else len(validation.origins)
        errors = np.stack([np.vstack([*earlier, part.actual - seed]) for seed in part.forecasts[model]])
        scaled = np.divide(errors, self._scale, out=np.zeros_like(errors), where=self._scale > 0)
        first = len(self._origins) - len(part.origins)
        by_horizon = scaled.transpose(0, 2, 1).copy()
        quantiles, refresh = error_quantiles(by_horizon, self._origins, self._horizons, first, stand_ins, self._every)
        for level in quantiles.transpose(3, 1, 0, 2):
            yield level.take(refresh, axis=1)


def quantile_offsets(
    part: SeriesPanel, validation: SeriesPanel | None, task: Task, model: str, present: Series
) -> Floats:
    """Levels × horizons: what to add to a forecast from the last row of `present`, which may lie past the panels.

    It is what `ConformalQuantiles` would add there, averaged over seeds, so only errors that had matured by then count.
    """
    row = min(part.series.rows_until(present.times[-1]), len(part.series)) - 1

    def before(whole: SeriesPanel) -> SeriesPanel:
        known = whole.origins < row
        forecasts = {model: whole.forecasts[model][:, known]}
        return SeriesPanel(whole.series, whole.origins[known], whole.actual[known], forecasts)

    # An origin's own error never bears on its quantiles, so zeros can hold its place.
    tested, blank = before(part), [(0, 1), (0, 0)]
    forecasts = {model: np.pad(tested.forecasts[model], [(0, 0), *blank])}
    tested = SeriesPanel(part.series, np.append(tested.origins, row), np.pad(tested.actual, blank), forecasts)
    earlier = before(validation) if validation and validation.origins[0] < row else None
    scaled = [level[:, -1].mean(axis=0) for level in ConformalQuantiles(tested, earlier, task).scaled_errors(model)]
    return np.asarray(volatility(present, task)[-1] * np.array(scaled))


def error_quantiles(
    errors: Floats, origins: Rows, horizons: Rows, first: int, stand_ins: int = 0, every: int = 1
) -> tuple[Floats, Rows]:
    """Quantiles of the matured errors, seeds × horizons × origins, for the origins from index `first`.

    Gives refreshes × seeds × horizons × levels, and the refresh that serves each of those origins. Each level
    moves against its own misses, as in the adaptive conformal inference of Gibbs and Candès. The first `stand_ins`
    errors are not the model's, and count only until it has enough.
    """
    nominal = np.array(QUANTILE_LEVELS)
    aims = np.broadcast_to(nominal, (*errors.shape[:2], len(nominal)))
    overlaps = -(-horizons // every)  # each horizon, counted in origins
    rate = LEARNING_RATE / np.sqrt(overlaps)[:, None]
    starts = _refreshes(first, len(origins))
    stops = [*starts[1:], len(origins)]
    lag, enough = int(overlaps.max()), np.maximum(MIN_ERRORS, MIN_HORIZONS * overlaps)
    quantiles: list[Floats] = []
    misses = np.zeros((*aims.shape, len(origins) - first), dtype=np.bool_)
    seen = np.full(len(horizons), first)
    for start, stop in zip(starts, stops, strict=True):
        known = np.searchsorted(origins, origins[start] - horizons, side="right")
        fresh = np.arange(seen.min(), start)
        is_new = (fresh >= seen[:, None]) & (fresh < known[:, None])
        below = (misses[..., seen.min() - first : start - first] & is_new[:, None]).sum(axis=-1)
        aims = np.clip(aims + rate * (nominal * is_new.sum(axis=1)[:, None] - below), 0, 1)
        seen = np.maximum(seen, known)

        oldest = max(0, start - lag - WINDOW)
        # Each horizon's errors run from `begins` to `known`, so only the two ends of the pool need blanking.
        begins = np.where(known - stand_ins < enough, oldest, max(stand_ins, oldest))
        pool, head, tail = errors[..., oldest:start].copy(), begins.max() - oldest, max(known.min() - oldest, 0)
        np.copyto(pool[..., :head], np.inf, where=np.arange(oldest, start)[:head] < begins[:, None])
        np.copyto(pool[..., tail:], np.inf, where=np.arange(oldest, start)[tail:] >= known[:, None])
        pool.sort()
        quantiles.append(sorted_quantiles(pool, (known - begins).clip(0)[:, None], np.sort(aims)))
        misses[..., start - first : stop - first] = errors[:, :, None, start:stop] < quantiles[-1][..., None]
    return np.stack(quantiles), np.repeat(np.arange(len(starts)), np.subtract(stops, starts))


def _refreshes(first: int, stop: int) -> list[int]:
    """Often while errors are few. The schedule never depends on how many origins follow."""
    starts = [first]
    while (following := starts[-1] + min(max(starts[-1] // 10, 5), 60)) < stop:
        starts.append(following)
    return starts


def sorted_quantiles(ordered: Floats, counts: Rows, aims: Floats) -> Floats:
    """Under 39 errors reach no 2.5% quantile. There the extremes move out from the median as Student's t would."""
    found = _order_statistics(ordered, counts, aims)
    if counts.min() >= 1 / QUANTILE_LEVELS[0] - 1:
        return found
    counts = np.maximum(counts, 3)
    reach = stdtrit(counts - 1, counts / (counts + 1))
    stretch = np.maximum(np.abs(stdtrit(counts - 1, QUANTILE_LEVELS)) / reach - 1, 0)
    return np.asarray(found + stretch * (found - found[..., [QUANTILE_LEVELS.index(0.5)]]))


def _order_statistics(ordered: Floats, counts: Rows, levels: Floats) -> Floats:
    """Weibull's quantiles of each row's first `count` values, below which a new value falls as often as stated."""
    position = np.clip(levels * (counts + 1) - 1, 0, counts - 1)
    low, high = (np.take_along_axis(ordered, cut(position).astype(np.intp), axis=-1) for cut in (np.floor, np.ceil))
    return np.asarray(low + position % 1 * (high - low))
