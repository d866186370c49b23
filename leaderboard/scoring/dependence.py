"""How far series, and models, move together: what moves together counts once."""

from functools import partial

import numpy as np
from scipy.special import ndtri, owens_t

from leaderboard.arrays import Floats, less_group_means
from leaderboard.data.seasons import season_places
from leaderboard.data.series import Series
from leaderboard.protocol.task import Task
from leaderboard.scoring.panel import Panel

_RECENT_ROWS = 1000
_ROUNDING = 1e-9


def series_correlation(panel: Panel) -> float:
    """The mean correlation between two series: the largest of that of steps, of their sizes and of long changes."""
    clock = max((part.series.times for part in panel.parts), key=len)
    sums, counts, squares = np.zeros((len(clock) + 1, 3)), np.zeros((len(clock) + 1, 3)), np.zeros(3)
    for part in panel.parts:
        moves = _standard_moves(part.series, panel.task)
        # Series that are stamped at other moments meet at the next row of the longest.
        slots, rows = np.unique(np.searchsorted(clock, part.series.times[-len(moves) :]), return_index=True)
        sums[slots] += moves[rows]
        counts[slots] += moves.any(axis=0)
        squares += np.square(moves[rows]).sum(axis=0)
    pairs = (counts * (counts - 1)).sum(axis=0).clip(1)
    return float(((np.square(sums).sum(axis=0) - squares) / pairs).max().clip(0, 1))


def _standard_moves(series: Series, task: Task) -> Floats:
    """Recent rows × the three kinds of move, without their season and of unit variance."""
    levels, places = task.levels(series), season_places(series)
    rows = np.arange(max(1, len(series) - _RECENT_ROWS), len(series))
    groups = np.zeros(len(rows), np.intp) if places is None else places[rows]

    centred = partial(less_group_means, groups=groups)
    steps, changes = (centred(levels[rows] - levels[np.maximum(rows - h, 0)]) for h in (1, max(task.horizons)))
    moves = np.column_stack([steps, centred(np.abs(steps)), changes])
    spread = moves.std(axis=0)
    return np.asarray(moves / np.where(spread > _ROUNDING * np.abs(levels[rows]).max(), spread, np.inf))


def effective_tests(terms: Floats, size: float) -> float:
    """How many independent one-sided tests the columns of dates × tests are worth, at a joint false-alarm rate.

    This is the bound of Hunter and Worsley: each test costs only the chance that it rejects while its nearest
    neighbour does not. Copies count once, and tests that share nothing count in full.
    """
    centred = terms - terms.mean(axis=0)
    norms = np.linalg.norm(centred, axis=0)
    units = centred[:, norms > _ROUNDING**2] / norms[norms > _ROUNDING**2]
    correlations = np.array(_spanning_tree(units.T @ units)).clip(-1 + _ROUNDING, 1)
    slopes = np.sqrt(
        (1 - correlations[correlations < 1 - _ROUNDING]) / (1 + correlations[correlations < 1 - _ROUNDING])
    )
    # The count sets each test's own threshold, which sets the count.
    count = 1.0 + len(slopes)
    for _ in range(3):
        count = 1 + float(2 * owens_t(-ndtri(size / count), slopes).sum() * count / size)
    return count


def _spanning_tree(correlations: Floats) -> list[float]:
    """The edges of the tree that joins all columns by their strongest correlations, by Prim's method."""
    left, edges = np.arange(1, len(correlations)), []
    nearest = correlations[0, left] if len(left) else np.zeros(0)
    while len(left):
        joined = int(nearest.argmax())
        edges.append(float(nearest[joined]))
        nearest = np.delete(np.maximum(nearest, correlations[left[joined], left]), joined)
        left = np.delete(left, joined)
    return edges
