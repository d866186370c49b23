"""All that is known at an origin, in a form that one model can read from any series.

That is a window of the series, a few figures that sum it up, the calendar, and each covariate: as it stands, and at
each target where it is known in advance. Static attributes and categories are covariates like any other.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from leaderboard.arrays import Floats, Rows, Times
from leaderboard.data.channels import ahead_label
from leaderboard.data.series import BAR_CHANNELS, Series
from leaderboard.errors import TooFewRowsError
from leaderboard.features.bars import bar_levels, shapes_of
from leaderboard.features.calendar import Calendar
from leaderboard.features.levels import SCALINGS, Scaler, padded_windows, usual_moves
from leaderboard.features.scaling import Standardiser
from leaderboard.features.windows import chunks
from leaderboard.protocol.adapter import Forecaster, Params
from leaderboard.protocol.parameter_checks import count, require_known
from leaderboard.protocol.task import Task

if TYPE_CHECKING:
    import optuna

Table = NDArray[np.float32]

FORMS = ("levels", "changes")
_SHAPING = ("form", "scaling", "half_life", "context")
INPUT_SETTINGS = (*_SHAPING, "adjust")
_MIN_EXAMPLES = 8
_MIN_IN_STEP = 200  # origins, to learn only from those that are in step with the task's
_MAX_CELLS, _MAX_EXAMPLES = 48_000_000, 100_000  # of the windows of one fit
_YEAR = np.timedelta64(365, "D")
_CELLS_AT_ONCE = 50_000  # origins × horizons of a forecast


def suggest_inputs(trial: "optuna.Trial", task: Task, lookbacks: Sequence[int] = ()) -> Params:
    """Draw the lookback and, unless the series move like walks, the form and the scaling of the inputs."""
    if task.walks:
        return {"lookback": trial.suggest_categorical("lookback", lookbacks or task.lookbacks)}
    scalings = [one for one in SCALINGS if one != "log" or task.transform == "identity"]
    drawn: dict[str, Any] = {
        "lookback": trial.suggest_categorical("lookback", lookbacks or task.long_lookbacks),
        "form": trial.suggest_categorical("form", FORMS),
        "scaling": trial.suggest_categorical("scaling", scalings),
        "half_life": trial.suggest_float("half_life", 0.1, 4.0, log=True),
    }
    return drawn | ({"adjust": trial.suggest_categorical("adjust", [False, True])} if task.seasons else {})


def first_inputs(task: Task, pooled: bool) -> list[Params]:
    """The inputs to try first, and then one change at a time. A pool learns the seasons from its windows."""
    if task.walks:
        return [{}]
    usual, longer = (task.long_lookbacks[min(place, len(task.long_lookbacks) - 1)] for place in (1, 2))
    return [
        {"lookback": usual, "form": "levels", "scaling": "window", "half_life": 1.0, "adjust": not pooled},
        {"adjust": pooled} if task.seasons else {"form": "changes"},
        *({"lookback": rows} for rows in dict.fromkeys([task.long_lookbacks[0], longer]) if rows != usual),
        {"scaling": "series"},
    ]


def needs_inputs(pasts: Sequence[Series], task: Task, params: Params) -> bool:
    """Whether there is more to read than the changes of a random walk."""
    return not task.walks or any(past.covariates for past in pasts) or not params.keys().isdisjoint(_SHAPING)


@dataclass(frozen=True)
class Examples:
    """The inputs at some origins, and for a fit what followed them."""

    window: Table  # origins × lookback, on the scale of `scaler`
    summary: Table  # origins × figures
    covariates: Table  # origins × columns, NaN where unknown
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
    covariates: tuple[str, ...]
    in_advance: tuple[str, ...]  # those of them that are known at the targets
    standardise: Standardiser
    effects: Floats  # of each of those on the level, in usual moves for one standard deviation

    @classmethod
    def fitted(cls, pasts: Sequence[Series], task: Task, params: Params) -> "Inputs":
        form = params.get("form", "changes" if task.walks else "levels")
        scaling = params.get("scaling", "series" if task.walks else "window")
        require_known("it", "form", [str(form)], FORMS)
        require_known("it", "scaling", [str(scaling)], SCALINGS)
        labels = dict.fromkeys(label for past in pasts for label in past.covariates)
        in_advance = tuple(label for label in labels if all(ahead_label(label, h) in labels for h in task.horizons))
        shifted = {ahead_label(label, h) for label in in_advance for h in task.horizons}
        names = tuple(label for label in labels if label not in shifted)
        standardise = Standardiser.fitted(np.concatenate([_columns(past, names) for past in pasts]))
        effects = _effects(pasts, task, in_advance, standardise.weight[[names.index(label) for label in in_advance]])
        context = bool(params.get("context", not task.walks))
        # Among series that are aligned at their ends, a date would let a model look up what the later ones did on it.
        with_year = not task.few_origins or len({past.times[-1] for past in pasts}) == 1
        calendar = Calendar.of(pasts, with_year) if context else Calendar()
        bars = tuple(label for label in BAR_CHANNELS if any(label in past.channels for past in pasts))
        lookback = count(params, "lookback")
        return cls(task, lookback, form, scaling, context, calendar, bars, names, in_advance, standardise, effects)

    @property
    def season(self) -> int:
        return self.task.seasons[0] if self.task.seasons else 1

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
            first = self.lookback if task.walks else max(1, min(self.lookback, 2 * self.season + 2, len(past) // 3))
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
        task, levels, season = self.task, self.task.levels(series), self.season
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
            *self._covariates(series, origins, usual[origins] / np.where(scaler.unit > 0, scaler.unit, np.inf)[:, 0]),
            times,
            scaler,
            labels.astype(np.float32),
            sizes,
        )

    def flat(self, examples: Examples) -> Table:
        """Origins × columns: all but the window, for a model with one output for each horizon."""
        ahead, waves = (
            examples.ahead.reshape(len(examples), examples.ahead[0].size),
            self.calendar.waves(examples.times[:, 0]),
        )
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

    def _covariates(self, series: Series, origins: Rows, moves: Floats) -> tuple[Table, Table]:
        """Each as it stands and of late; and at the targets, with its changes. `moves` is a usual one, scaled."""
        horizons, season = np.array(self.task.horizons), self.season
        if not self.covariates:
            return np.zeros((len(origins), 0), np.float32), np.zeros((len(origins), len(horizons), 0), np.float32)
        table = self.standardise(_columns(series, self.covariates))
        drift = _yearly_means(table, series.times, origins) * np.isin(self.covariates, self.in_advance)
        recent = np.stack([padded_windows(column, origins, season, 1).mean(axis=1) for column in table.T], axis=1)
        latest = table[origins] - table[np.maximum(origins - 1, 0)]
        now = np.hstack([table[origins] - drift, latest, *[recent - drift] * (season > 1)])
        ahead = np.zeros((len(self.in_advance), 2 + len(self.task.seasons), len(origins), len(horizons)))
        for forms, label in zip(ahead, self.in_advance, strict=True):
            column = self.covariates.index(label)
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
    lag, sums = task.seasons[0] if task.seasons else 1, np.zeros((len(labels), len(labels) + 1))
    for past in pasts if len(labels) > 1 else ():
        table = np.column_stack([_columns(past, labels) * weights, task.levels(past)])
        changes = np.nan_to_num(table[lag:] - table[:-lag])
        changes[:, -1] /= np.abs(changes[:, -1]).sum() / max(len(changes), 1) or np.inf
        sums += changes[:, :-1].T @ changes
    return np.asarray(np.linalg.solve(sums[:, :-1] + np.eye(len(labels)), sums[:, -1]), np.float64)


class WindowForecaster(ABC):
    """A fitted model on `Inputs`. It remembers nothing of what it is asked, so one serves every series."""

    inputs: Inputs

    @abstractmethod
    def outputs(self, examples: Examples) -> Floats:
        """Origins × horizons, on the scale of the labels."""

    def predict(self, history: Series, origins: Rows) -> Floats:
        task, pieces = self.inputs.task, []
        for rows in chunks(origins, max(1, _CELLS_AT_ONCE // len(task.horizons))):
            examples = self.inputs.at(history, rows)
            pieces.append(examples.scaler.levels(self.outputs(examples)))
        return not_negative(history, origins, np.concatenate(pieces) - task.levels(history)[origins, None], task)

    def __deepcopy__(self, memo: Any) -> Self:
        return self


@dataclass(frozen=True)
class MeanForecaster:
    members: Sequence[Forecaster]

    def predict(self, history: Series, origins: Rows) -> Floats:
        return np.asarray(np.mean([member.predict(history, origins) for member in self.members], axis=0))


def not_negative(history: Series, origins: Rows, changes: Floats, task: Task) -> Floats:
    """Forecasts under which a series that has never been negative stays so."""
    if task.walks or task.transform == "log":
        return changes
    levels = task.levels(history)
    floor = np.where(np.minimum.accumulate(levels) >= 0, -levels, -np.inf)
    return np.asarray(np.maximum(changes, floor[origins, None]))


def _columns(series: Series, labels: Sequence[str], rows: Rows | slice = slice(None)) -> Floats:
    """Rows × labels; NaN for a column that the series lacks."""
    absent = np.full(len(series), np.nan)
    return np.column_stack([absent[rows, None][:, :0], *(series.channels.get(label, absent)[rows] for label in labels)])


def _inclusion(weights: Floats, count: int) -> Floats:
    """The chance of each to be among about `count` that are drawn by their weights."""
    chances = weights * count / weights.sum()
    for _ in range(3):
        chances = np.minimum(chances * count / np.minimum(chances, 1).sum(), 1)
    return np.asarray(chances)
