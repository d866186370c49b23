import numpy as np
import pytest
import torch
from torch.nn import functional

from leaderboard.data.sources.synthetic import simulate
from leaderboard.errors import ModelError
from leaderboard.protocol.task import Task
from leaderboard_adapters.neural import dstnet, nixtla, sequence, tcn, wavefuse
from leaderboard_adapters.neural.deepar import DeepAR
from leaderboard_adapters.neural.fusion import PUBLISHED
from leaderboard_adapters.neural.renewal import log_renewal_ratio
from leaderboard_adapters.neural.sequence import PooledGRU

SERIES = simulate("networks", 500, strength=1).series
TASK, ORIGINS = Task((1, 3, 5), max_steps=10), np.arange(400, 500)
PARAMS = {"lookback": 20, "width": 16, "learning_rate": 1e-2}
DEFAULT = [nixtla.NBeats, nixtla.PatchTST, nixtla.ITransformer, tcn.DualTCN, wavefuse.WaVeFuse, dstnet.DSTNet]
FURTHER = [sequence.PlainLSTM, sequence.PlainGRU, sequence.ConvLSTM, sequence.WaveletRNN, sequence.Transformer]
FURTHER += [nixtla.DLinear]


@pytest.fixture(autouse=True)
def one_thread():
    torch.set_num_threads(1)


def fitted(adapter, params=PARAMS):
    return adapter().fit(SERIES.cut(0, 401), TASK, params, 0)


def test_wavefuse_at_the_published_sizes_has_the_published_number_of_parameters():
    network = wavefuse.Published().network(Task((1,)), PUBLISHED, 229)
    assert sum(parameter.numel() for parameter in network.parameters()) == 153_396


@pytest.mark.parametrize("length", [1, 13, 32])
def test_the_halving_tcn_gives_the_last_position_of_a_dilated_causal_one(length):
    network, windows = tcn.LastPositionTCN(length, 2, 6).double(), torch.randn(4, length, 2).double()
    state = network.embed(functional.pad(windows, (0, 0, 40, 0))).transpose(1, 2)
    for depth, (convolution, shortcut) in enumerate(zip(network.filters, network.shortcuts, strict=True)):
        past = functional.pad(state, (2**depth, 0))
        skipped, filtered = (
            functional.conv1d(past, layer.weight.view(6, 2, 6).transpose(1, 2), layer.bias, dilation=2**depth)
            for layer in (shortcut, convolution)
        )
        state = skipped + filtered.relu()
    torch.testing.assert_close(network(windows), state[..., -1])


@pytest.mark.parametrize("adapter", DEFAULT + FURTHER)
@pytest.mark.parametrize("lookback", [20, 128])
def test_an_untrained_network_is_near_persistence(adapter, lookback):
    _, untrained = adapter().prepared(SERIES.cut(0, 401), TASK, {**PARAMS, "lookback": lookback}, 0)
    untrained.network.eval()
    assert np.abs(untrained.predict(SERIES, ORIGINS)).mean() < 0.1 * np.abs(TASK.labels(SERIES)).mean()


@pytest.mark.parametrize(
    ("whole", "ablations"),
    [
        (wavefuse.WaVeFuse, ["Published", "Offline", "NoDenoise", "NoCWT", "EqualGate", "MLPDecoder"]),
        (dstnet.DSTNet, ["Published", "Static", "EqualGate", "NoBurnIn", "Joint"]),
    ],
)
def test_every_ablation_is_a_different_model(whole, ablations):
    module = wavefuse if whole is wavefuse.WaVeFuse else dstnet
    forecasts = [fitted(adapter).predict(SERIES, ORIGINS) for adapter in [whole, *(vars(module)[n] for n in ablations)]]
    assert len({forecast.tobytes() for forecast in forecasts}) == len(forecasts)


def test_wavefuse_has_one_gate_and_dstnet_one_for_each_horizon():
    shared, own, equal = (
        fitted(adapter).details(SERIES, ORIGINS)["gate"]
        for adapter in (wavefuse.WaVeFuse, dstnet.DSTNet, dstnet.EqualGate)
    )
    assert not np.ptp(shared, axis=1).any()
    assert np.ptp(own, axis=1).all()
    assert ((own > 0) & (own < 1)).all()
    assert (equal == 0.5).all()


def test_a_sliding_fit_reads_running_totals_from_its_own_first_row():
    forecaster = wavefuse.Published().fit(SERIES.cut(60, 401), TASK, PARAMS, 0)
    np.testing.assert_array_equal(
        forecaster.predict(SERIES, ORIGINS), forecaster.predict(SERIES.cut(60, 500), ORIGINS - 60)
    )


def test_the_renewal_ratio_compares_two_weeks_that_ended_a_week_ago():
    counts = SERIES.values * 1000
    ratio = log_renewal_ratio(counts)
    assert np.isnan(ratio[:20]).all()
    for row in (20, 300):
        expected = sum(counts[row - 7 - k] for k in range(7)) / sum(counts[row - 7 - k] for k in range(7, 14))
        assert np.exp(ratio[row]) == pytest.approx(expected)


@pytest.mark.parametrize("adapter", [*FURTHER, DeepAR, PooledGRU])
def test_a_further_network_recovers_half_of_a_planted_signal(adapter):
    planted, task, origins = simulate("planted", 3000, 0.4), Task((1, 5)), np.arange(2300, 2990)
    forecaster = adapter().fit(planted.series.cut(0, 2301), task, adapter.defaults, 0)
    gains = [
        np.diff(task.total_losses(planted.series, origins, forecast).sum(axis=1)).item()
        for forecast in (forecaster.predict(planted.series, origins), planted.best_forecast(task.horizons)[origins])
    ]
    assert gains[0] > gains[1] / 2 > 0


def test_haar_bands_add_up_to_their_row_and_read_no_later_one():
    changes = TASK.changes(SERIES)
    bands = sequence.haar_bands(changes)
    np.testing.assert_allclose(bands.sum(axis=1), changes, atol=1e-15)
    np.testing.assert_array_equal(sequence.haar_bands(changes[:100]), bands[:100])
    assert bands[99, 0] == pytest.approx((changes[99] - changes[98]) / 2)
    assert bands[99, -1] == pytest.approx(changes[84:100].mean())


def test_a_suite_may_set_the_batch_size_and_the_patience():
    recipe = sequence.PlainLSTM().recipe(TASK, {**PARAMS, "batch_size": 5, "patience": 2})
    assert (recipe.batch_size, recipe.patience) == (5, 2)
    assert set(sequence.WaveletRNN.settable) == {"batch_size", "patience"} < set(sequence.PlainLSTM.settable)


@pytest.mark.parametrize("setting", [{"batch_size": 0}, {"patience": "long"}, {"lookback": 2.5}, {"width": -1}])
def test_a_size_that_is_no_count_is_refused_by_name(setting):
    with pytest.raises(ModelError, match=f"{next(iter(setting))} must be a whole number"):
        fitted(sequence.PlainLSTM, PARAMS | setting)
