"""Whether forecasts that were made from a placebo still follow the true series.

An honest model that is given made-up rows knows only the calendar and the rows that it was fitted on. So its
forecasts may follow a season, a trend or a holiday, but not the surprises of the true series, row by row.
"""

from collections.abc import Iterator

import numpy as np

from leaderboard.arrays import Floats, Rows, Times

MIN_ORIGINS = 40
MIN_CORRELATION, MIN_Z = 0.3, 5.5
_NEAR, _FAR = 32, 64  # lags, in rows
_MARGIN, _BEST_LAGS = 1.5, 10  # over the largest correlations at far lags
_CHANCE_Z = 4.0  # the largest of many lags' correlations, where there is no cycle
_ORDINARY_SHARE, _ORDINARY_RATIO, _ORDINARY_Z = 0.75, 0.4, 3.3
_LAGS, _MAX_HORIZONS, _MAX_ROWS, _MAX_STEPS = 14, 3, 20_000, 500_000
_ROWS_PER_TERM, _WEEKS = 8, 3


def foresight(times: Times, levels: Floats, placebo: Floats, origins: Rows, forecasts: Floats) -> float:
    """The rank correlation of the forecasts with the true surprises near their origins; 0 if it could be honest.

    `levels` is the true series and `placebo` what the model got, both transformed. `forecasts` is origins × horizons.
    """
    if len(origins) < MIN_ORIGINS:
        return 0.0
    rows = slice(max(0, origins[-1] - _MAX_ROWS), origins[-1] + _NEAR + 1)
    times, origins = times[rows], origins - rows.start
    changes, given = (np.diff(one[rows], prepend=one[rows.start]) for one in (levels, placebo))
    surprises = _surprises(changes, times)
    explained = np.column_stack([placebo[rows], _lagged(given, 0)])[origins]
    horizons = np.unique(np.linspace(0, forecasts.shape[1] - 1, _MAX_HORIZONS).round().astype(int))
    # With the forecast before among the controls, a smooth feature shows what each new row brought to it.
    return max(
        _correlation(forecast, controls, origins, times, surprises)
        for forecast in forecasts.T[horizons]
        for controls in (explained, np.column_stack([np.append(forecast[0], forecast[:-1]), explained]))
    )


def _surprises(changes: Floats, times: Times) -> Floats:
    """The ranks of what neither the calendar nor the changes before explain."""
    steady = _without_calendar(changes[:, None], times)[:, 0]
    local = changes - _weekly_median(changes, times)
    known = np.isfinite(local)
    if known.mean() > 0.5 and np.abs(local[known]).mean() < np.abs(steady[known]).mean():
        steady = _without_calendar(np.nan_to_num(local)[:, None], times)[:, 0]
    return _ranks(_residual(steady, _lagged(steady, 1)))


def _weekly_median(changes: Floats, times: Times) -> Floats:
    """Of the change over the same hours in the weeks around: a pattern that may drift. NaN after a missing row."""
    weeks = np.array([week for week in range(-_WEEKS, _WEEKS + 1) if week])
    wanted = times[:, None] + weeks * np.timedelta64(7, "D")
    rows = np.minimum(np.searchsorted(times, wanted), len(times) - 1)
    steps = np.diff(times, prepend=times[0])
    alike = (times[rows] == wanted) & (steps[rows] == steps[:, None])
    medians, enough = np.full(len(times), np.nan), alike.sum(axis=1) >= _WEEKS
    medians[enough] = np.nanmedian(np.where(alike, changes[rows], np.nan)[enough], axis=1)
    return medians


