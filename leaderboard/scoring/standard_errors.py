"""The sampling error of a figure that is a sum over dates. Nothing here knows of forecasting."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from scipy.special import stdtr, stdtrit

from leaderboard.arrays import Floats, Rows, Times

SIZE = 0.05  # of every test, over both its sides
DRAWS = 2000
OUTCOMES_PER_DEGREE, MIN_DEGREES, MAX_DEGREES = 3, 3, 32
_AMPLE_DEGREES = 16
_ROUNDING = 1e-9


class LongRunVariance:
    """The dates on which any series has an origin, and how much independent evidence they hold.

    A figure is given as `terms`, dates × figures, whose sum over dates is its estimate. Time is measured by
    each date's share of the weight, so a short series that counts as much as a long one is not mistaken for
    a passing episode in it.
    """

    def __init__(self, issued: Sequence[Times], matured: Sequence[Times]) -> None:
        """For each series: when each forecast was issued, and when its last outcome became known."""
        self.dates, slots = np.unique(np.concatenate(issued), return_inverse=True)
        self._slots, self._counts = slots, np.array([len(times) for times in issued])
        self.shares = self.terms([np.ones((len(slots), 1))])[:, 0] / len(issued)
        self.elapsed = np.append(0, np.cumsum(self.shares))
        spans = self.elapsed[np.searchsorted(self.dates, np.concatenate(matured))] - self.elapsed[slots]
        ordered = spans[np.lexsort([spans, np.repeat(np.arange(len(issued)), self._counts)])]
        middles = np.cumsum(self._counts) - self._counts + (self._counts - [[1], [0]]) // 2
        self._overlap = float(ordered[middles].mean(axis=0).max())  # the largest of the series' medians
        self._ends: dict[float, Rows] = {}  # of the blocks of each length
        self._length = float(1 / np.square(self.shares).sum())  # in dates of equal weight
        self.outcomes = int((1 + 1e-7) / self._overlap)
        # The rule of Lazarus, Lewis, Stock and Watson (2018), held below the frequencies that overlap damps.
        self.degrees = int(min(0.4 * self._length ** (2 / 3) + 1e-6, self.outcomes / OUTCOMES_PER_DEGREE, MAX_DEGREES))

    @property
    def testable(self) -> bool:
        return self.degrees >= MIN_DEGREES

    def terms(self, values: Sequence[Floats]) -> Floats:
        """The terms of the sum, over series, of the mean over origins. Each series gives origins × figures."""
        terms = np.zeros((len(self.dates), values[0].shape[1]))
        shares = np.concatenate(values) / np.repeat(self._counts, self._counts)[:, None]
        if len(shares) == len(terms):  # no two share a date
            terms[self._slots] = shares
        else:
            for column, own in zip(terms.T, shares.T, strict=True):
                column[:] = np.bincount(self._slots, own)
        return terms

    def error(self, terms: Floats) -> Floats:
        """Each figure's standard error: the larger of two estimates. It is NaN if the dates are too few."""
        if not self.testable:
            return np.full(terms.shape[1], np.nan)
        return np.asarray(np.maximum(_norms(self._slow_waves(terms)), self.overlap_error(terms)))

    def overlap_error(self, terms: Floats) -> Floats:
        """Each figure's standard error, if terms depend on each other only through the outcomes that they share."""
        return _norms(self._overlaps(terms))

    def gap_error(self, terms: Floats) -> Floats:
        """Figures × figures: the same for the difference of each two."""
        if not self.testable:
            return np.full((terms.shape[1],) * 2, np.nan)
        return np.asarray(np.maximum(_distances(self._slow_waves(terms)), self.overlap_gap_error(terms)))

    def overlap_gap_error(self, terms: Floats) -> Floats:
        """Figures × figures: `overlap_error` for the difference of each two."""
        return _distances(self._overlaps(terms))

    def p_above(self, statistic: Floats) -> Floats:
        """The chance of a statistic at least so large."""
        return np.asarray(stdtr(self.degrees, -statistic))

    def critical(self, chance: float) -> float:
        """The statistic that is exceeded with this chance; NaN if the dates are too few."""
        return float(-stdtrit(self.degrees, chance)) if self.testable else np.nan

    def draws(self, terms: Floats) -> Floats:
        """Draws × figures of the error under a circular block bootstrap. Every call draws the same blocks."""
        blocks = self._blocks(terms, 1 / self.degrees)
        points = np.random.default_rng(0).random((self.degrees, DRAWS))
        return np.asarray(sum(blocks[np.searchsorted(self.elapsed[1:-1], row)] for row in points))

    def margin(self, terms: Floats) -> Floats:
        """Half the width of each figure's 95% interval, from the bootstrap's spread and Student's t."""
        if not self.testable:
            return np.full(terms.shape[1], np.nan)
        spread = _norms(self.draws(terms)) / np.sqrt(DRAWS * (1 - 1 / self.degrees))
        return np.asarray(self.critical(SIZE / 2) * np.maximum(spread, self.overlap_error(terms)))

    def _slow_waves(self, terms: Floats) -> Floats:
        """Projections on the slowest cosines. Their norm is a standard error under any lasting dependence."""
        return np.asarray(self._cosines @ self._centred(terms))

    def _overlaps(self, terms: Floats) -> Floats:
        """Sums over one horizon, whose norm is Bartlett's standard error, less its bias under full overlap.

        It is a floor. A walk that happens to stay in a range both favours a bet on reversal and has few slow
        waves, so those alone would call such luck real about twice as often as they should.
        """
        horizon = self._overlap * self._length
        kept = (2 * horizon**2 + 1) / (3 * horizon**2) * (1 - self._overlap)
        return np.asarray(self._blocks(terms, self._overlap) * np.sqrt(self.shares / self._overlap / kept)[:, None])

    def _blocks(self, terms: Floats, share: float) -> Floats:
        """The sum of the centred terms over this share of the time from each date."""
        running = np.cumsum(np.vstack([np.zeros_like(terms[:1]), self._centred(terms)]), axis=0)
        if share not in self._ends:
            # Centred terms sum to zero, so a block that wraps round needs no second lap.
            self._ends[share] = np.searchsorted(self.elapsed, (self.elapsed[:-1] + share - _ROUNDING) % 1)
        return np.asarray(running[self._ends[share]] - running[:-1])

    @cached_property
    def _cosines(self) -> Floats:
        return _cosines((self.elapsed[:-1] + self.shares / 2).tobytes(), self.degrees)

    def _centred(self, terms: Floats) -> Floats:
        return np.asarray(terms - np.outer(self.shares, terms.sum(axis=0)))


