"""Telling a column of returns from other signed values. Nothing here depends on their unit."""

import re
from collections.abc import Sequence

import numpy as np

from leaderboard.arrays import Floats
from leaderboard.data.series import Series

_NAME = re.compile(
    r"\b(log|ex|excess)?(returns?|ret[sx]?)\b|\b(pct|percent|percentage) ?(change|chg)\b|\b(change|chg) pct\b"
    r"|\b(rendite|rendement|rendimento|retorno|доходность)\b|收益率|涨跌幅"
)
_MIN_ROWS, _MAX_ROWS = 10, 20_000
_MAX_LAG = 400  # a year of days
_MAX_PERSISTENCE = 0.8  # beyond this lie cumulative and overlapping returns, which are levels


def are_returns(pasts: Sequence[Series]) -> bool:
    """Whether every series could hold returns, and most say so by their name or their values."""
    votes = []
    for past in pasts:
        values = past.values[-_MAX_ROWS:]
        if np.count_nonzero(values) < _MIN_ROWS or not np.ptp(values):
            continue
        if not values.min() < 0 < values.max() or "high" in past.channels:
            # A dozen months may all be gains.
            if len(values) >= 3 * _MIN_ROWS:
                return False
            votes.append(False)
            continue
        correlations = _autocorrelations(values)
        if correlations[0] > _MAX_PERSISTENCE:
            return False
        votes.append(_is_named(past) or _is_noise_around_zero(values, correlations))
    return 2 * sum(votes) > len(votes)


def _is_named(past: Series) -> bool:
    """A shop's returns are negative only by a rare correction."""
    label = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", past.column or past.name).replace("%", " pct ")
    words = " ".join(re.findall(r"[^\W\d_]+", label.casefold()))
    return bool(_NAME.search(words)) and (past.values < 0).sum() >= 0.1 * np.count_nonzero(past.values)


def _is_noise_around_zero(values: Floats, correlations: Floats) -> bool:
    """Temperatures and spreads persist, seasons repeat, and net counts take few values."""
    error = 1 / np.sqrt(len(values))
    return bool(
        0.2 < (values < 0).sum() / np.count_nonzero(values) < 0.8
        and abs(values.mean()) < (0.2 + 2 * error) * values.std()
        and len(np.unique(values)) >= min(len(values) / 2, 30)
        and abs(correlations[0]) < 0.25
        and np.abs(correlations[1:]).max() < max(0.1, 4.5 * error)
    )


def _autocorrelations(values: Floats) -> Floats:
    """From lag 1, of the ranks: a crash must not decide."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks = (counts.cumsum() - counts / 2)[places]
    covariances = np.fft.irfft(np.abs(np.fft.rfft(ranks - ranks.mean(), 2 * len(ranks))) ** 2)
    return np.asarray(covariances[1 : 1 + min(len(values) // 3, _MAX_LAG)] / covariances[0])
