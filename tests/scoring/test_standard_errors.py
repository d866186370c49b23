import numpy as np
import pytest
from arch.bootstrap import CircularBlockBootstrap
from scipy import fft, signal, stats
from statsmodels.stats.sandwich_covariance import S_hac_simple

from leaderboard.scoring.standard_errors import LongRunVariance

START = np.datetime64("2010-01-01")


def long_run(count, horizon):
    days = START + np.arange(count)
    return LongRunVariance([days], [days + horizon])


@pytest.mark.parametrize(
    ("count", "horizon", "outcomes", "degrees"),
    [(240, 1, 240, 15), (240, 10, 24, 8), (1000, 10, 100, 32), (6313, 128, 49, 16), (40, 10, 4, 1), (1, 5, 1, 0)],
)
def test_overlap_reduces_the_outcomes_and_the_degrees_of_freedom(count, horizon, outcomes, degrees):
    made = long_run(count, horizon)
    assert (made.outcomes, made.degrees, made.testable) == (outcomes, degrees, degrees >= 3)


def test_under_lasting_dependence_the_error_is_that_of_the_cosine_transform():
    values = signal.lfilter([1], [1, -0.8], np.random.default_rng(0).normal(size=240))
    slow = fft.dct(values, norm="ortho")[1:16]
    assert long_run(240, 1).error(values[:, None] / 240) == pytest.approx(np.sqrt(np.mean(slow**2) / 240))


def test_without_slow_waves_the_error_is_held_up_by_newey_and_wests():
    count, horizon = 2000, 5
    values = np.sin(np.arange(count) / 3)
    bartlett = S_hac_simple(values - values.mean(), nlags=horizon - 1)[0, 0] / count**2
    kept = sum((1 - abs(lag) / horizon) ** 2 for lag in range(-horizon, horizon)) / horizon
    assert long_run(count, horizon).error(values[:, None] / count) == pytest.approx(np.sqrt(bartlett / kept), rel=0.01)


def test_the_error_of_a_gap_is_the_error_of_the_difference():
    made, terms = long_run(300, 5), np.random.default_rng(0).normal(size=(300, 3))
    assert made.gap_error(terms)[0, 1:] == pytest.approx(made.error(terms[:, :1] - terms[:, 1:]))


def test_the_draws_are_those_of_archs_circular_block_bootstrap():
    values = np.convolve(np.random.default_rng(0).standard_t(5, 249), np.ones(10), "valid")
    theirs = CircularBlockBootstrap(30, values, seed=0).apply(np.mean, 2000)[:, 0] - values.mean()
    assert stats.ks_2samp(long_run(240, 10).draws(values[:, None] / 240)[:, 0], theirs).pvalue > 0.05


def test_a_copy_of_a_series_adds_no_evidence():
    days, values = START + np.arange(300), np.random.default_rng(0).normal(size=(300, 1))
    one, two = long_run(300, 5), LongRunVariance([days, days], [days + 5, days + 5])
    assert two.margin(two.terms([values, values]) / 2) == pytest.approx(one.margin(one.terms([values])))
    assert two.outcomes == one.outcomes


def test_a_short_series_beside_a_long_one_keeps_both_the_size_and_the_power_of_a_test():
    long, random = START + np.arange(2000), np.random.default_rng(0)
    made = LongRunVariance([long, long[-100:]], [long + 1, long[-100:] + 1])
    noise = [random.normal(size=(2000, 1000)), random.normal(size=(100, 1000))]

    def found(mean):
        terms = made.terms([mean + values for values in noise])
        return np.mean(np.abs(terms.sum(axis=0)) > made.critical(0.025) * made.error(terms))

    assert found(0) < 0.06
    assert found(0.25) > 0.95
