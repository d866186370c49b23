"""Chronos, on tiny checkpoints with random weights. Nothing here asks the hub."""

from dataclasses import replace

import numpy as np
import pytest
import torch

pytest.importorskip("chronos")

from chronos.chronos2 import Chronos2CoreConfig, Chronos2Model
from chronos.chronos_bolt import ChronosBoltModelForForecasting
from transformers import T5Config

from leaderboard.audit.conformance import conformance
from leaderboard.data.series import Series
from leaderboard.data.sources.synthetic import simulate
from leaderboard.engine.discovery import registry
from leaderboard.engine.jobs import Job, Proposal
from leaderboard.engine.workers.cache import Cache
from leaderboard.engine.workers.pool import Pool
from leaderboard.engine.workers.scheduler import run_routine
from leaderboard.errors import ModelError
from leaderboard.protocol.adapter import QUANTILE_LEVELS
from leaderboard.protocol.fold import Fold
from leaderboard.protocol.prediction import checked_forecasts
from leaderboard.protocol.task import Task
from leaderboard.suites.preparing import with_season
from leaderboard_adapters.neural import pretrained

SERIES, TASK, ORIGINS = simulate("pretrained", 120).series, Task((1, 3, 10)), np.arange(40, 120)
DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU"))]
LEVELS, OWN_LEVELS = np.array(QUANTILE_LEVELS), [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]


@pytest.fixture(autouse=True)
def one_thread():
    torch.set_num_threads(1)


def saved(folder, family="bolt", seed=0):
    torch.manual_seed(seed)
    sizes = {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 1, "num_heads": 2, "initializer_factor": 1.0}
    own = {"context_length": 128, "input_patch_size": 8, "input_patch_stride": 8, "quantiles": OWN_LEVELS}
    if family == "bolt":
        config = T5Config(**sizes, decoder_start_token_id=0, chronos_pipeline_class="ChronosBoltPipeline")
        config.chronos_config = own | {"prediction_length": 16}
        ChronosBoltModelForForecasting(config).save_pretrained(folder)
    else:
        config = Chronos2CoreConfig(**sizes, chronos_pipeline_class="Chronos2Pipeline")
        config.chronos_config = own | {"output_patch_size": 8, "max_output_patches": 2, "use_reg_token": True}
        Chronos2Model(config).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module", params=["bolt", "2"])
def checkpoint(request, tmp_path_factory):
    return saved(tmp_path_factory.mktemp("checkpoint"), request.param)


def params_of(checkpoint):
    return Proposal(TASK, settings={"checkpoint": checkpoint}).run(pretrained.Chronos).facts["trial"]["params"]


def fitted(checkpoint, task=TASK):
    return pretrained.Chronos().fit(SERIES.cut(0, 41), task, params_of(checkpoint), 0)


def test_its_quantiles_are_the_pipelines_own_less_the_origins_level(checkpoint):
    forecaster, levels = fitted(checkpoint), TASK.levels(SERIES)
    context = torch.tensor(levels[37:101]).float()
    own = np.sort(forecaster.pipeline.predict([context], prediction_length=10)[0].reshape(9, 10).T[[0, 2, 9]])
    quantiles = forecaster.quantiles(SERIES, np.array([100]), LEVELS)[0]
    np.testing.assert_allclose(quantiles[:, 2:-2], own - levels[100], atol=1e-4)
    np.testing.assert_allclose(forecaster.predict(SERIES, np.array([100]))[0], quantiles[:, 6])
    assert (np.diff(quantiles) > 0).all()


@pytest.mark.parametrize("device", DEVICES)
def test_an_origin_gets_the_very_same_answer_alone_and_among_others(checkpoint, device):
    forecaster = fitted(checkpoint, replace(TASK, device=device))
    assert forecaster.pipeline.model.device.type == device
    together = checked_forecasts(forecaster, SERIES, ORIGINS, TASK)["forecast"]
    for some in ([0], [37], [79], [3, 11, 12, 19, 70]):
        origins = ORIGINS[some]
        np.testing.assert_array_equal(forecaster.predict(SERIES.cut(0, origins[-1] + 1), origins), together[some])


def test_small_moves_of_a_large_level_are_not_rounded_away(checkpoint):
    forecaster = fitted(checkpoint, replace(TASK, transform="identity"))
    raised = forecaster.predict(replace(SERIES, values=SERIES.values + 1e9), ORIGINS)
    np.testing.assert_allclose(raised, forecaster.predict(SERIES, ORIGINS), atol=1e-3)


def test_a_flat_series_is_forecast_not_to_move(checkpoint):
    assert not fitted(checkpoint).quantiles(replace(SERIES, values=np.full(120, 7.0)), ORIGINS, LEVELS).any()


