"""All that is known at an origin, in a form that one model can read from any series.

That is a window of the series, a few figures that sum it up, the calendar, and each covariate: as it stands, and at
each target where it is known in advance. Static attributes and categories are covariates like any other.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray

from leaderboard.arrays import Floats, Rows, Times
from leaderboard.data.series import BAR_CHANNELS, Series
from leaderboard.errors import TooFewRowsError
from leaderboard.features.bars import bar_levels, shapes_of
from leaderboard.features.calendar import Calendar
from leaderboard.features.covariates import Covariates
from leaderboard.features.levels import SCALINGS, Scaler, padded_windows, usual_moves
from leaderboard.features.scaling import Standardiser
from leaderboard.protocol.adapter import Params
from leaderboard.protocol.parameter_checks import count, require_known
from leaderboard.protocol.task import Task

Table = NDArray[np.float32]

FORMS = ("levels", "changes")
_MIN_EXAMPLES = 8
_MIN_IN_STEP = 200  # origins, to learn only from those that are in step with the task's
_MAX_CELLS, _MAX_EXAMPLES = 48_000_000, 100_000  # of the windows of one fit


@dataclass(frozen=True)
class Examples:
    """The inputs at some origins, and for a fit what followed them."""

    window: Table  # origins × lookback, on the scale of `scaler`
    summary: Table  # origins × figures
    covariates: Table  # origins × columns
    ahead: Table  # origins × horizons × columns
    times: Times  # origins × horizons: the targets' local times; where those are not known, the origin's
    scaler: Scaler
    labels: Table  # origins × horizons, on the scale of `scaler`; NaN where the outcome is not yet known
    sizes: Floats  # what an error of 1 on that scale is worth at each origin, in the suite's loss

    def __len__(self) -> int:
        return len(self.window)

    @classmethod
    def joined(cls, parts: list["Examples"]) -> "Examples":
        arrays = {one.name: [getattr(part, one.name) for part in parts] for one in fields(cls)}
        scaler = Scaler.joined(arrays.pop("scaler"))
        return cls(scaler=scaler, **{name: np.concatenate(pieces) for name, pieces in arrays.items()})


@dataclass(frozen=True)
class Inputs:
    """Makes the `Examples` of any series. It holds nothing of a single one."""

    task: Task
    lookback: int
    form: str
    scaling: str
    context: bool  # whether the calendar and the figures that sum a window up are given
    calendar: Calendar
    bars: tuple[str, ...]  # the channels of the bar that some series has
    covariates: Covariates

    @classmethod
    def fitted(cls, pasts: Sequence[Series], task: Task, params: Params) -> "Inputs":
        form = params.get("form", "changes" if task.walks else "levels")
        scaling = params.get("scaling", "series" if task.walks else "window")
        require_known("it", "form", [str(form)], FORMS)
        require_known("it", "scaling", [str(scaling)], SCALINGS)
        context = bool(params.get("context", not task.walks))
        # Among series that are aligned at their ends, a date would let a model look up what the later ones did on it.
        with_year = not task.few_origins or len({past.times[-1] for past in pasts}) == 1
        calendar = Calendar.of(pasts, with_year) if context else Calendar()
        bars = tuple(label for label in BAR_CHANNELS if any(label in past.channels for past in pasts))
        covariates = Covariates.fitted(pasts, task)
        return cls(task, count(params, "lookback"), form, scaling, context, calendar, bars, covariates)

    def training(
        self, pasts: Sequence[Series], params: Params, most: int = _MAX_EXAMPLES, complete: bool = False
    ) -> Examples:
        """About `most` examples or fewer, from all series alike; if `complete`, only those with every outcome.

        Their weight halves over the share `half_life` of a series, from its end backwards.
        """
        task, half_life = self.task, params.get("half_life", np.inf)
        step = task.origin_every if sum(map(len, pasts)) >= _MIN_IN_STEP * task.origin_every else 1
        share = max(1, min(most, _MAX_CELLS // (self.lookback + len(task.horizons))) // len(pasts))
        parts, random = [], np.random.default_rng(0)
        for past in pasts:
            first = (
                self.lookback if task.walks else max(1, min(self.lookback, 2 * task.season_rows + 2, len(past) // 3))
            )
            origins = np.arange(len(past) - 1, first - 1, -step)[::-1]
            origins = origins[origins + task.horizons[-1 if complete else 0] < len(past)]
            weights = 0.5 ** ((origins[-1:] - origins) / (half_life * len(past)))
            if len(origins) > share:
                chances = _inclusion(weights, share)
                kept = random.random(len(origins)) < chances
                origins, weights = origins[kept], (weights / chances)[kept]
            if len(origins):
                parts.append(self.at(past, origins, weights / weights.mean()))
        if (found := sum(map(len, parts))) < _MIN_EXAMPLES:
            raise TooFewRowsError(f"it needs {_MIN_EXAMPLES} examples to learn from, and this fold has {found}")
        return Examples.joined(parts)

    def at(self, series: Series, origins: Rows, weights: Floats | None = None) -> Examples:
        """The examples of some origins. Only with their `weights` are the rows after them read, for the labels."""
        task, levels, season = self.task, self.task.levels(series), self.task.season_rows
        usual, horizons = usual_moves(levels, season), np.array(task.horizons)
        is_changes = self.form == "changes"
        windows = padded_windows(levels, origins, self.lookback + is_changes, season)
        centre_rows = 1 if is_changes else season if task.seasons else self.lookback
        scaler, window = Scaler.fitted(windows, usual[origins], self.scaling, centre_rows)
        labels, sizes = np.zeros((len(origins), 0)), np.zeros(len(origins))
        if weights is not None:
            labels = scaler.scaled(np.append(levels, np.full(horizons[-1], np.nan))[origins[:, None] + horizons])
            sizes = scaler.unit[:, 0] / (usual[-1] or np.inf) * weights ** (1 / (task.loss_definition.degree or 1))
        if len(series.next_times):
            times = series.target_times(origins, task.horizons)
        else:
            times = np.repeat(series.local_times[origins, None], len(horizons), axis=1)
        return Examples(
            (np.diff(window) if is_changes else window).astype(np.float32),
            np.hstack(
                [self._summary(levels, usual, origins, scaler), self._bar(series, usual, origins)], dtype=np.float32
            ),
            *self.covariates.at(series, origins, usual[origins] / np.where(scaler.unit > 0, scaler.unit, np.inf)[:, 0]),
            times,
            scaler,
            labels.astype(np.float32),
            sizes,
        )

    def flat(self, examples: Examples) -> Table:
        """Origins × columns: all but the window, for a model with one output for each horizon."""
        ahead = examples.ahead.reshape(len(examples), examples.ahead[0].size)
        waves = self.calendar.waves(examples.times[:, 0])
        return np.nan_to_num(np.hstack([examples.summary, waves, examples.covariates, ahead], dtype=np.float32))

    def table(self, examples: Examples, standardise: Standardiser) -> Table:
        """The window, and then the `flat` inputs, standardised as those of the fit were."""
        return np.hstack([examples.window, standardise(self.flat(examples))])

    def _summary(self, levels: Floats, usual: Floats, origins: Rows, scaler: Scaler) -> Floats:
        """Where the running mean and zero lie, how lively the window is, and how much of it was observed."""
        if not self.context:
            return np.zeros((len(origins), 0))
        mean = levels[0] + (levels - levels[0]).cumsum()[origins] / (origins + 1)
        marks = np.arcsinh(scaler.scaled(np.column_stack([mean, np.zeros(len(origins))])))
        liveliness = np.arcsinh(scaler.unit[:, 0] / np.where(usual[origins] > 0, usual[origins], np.inf))
        return np.column_stack([marks, liveliness, np.minimum((origins + 1) / self.lookback, 1)])

    def _bar(self, series: Series, usual: Floats, origins: Rows) -> Floats:
        """The shape of the latest bar: its prices less the close, in usual moves, and its volume's growth."""
        shapes = np.zeros((len(origins), len(self.bars)))
        levels = bar_levels(series, self.task.transform) if self.bars else {}
        for label, column in zip(levels, shapes_of(levels)[origins].T if levels else (), strict=True):
            if label in self.bars:
                unit = 1 if label == "volume" else np.where(usual[origins] > 0, usual[origins], np.inf)
                shapes[:, self.bars.index(label)] = np.arcsinh(column / unit)
        return shapes


def _inclusion(weights: Floats, count: int) -> Floats:
    """The chance of each to be among about `count` that are drawn by their weights."""
    chances = weights * count / weights.sum()
    for _ in range(3):
        chances = np.minimum(chances * count / np.minimum(chances, 1).sum(), 1)
    return np.asarray(chances)
