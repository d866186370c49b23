"""How much of a gap between two models could come from a shock that many series share.

One origin of many series is one period. What hits them all in it does not average out over series, and does not show
in how far they differ. So the outcomes are moved as such shocks would move them, and every model is scored again.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from leaderboard.arrays import Floats, Rows, Times
from leaderboard.protocol.task import Task
from leaderboard.scoring.panel import Panel, SeriesPanel

MAX_FACTORS = 6
_RECENT_ROWS, _MIN_CYCLES = 700, 3
_SPARSE = 0.25  # the share of zeros from which a series' zeros are no level that a shock could move
_MAX_MOVE = 4.0  # in standard deviations
_ROUNDING = 1e-9


@dataclass(frozen=True)
class _Moves:
    """One series' moves, less its drift and its season, in standard deviations of a step."""

    size: float  # that standard deviation; 0 if it never moved
    times: Times
    steps: Floats  # up to the first origin
    surprises: Floats  # origins × horizons

    @classmethod
    def of(cls, part: SeriesPanel, task: Task) -> "_Moves":
        start = max(0, part.origins[0] - _RECENT_ROWS)
        levels, known = task.levels(part.series)[start:], part.origins[0] - start
        cycle = max((rows for rows in task.seasons if known >= _MIN_CYCLES * rows - 1), default=1)
        steps, places = np.diff(levels), np.arange(len(levels) - 1) % cycle
        usual = np.bincount(places[:known], steps[:known], cycle) / np.bincount(places[:known], None, cycle).clip(1)
        steps = steps - usual[places]
        size = float(np.sqrt(steps[:known] @ steps[:known] / max(known - cycle, 1)))
        size *= size > _ROUNDING * np.abs(levels).max()
        steps = steps / (size or np.inf)
        path, origins = np.append(0, steps.cumsum()), part.origins[:, None] - start
        times = part.series.times[start + 1 : part.origins[0] + 1]
        return cls(
            size, times, steps[:known].clip(-_MAX_MOVE, _MAX_MOVE), path[origins + task.horizons] - path[origins]
        )


