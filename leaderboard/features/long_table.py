"""One row of features for each origin and horizon, so that one model serves all horizons."""

import numpy as np

from leaderboard.arrays import Floats, Rows
from leaderboard.features.inputs import Examples, Inputs, Table
from leaderboard.protocol.parameter_checks import require_known

ANCHORS = ("level", "season", "zero")
_RECENT_ROWS, _SEASONAL_LAGS = 4, 7


def long_table(inputs: Inputs, examples: Examples, rows: Rows, columns: Rows, anchor: str) -> tuple[Table, Floats]:
    """The features of some cells of origins × horizons, and the value that each is measured from.

    Trees can only step, so they learn a departure from an anchor: the recent level, the mean of the latest values at
    the target's place in the season, or zero.
    """
    require_known("it", "anchor", [str(anchor)], ANCHORS)
    window = examples.window
    if inputs.form == "changes":
        window = window.cumsum(axis=1) - window.sum(axis=1, keepdims=True)
    length, horizons = window.shape[1], np.array(inputs.task.horizons)[columns]
    lagged = []
    for cycle in (one for one in inputs.task.seasons if one <= length):
        places = length - 1 - -horizons % cycle
        lags = np.column_stack([window[rows, places - k * cycle] for k in range(min(length // cycle, _SEASONAL_LAGS))])
        lagged += [lags[:, :3].mean(axis=1), *lags.T, np.median(lags, axis=1)]
        lagged += [window[rows, np.clip(places + side, 0, length - 1)] for side in (-1, 1)]
    zero = examples.scaler.scaled(np.zeros((len(examples), 1)))[rows, 0]
    base = zero if anchor == "zero" else lagged[0] if anchor == "season" and lagged else np.zeros(len(rows))
    levels, shapes = _by_origin(window, inputs.task.seasons)
    features = [
        np.column_stack([*lagged, levels[rows], np.zeros(len(rows))]) - base[:, None],
        horizons[:, None],
        shapes[rows],
        examples.summary[rows],
        inputs.calendar.places(examples.times[rows, columns]),
        examples.covariates[rows],
        examples.ahead[rows, columns],
        examples.ahead.mean(axis=1)[rows],
    ]
    return np.hstack(features, dtype=np.float32), base


def _by_origin(window: Table, seasons: tuple[int, ...]) -> tuple[Table, Table]:
    """Levels: the latest values, means and extremes. Shapes: changes over a season, and how often it stands still."""
    length = window.shape[1]
    cycles = [one for one in seasons if 2 * one <= length]
    spans = sorted({min(span, length) for span in (3, 6, 12, *seasons, *(2 * one for one in cycles), length)})
    latest = window[:, -(seasons[0] if seasons else 8) :]
    levels = [window[:, -_RECENT_ROWS:], *(window[:, -span:].mean(axis=1) for span in spans)]
    levels += [latest.min(axis=1), latest.max(axis=1)]
    at_floor = window <= window.min(axis=1, keepdims=True)
    shapes = [at_floor.mean(axis=1), at_floor[:, -latest.shape[1] :].mean(axis=1), at_floor[:, ::-1].argmin(axis=1)]
    shapes.append(np.abs(np.diff(latest, prepend=latest[:, :1])).mean(axis=1))
    for cycle in cycles:
        growth = window[:, -cycle:] - window[:, -2 * cycle : -cycle]
        shapes += [growth[:, -1], growth[:, -3:].mean(axis=1), growth.mean(axis=1), growth.std(axis=1)]
    return np.column_stack(levels), np.column_stack(shapes).astype(np.float32)
