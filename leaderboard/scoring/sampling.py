"""The sampling error of a figure that is a sum over dates. Nothing here knows of forecasting."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.special import stdtr, stdtrit

from leaderboard.arrays import Floats, Times

SIZE = 0.05  # of every test, over both its sides
DRAWS = 2000
OUTCOMES_PER_DEGREE, FEWEST_DEGREES, MOST_DEGREES = 3, 3, 32
_ROUNDING = 1e-9


class Calendar:
    """The dates on which any series has an origin, and how much independent evidence they hold.

    A figure is given as `terms`, dates × figures, whose sum over dates is its estimate. Time is measured by
    each date's share of the weight, so a short series that counts as much as a long one is not mistaken for
    a passing episode in it.
    """

    def __init__(self, issued: Sequence[Times], matured: Sequence[Times]) -> None:
        """For each series: when each forecast was issued, and when its last outcome became known."""
        self.dates = np.unique(np.concatenate(issued))
        self._slots = [np.searchsorted(self.dates, times) for times in issued]
        self.shares = self.terms([np.ones((len(times), 1)) for times in issued])[:, 0] / len(issued)
        self.elapsed = np.append(0, np.cumsum(self.shares))
        overlap = max(
            np.median(self.elapsed[np.searchsorted(self.dates, ends)] - self.elapsed[slots])
            for slots, ends in zip(self._slots, matured, strict=True)
        )
        self.outcomes = int(1 / overlap + 1e-6)
        # The rule of Lazarus, Lewis, Stock and Watson (2018), held below the frequencies that overlap damps.
        by_length = 0.4 * np.square(self.shares).sum() ** (-2 / 3)
        self.degrees = int(min(by_length + 1e-6, self.outcomes / OUTCOMES_PER_DEGREE, MOST_DEGREES))

    @property
    def testable(self) -> bool:
        return self.degrees >= FEWEST_DEGREES

    def terms(self, values: Sequence[Floats]) -> Floats:
        """The terms of the sum, over series, of the mean over origins. Each series gives origins × figures."""
        terms = np.zeros((len(self.dates), values[0].shape[1]))
        for slots, part in zip(self._slots, values, strict=True):
            terms[slots] += part / len(slots)
        return terms

    def replicates(self, terms: Floats) -> Floats:
        """Degrees × figures of nearly independent copies of the sampling error: projections on slow cosines.

        An estimate over their root mean square follows Student's t. They are NaN if the dates are too few.
        """
        if not self.testable:
            return np.full((1, terms.shape[1]), np.nan)
        return np.asarray(self._cosines @ self._centred(terms))

    def p_above(self, statistic: Floats) -> Floats:
        """The chance of a statistic at least so large."""
        return np.asarray(stdtr(self.degrees, -statistic))

    def critical(self, chance: float) -> float:
        """The statistic that is exceeded with this chance; NaN if the dates are too few."""
        return float(-stdtrit(self.degrees, chance)) if self.testable else np.nan

    def draws(self, terms: Floats) -> Floats:
        """Draws × figures of the error under a circular block bootstrap. Every call draws the same blocks."""
        centred = self._centred(terms)
        running = np.cumsum(np.vstack([np.zeros_like(centred[:1]), centred]), axis=0)
        # Centred terms sum to zero, so a block that wraps round needs no second lap.
        ends = np.searchsorted(self.elapsed, (self.elapsed[:-1] + 1 / self.degrees - _ROUNDING) % 1)
        blocks = running[ends] - running[:-1]
        points = np.random.default_rng(0).random((self.degrees, DRAWS))
        return np.asarray(sum(blocks[np.searchsorted(self.elapsed[1:-1], row)] for row in points))

    def margin(self, terms: Floats) -> Floats:
        """Half the width of each figure's 95% interval: the bootstrap's spread, widened for having few blocks."""
        if not self.testable:
            return np.full(terms.shape[1], np.nan)
        return (
            self.critical(SIZE / 2) * np.sqrt(self.degrees / (self.degrees - 1)) * root_mean_square(self.draws(terms))
        )

    @cached_property
    def _cosines(self) -> Floats:
        middles = self.elapsed[:-1] + self.shares / 2
        return np.asarray(np.sqrt(2) * np.cos(np.pi * np.outer(np.arange(1, self.degrees + 1), middles)))

    def _centred(self, terms: Floats) -> Floats:
        return terms - np.outer(self.shares, terms.sum(axis=0))


def root_mean_square(values: Floats) -> Floats:
    """Over the first axis."""
    return np.asarray(np.sqrt(np.square(values).mean(axis=0)))
