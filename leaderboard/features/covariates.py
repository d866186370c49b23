"""Covariates as inputs: as they stand at an origin, and at each target where they are known in advance."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from leaderboard.arrays import Floats, Rows, Times
from leaderboard.data.channels import ahead_label
from leaderboard.data.series import Series
from leaderboard.features.levels import padded_windows
from leaderboard.features.scaling import Standardiser
from leaderboard.protocol.task import Task

_YEAR = np.timedelta64(365, "D")


@dataclass(frozen=True)
class Covariates:
    """Those of the series of one fit, on one scale, so that a static attribute tells the series apart."""

    task: Task
    names: tuple[str, ...]
    in_advance: tuple[str, ...]  # those of them that are known at the targets
    standardise: Standardiser
    effects: Floats  # of each of those on the level, in usual moves for one standard deviation

    @classmethod
    def fitted(cls, pasts: Sequence[Series], task: Task) -> "Covariates":
        labels = dict.fromkeys(label for past in pasts for label in past.covariates)
        in_advance = tuple(label for label in labels if all(ahead_label(label, h) in labels for h in task.horizons))
        shifted = {ahead_label(label, h) for label in in_advance for h in task.horizons}
        names = tuple(label for label in labels if label not in shifted)
        standardise = Standardiser.fitted(np.concatenate([_columns(past, names) for past in pasts]))
        effects = _effects(pasts, task, in_advance, standardise.weight[[names.index(label) for label in in_advance]])
        return cls(task, names, in_advance, standardise, effects)

    def at(self, series: Series, origins: Rows, moves: Floats) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Each as it stands and of late; and at the targets, with its changes. `moves` is a usual one, scaled."""
        horizons, season = np.array(self.task.horizons), self.task.season_rows
        if not self.names:
            return np.zeros((len(origins), 0), np.float32), np.zeros((len(origins), len(horizons), 0), np.float32)
        table = self.standardise(_columns(series, self.names))
        drift = _yearly_means(table, series.times, origins) * np.isin(self.names, self.in_advance)
        recent = np.stack([padded_windows(column, origins, season, 1).mean(axis=1) for column in table.T], axis=1)
        latest = table[origins] - table[np.maximum(origins - 1, 0)]
        now = np.hstack([table[origins] - drift, latest, *[recent - drift] * (season > 1)])
        ahead = np.zeros((len(self.in_advance), 2 + len(self.task.seasons), len(origins), len(horizons)))
        for forms, label in zip(ahead, self.in_advance, strict=True):
            column = self.names.index(label)
            one = Standardiser(self.standardise.mean[column], self.standardise.weight[column])
            coming = one(_columns(series, [ahead_label(label, h) for h in horizons], origins))
            lagged = [table[np.maximum(origins[:, None] - -horizons % cycle, 0), column] for cycle in self.task.seasons]
            forms[:] = [coming - earlier for earlier in (drift[:, [column]], recent[:, [column]], *lagged)]
        if len(self.in_advance) > 1:
            # Trees cannot add columns up, so they are given the sum of the effects, such as demand less supply.
            ahead = np.concatenate([ahead, np.tensordot(self.effects, ahead, axes=1)[None] * moves[:, None]])
        return now.astype(np.float32), ahead.reshape(-1, *ahead.shape[2:]).transpose(1, 2, 0).astype(np.float32)


def _yearly_means(table: Floats, times: Times, origins: Rows) -> Floats:
    """Each column's mean over the year to each origin, with 0 for any time before the first row.

    Wind power grows with the turbines, so what is much wind depends on the year. A whole year leaves the seasons in.
    """
    firsts = np.searchsorted(times, times[origins] - _YEAR)
    totals = np.vstack([np.zeros_like(table[:1]), table.cumsum(axis=0)])
    shares = np.minimum((times[origins] - times[0]) / _YEAR, 1) / (origins + 1 - firsts)
    return np.asarray((totals[origins + 1] - totals[firsts]) * shares[:, None])


def _effects(pasts: Sequence[Series], task: Task, labels: Sequence[str], weights: Floats) -> Floats:
    """A regression of the change over a season, in usual moves, on the covariates' changes."""
    lag, sums = task.season_rows, np.zeros((len(labels), len(labels) + 1))
    for past in pasts if len(labels) > 1 else ():
        table = np.column_stack([_columns(past, labels) * weights, task.levels(past)])
        changes = np.nan_to_num(table[lag:] - table[:-lag])
        changes[:, -1] /= np.abs(changes[:, -1]).sum() / max(len(changes), 1) or np.inf
        sums += changes[:, :-1].T @ changes
    return np.asarray(np.linalg.solve(sums[:, :-1] + np.eye(len(labels)), sums[:, -1]), np.float64)


def _columns(series: Series, labels: Sequence[str], rows: Rows | slice = slice(None)) -> Floats:
    """Rows × labels; NaN for a column that the series lacks."""
    absent = np.full(len(series), np.nan)
    return np.column_stack([absent[rows, None][:, :0], *(series.channels.get(label, absent)[rows] for label in labels)])
