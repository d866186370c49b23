"""Signs that submitted forecasts were made with later data. A flag is a reason to look, not proof.

How much skill is too much depends on the series, so the yardstick is a fit made in hindsight, on the test rows,
from each origin's past and the forecasts of the models run here. An honest forecast knows little of what that
leaves unexplained. It often fits *earlier* outcomes better, as `last` does, so only later ones are tried.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.signal import correlate

from leaderboard.arrays import Floats
from leaderboard.protocol.task import Task
from leaderboard.scoring.panel import Panel, SeriesPanel
from leaderboard.words import counted

CORRELATION, STATISTIC = 0.4, 4.5
LATEST_SHIFT, SHIFT_MARGIN = 10, 0.05
LAGS, SPANS, MAX_SEASON, SEASONS = 14, (20, 100), 400, (1, 8, 32)
MEMORIES, FITTED_ROWS = (32, 64, 128), 5000
MAX_HORIZONS, MIN_ORIGINS = 8, 20
_ROWS_PER_INPUT = 4
_ROUNDING = 1e-6


def flags(panel: Panel) -> dict[str, str]:
    """The flags of each submitted entry that has any, with the strongest evidence of each kind."""
    found: dict[str, dict[bool, tuple[float, str]]] = {}
    for part in (part for part in panel.parts if panel.submitted and len(part.origins) >= MIN_ORIGINS):
        for model, horizon, fits in correlations(part, panel):
            where, shift = f"on {part.series.name} at horizon {horizon}", int(np.abs(fits).argmax())
            shift = shift if abs(fits[shift]) > abs(fits[0]) + SHIFT_MARGIN else 0
            later = counted(shift * panel.task.origin_every, "row")
            text = (
                f"shifted in time: fits the outcomes of {later} later better than its own {where}"
                if shift
                else f"too good to be true: correlates {fits[0]:+.2f} with what the past leaves unexplained {where}"
            )
            if fits[shift]:
                kinds = found.setdefault(model, {})
                kinds[shift > 0] = max(kinds.get(shift > 0, (0, "")), (abs(fits[shift]), text))
    return {model: "; ".join(kinds[kind][1] for kind in sorted(kinds)) for model, kinds in found.items()}


def correlations(part: SeriesPanel, panel: Panel) -> Iterator[tuple[str, int, Floats]]:
    """For each entry and horizon: its partial correlation with the outcomes 0, 1, 2... origins on, where suspect."""
    task, past = panel.task, _past(part, panel.task)
    shifts = min(LATEST_SHIFT, len(part.origins) // 10)
    count = len(part.origins) - shifts
    season = _season(task.changes(part.series))
    remembered = list(_autoregressions(part, task))
    for index in np.unique(np.linspace(0, len(task.horizons) - 1, MAX_HORIZONS).round().astype(int)):
        horizon = task.horizons[index]
        means = {model: seeds[:, :, index].mean(axis=0) for model, seeds in part.forecasts.items()}
        own = [forecast for model, forecast in means.items() if model not in panel.submitted]
        own += [forecast[:, index] for forecast in remembered]
        inputs = np.column_stack([np.ones(len(past)), *own, *_seasonal(part, task, horizon, season), past])[:count]
        basis = _basis(inputs[:, : max(1, count // _ROWS_PER_INPUT)])
        later = np.column_stack([part.actual[shift : shift + count, index] for shift in range(shifts + 1)])
        given = np.column_stack([means[model][:count] for model in panel.submitted])
        left = [_unexplained(columns, basis) for columns in (given, later)]
        # Pearson's can rest on one outlier, and Spearman's on the fit's own error: both must agree.
        linear, ranked = _correlation(*left), _correlation(*(np.asarray(pd.DataFrame(one).rank()) for one in left))
        fits = np.where(np.abs(linear) < np.abs(ranked), linear, ranked) * (linear * ranked > 0)
        evidence = np.sqrt(max((count - basis.shape[1]) / -(-horizon // task.origin_every) - 3, 1))
        fits[np.abs(fits) < max(CORRELATION, np.tanh(STATISTIC / evidence))] = 0
        yield from ((model, horizon, row) for model, row in zip(panel.submitted, fits, strict=True))


def _past(part: SeriesPanel, task: Task) -> Floats:
    """Origins × inputs: recent changes, their slow means and the level."""
    changes = pd.Series(task.changes(part.series))
    lags = [changes.shift(lag, fill_value=0) for lag in range(LAGS)]
    slow = [changes.ewm(span=span).mean() for span in SPANS]
    return np.column_stack([*lags, *slow, task.levels(part.series)])[part.origins]


def _autoregressions(part: SeriesPanel, task: Task) -> Iterator[Floats]:
    """Forecasts from more lags than the test rows could fit, learned before them: origins × horizons."""
    changes, stop = task.changes(part.series), part.origins[0] - max(task.horizons)
    for memory in (lags for lags in MEMORIES if _ROWS_PER_INPUT * lags < stop):
        fitted = np.arange(max(memory, stop - FITTED_ROWS), stop)
        past, now = (changes[rows[:, None] - np.arange(memory)] for rows in (fitted, part.origins))
        yield now @ np.linalg.lstsq(past, task.outcomes(part.series, fitted))[0]


def _season(changes: Floats) -> int:
    """The lag at which the changes repeat most."""
    centred = changes - changes.mean()
    covariances = correlate(centred, centred, method="fft")[len(centred) + 1 :][: MAX_SEASON - 1]
    return 2 + int(covariances.argmax())


def _seasonal(part: SeriesPanel, task: Task, horizon: int, season: int) -> list[Floats]:
    """Means of the last known outcomes at the same point of the season."""
    laps = -(-horizon // season) + np.arange(max(SEASONS))
    rows = np.maximum(part.origins[:, None] - season * laps, 0)
    earlier = replace(task, horizons=(horizon,)).outcomes(part.series, rows.ravel()).reshape(rows.shape)
    return [earlier[:, :count].mean(axis=1) for count in SEASONS]


def _basis(inputs: Floats) -> Floats:
    vectors, sizes, _ = np.linalg.svd(_unit(inputs), full_matrices=False)
    return np.asarray(vectors[:, sizes > 1e-10])


def _unexplained(columns: Floats, basis: Floats) -> Floats:
    """What the basis leaves of each column; nothing, if that is only rounding."""
    columns = _unit(columns - columns.mean(axis=0))
    left = columns - basis @ (basis.T @ columns)
    return np.asarray(left * (np.linalg.norm(left, axis=0) > _ROUNDING))


def _correlation(first: Floats, second: Floats) -> Floats:
    return np.asarray(_unit(first - first.mean(axis=0)).T @ _unit(second - second.mean(axis=0)))


def _unit(columns: Floats) -> Floats:
    norms = np.linalg.norm(columns, axis=0)
    return np.asarray(columns / np.where(norms > 0, norms, 1))
