from dataclasses import replace

import numpy as np
import pytest
import torch
from neuralforecast import models

from leaderboard.data.sources.synthetic import simulate
from leaderboard.engine.jobs import Job, Proposal
from leaderboard.errors import LookAheadError, ModelError
from leaderboard.protocol.fold import Fold
from leaderboard.protocol.task import Task
from leaderboard_adapters.bridges.nixtla_bridge import UNUSABLE, NeuralForecast

SERIES = simulate("bridge", 170, strength=1).series
TASK, FOLD = Task((1, 3, 5), lookbacks=(15,), max_steps=2, max_width=16), Fold(0, 151, 150, 170)
USABLE = sorted({*models.__all__} - {*UNUSABLE, "xLSTM"})  # which needs a further package


@pytest.fixture(autouse=True)
def one_thread():
    torch.set_num_threads(1)


def proposed(adapter, **settings):
    return Proposal(TASK, settings=settings).run(adapter).facts


def forecasts(adapter, **settings):
    """Through the look-ahead check, as in a run."""
    params = proposed(adapter, batch_size=8, **settings)["trial"]["params"]
    return Job(TASK, params, SERIES, (FOLD,), 0).run(adapter).arrays["forecast"]


@pytest.mark.parametrize("name", USABLE)
def test_every_model_starts_near_persistence_repeats_itself_and_leaves_no_trace(name, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    forecast = forecasts(NeuralForecast.of(name))
    assert 0 < np.abs(forecast).mean() < 0.15 * np.abs(TASK.labels(SERIES)).mean()
    np.testing.assert_array_equal(forecasts(NeuralForecast.of(name)), forecast)
    assert not list(tmp_path.iterdir())
    assert capfd.readouterr() == ("", "")


def test_a_model_that_mixes_a_batch_would_leak_if_it_were_given_one():
    batched = type("Batched", (NeuralForecast.of("StemGNN"),), {"windows_at_once": 512})
    with pytest.raises(LookAheadError):
        forecasts(batched)


def test_a_model_that_steps_learns_a_planted_signal():
    planted, task, origins = simulate("planted", 3000, 0.4), Task((1, 5)), np.arange(2300, 2990)
    adapter = NeuralForecast.of("DeepAR")
    forecaster = adapter().fit(planted.series.cut(0, 2301), task, {**adapter.defaults, "width": 32}, 0)
    loss, of_zero = task.total_losses(planted.series, origins, forecaster.predict(planted.series, origins)).sum(axis=1)
    best = task.total_losses(planted.series, origins, planted.best_forecast(task.horizons)[origins])[0].sum()
    assert of_zero - loss > (of_zero - best) / 2


def test_a_fit_among_others_is_the_fit_alone_for_a_model_that_cannot_be_stacked():
    adapter, past = NeuralForecast.of("SOFTS"), SERIES.cut(0, 151)
    params = proposed(adapter)["trial"]["params"]
    among = adapter().fit_many([past, past], replace(TASK, device="cuda"), params, [1, 0])[1]
    alone = adapter().fit(past, TASK, params, 0)
    np.testing.assert_array_equal(among.predict(SERIES, FOLD.origins), alone.predict(SERIES, FOLD.origins))


def test_a_suites_arguments_reach_the_constructor_and_win_over_the_width():
    adapter = NeuralForecast.of("TiDE")
    facts = proposed(adapter, hidden_size=24, num_encoder_layers={"choices": [2]})
    built = adapter().network(TASK, facts["trial"]["params"], 1).model.hparams
    assert (built.hidden_size, built.num_encoder_layers, built.temporal_decoder_dim) == (24, 2, 16)
    assert facts["about"]["arguments"]["hidden_size"] == 24


@pytest.mark.parametrize(("asked", "steps"), [(1, 1), (1000, TASK.max_steps)])
def test_max_steps_may_lower_the_budgets_cap_but_not_raise_it(asked, steps):
    assert proposed(NeuralForecast.of("MLP"), max_steps=asked)["about"]["steps"] == steps


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("NHits", {}, "did you mean 'NHITS'"),
        ("AutoNHITS", {}, "did you mean 'NHITS'"),
        ("HINT", {}, "hierarchy"),
        ("MLP", {"hiden_size": 8}, "did you mean 'hidden_size'"),
        ("MLP", {"input_size": 8}, "Set lookback instead"),
        ("MLP", {"random_seed": 8}, "random_seed cannot be set"),
        ("MLP", {"scaler_type": "robust"}, "scaler_type cannot be set"),
        ("NLinear", {"width": 8}, "NLinear has no parameter 'width'"),
    ],
)
def test_a_wrong_name_or_parameter_is_refused_before_any_fit(name, settings, message):
    with pytest.raises(ModelError, match=message):
        proposed(NeuralForecast.of(name), **settings)