def _correlation(forecast: Floats, controls: Floats, origins: Rows, times: Times, surprises: Floats) -> float:
    news = _news(forecast, controls, times[origins])
    if news.std() <= 1e-6 * np.abs(forecast).max():
        return 0.0
    # A table of holidays is right on a few rows. Rows from elsewhere show on the ordinary ones too.
    ordinary = np.abs(news) <= np.quantile(np.abs(news), _ORDINARY_SHARE)
    placed = np.zeros((2, len(times)))  # on all rows, and on the ordinary ones
    placed[0, origins] = _ranks(news) / len(origins)
    rows = origins[ordinary]
    placed[1, rows] = _ranks(_news(forecast[ordinary], controls[ordinary], times[rows])) / len(rows)
    lags, correlations = _lagged_sums(placed, surprises)
    near = correlations[:, np.abs(lags) <= _NEAR]
    peak = near[:, np.abs(near[0]).argmax()]
    peak = peak * np.sign(peak[0])
    if peak[0] < max(MIN_CORRELATION, np.tanh(MIN_Z / np.sqrt(len(origins) - 3))):
        return 0.0
    if peak[1] < max(_ORDINARY_RATIO * peak[0], _ORDINARY_Z / np.sqrt(len(rows))):
        return 0.0
    # A cycle, or anything that was learned from the past, fits rows long before as well as it fits these.
    far = np.max(list(_far_peaks(placed, surprises, times)), axis=0)
    is_chance = far[0] < _CHANCE_Z / np.sqrt(len(origins))
    return float(peak[0]) if (peak > _MARGIN * far)[: 1 if is_chance else 2].all() else 0.0


def _news(values: Floats, controls: Floats, times: Times) -> Floats:
    """What neither the calendar nor the controls explain."""
    adjusted = _without_calendar(np.column_stack([values, controls]), times)
    return _residual(adjusted[:, 0], adjusted[:, 1:])


def _far_peaks(placed: Floats, surprises: Floats, times: Times) -> Iterator[Floats]:
    """The correlations at the far lags that fit best: in rows, and on the clock, which missing rows do not shift."""
    steps = np.rint((times - times[0]) / np.median(np.diff(times))).astype(np.intp)
    for places in (np.arange(len(times)), steps):
        if places[-1] < _MAX_STEPS:
            spread = np.array([np.bincount(places, row) for row in (*placed, surprises)], dtype=np.float64)
            lags, correlations = _lagged_sums(spread[:-1], spread[-1])
            far = np.abs(correlations[:, lags < -_FAR * places[-1] / len(places)])
            yield far[:, far[0].argsort()[-_BEST_LAGS:]].max(axis=1, initial=0)


def _lagged_sums(first: Floats, second: Floats) -> tuple[Rows, Floats]:
    """Each lag, and the sum of `first[t] * second[t + lag]` for each row of `first`."""
    size = 2 ** (2 * len(second)).bit_length()
    sums = np.fft.irfft(np.fft.rfft(first, size).conj() * np.fft.rfft(second, size), size)
    return np.fft.fftfreq(size, 1 / size).round().astype(np.intp), sums


def _without_calendar(values: Floats, times: Times) -> Floats:
    """Less the mean of each time of day, weekday, time of week, day of the month and month that has enough rows."""
    seconds, days, months = (times.astype(f"datetime64[{unit}]") for unit in "sDM")
    clock = seconds.astype(np.int64)
    day = 24 * 3600
    for key in (clock % day, clock // day % 7, clock % (7 * day), days - months, months.astype(np.int64) % 12):
        _, groups, counts = np.unique(key, return_inverse=True, return_counts=True)
        if _ROWS_PER_TERM * len(counts) <= len(values):
            values = values - np.column_stack([np.bincount(groups, one) / counts for one in values.T])[groups]
    return values


def _lagged(values: Floats, first: int) -> Floats:
    padded = np.concatenate([np.zeros(first + _LAGS), values])
    return np.column_stack([padded[_LAGS - lag : _LAGS - lag + len(values)] for lag in range(_LAGS)])


def _residual(values: Floats, inputs: Floats) -> Floats:
    inputs = inputs[:, : len(values) // _ROWS_PER_TERM]
    inputs = np.column_stack([np.ones(len(values)), inputs / np.maximum(inputs.std(axis=0), 1e-100)])
    return np.asarray(values - inputs @ np.linalg.lstsq(inputs, values)[0])


def _ranks(values: Floats) -> Floats:
    """With a mean of 0 and a spread of 1. Equal values share a rank."""
    _, groups, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks = (counts.cumsum() - counts / 2)[groups]
    return np.asarray((ranks - ranks.mean()) / (ranks.std() or 1))
