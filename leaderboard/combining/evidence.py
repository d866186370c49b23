"""Whether validation shows that a model knows something that the baselines do not, series by series.

The test is the verdict's test of a signal. A steady gain counts too, since a blend can use one.
With few origins a series, the tests are made across the series, which then share one answer.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import logsumexp, ndtr

from leaderboard.arrays import Floats
from leaderboard.scoring.baselines import best_baseline
from leaderboard.scoring.comparisons import PairwiseTests
from leaderboard.scoring.cross_signals import cross_signal_p_values
from leaderboard.scoring.dependence import effective_tests
from leaderboard.scoring.losses import Losses
from leaderboard.scoring.panel import Panel
from leaderboard.scoring.signals import by_date, series_products, signal_scores, tested_horizons
from leaderboard.scoring.standard_errors import SIZE

_SHARES_INFORMED = np.array([0.02, 0.1, 0.25, 0.5, 0.75, 0.9, 1.0])
_SIZES = np.geomspace(0.1, 30, 24)  # of the statistic's mean, in a series where the model knows something
_LIKELY = (0.5, 0.8)  # the chances at which a series starts to share the suite's evidence, and shares it fully
_FLOOR = -2.0  # of a statistic: a lower one would pass for one of the widely spread large ones
_SPREAD = 0.35  # of that mean between such series, as a share of it


def evidence(panel: Panel, baselines: Sequence[str], tried: int) -> Floats:
    """For each series, from 0 to 1: 0 unless a model has real evidence, after allowing for all that was tried.

    A series can earn evidence alone, or share in that of the suite as far as it resembles the series that gain.
    """
    rivals = [model for model in panel.seeds if model not in baselines]
    if panel.task.few_origins:
        return np.full(len(panel.parts), _across_series(panel, baselines, rivals, tried))
    products = [series_products(part, panel.task, baselines, rivals, steady=True) for part in panel.parts]
    own = np.array([[signal_scores([one]) for one in horizons] for horizons in products]).clip(
        _FLOOR
    )  # series × horizons × models
    shares = np.array(list(tested_horizons(panel.task).values()))
    # Every trial of a study is a try, as dependent on the others as the models are on each other.
    tries = effective_tests(by_date([one[0] for one in products]), SIZE) * max(tried / len(rivals), 1)
    chances = tries / shares[:, None]
    if len(own) == 1:
        return np.asarray(_beyond_chance(own, chances).max(axis=(1, 2)))
    together = np.array([signal_scores(scope) for scope in zip(*products, strict=True)])
    alone = _beyond_chance(own, 2 * len(own) * chances).max(axis=(1, 2))
    common = max(_beyond_chance(together, 2 * chances).max(), alone.max())
    columns = own.reshape(len(own), -1)
    telling = columns[:, np.square(columns.clip(0)).sum(axis=0).argmax()]
    return np.asarray(np.maximum(alone, common * np.interp(_informed(telling), _LIKELY, (0, 1))))


def _across_series(panel: Panel, baselines: Sequence[str], rivals: Sequence[str], tried: int) -> float:
    """Whether some model beats every baseline, by more than a shock could give or else with a signal behind it.

    The median of the models counts as one, and so does any of them half and half with the best baseline.
    """
    forecasts = {model: panel.stacked(model).mean(axis=0, keepdims=True) for model in panel.seeds}
    best, count = best_baseline(Losses.of(panel), baselines), len(baselines)
    whole = [forecasts[model] for model in rivals]
    whole.append(np.median(whole, axis=0))
    blends = [*(forecasts[model] for model in baselines), *whole, *((one + forecasts[best]) / 2 for one in whole)]
    losses = Losses.of(panel.holding({str(number): one for number, one in enumerate(blends)}))
    if not losses.testable:
        return 0.0
    trials = max(tried / len(rivals), 1)
    tries = trials * effective_tests(losses.sample[:, [baselines.index(best)]] - losses.sample[:, count:], SIZE)

    def lower_loss(tested: Losses) -> float:
        return float(tries * PairwiseTests(tested).p_ahead[count:, :count].max(axis=1).min())

    chance = lower_loss(losses)
    if losses.shocks:
        signals, tests = cross_signal_p_values(panel, losses.shocks.moves, best, baselines, rivals)
        # A blend must lead here too, but the signal has paid for the tries.
        plain = lower_loss(replace(losses, shocks=None)) / tries
        chance = min(chance, max(trials * tests * signals.min(), plain))
    return float(np.clip(2 * (1 - chance / SIZE), 0, 1))


def _beyond_chance(statistics: Floats, chances: Floats) -> Floats:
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