class Shocks:
    """The losses of a panel's models, had the shocks been otherwise. Nothing is worked out until it is asked for."""

    def __init__(self, panel: Panel, unforeseen: bool = True) -> None:
        """With `unforeseen`, the move that all series did make counts too, though their past showed nothing like it."""
        self._panel, self._unforeseen = panel, unforeseen
        self._effects: dict[str | None, Floats] = {}

    def gap_error(
        self, models: Sequence[str | None], series: Sequence[str], horizons: Sequence[int], weights: Floats
    ) -> Floats:
        """Models × models: the standard error of a difference between weighted sums of the cells' losses.

        `weights` is models × series, and the model None is the naive forecast. The error is the largest that any one
        account of the shocks gives: lasting through the window, or new at each horizon.
        """
        rows = np.array([self._places[name] for name in series])
        columns = np.searchsorted(self._panel.task.horizons, horizons)
        pairs = zip(models, weights, strict=True)
        effects = np.stack([own @ self._effect(model)[columns][:, :, rows].transpose(1, 2, 0) for model, own in pairs])
        gaps = effects[:, None] - effects  # models × models × shocks × horizons
        happened = np.square(gaps[:, :, 0].sum(axis=-1)) * self._unforeseen
        each = np.stack([np.square(gaps.sum(axis=-1)), np.square(gaps).sum(axis=-1)])
        return np.asarray(np.sqrt(np.maximum.reduce([happened, *each[..., 1], *each[..., 2:].sum(axis=-1)])))

    @cached_property
    def _places(self) -> dict[str, int]:
        return {part.series.name: place for place, part in enumerate(self._panel.parts)}

    def _effect(self, model: str | None) -> Floats:
        """Horizons × shocks × series: what each adds to the mean loss.

        The first is the common move that happened, the second a usual one of all series, and the rest are factors'.
        """
        if model not in self._effects:
            panel, (happened, calm, shocks) = self._panel, self._shifts
            forecast = panel.stacked(model) if model else np.zeros_like(calm)[None]

            def loss(actual: Floats) -> Floats:
                return np.asarray(panel.task.losses(forecast, actual).mean(axis=0))

            effects = [loss(panel.actual) - loss(panel.actual - happened)]
            effects += [(loss(calm + shock) - loss(calm - shock)) / 2 for shock in shocks]
            self._effects[model] = panel.series_means(np.array(effects)).transpose(2, 0, 1).copy()
        return self._effects[model]

    @cached_property
    def _shifts(self) -> tuple[Floats, Floats, Floats]:
        """At all origins: the common move that happened, the outcomes without any shock, and each usual shock."""
        panel, longest = self._panel, max(self._panel.task.horizons)
        moves = [_Moves.of(part, panel.task) for part in panel.parts]
        counts = np.array([len(part.origins) for part in panel.parts])
        sizes = np.repeat([one.size for one in moves], counts)
        surprises = np.vstack([one.surprises for one in moves])
        if not (moving := sizes > 0).any():
            return np.zeros_like(surprises), panel.actual, np.zeros((1, *surprises.shape))
        limits = _MAX_MOVE * np.quantile(np.abs(surprises[moving]), 0.75, axis=0).clip(1)
        surprises = surprises.clip(-limits, limits)
        loadings = np.repeat(_loadings(moves, longest), counts, axis=1)
        alike, explained = np.zeros_like(surprises), np.zeros_like(surprises)
        from_end = np.concatenate([np.arange(count)[::-1] for count in counts])
        for at in (moving & (from_end == back) for back in np.unique(from_end[moving])):
            inputs = np.column_stack([np.ones(at.sum()), loadings[1:, at].T])
            alike[at], explained[at] = surprises[at].mean(axis=0), inputs @ np.linalg.lstsq(inputs, surprises[at])[0]
        units = sizes[:, None] * np.vstack([_movable(part, panel.task) for part in panel.parts])
        windows = np.repeat([1 + np.ptp(part.origins) // longest for part in panel.parts], counts)
        spread = np.sqrt(np.square(surprises[moving]).mean(axis=0)).clip(1) / np.sqrt(windows)[:, None]
        return units * alike, panel.actual - units * explained, loadings[..., None] * units * spread


def _movable(part: SeriesPanel, task: Task) -> Floats:
    """Origins × horizons: 0 at the zeros of sparse demand, which would mostly be zeros in any case, and else 1."""
    is_zero = part.series.values == 0
    return np.asarray(
        1.0 - is_zero[part.origins[:, None] + task.horizons] * (is_zero[: part.origins[0]].mean() > _SPARSE)
    )


def _loadings(moves: Sequence[_Moves], longest: int) -> Floats:
    """Shocks × series: each series' correlation with a move of all alike, and then with each factor.

    Series meet on the calendar, or at their ends if they have more in common that way.
    """
    slots = [np.concatenate([np.arange(len(one.steps))[::-1] for one in moves])]
    if len({one.times[-1] for one in moves if len(one.times)}) > 1:
        slots.append(np.unique(np.concatenate([one.times for one in moves]), return_inverse=True)[1])
    columns = np.repeat(np.arange(len(moves)), [len(one.steps) for one in moves])
    steps = np.concatenate([one.steps for one in moves])
    long = np.concatenate([_long_changes(one.steps, longest) for one in moves])
    alike = max(_mean_correlation(values, columns, rows) for rows in slots for values in (steps, long))
    factors = max((_factors(steps, columns, rows, len(moves)) for rows in slots), key=lambda one: np.square(one).sum())
    return np.vstack([np.full(len(moves), np.sqrt(alike)), factors])


def _long_changes(steps: Floats, span: int) -> Floats:
    path = np.append(0, steps.cumsum())
    return np.asarray(path[1:] - path[(np.arange(1, len(path)) - span).clip(0)])


def _mean_correlation(values: Floats, columns: Rows, rows: Rows) -> float:
    """Between two series that have a value in the same row."""
    spread = np.sqrt(np.bincount(columns, np.square(values)) / np.bincount(columns).clip(1))[columns]
    values, counts = values / np.where(spread > 0, spread, np.inf), np.bincount(rows, spread > 0)
    products = np.square(np.bincount(rows, values)).sum() - values @ values
    return float(np.clip(products / max(counts @ (counts - 1), 1), 0, 1))


def _factors(steps: Floats, columns: Rows, rows: Rows, count: int) -> Floats:
    """Factors × series: the principal components of the steps, less what as many independent series would show."""
    fullest = np.argsort(-np.bincount(rows), kind="stable")[:_RECENT_ROWS]
    places = np.full(rows.max() + 1, -1)
    places[fullest] = np.arange(len(fullest))
    table, kept = np.zeros((len(fullest), count)), places[rows] >= 0
    table[places[rows[kept]], columns[kept]] = steps[kept]
    table /= np.linalg.norm(table, axis=0).clip(_ROUNDING)
    strengths, paths = (one[..., ::-1][..., :MAX_FACTORS] for one in np.linalg.eigh(table @ table.T))
    # The upper edge of Marchenko and Pastur's law, for the variance that the first factor leaves.
    lengths = np.bincount(columns[kept], None, count)
    edge = (1 + np.sqrt((1 / lengths[lengths > 0]).sum())) ** 2 * (1 - strengths[0] / count)
    real = strengths > max(edge, _ROUNDING)
    return np.asarray(paths[:, real].T @ table * np.sqrt(1 - (edge / strengths[real, None]) ** 2))
