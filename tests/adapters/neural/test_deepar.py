from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy import stats

from leaderboard.data.sources.synthetic import simulate
from leaderboard.protocol.adapter import QUANTILE_LEVELS
from leaderboard.protocol.prediction import checked_forecasts
from leaderboard.protocol.task import Task
from leaderboard_adapters.neural.deepar import DeepAR, StudentLSTM

WALK = simulate("deepar", 4000)
SERIES, TASK, ORIGINS = WALK.series, Task((1, 5)), np.arange(3000, 3990)


@pytest.fixture(autouse=True)
def one_thread():
    torch.set_num_threads(1)


def prepared():
    return DeepAR().prepared(SERIES.cut(0, 3001), TASK, DeepAR.defaults, 0)


def test_the_loss_is_the_student_t_likelihood_of_each_change_given_the_earlier_ones():
    network, windows = StudentLSTM(4).double().requires_grad_(False), torch.randn(3, 6, 1).double()
    for row in range(1, 6):
        centre, scale = network.centre_and_scale(network.recurrent(windows[:, :row])[:, -1])
        expected = -stats.t.logpdf(windows[:, row, 0], network.degrees().item(), centre, scale)
        np.testing.assert_allclose(network(windows)[:, row - 1], expected)


def test_a_path_feeds_each_draw_back_as_if_it_had_been_observed():
    network = StudentLSTM(4).double().requires_grad_(False)
    windows, shocks = torch.randn(2, 6, 1).double(), torch.randn(3, 4).double()
    for window, paths in zip(windows, network.paths(windows, shocks), strict=True):
        whole = torch.cat([window.expand(3, -1, -1), paths[..., None]], dim=1)
        centre, scale = network.centre_and_scale(network.recurrent(whole)[:, 5:-1])
        torch.testing.assert_close((paths - centre) / scale, shocks)


def test_the_changes_that_stop_the_training_are_not_among_those_that_it_learns():
    member, _ = prepared()
    assert member.training[-1] <= member.stopping[0] - max(TASK.horizons)
    assert member.stopping[-1] == 3000


def test_untrained_it_is_near_persistence():
    assert np.abs(prepared()[1].predict(SERIES, ORIGINS[:50])).mean() < 0.1 * np.abs(TASK.labels(SERIES)).mean()


def test_its_intervals_cover_their_share_and_widen_with_the_volatility():
    forecaster = DeepAR().fit(SERIES.cut(0, 3001), TASK, DeepAR.defaults, 0)
    columns, actual = checked_forecasts(forecaster, SERIES, ORIGINS, TASK), TASK.labels(SERIES)[ORIGINS]
    for low, high, share in ("q0.1", "q0.9", 0.8), ("q0.025", "q0.975", 0.95):
        covered = (columns[low] <= actual) & (actual <= columns[high])
        np.testing.assert_allclose(covered.mean(axis=0), share, atol=0.05)
    widths = (columns["q0.9"] - columns["q0.1"])[:, 0]
    assert np.corrcoef(widths, np.sqrt(WALK.noise_variance[ORIGINS + 1]))[0, 1] > 0.5


def test_quantiles_are_never_answered_from_a_pass_over_other_rows():
    forecaster, levels = prepared()[1], np.array([0.1, 0.9])
    other = replace(SERIES, values=SERIES.values[::-1])
    forecaster.predict(SERIES, ORIGINS[:3])
    expected = prepared()[1].quantiles(other, ORIGINS[:3], np.array(QUANTILE_LEVELS))
    np.testing.assert_array_equal(forecaster.quantiles(other, ORIGINS[:3], np.array(QUANTILE_LEVELS)), expected)
    assert forecaster.quantiles(SERIES, ORIGINS[:3], levels).shape == (3, 2, 2)