@dataclass(frozen=True)
class AcrossSeries:
    """The sampling error of a figure that is a sum over series, from how far they differ.

    Series that move together differ less than they err, so their mean `correlation` widens the error. It is never
    less than the dates give, since a shock in the test may be common to series that were independent before.
    """

    long_run: LongRunVariance
    count: int
    correlation: float

    @classmethod
    def beside(cls, long_run: LongRunVariance, count: int, correlation: Callable[[], float]) -> "AcrossSeries | None":
        """None unless the dates are few, and the series have at least twice their degrees of freedom."""
        needed = max(MIN_DEGREES, 2 * long_run.degrees)
        if long_run.degrees >= _AMPLE_DEGREES or count <= needed:
            return None
        sample = cls(long_run, count, correlation())
        return sample if sample.degrees >= needed else None

    @property
    def degrees(self) -> int:
        """One fewer than the number of independent series that these are worth."""
        return int(self.count / (1 + (self.count - 1) * self.correlation) + _ROUNDING) - 1

    def error(self, shares: Floats, terms: Floats) -> Floats:
        """Each figure's standard error, from series × figures and dates × figures that both sum to it."""
        floor = self.long_run.overlap_error(terms) if self.long_run.degrees else 0
        return np.asarray(np.maximum(_norms(self._deviations(shares)), floor))

    def gap_error(self, shares: Floats, terms: Floats) -> Floats:
        """Figures × figures: the same for the difference of each two."""
        floor = self.long_run.overlap_gap_error(terms) if self.long_run.degrees else 0
        return np.asarray(np.maximum(_distances(self._deviations(shares)), floor))

    def critical(self, chance: float) -> float:
        return float(-stdtrit(self.degrees, chance))

    def draws(self, shares: Floats) -> Floats:
        """Draws × figures of the error, from a normal weight on each series. Every call draws the same weights."""
        return np.asarray(np.random.default_rng(0).normal(size=(DRAWS, len(shares))) @ self._deviations(shares))

    def _deviations(self, shares: Floats) -> Floats:
        inflation = (1 + (self.count - 1) * self.correlation) / (1 - self.correlation)
        return np.asarray((shares - shares.mean(axis=0)) * np.sqrt(inflation * self.count / (self.count - 1)))


@lru_cache(maxsize=4)
def _cosines(times: bytes, count: int) -> Floats:
    """Most of the horizons of a test share these."""
    return np.asarray(np.sqrt(2 / count) * np.cos(np.pi * np.outer(np.arange(1, count + 1), np.frombuffer(times))))


def _norms(columns: Floats) -> Floats:
    return np.asarray(np.linalg.norm(columns, axis=0))


def _distances(columns: Floats) -> Floats:
    products = columns.T @ columns
    squares = np.diag(products)
    return np.asarray(np.sqrt(np.maximum(squares + squares[:, None] - 2 * products, 0)))
