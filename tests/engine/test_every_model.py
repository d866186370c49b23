"""The protocol's promises, for the whole default line-up at a small budget."""

from dataclasses import replace

import numpy as np
import pytest

from leaderboard.data.sources.synthetic import simulate
from leaderboard.engine.discovery.lineup import adapters
from leaderboard.engine.walk_forward import walk
from leaderboard.engine.workers.pool import Pool
from leaderboard.engine.workers.scheduler import run_routines
from leaderboard.protocol.task import Budget
from leaderboard.suites.plan import make_plan
from leaderboard.suites.suite import Suite

SUITE = Suite(
    name="small",
    series=[{"name": "prices"}],
    horizons=[1, 4],
    lookbacks=[8, 16],
    split={"test_start": -80, "validation_start": -60, "validation_folds": 2, "refit_every": 40},
)
SERIES = simulate("prices", 480, strength=1.5).series
MODELS = adapters(SUITE, None).models
FIRST_ORIGIN = 400


def walks(series, pool, models=MODELS):
    plan = make_plan(SUITE, [series], Budget(trials=2, seeds=2, steps=8, width=16))
    return {model.name: outcome for model, outcome in run_routines([(m, walk(plan, "cpu")) for m in models], pool)}


def forecasts(outcome):
    return np.array([answers["forecast"] for answers in outcome.answers["test"].values()])


@pytest.fixture(scope="module")
def pool():
    with Pool(2) as pool:
        yield pool


@pytest.fixture(scope="module")
def original(pool):
    return walks(SERIES, pool)


@pytest.mark.parametrize("origin", [FIRST_ORIGIN, 439, 457], ids=["first", "end of a fold", "mid-fold"])
def test_rewriting_later_rows_changes_no_parameter_and_no_earlier_forecast(original, pool, origin):
    noise = np.where(np.arange(len(SERIES)) > origin, np.random.default_rng(0).lognormal(0, 0.3, (5, len(SERIES))), 1)
    close, *others = np.array(list(SERIES.columns.values())) * noise
    rewritten = walks(replace(SERIES, values=close, channels=dict(zip(SERIES.channels, others, strict=True))), pool)
    issued = origin + 1 - FIRST_ORIGIN
    for name, before in original.items():
        assert rewritten[name].study.trials == before.study.trials, name
        assert rewritten[name].study.params == before.study.params, name
        np.testing.assert_array_equal(forecasts(rewritten[name])[:, :issued], forecasts(before)[:, :issued], name)
        if name not in ("zero", "mean"):
            assert not np.array_equal(forecasts(rewritten[name]), forecasts(before)), name


def test_forecasts_depend_on_neither_the_worker_count_nor_the_model_order(original):
    with Pool(1) as pool:
        reordered = walks(SERIES, pool, MODELS[::-1])
    for name, before in original.items():
        np.testing.assert_array_equal(forecasts(reordered[name]), forecasts(before), name)


def test_all_fifteen_forecast_the_same_rows_and_the_tunable_ones_get_the_same_trials(original):
    assert len(original) == 15
    assert {forecasts(outcome).shape[1:] for outcome in original.values()} == {(76, 2)}
    assert sorted(len(outcome.study.trials) for outcome in original.values()) == [0] * 5 + [2] * 10
    assert all("lookback" in outcome.study.trials[0]["drawn"] for outcome in original.values() if outcome.study.trials)


def test_only_stochastic_models_run_under_several_seeds(original):
    assert [len(original[name].seeds) for name in ("zero", "ridge", "lightgbm", "dstnet")] == [1, 1, 2, 2]
    assert not np.array_equal(*forecasts(original["lightgbm"]))


def test_torch_and_lightgbm_never_share_a_worker():
    lanes = {library: {m.lane for m in MODELS if library in m.sources.libraries} for library in ("torch", "lightgbm")}
    assert len(lanes["torch"]) == len(lanes["lightgbm"]) == 1
    assert lanes["torch"] != lanes["lightgbm"]
