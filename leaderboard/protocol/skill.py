"""Skill, and its form for a panel that no single series decides. There, the last axes are series × horizons.

With many origins a series, each cell's loss is set against `zero`'s in that cell. With `Task.few_origins` a cell holds
too few errors for that, so each series' loss is set against its own past, as MASE does.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from leaderboard.arrays import Floats, Rows
from leaderboard.data.series import Series
from leaderboard.protocol.loss import Loss
from leaderboard.protocol.task import Task

FROZEN = 0.05  # of a series' usual moves
OUTLIER_FACTOR = 2.0  # how far an extreme loss ratio may lie beyond the next
MIN_PANEL = 3  # with fewer series, none can be told for the odd one
PERFECT = 1e-9  # of `zero`'s loss: what is left below this is rounding, and must not decide a test
_SERIES_PER_OUTLIER = 20
_USUAL_ROWS, _MIN_HALT = 2000, 10
_ROUNDING = 1e-12


def skill(model_loss: Floats, zero_loss: Floats) -> Floats:
    """One minus the geometric mean of the loss ratios over the last axis, which holds the cells.

    A cell in which `zero` has no loss is left out. With no cell left, skill is NaN.
    """
    counted = zero_loss > 0
    with np.errstate(divide="ignore", invalid="ignore"):
        log_ratios = np.where(counted, np.log(model_loss / zero_loss), 0)
        return np.asarray(1 - np.exp(log_ratios.sum(-1) / counted.sum(-1)))


def season_lag(task: Task, rows: int) -> int:
    """How far back the seasonal naive forecast looks: 1 without a season, or if so many rows hold no step that long."""
    return task.season_rows if rows > task.season_rows else 1


def naive_steps(known: Floats, task: Task) -> Floats:
    """The errors of the seasonal naive step within these rows; all 0 if they are only rounding."""
    lag = season_lag(task, len(known))
    steps = known[lag:] - known[:-lag]
    return np.asarray(steps * (np.abs(steps).max(initial=0) > _ROUNDING * np.abs(known).max()))


def series_scales(tested: Iterable[tuple[Series, Rows]], task: Task) -> Floats | None:
    """For each series, its `usual_loss` before its origins, if the task's skill is measured by those. 0 is no scale."""
    return np.array([usual_loss(one, task, origins)[0] for one, origins in tested]) if task.few_origins else None


def usual_loss(series: Series, task: Task, origins: Rows) -> Floats:
    """The mean loss of `zero` at each horizon before some origins, by which to tell that a series froze in them.

    It is 0 if the rows are too few. It is infinite if the series halts for half of the origins, since the rows before
    and after a halt would hide it in a mean.

    With few origins it is the series' scale, the same at every horizon: the mean loss of the seasonal naive step.
    """
    if task.few_origins:
        past = series.view(0, origins[0] + 1)
        errors = naive_steps(task.levels(past), task) if task.forecasts_change else task.labels(past).ravel()
        scale = task.loss_definition.function(np.zeros_like(errors), errors).sum() / max(len(errors), 1)
        return np.full(len(task.horizons), scale)
    past = series.view(max(0, origins[0] - _USUAL_ROWS), origins[0] + 1)
    losses = task.naive_losses(task.labels(past))
    moves = np.abs(task.changes(series.view(origins[0] + 1 - len(past), origins[-1] + 2))[1:])
    earlier, later = np.split(moves < FROZEN * moves[: len(past) - 1].mean(), [len(past) - 1])
    # Sparse sales stand still for long, but they did so before too.
    if _longest_run(later) >= max(len(origins) * task.origin_every / 2, _MIN_HALT, 3 * _longest_run(earlier)):
        return np.full(len(task.horizons), np.inf)
    return np.asarray(losses.sum(axis=0) / max(len(losses), 1))


def _longest_run(flags: NDArray[np.bool_]) -> int:
    return int(np.diff(np.flatnonzero(~np.pad(flags, 1))).max()) - 1


