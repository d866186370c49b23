"""Windows of levels, each put on one scale by its own rows, so that one model can learn from any series."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from leaderboard.arrays import Floats, Rows

SCALINGS = ("window", "series", "log", "robust")
_MIN_SCALE = 0.05  # of the series' usual move: a flat window must not magnify what follows it
_LINEAR_PART = 0.1  # of a window's mean size: `log` is a straight line below this, so it takes any value
_FURTHEST = 20.0  # scales from the centre, so that an inverse cannot overflow


def usual_moves(levels: Floats, season: int) -> Floats:
    """At each row, the mean size so far of the change over one season. It is 0 until the series first moves."""

    def over(lag: int) -> Floats:
        sizes = np.zeros(len(levels))
        sizes[lag:] = np.abs(levels[lag:] - levels[:-lag])
        return np.asarray(sizes.cumsum() / np.maximum(np.arange(len(levels)) + 1 - lag, 1))

    steps = over(1)
    if season == 1:
        return steps
    return np.where(np.arange(len(levels)) < season + 2, steps, np.maximum(over(season), _MIN_SCALE * steps))


def padded_windows(values: Floats, origins: Rows, length: int, season: int) -> Floats:
    """Origins × length. Before the first row, the first season repeats."""
    rows = origins[:, None] + np.arange(1 - length, 1)
    if origins.min() < length - 1:
        rows = np.where(rows < 0, np.minimum(rows % season, origins[:, None]), rows)
    return np.asarray(values[rows])


@dataclass(frozen=True)
class Scaler:
    """For each origin, the way from levels to a model's scale and back. Every array is origins × 1."""

    knee: Floats  # where levels turn from a line to a logarithm before they are centred; 0 for no such turn
    centre: Floats
    scale: Floats  # 0 for a series that has never moved
    tamed: Floats  # 1 where spikes are pulled in after scaling

    @classmethod
    def fitted(cls, windows: Floats, usual: Floats, scaling: str, centre_rows: int) -> tuple[Self, Floats]:
        """The scaler of each window, and the scaled windows. The centre is the mean of the last `centre_rows`."""
        usual, none = usual[:, None], np.zeros((len(windows), 1))
        knee = _LINEAR_PART * np.abs(windows).mean(axis=1, keepdims=True) if scaling == "log" else none
        bent = _bent(windows, knee)
        centre = bent[:, -centre_rows:].mean(axis=1, keepdims=True)
        apart, least = bent - centre, _MIN_SCALE * usual / _slope(centre, knee)
        scale = usual if scaling == "series" else np.maximum(np.abs(apart).mean(axis=1, keepdims=True), least)
        scaler = cls(knee, centre, np.where(usual > 0, scale, 0), none + (scaling == "robust"))
        return scaler, scaler._divided(apart)

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        return cls(*(np.concatenate([getattr(part, one.name) for part in parts]) for one in fields(cls)))

    @property
    def unit(self) -> Floats:
        """How far the level moves for one unit of the model's scale, at the centre."""
        return self.scale * _slope(self.centre, self.knee)

    def scaled(self, levels: Floats) -> Floats:
        return self._divided(_bent(levels, self.knee) - self.centre)

    def levels(self, scaled: Floats) -> Floats:
        """The inverse of `scaled`."""
        if self.tamed.any():
            scaled = np.sinh(scaled.clip(-np.arcsinh(10 * _FURTHEST), np.arcsinh(10 * _FURTHEST)))
        bent = self.centre + scaled * self.scale
        if self.knee.any():
            bent = np.where(self.knee > 0, self.knee * np.sinh(bent.clip(-_FURTHEST, _FURTHEST)), bent)
        return np.asarray(bent)

    def _divided(self, apart: Floats) -> Floats:
        scaled = apart / np.where(self.scale > 0, self.scale, np.inf)
        return np.asarray(np.arcsinh(scaled) if self.tamed.any() else scaled)


def _bent(levels: Floats, knee: Floats) -> Floats:
    return np.where(knee > 0, np.arcsinh(levels / np.where(knee > 0, knee, 1)), levels) if knee.any() else levels


def _slope(bent: Floats, knee: Floats) -> Floats:
    return np.where(knee > 0, knee * np.cosh(bent * (knee > 0)), 1)