def with_covariates(seed=0):
    """`price` is known in advance, and `rain` is not."""
    price, rain = np.random.default_rng(seed).normal(size=(2, 130))
    ahead = {f"price+{horizon}": price[horizon : 120 + horizon] for horizon in TASK.horizons}
    return replace(SERIES, channels={"price": price[:120], "rain": rain[:120], **ahead}), price, rain


def test_chronos_2_gets_the_past_of_each_covariate_and_every_coming_step_of_one_known_in_advance(tmp_path):
    forecaster, levels = fitted(saved(tmp_path, "2")), TASK.levels(SERIES)
    series, price, rain = with_covariates()
    given = {
        "target": levels[37:101] - levels[100],
        "past_covariates": {"price": price[37:101], "rain": rain[37:101]},
        "future_covariates": {"price": price[101:111]},
    }
    own = np.sort(forecaster.pipeline.predict([given], prediction_length=10)[0].reshape(9, 10).T[[0, 2, 9]])
    forecast = forecaster.predict(series.cut(0, 101), np.array([100]))
    np.testing.assert_allclose(forecast[0], own[:, 4], atol=1e-6)
    assert not np.allclose(forecast, forecaster.predict(SERIES, np.array([100])), atol=1e-5)
    checked_forecasts(forecaster, series, np.arange(2, 120), TASK)


def test_bolt_ignores_covariates(tmp_path):
    forecaster = fitted(saved(tmp_path))
    np.testing.assert_array_equal(
        forecaster.predict(with_covariates()[0], ORIGINS), forecaster.predict(SERIES, ORIGINS)
    )


@pytest.mark.parametrize("few_origins", [False, True])
def test_it_sees_a_season_itself_until_a_row_is_missing(checkpoint, few_origins):
    task = replace(TASK, transform="identity", seasons=(7,), long_lookbacks=(14, 28), few_origins=few_origins)
    days = np.delete(np.arange(121), 100)
    values = 100.0 * (days % 7) + np.random.default_rng(0).normal(size=120)
    plain = Series.checked("sales", np.datetime64("2024-01-01") + days, values)
    series = with_season(plain, "week/7", 10)
    params = Proposal(task, settings={"checkpoint": checkpoint}).run(pretrained.Chronos).facts["trial"]["params"]
    assert params["lookback"] >= 512
    seasonal, bare = (pretrained.Chronos().fit(one.cut(0, 81), task, params, 0) for one in (series, plain))
    origins = np.arange(80, 110)
    forecast = checked_forecasts(seasonal, series, origins, task)["forecast"]
    np.testing.assert_array_equal(forecast[:10], bare.predict(plain, origins[:10]))
    assert np.abs(forecast - task.outcomes(series, origins))[10:].mean() < 10


def test_a_worker_loads_a_checkpoint_once(checkpoint):
    assert fitted(checkpoint).pipeline is fitted(checkpoint).pipeline


def test_a_fit_refuses_weights_other_than_those_recorded(tmp_path):
    params = params_of(saved(tmp_path))
    saved(tmp_path, seed=1)
    with pytest.raises(ModelError, match=f"this run needs {params['revision']}"):
        pretrained.Chronos().fit(SERIES, TASK, params, 0)


def test_a_folder_that_is_missing_or_holds_no_checkpoint_is_named(tmp_path):
    with pytest.raises(ModelError, match="absent is no folder"):
        params_of(str(tmp_path / "absent"))
    with pytest.raises(ModelError, match=r"holds no config\.json"):
        params_of(str(tmp_path))


def test_it_conforms(checkpoint):
    with Pool(1) as pool:
        report = conformance(registry.resolve(["chronos"], {"chronos": {"checkpoint": checkpoint}}), pool, "cpu")
    # Random weights have no sense of a change's size.
    assert set(report["check"][~report["passed"]]) <= {"forecasts changes, not levels"}, report.to_string()


def test_changed_weights_are_not_answered_from_the_cache(tmp_path):
    def routine():
        (proposal,) = yield [Proposal(TASK)]
        params = proposal.facts["trial"]["params"]
        (result,) = yield [Job(TASK, params, SERIES, (Fold(0, 101, 100, 120),), 0)]
        return params["revision"], result.arrays["forecast"].tobytes()

    (model,) = registry.resolve(["chronos"], {"chronos": {"checkpoint": str(tmp_path / "weights")}})
    answers = []
    with Pool(1) as pool:
        for seed in (0, 1, 0):
            saved(tmp_path / "weights", seed=seed)
            answers.append(run_routine(model, routine(), pool, Cache(tmp_path / "cache")))
    assert answers[0] == answers[2]
    assert not {*answers[0]} & {*answers[1]}
