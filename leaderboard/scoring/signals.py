"""Whether forecasts carry information that the naive baselines lack.

This is a test of forecast encompassing: does a model's departure from the baselines go with their errors? It asks
less than a test of equal loss, so it needs about a quarter of the data.
docs/methods/verdicts.md gives the reason for each step.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import fft
from scipy.special import ndtri, stdtr

from leaderboard.arrays import Floats, Rows, Times
from leaderboard.data.seasons import season_places
from leaderboard.protocol.task import Task
from leaderboard.scoring.conformal import volatility
from leaderboard.scoring.panel import SeriesPanel

MIN_OUTCOMES = 10
_FIRST_SHARE = 0.9  # of the false-alarm rate goes to the first horizon, which has the most independent outcomes
_ERROR_LIMIT, _FORECAST_LIMIT = 1.9, 5.0  # in mean absolute deviations
_CLUSTERED = 1.5  # standard errors of the correlation between volatility and the size of errors
_CHANCE_PERSISTENCE = 1.5  # what chance adds to the inflation, over the root of the number of swings
_MIN_MOVES = 8  # of a forecast, over the whole test
_MAX_LAGS = 400
_ROUNDING = 1e-7


@dataclass(frozen=True)
class Products:
    """One series at one horizon: each model's departure times the baseline's error, both of about unit size."""

    issued: Times
    values: Floats  # origins × models
    variance: Floats  # of each model's sum, if its departures are independent of the errors, and those of each other
    inflation: Floats  # of that variance, since both last for many rows
    swings: Floats  # the number of independent swings in each model's departures
    outcomes: float


def tested_horizons(task: Task) -> dict[int, float]:
    """The columns of the first, middle and last horizons, each with its share of the false-alarm rate."""
    later = {len(task.horizons) // 2, len(task.horizons) - 1} - {0}
    return {0: _FIRST_SHARE if later else 1.0} | {column: (1 - _FIRST_SHARE) / len(later) for column in sorted(later)}


def series_products(
    part: SeriesPanel, task: Task, baselines: Sequence[str], models: Sequence[str], steady: bool = False
) -> list[Products]:
    """For each of the `tested_horizons`. With `steady`, a better drift or seasonal pattern is information too."""
    columns = list(tested_horizons(task))
    forecasts = np.stack([task.scored(part.forecasts[name].mean(axis=0))[:, columns] for name in (*baselines, *models)])
    actual, places = task.scored(part.actual)[:, columns], season_places(part.series)
    scale, found = volatility(part.series, task)[part.origins], []
    for index, horizon in enumerate(np.array(task.horizons)[columns]):
        groups = np.zeros(len(actual), np.intp) if places is None else places[part.origins + horizon]
        overlap = -(-horizon // task.origin_every)
        naive, own = np.split(forecasts[..., index].T, [len(baselines)], axis=1)
        found.append(_products(part.issue_times, own, naive, actual[:, index], scale, groups, overlap, steady))
    return found


def by_date(products: Sequence[Products]) -> Floats:
    """Dates × models: the sum over series, so that those which move together count once."""
    dates = np.unique(np.concatenate([one.issued for one in products]))
    terms = np.zeros((len(dates), products[0].values.shape[1]))
    for one in products:
        terms[np.searchsorted(dates, one.issued)] += one.values
    return terms


def signal_scores(products: Sequence[Products]) -> Floats:
    """For each model, a statistic over these series that is standard normal if it has no information."""
    terms, variances = by_date(products), np.array([one.variance for one in products])
    if max(one.outcomes for one in products) < MIN_OUTCOMES:
        return np.zeros(terms.shape[1])
    independent = variances.sum(axis=0).clip(_ROUNDING)
    # The first holds when volatility clusters or series move together, and the second when both sides are sparse.
    variance = np.maximum(np.square(terms).sum(axis=0), independent)
    series = (len(products) * independent / variance).clip(1)
    swings = ((variances * [one.swings for one in products]).sum(axis=0) / independent * series).clip(1)
    measured = (variances * [one.inflation for one in products]).sum(axis=0) / independent
    inflation = (measured - _CHANCE_PERSISTENCE / np.sqrt(swings)).clip(1)
    # A sample shows about twice the swings that it has, since its slowest are taken for its mean.
    degrees = 1 / (1 / len(terms) + np.square(1 - 1 / inflation) / (swings / 2))
    return np.asarray(-ndtri(stdtr(degrees, -terms.sum(axis=0) / np.sqrt(variance * inflation)).clip(1e-200)))


def _products(
    issued: Times, own: Floats, naive: Floats, actual: Floats, scale: Floats, groups: Rows, overlap: int, steady: bool
) -> Products:
    """Against the baseline that leaves least to explain. `own` and `naive` are origins × models."""
    left = _winsorised(actual[:, None] - naive, _ERROR_LIMIT)
    best = int((left.var(axis=0) + steady * np.square(left.mean(axis=0))).argmin())
    misses, size, count = actual - naive[:, best], np.abs(actual).mean(), own.shape[1]
    if not np.ptp(misses) > _ROUNDING * size:
        return Products(issued, np.zeros_like(own), np.zeros(count), np.ones(count), np.ones(count), 0)
    scale = _scale_of(misses, scale)[:, None]
    weights, apart = scale**-2, np.hstack([own, naive]) - naive[:, [best]]
    centre = np.average(misses[:, None], weights=weights)
    errors = centre + _winsorised((misses[:, None] - centre) / scale, _ERROR_LIMIT) * scale

    def departures(centred: Floats) -> Floats:
        beyond = _winsorised(_beyond(*np.split(centred / scale, [count], axis=1)), _FORECAST_LIMIT)
        return _unit(beyond, _ROUNDING * np.abs(own).mean(axis=0).clip(size))

    whole = departures(_less_mean(apart, weights, groups)), _less_mean(errors, weights, groups) / scale
    if not steady:
        # Means over the whole test would tie each forecast to later errors, and credit a bet on reversal with skill.
        apart = _less_running_mean(apart, weights, groups)
        errors = _less_running_mean(errors[::-1], weights[::-1], groups[::-1])[::-1]
    earlier, later = departures(apart), _unit(errors / scale, _ROUNDING * size)
    if not steady:
        # A forecast that stands still departs only by the baseline's moves, which are no knowledge of its own.
        earlier = earlier * ((np.abs(np.diff(own, axis=0)) > _ROUNDING * size).sum(axis=0) >= _MIN_MOVES)
    return Products(
        issued,
        earlier * later,
        np.square(earlier).sum(axis=0) * np.square(later).mean(),
        *_persistence(earlier, *whole),
        (len(actual) - len(np.unique(groups)) * (not steady)) / overlap,
    )


def _unit(values: Floats, rounding: Floats | float) -> Floats:
    """Each column over its root mean square; 0 if that is only rounding."""
    spread = np.sqrt(np.square(values).mean(axis=0))
    return np.asarray(values / np.where(spread > rounding, spread, np.inf))


def _less_mean(values: Floats, weights: Floats, groups: Rows) -> Floats:
    """Each row less the weighted mean of its group."""
    sums = np.array([np.bincount(groups, column) for column in np.hstack([values * weights, weights]).T]).T[groups]
    return np.asarray(values - sums[:, :-1] / sums[:, -1:])


def _scale_of(errors: Floats, scale: Floats) -> Floats:
    """The volatility at each origin, about 1, if it foretells the size of the errors. Otherwise 1."""
    sizes = _winsorised(np.abs(errors - errors.mean()), _FORECAST_LIMIT)
    if not (scale.min() > 0 and np.ptp(scale) > _ROUNDING * scale.max() and sizes.std() > 0):
        return np.ones_like(scale)
    clustered = np.corrcoef(np.log(scale), sizes)[0, 1] * np.sqrt(len(scale)) > _CLUSTERED
    return np.asarray(scale / scale.mean()) if clustered else np.ones_like(scale)


def _winsorised(values: Floats, limit: float) -> Floats:
    centre = values.mean(axis=0)
    reach = limit * np.abs(values - centre).mean(axis=0)
    return np.asarray(values.clip(centre - reach, centre + reach))


def _less_running_mean(values: Floats, weights: Floats, groups: Rows) -> Floats:
    """Each row less the weighted mean of its group's rows up to it."""
    order = np.argsort(groups, kind="stable")
    sums = np.cumsum((np.column_stack([values, np.ones(len(values))]) * weights)[order], axis=0)
    sums -= np.vstack([np.zeros_like(sums[:1]), sums])[np.searchsorted(groups[order], groups[order])]
    left = np.empty_like(values)
    left[order] = values[order] - sums[:, :-1] / sums[:, -1:]
    return left


