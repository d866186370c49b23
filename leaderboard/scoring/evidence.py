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

STEP = 0.1  # of the way from the baseline to a model
_ROUNDING = 1e-9  # of the loss
_LOWER_BAR = 0.85  # for the second statistic: to miss a signal costs far more than to follow a swing
_SHARES_INFORMED = np.array([0.02, 0.1, 0.25, 0.5, 0.75, 0.9, 1.0])
_SIZES = np.geomspace(0.1, 30, 24)  # of the statistic's mean, in a series where the model knows something
_LIKELY = (0.5, 0.8)  # the chances at which a series starts to share the suite's evidence, and shares it fully
_FLOOR = -2.0  # of a statistic: a lower one would pass for one of the widely spread large ones
_SPREAD = 0.35  # of that mean between such series, as a share of it


@dataclass(frozen=True)
class Gains:
    """One series: origins × figures of loss saved, and when each origin's outcomes were known."""

    values: Floats
    issued: Times
    matured: Times


@dataclass(frozen=True)
class Steps(Gains):
    """The gains of a small step towards each model, and their `noise`: what is left once the signal is used."""

    noise: Floats

    @classmethod
    def of(cls, step: Gains, whole: Gains) -> "Steps":
        """Each origin's gain is taken as a parabola in the share, and the noise is its slope at the best share."""
        slope = step.values / STEP
        bend = slope - whole.values
        best = np.clip(slope.mean(axis=0) / (2 * bend.mean(axis=0)).clip(_ROUNDING), 0, 1)
        return cls(slope, step.issued, step.matured, slope - 2 * best * bend)

    def standardised(self) -> "Steps":
        scale = self.values.std(axis=0).clip(_ROUNDING)
        return replace(self, values=self.values / scale, noise=self.noise / scale)


def standard_errors(gains: Gains) -> Floats:
    """Of each figure's mean; infinite if the origins are too few."""
    calendar = Calendar([gains.issued], [gains.matured])
    return np.where(calendar.testable, calendar.error(calendar.terms([gains.values])) + _ROUNDING, np.inf)


def statistics(steps: Sequence[Steps]) -> Floats:
    """For each figure's mean over some series, a standard normal statistic; 0 if the origins are too few.

    It is the lower of two. The first is right where nothing can be forecast. The second guards a series that
    has lasting swings, which a useless model may follow by luck. It measures those in the noise alone: in the
    gains themselves, it would count a true signal's swings against it.
    """
    calendar = Calendar([one.issued for one in steps], [one.matured for one in steps])
    terms, noise = calendar.terms([one.values for one in steps]), calendar.terms([one.noise for one in steps])
    if not calendar.testable:
        return np.zeros(terms.shape[1])
    gain = terms.sum(axis=0)
    chance = stdtr(calendar.outcomes // 2, -gain / (calendar.overlap_error(terms) + _ROUNDING))
    guarded = gain / (_LOWER_BAR * calendar.error(noise) + _ROUNDING)
    return np.asarray(np.minimum(-ndtri(chance.clip(1e-200)), guarded).clip(_FLOOR))


def evidence(tests: Sequence[Sequence[Steps]], tried: int) -> Floats:
    """For each series, from 0 to 1: 0 unless a gain is significant after allowing for all that was tried.

    Each test has the gains of every series. A series can earn evidence alone, or share in that of the suite as
    far as it resembles the series that gain.
    """
    own = np.hstack([[statistics([one]) for one in gains] for gains in tests])  # series × figures
    chances = len(tests) * tried
    if len(own) == 1:
        return _beyond_chance(own.max(axis=1), chances)
    # In units of their own noise, so that no series drowns the others. Series that move together count once.
    together = np.concatenate([statistics([one.standardised() for one in gains]) for gains in tests])
    alone = _beyond_chance(own.max(axis=1), 2 * chances * len(own))
    common = max(_beyond_chance(together, 2 * chances).max(), alone.max())
    telling = own[:, np.square(own.clip(0)).sum(axis=0).argmax()]
    likeness = np.interp(_informed(telling), _LIKELY, (0, 1))
    return np.asarray(np.maximum(alone, common * likeness))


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
