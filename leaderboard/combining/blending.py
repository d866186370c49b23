"""What a combination is. This imports no statistics, so that using stored weights stays quick."""

from collections.abc import Mapping

import numpy as np

from leaderboard.arrays import Floats

WORST_MEMBER = 1.1  # of the best loss on validation, beyond which a forecast has gone astray

Weights = dict[str, float]
"""Each member's weight in one series. They sum to 1."""


def weighted_sum(weights: Weights, forecasts: Mapping[str, Floats]) -> Floats:
    """Each member gives seeds × origins × horizons, or the like. One with a single seed is repeated."""
    return np.asarray(sum(weight * forecasts[model] for model, weight in weights.items()))