def _beyond(departures: Floats, naive: Floats) -> Floats:
    """What a mix of the baselines leaves of each column.

    The penalty is what least squares leaves. So a model that is nearly a mix loses all of that mix, while a slow
    signal is not taken for twenty times a drift.
    """
    strengths, axes = np.linalg.eigh(naive.T @ naive)
    kept = strengths > _ROUNDING**2 * strengths.max()
    basis = naive @ axes[:, kept] / np.sqrt(strengths[kept])
    loads, strengths = basis.T @ departures, strengths[kept, None]
    penalties = np.square(departures - basis @ loads).sum(axis=0)
    return np.asarray(departures - basis @ (loads * strengths / (strengths + penalties)))


def _persistence(departures: Floats, centred: Floats, errors: Floats) -> tuple[Floats, Floats]:
    """For each model, Bartlett's factor on the variance of a sum of products, and its departures' swings.

    It is measured on what the model leaves of the errors, or a true signal's own swings would count against it.
    """
    count = len(errors)
    left = errors - centred * (errors.T @ centred / count)
    lags = min(_MAX_LAGS, max(count // 2, 1))
    own, theirs = (_autocorrelations(values, lags) for values in (departures, left))
    taper = np.cos(np.arange(1, lags) / lags * np.pi / 2)
    return 1 + 2 * taper @ (own * theirs), count / (1 + 2 * np.square(taper) @ np.square(own))


def _autocorrelations(values: Floats, lags: int) -> Floats:
    """At lags 1 to `lags` − 1, about zero; 0 for a column of zeros."""
    length = fft.next_fast_len(len(values) + lags, real=True)
    covariances = fft.irfft(np.abs(fft.rfft(values, length, axis=0)) ** 2, length, axis=0)[:lags]
    return np.asarray(covariances[1:] / covariances[0].clip(_ROUNDING))
