"""One row of features for each origin, for models that take a table."""

import numpy as np
from numpy.typing import NDArray

from leaderboard.arrays import Floats
from leaderboard.data.series import Series
from leaderboard.features.bars import bar_levels, covariate_columns, shapes_of
from leaderboard.features.indicators import level_free_indicators
from leaderboard.features.memo import memoised
from leaderboard.features.spectral import trailing_fourier, trailing_hilbert
from leaderboard.features.windows import trailing
from leaderboard.protocol.transform import Transform, apply_transform

_LAGS = 8
_FREQUENCIES = 8


@memoised
def table_features(series: Series, transform: Transform, lookback: int) -> NDArray[np.float32]:
    """Rows × features, on the transformed scale but for the indicators and covariates.

    In order: the last 8 changes (fewer with a shorter `lookback`), oldest first; the other columns of `bar_shapes`;
    the 7 `level_free_indicators`; `covariate_columns`; and the mean change and mean absolute change over each span of
    2, 4, 8 … rows, up to `lookback`.
    """
    levels = bar_levels(series, transform)
    shapes = shapes_of(levels)
    changes = shapes[:, 0]
    spans = sorted({lookback, *(2**power for power in range(1, lookback.bit_length()))})
    columns = [
        trailing(changes, min(_LAGS, lookback)),
        shapes[:, 1:],
        level_free_indicators(levels),
        covariate_columns(series),
    ]
    columns += [_trailing_mean(values, span) for span in spans for values in (changes, np.abs(changes))]
    return np.column_stack(columns).astype(np.float32)


@memoised
def wide_features(series: Series, transform: Transform, lookback: int) -> NDArray[np.float32]:
    """Rows × features: `table_features`, then spectral ones of the last `lookback` rows.

    Those are up to 8 Fourier amplitudes of the changes; and, of the levels' analytic signal, the amplitude, the cosine
    and sine of the phase, and the frequency in radians a row.
    """
    levels, length = apply_transform(series.values, transform, series.unit), max(2, lookback)
    amplitude, phase, speed = trailing_hilbert(levels - levels[0], length).T
    waves = trailing_fourier(np.diff(levels, prepend=levels[0]), length, _FREQUENCIES)
    spectral = np.column_stack([waves, amplitude, np.cos(phase), np.sin(phase), speed]).astype(np.float32)
    return np.hstack([table_features(series, transform, lookback), spectral])


def _trailing_mean(values: Floats, span: int) -> Floats:
    totals = np.concatenate([np.zeros(span), np.cumsum(values)])
    return np.asarray((totals[span:] - totals[:-span]) / span)
