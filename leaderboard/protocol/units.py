"""The size of one count, in whatever unit a series is written."""

from fractions import Fraction

import numpy as np

from leaderboard.arrays import Floats

# Each search has a relative tolerance, and the most steps that the smallest value may have. The first forgives
# float32 and a file's rounding, and so can only be trusted with small counts.
_SEARCHES = ((2e-6, 10**3), (1e-13, 10**6))
_MAX_MISFIT = 0.01  # of a step
_SHARE_OF_MEDIAN = 0.01


def count_unit(values: Floats, trailing_mean: int = 1) -> float | None:
    """The values' common step before any trailing mean, or else a hundredth of their usual size. None if all are 0."""
    if not len(sizes := _sizes(values)):
        return None
    step = common_step(values * trailing_mean)
    return float(f"{step or _SHARE_OF_MEDIAN * np.median(sizes):.12g}")


def common_step(values: Floats) -> float | None:
    """The largest number of which every value is a whole multiple, if there is one: 1 for counts, 0.01 for cents."""
    sizes = np.unique(_sizes(values))
    for tolerance, max_steps in _SEARCHES if len(sizes) else ():
        steps = 1  # in the smallest value
        while True:
            multiples = sizes / sizes[0] * steps
            misfits = multiples[np.abs(multiples - multiples.round()) > np.minimum(tolerance * multiples, _MAX_MISFIT)]
            if not len(misfits):
                return float(sizes[0] / steps)
            if (parts := Fraction(misfits[0]).limit_denominator(max_steps // steps).denominator) == 1:
                break
            steps *= parts
    return None


def _sizes(values: Floats) -> Floats:
    """Without zeros, or what a subtraction has left of one."""
    sizes = np.abs(values)
    return np.asarray(sizes[sizes > 1e-12 * sizes.max(initial=0)])
