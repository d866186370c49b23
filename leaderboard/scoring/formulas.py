"""The arithmetic that metrics share. Origins are the last axis but one, and an undefined figure is NaN."""

import numpy as np
from numpy.typing import NDArray

from leaderboard.arrays import Floats

_CONSTANT = 1e-9  # of a value's size: a range below this is rounding


def direction(forecast: Floats, actual: Floats) -> Floats:
    """The share of moves whose sign was called. A forecast of no change counts half; only those is undefined."""
    agreement = ratio((np.sign(forecast) * np.sign(actual)).sum(axis=-2), (actual != 0).sum(axis=-2))
    return np.where((forecast != 0).any(axis=-2), (1 + agreement) / 2, np.nan)


def correlation(forecast: Floats, actual: Floats) -> Floats:
    """Pearson's correlation over origins; undefined if either side is constant."""
    x, y = _centred(forecast), _centred(actual)
    figures = ratio(_mean_product(x, y), np.sqrt(mean_square(x)) * np.sqrt(mean_square(y)))
    return np.where(varies(forecast) & varies(actual), figures, np.nan)


def varies(values: Floats) -> NDArray[np.bool_]:
    high, low = values.max(axis=-2), values.min(axis=-2)
    return np.asarray(high - low > _CONSTANT * np.abs(high))


def _centred(values: Floats) -> Floats:
    return np.asarray(values - values.mean(axis=-2, keepdims=True))


def mean_square(values: Floats) -> Floats:
    return _mean_product(values, values)


def _mean_product(first: Floats, second: Floats) -> Floats:
    return np.asarray(np.einsum("...oh,...oh->...h", first, second) / first.shape[-2])


def ratio(above: Floats, below: Floats) -> Floats:
    return np.asarray(above / np.where(below > 0, below, np.nan))


def column_ranks(values: Floats) -> Floats:
    """From 1. Equal values share their mean rank."""
    rows = np.ascontiguousarray(values.T)
    order = np.argsort(rows)
    order += np.arange(len(rows))[:, None] * len(values)
    ordered, is_first, ranks = rows.take(order), np.ones(rows.shape, np.bool_), np.empty(rows.size)
    is_first[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
    starts = np.flatnonzero(is_first)
    counts = np.diff(starts, append=rows.size)
    ranks[order.ravel()] = np.repeat(starts + (counts + 1) / 2, counts)
    return np.asarray(ranks.reshape(rows.shape).T - np.arange(len(rows)) * len(values))


def youden_j(forecast: Floats, actual: Floats) -> Floats:
    """Half the difference between the mean call before rises and before falls; undefined without a call."""
    up, down, call = actual > 0, actual < 0, np.sign(forecast)
    before_up, before_down = (ratio((call * moves).sum(axis=-2), moves.sum(axis=0)) for moves in (up, down))
    return np.where(call.any(axis=-2), (before_up - before_down) / 2, np.nan)
