"""The training loop, alone and stacked. The stacked path runs on the CPU too, and on a GPU where there is one."""

import copy
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn

from leaderboard.data.sources.synthetic import simulate
from leaderboard.engine.discovery.registry import registered
from leaderboard.protocol.loss import LOSSES
from leaderboard.protocol.task import Task
from leaderboard_adapters.bridges.nixtla_bridge import STACKABLE, NeuralForecast
from leaderboard_adapters.neural.deepar import DeepAR
from leaderboard_adapters.neural.dstnet import DSTNet
from leaderboard_adapters.neural.layers import OwnDropout
from leaderboard_adapters.neural.nixtla import DLinear, ITransformer, NBeats, PatchTST
from leaderboard_adapters.neural.renewal import RenewalGRU
from leaderboard_adapters.neural.sequence import ConvLSTM, PlainGRU, PlainLSTM, PooledGRU, Transformer, WaveletRNN
from leaderboard_adapters.neural.tcn import DualTCN
from leaderboard_adapters.neural.training import Member, Recipe, train
from leaderboard_adapters.neural.wavefuse import WaVeFuse

DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU"))]
RECIPE = Recipe(8, 24, 16, 1e-2, LOSSES["squared"].function, LOSSES["absolute"].function, "cpu", patience=2)
NETWORKS = [NBeats, PatchTST, ITransformer, DualTCN, WaVeFuse, DSTNet, RenewalGRU, DLinear]
NETWORKS += [PlainLSTM, PlainGRU, ConvLSTM, WaveletRNN, Transformer, DeepAR, PooledGRU]


@pytest.fixture(autouse=True)
def one_thread():
    torch.set_num_threads(1)


def members_of(adapter, **sizes):
    """Three fits of unequal length in float64, where rounding cannot hide a small dependence."""
    params = {"lookback": RECIPE.lookback} | sizes
    pasts = [simulate(f"member-{rows}", rows, strength=2).series for rows in (420, 300, 500)]
    if adapter is PooledGRU:
        pasts = [pasts[:1], pasts[1:], pasts]
    prepared = adapter().prepared_pool if adapter is PooledGRU else adapter().prepared
    members = [prepared(past, Task((1, 3)), params, seed)[0] for seed, past in enumerate(pasts)]
    for member in members:
        member.network.double()
    return members


def outputs_after_training(members, device, **changes):
    members = copy.deepcopy(members)
    train(members, replace(RECIPE, device=device, **changes))
    with torch.no_grad():
        return [
            member.network(torch.from_numpy(member.inputs[-40:]).double().unflatten(0, (5, 8))).numpy()
            for member in members
        ]


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("adapter", NETWORKS)
def test_a_member_learns_in_a_stack_what_it_learns_alone_on_the_cpu(adapter, device):
    assert_a_stack_changes_nothing(members_of(adapter, width=8), device)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("name", STACKABLE)
def test_a_bridged_network_that_is_stacked_learns_what_it_learns_alone(name, device):
    adapter = NeuralForecast.of(name)
    sizes = {"width": 16} if adapter().widths(Task((1,))) else {}
    assert_a_stack_changes_nothing(members_of(adapter, **sizes)[:2], device, steps=4)


def assert_a_stack_changes_nothing(members, device, **changes):
    for member, stacked in zip(members, outputs_after_training(members, device, **changes), strict=True):
        np.testing.assert_allclose(stacked, outputs_after_training([member], "cpu", **changes)[0], atol=1e-6)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("adapter", [PatchTST, WaVeFuse, Transformer, DeepAR])
def test_no_member_sees_the_rows_of_another(adapter, device):
    members = members_of(adapter, width=8)
    poisoned = [replace(member, inputs=member.inputs * np.nan, labels=member.labels * np.nan) for member in members]
    among_poisoned = outputs_after_training([poisoned[0], members[1], poisoned[2]], device)
    np.testing.assert_array_equal(among_poisoned[1], outputs_after_training(members, device)[1])


def linear_member(tail_sign):
    """The label is the window's last input, times `tail_sign` in the tail."""
    inputs = np.random.default_rng(0).normal(size=(400, 1)).astype(np.float32)
    labels = inputs * np.where(np.arange(400) < 300, 1, tail_sign)[:, None].astype(np.float32)
    network = nn.Sequential(nn.Flatten(), nn.Linear(8, 1))
    for parameter in network.parameters():
        nn.init.zeros_(parameter)
    return Member(network, inputs, labels, np.arange(7, 300), np.arange(300, 400), seed=0)


@pytest.mark.parametrize("device", DEVICES)
def test_each_member_keeps_the_weights_that_did_best_on_its_own_tail(device):
    helped, misled = linear_member(+1), linear_member(-1)
    train([helped, misled], replace(RECIPE, steps=200, learning_rate=0.03, device=device))
    np.testing.assert_allclose(helped.network[1].weight.detach(), [[0] * 7 + [1]], atol=0.02)
    assert not misled.network[1].weight.any()


def test_dropout_drops_its_share_with_a_new_mask_each_time_and_only_in_training():
    torch.manual_seed(0)
    dropout, ones = OwnDropout(0.4), torch.ones(100, 200)
    first, second = dropout(ones), dropout(ones)
    assert (first == 0).float().mean() == pytest.approx(0.4, abs=0.01)
    assert first.mean() == pytest.approx(1, abs=0.02)
    assert ((first == 0) & (second == 0)).float().mean() == pytest.approx(0.16, abs=0.02)
    assert torch.equal(dropout.eval()(ones), ones)


@pytest.mark.parametrize(("loss", "penalty"), [("absolute", 3.0), ("squared", 9.0)])
def test_networks_train_on_the_suites_loss_unless_they_are_named_for_a_paper(loss, penalty):
    def of(name, **settings):
        adapter = registered()[name].load()()
        return float(
            adapter.recipe(Task((1,), loss=loss), adapter.defaults | settings).training_loss(*torch.tensor([1.0, 4.0]))
        )

    assert {of(name) for name in ("tcn-raw", "tcn-dual", "wavefuse", "dstnet", "dstnet-static", "nbeats")} == {penalty}
    assert of("wavefuse-published") == of("dstnet-published") == of("dstnet", huber=True) == 2.5
