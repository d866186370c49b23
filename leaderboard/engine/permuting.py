"""The job behind permutation attribution."""

from dataclasses import dataclass, replace

import numpy as np

from leaderboard.arrays import Floats, derived_seed, digest
from leaderboard.data.series import BAR_CHANNELS, Series
from leaderboard.engine.jobs import Job
from leaderboard.protocol.adapter import Adapter, Forecaster
from leaderboard.protocol.fold import Fold
from leaderboard.protocol.prediction import checked_forecasts
from leaderboard.protocol.transform import Transform, apply_transform, inverse_transform

PERMUTATIONS = 5


@dataclass(frozen=True)
class PermutingJob(Job):
    """Fits on the true rows, then also forecasts with each input displaced in time."""

    @property
    def key(self) -> str:
        return digest("permuting", super().key)

    def forecast(self, adapter: type[Adapter], forecaster: Forecaster, fold: Fold) -> dict[str, Floats]:
        series, answers = self.declared(adapter).view(0, fold.stop), super().forecast(adapter, forecaster, fold)
        random = np.random.default_rng(derived_seed("permutation", self.fit_seed(fold)))
        for number, share in enumerate(random.uniform(0.1, 0.9, PERMUTATIONS)):
            for label in series.columns:
                moved = permute_input(series, label, round(share * fold.start), fold.start, self.task.transform)
                forecasts = checked_forecasts(forecaster, moved, fold.origins, self.task, probe=False)
                answers[f"{number}:{label}"] = forecasts["forecast"]
        return answers


def permute_input(series: Series, label: str, rows: int, anchor: int, transform: Transform) -> Series:
    """The series with one input taken from `rows` earlier, in a circle.

    Unlike a shuffle, this keeps the input's own smoothness. The close moves as its changes, from its true level
    at `anchor`, and the other prices as their distance from the close.
    """
    prices = [name for name in series.channels if name in BAR_CHANNELS and name != "volume"]
    if label not in ("close", *prices):
        return replace(series, channels={**series.channels, label: np.roll(series.channels[label], rows)})
    apart, together = (np.divide, np.multiply) if transform == "log" else (np.subtract, np.add)
    gaps, values = {name: apart(series.channels[name], series.values) for name in prices}, series.values
    if label == "close" and transform == "returns":
        values = np.roll(values, rows)
    elif label == "close":
        levels = apply_transform(values, transform, series.unit)
        path = np.cumsum(np.roll(np.diff(levels, prepend=levels[0]), rows))
        values = inverse_transform(path - path[anchor] + levels[anchor], transform, series.unit)
    else:
        gaps[label] = np.roll(gaps[label], rows)
    channels = {**series.channels, **{name: together(gap, values) for name, gap in gaps.items()}}
    return replace(series, values=values, channels=channels)
