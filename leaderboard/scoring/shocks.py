"""How much of a gap between two models could come from a shock that many series share.

One origin of many series is one period. What hits them all in it does not average out over series, and does not show
in how far they differ. So the outcomes are moved as such shocks would move them, and every model is scored again.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from leaderboard.arrays import Floats
from leaderboard.protocol.task import Task
from leaderboard.scoring.common_moves import CommonMoves
from leaderboard.scoring.panel import Panel, SeriesPanel

UNFORESEEN = 3.0  # standard deviations of the move that the series had in common before
_PERIODS = 6  # into which series that end apart are sorted
_SPARSE = 0.25  # the share of zeros from which a series' zeros are no level that a shock could move


class Shocks:
    """The losses of a panel's models, had the shocks been otherwise. Nothing is worked out until it is asked for."""

    def __init__(self, panel: Panel) -> None:
        self._panel = panel
        self._effects: dict[str | None, Floats] = {}

    @cached_property
    def moves(self) -> CommonMoves:
        return CommonMoves.of(self._panel)

    def gap_error(
        self, models: Sequence[str | None], series: Sequence[str], horizons: Sequence[int], weights: Floats
    ) -> Floats:
        """Models × models: the standard error of a difference between weighted sums of the cells' losses.

        `weights` is models × series, and the model None is the naive forecast. The error is the largest that any one
        account of the shocks gives, whether they last through the window or are new at each horizon.
        """
        rows, spread = [self._places[name] for name in series], np.zeros((len(models), len(self._places)))
        spread[:, rows], columns = weights, np.searchsorted(self._panel.task.horizons, horizons)
        effects, by_period = [], []
        for model, own in zip(models, spread, strict=True):
            effect = self._effect(model)[columns]
            effects.append(effect @ own)
            by_period.append(effect[:, 1] * own @ self._periods)
        unforeseen, alike, factors = np.split(np.array(effects), [1, 2], axis=-1)
        gaps = [one[:, None] - one for one in (unforeseen, alike, factors, np.array(by_period))]
        lasting = [np.square(gap.sum(axis=2)).sum(axis=-1) for gap in gaps]
        return np.asarray(np.sqrt(np.max([*lasting, *(np.square(gap).sum(axis=(2, 3)) for gap in gaps[1:])], axis=0)))

    @cached_property
    def _places(self) -> dict[str, int]:
        return {part.series.name: place for place, part in enumerate(self._panel.parts)}

    @cached_property
    def _periods(self) -> Floats:
        """Series × periods: 1 at the one in which each ends. Each period may have a shock of its own."""
        ends = self.moves.issued[self._panel.edges[1:] - 1]
        return np.eye(_PERIODS)[_PERIODS * np.searchsorted(np.sort(ends), ends) // len(ends)]

    def _effect(self, model: str | None) -> Floats:
        """Horizons × shocks × series: what each adds to the mean loss.

        The first is an unforeseen move of all series, the second a usual one, and the rest are the factors'.
        """
        if model not in self._effects:
            panel, (unforeseen, calm, shocks) = self._panel, self._shifts
            forecast = panel.stacked(model) if model else np.zeros_like(calm)[None]

            def loss(actual: Floats) -> Floats:
                return np.asarray(panel.task.losses(forecast, actual).mean(axis=0))

            effects = [loss(panel.actual) - loss(panel.actual - unforeseen)]
            effects += [(loss(calm + shock) - loss(calm - shock)) / 2 for shock in shocks]
            self._effects[model] = panel.series_means(np.array(effects)).transpose(2, 0, 1).copy()
        return self._effects[model]

    @cached_property
    def _shifts(self) -> tuple[Floats, Floats, Floats]:
        """At all origins: the unforeseen common move, if any; the outcomes without any shock; and each usual shock."""
        panel, moves = self._panel, self.moves
        unforeseen, explained = np.zeros((2, *moves.surprises.shape))
        for at in moves.by_window():
            inputs, alike = (
                np.column_stack([np.ones(len(at)), moves.loadings[at, 1:]]),
                moves.surprises[at].mean(axis=0),
            )
            explained[at] = inputs @ np.linalg.lstsq(inputs, moves.surprises[at])[0]
            spread = moves.surprises[at].std(axis=0).clip(1) * np.sqrt(moves.loadings[0, 0] ** 2 + 1 / len(at))
            if (np.abs(alike) > UNFORESEEN * spread).any():
                unforeseen[at] = alike
        units = moves.sizes * np.vstack([_movable(part, panel.task) for part in panel.parts])
        # Over several windows, shocks partly cancel.
        windows = [1 + np.ptp(part.origins) // max(panel.task.horizons) for part in panel.parts]
        usual = units / np.repeat(np.sqrt(windows), np.diff(panel.edges))[:, None]
        return units * unforeseen, panel.actual - units * explained, moves.loadings.T[..., None] * usual


def _movable(part: SeriesPanel, task: Task) -> Floats:
    """Origins × horizons: 0 at the zeros of sparse demand, which would mostly be zeros in any case, and else 1."""
    is_zero = part.series.values == 0
    is_sparse = is_zero[: part.origins[0] + 1].mean() > _SPARSE
    return np.asarray(1.0 - is_zero[part.origins[:, None] + task.horizons] * is_sparse)
