"""Whether validation shows that a model knows something that the baseline does not.

The test asks whether a small step from the baseline towards the model lowers the loss. Such a test of
encompassing has about twice the statistic of a test of equal loss, and it is what matters to a blend.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logsumexp, ndtr, ndtri, stdtr

from leaderboard.arrays import Floats, Times
from leaderboard.scoring.sampling import SIZE, Calendar

_ROUNDING = 1e-9  # of the loss
_SHARES_INFORMED = np.array([0.02, 0.1, 0.25, 0.5, 0.75, 0.9, 1.0])
_SIZES = np.geomspace(0.1, 30, 24)  # of the statistic's mean, in a series where the model knows something
_LIKELY = (0.5, 0.8)  # the chances at which a series starts to share the suite's evidence, and shares it fully
_FLOOR = -2.0  # a lower statistic would pass for one of the widely spread large ones
_SPREAD = 0.35  # of that mean between such series, as a share of it


@dataclass(frozen=True)
class Gains:
    """One series: origins × figures of loss saved, and when each origin's outcomes were known."""

    values: Floats
    issued: Times
    matured: Times


class _Overlaps(Calendar):
    """Where nothing can be forecast, gains depend on each other only through the outcomes that they share.

    Allowing for more, as a verdict does, would count a signal's own slow swings as noise.
    """

    def error(self, terms: Floats) -> Floats:
        if not self.testable:
            return np.full(terms.shape[1], np.inf)
        return np.asarray(np.linalg.norm(self._overlaps(terms), axis=0) + _ROUNDING)


def errors_and_statistics(gains: Sequence[Gains]) -> tuple[Floats, Floats]:
    """For each figure's mean over some series: its standard error, and a standard normal statistic."""
    calendar = _Overlaps([one.issued for one in gains], [one.matured for one in gains])
    terms = calendar.terms([one.values for one in gains]) / len(gains)
    error = calendar.error(terms)
    chance = stdtr(max(calendar.outcomes // 2, 1), -terms.sum(axis=0) / error)
    return error, np.asarray(-ndtri(chance.clip(1e-200, 1 - 1e-15)))


def evidence(tests: Sequence[Sequence[Gains]], tried: int) -> Floats:
    """For each series, from 0 to 1: 0 unless a gain is significant after allowing for all that was tried.

    Each test has the gains of every series. A series can earn evidence alone, or share in that of the suite as
    far as it resembles the series that gain.
    """
    own = np.hstack([[errors_and_statistics([one])[1] for one in gains] for gains in tests])  # series × figures
    chances = len(tests) * tried
    if len(own) == 1:
        return _beyond_chance(own.max(axis=1), chances)
    # In units of their own noise, so that no series drowns the others. Series that move together count once.
    together = np.concatenate([errors_and_statistics([_standardised(one) for one in gains])[1] for gains in tests])
    alone = _beyond_chance(own.max(axis=1), 2 * chances * len(own))
    common = max(_beyond_chance(together, 2 * chances).max(), alone.max())
    telling = own[:, np.square(own.clip(0)).sum(axis=0).argmax()]
    likeness = np.interp(_informed(telling.clip(_FLOOR)), _LIKELY, (0, 1))
    return np.asarray(np.maximum(alone, common * likeness))


def _standardised(gains: Gains) -> Gains:
    return replace(gains, values=gains.values / gains.values.std(axis=0).clip(_ROUNDING))


def _beyond_chance(statistics: Floats, chances: int) -> Floats:
    """0 where Bonferroni's bound is at the test's size or above, and nearly 1 where it is far below."""
    return np.asarray(np.maximum(1 - chances * ndtr(-statistics) / SIZE, 0))


def _informed(statistics: Floats) -> Floats:
    """The chance that each series is one in which the model knows something.

    Some share of the series are such, with statistics of about one size. Both are learned from the suite.
    """
    variance = 1 + np.square(_SPREAD * _SIZES[:, None])
    odds = (np.square(statistics) - np.square(statistics - _SIZES[:, None]) / variance - np.log(variance)) / 2
    shares = _SHARES_INFORMED[:, None, None]
    with np.errstate(divide="ignore"):
        informed = np.log(shares) + odds  # shares × sizes × series
        either = np.logaddexp(informed, np.log1p(-shares))
    fits = either.sum(axis=-1, keepdims=True)
    return np.asarray(np.exp(fits - logsumexp(fits) + informed - either).sum(axis=(0, 1)))