def counted_cells(zero_loss: Floats, usual: Floats, loss: Loss) -> NDArray[np.bool_]:
    """The cells that count: `zero` has a loss, and the series has not frozen while another still moves."""
    activity = np.divide(zero_loss, usual, out=(zero_loss > 0).astype(float), where=usual > 0)
    least = FROZEN**loss.degree if loss.degree else 0  # without a degree, a small loss says nothing of the moves
    return np.asarray((zero_loss > 0) & (activity >= least * activity.max(axis=0).clip(max=1)))


def limited_log_ratios(model_loss: Floats, zero_loss: Floats, counted: NDArray[np.bool_]) -> tuple[Floats, Rows]:
    """Each cell's log(loss / `zero`'s loss), or 0 where it does not count; and the series that each rests on.

    At each horizon, the most extreme ratios are held within `OUTLIER_FACTOR` of the next one, as a mean is
    winsorised. Such a cell rests on that next series, and any other on its own.
    """
    ratios = np.divide(model_loss, zero_loss, out=np.ones_like(model_loss), where=counted)
    logs = np.log(np.maximum(ratios, PERFECT))
    sources = np.broadcast_to(np.arange(len(counted))[:, None], logs.shape).copy()
    for column in np.flatnonzero(counted.sum(axis=0) >= MIN_PANEL):
        rows = np.flatnonzero(counted[:, column])
        own, extremes = logs[..., rows, column], 1 + len(rows) // _SERIES_PER_OUTLIER
        nearest = np.argsort(own, axis=-1, kind="stable")[..., [extremes, -1 - extremes]]
        limits = np.take_along_axis(own, nearest, axis=-1) + np.log(OUTLIER_FACTOR) * np.array([-1, 1])
        beyond = [own < limits[..., :1], own > limits[..., 1:]]
        logs[..., rows, column] = own.clip(limits[..., :1], limits[..., 1:])
        sources[..., rows, column] = np.select(beyond, [rows[nearest[..., :1]], rows[nearest[..., 1:]]], rows)
    return logs, sources


def scaled_weights(loss: Floats, scales: Floats) -> Floats:
    """Each series' weight in the sum of the cells' losses that is their mean scaled loss; 0 if it has no scale.

    Of n series, none counts for more than 2√n times the usual one, which is their winsorised mean or else 1. That is
    far beyond the tail of an ordinary panel, and still leaves one series a share that falls as the panel grows.
    """
    count = int((scales > 0).sum())
    inverse = np.divide(1, scales, out=np.zeros_like(scales), where=scales > 0)
    scaled = loss.mean(axis=-1) * inverse
    weights = np.broadcast_to(inverse / max(count * loss.shape[-1], 1), scaled.shape)
    if count < MIN_PANEL:
        return weights
    place = len(scales) - 2 - count // _SERIES_PER_OUTLIER
    nearest = np.partition(scaled, place, axis=-1)[..., place, None]
    usual = np.minimum(scaled, nearest).sum(axis=-1, keepdims=True) / count
    limit = OUTLIER_FACTOR * np.sqrt(count) * usual.clip(1)
    return np.asarray(weights * (limit / np.maximum(scaled, limit)))


def scaled_loss(loss: Floats, scales: Floats) -> Floats:
    """The mean over series of the mean loss over the scale. Of absolute errors in the values, this is MASE."""
    return np.asarray((scaled_weights(loss, scales) * loss.sum(axis=-1)).sum(axis=-1))


def panel_skill(
    model_loss: Floats, zero_loss: Floats, counted: NDArray[np.bool_] | None = None, scales: Floats | None = None
) -> Floats:
    """One minus the geometric mean of the limited loss ratios; NaN if no cell counts.

    By default, every cell counts in which `zero` has a loss. Given `series_scales`, it is one minus the ratio of the
    two scaled losses, in which every series with a scale counts.
    """
    if scales is not None:
        ratio = scaled_loss(model_loss, scales) / (scaled_loss(zero_loss, scales) or np.nan)
        return np.asarray(1 - np.maximum(ratio, PERFECT))
    counted = zero_loss > 0 if counted is None else counted
    logs, _ = limited_log_ratios(model_loss, zero_loss, counted)
    return np.asarray(1 - np.exp(logs.sum(axis=(-2, -1)) / (counted.sum() or np.nan)))
