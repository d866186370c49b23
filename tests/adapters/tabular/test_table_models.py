from copy import deepcopy
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pytest
from sklearn.linear_model import Ridge as ReferenceRidge

from leaderboard.data.series import Series
from leaderboard.data.sources.synthetic import simulate
from leaderboard.engine.discovery.registry import registered, resolve
from leaderboard.features.pooling import running_scale, shares, unit_changes
from leaderboard.features.scaling import ema_normalised
from leaderboard.features.tabular import table_features, wide_features
from leaderboard.protocol.prediction import checked_forecasts
from leaderboard.protocol.task import Task
from leaderboard_adapters.tabular.boosting import PooledLightGBM
from leaderboard_adapters.tabular.feature_ridge import PCARidge, RecursiveRidge
from leaderboard_adapters.tabular.ridge import PooledRidge
from leaderboard_adapters.tabular.trees import best_round

TASK = Task((1, 4), "identity", max_steps=40)
SERIES, *OTHERS = (simulate(f"table-{number}", 900, strength=1).series for number in range(3))
POOLED = [PooledRidge, PooledLightGBM]
needs_xgboost = pytest.mark.skipif(not find_spec("xgboost"), reason="the xgboost extra is not installed")


def in_another_unit(series, unit):
    prices = {label: unit * column if label != "volume" else column for label, column in series.channels.items()}
    return replace(series, values=unit * series.values, channels=prices)


def test_recursive_ridge_is_a_ridge_refitted_on_the_labels_that_have_matured_by_each_origin():
    params, origins = {"lookback": 8, "penalty": 0.1, "half_life": 50}, np.array([899, 299, 300, 555, 556, 700])
    inputs = ema_normalised(table_features(SERIES, "identity", 8).astype(float), 50)
    scale = running_scale(SERIES, TASK)

    def refitted(origin, horizon):
        rows = np.arange(40 + 8, origin - horizon + 1)
        labels = (SERIES.values[rows + horizon] - SERIES.values[rows]) / scale[rows]
        return ReferenceRidge(alpha=0.1 * len(rows)).fit(inputs[rows], labels).predict(inputs)[origin] * scale[origin]

    forecasts = RecursiveRidge().fit(SERIES.cut(40, 300), TASK, params, 0).predict(SERIES, origins)
    np.testing.assert_allclose(forecasts, [[refitted(t, h) for h in TASK.horizons] for t in origins], atol=1e-9)


def test_pca_ridge_shrinks_the_leading_components_of_the_training_rows():
    table, labels = wide_features(SERIES, "identity", 16).astype(float), TASK.labels(SERIES.cut(0, 600))[16:]
    scores = ((table - table[16:596].mean(axis=0)) / table[16:596].std(axis=0)).clip(-10, 10)
    centred = scores - scores[16:596].mean(axis=0)
    _, sizes, axes = np.linalg.svd(centred[16:596], full_matrices=False)
    parts = centred @ axes[:3].T
    expected = parts[600:] @ (parts[16:596].T @ labels / (sizes[:3, None] ** 2 + 580 * 2)) + labels.mean(axis=0)
    fitted = PCARidge().fit(SERIES.cut(0, 600), TASK, {"lookback": 16, "penalty": 2, "components": 3}, 0)
    np.testing.assert_allclose(fitted.predict(SERIES, np.arange(600, 900)), expected, atol=1e-4)


@pytest.mark.parametrize("adapter", [PCARidge, RecursiveRidge])
def test_a_covariate_with_gaps_is_used(adapter):
    task, hint = Task((1, 4)), np.append(np.diff(np.log(SERIES.values)), 0)
    hint[:100] = hint[::9] = np.nan
    series, origins = replace(SERIES, channels={"hint": hint}), np.arange(699, 890)
    fitted = adapter().fit(series.cut(0, 700), task, {**adapter.defaults, "penalty": 1e-3, "components": 99}, 0)
    loss, zero = task.total_losses(series, origins, checked_forecasts(fitted, series, origins, task)["forecast"])
    assert loss[0] < 0.5 * zero[0]


def test_pooled_ridge_is_one_ridge_on_the_windows_of_all_series():
    def windows(series, rows):
        changes = unit_changes(series, TASK)
        return [changes[row - 7 : row + 1] for row in rows]

    pasts, origins = [OTHERS[0], OTHERS[1].cut(0, 200)], np.arange(800, 900)
    labels = np.vstack([share.labels[8:] for share in shares(pasts, TASK, 8)])
    inputs = np.vstack([windows(past, range(8, len(past) - 4)) for past in pasts])
    expected = ReferenceRidge(alpha=0.5 * len(labels)).fit(inputs, labels).predict(windows(SERIES, origins))
    forecasts = PooledRidge().fit_pooled(pasts, TASK, {"lookback": 8, "penalty": 0.5}, 0).predict(SERIES, origins)
    np.testing.assert_allclose(forecasts, expected * running_scale(SERIES, TASK)[origins, None])


@pytest.mark.parametrize("adapter", POOLED)
def test_a_pooled_fit_serves_an_unseen_series_whatever_the_units_and_channels(adapter):
    origins, bare = np.arange(300, 890), replace(OTHERS[1], channels={})
    fitted = adapter().fit_pooled([OTHERS[0], bare], TASK, adapter.defaults, 0)
    forecasts = checked_forecasts(fitted, SERIES, origins, TASK)["forecast"]
    mixed = [in_another_unit(OTHERS[0], 2.0**30), SERIES.cut(0, 3), bare]
    refitted = deepcopy(adapter().fit_pooled(mixed, TASK, adapter.defaults, 0))
    np.testing.assert_allclose(refitted.predict(in_another_unit(SERIES, 2.0**-30), origins) * 2.0**30, forecasts)
    for forecast in (forecasts, fitted.predict(replace(SERIES, channels={}), origins)):
        loss, zero = TASK.total_losses(SERIES, origins, forecast)
        assert loss[1] < 0.85 * zero[1]


@pytest.mark.parametrize("adapter", POOLED)
def test_a_pooled_fit_forecasts_no_change_for_a_series_that_has_never_moved(adapter):
    fitted = adapter().fit_pooled(OTHERS, TASK, adapter.defaults, 0)
    assert not fitted.predict(replace(SERIES, values=np.full(900, 3.0)), np.arange(900)).any()


def test_boosting_stops_after_its_patience_and_keeps_the_best_round():
    checks = iter([(5 * (n + 1), np.array([error])) for n, error in enumerate([3, 1, 2, 2, 0])])
    assert best_round(checks, np.zeros(1), TASK, {"patience": 2}) == 10
    assert next(checks)[0] == 25


@needs_xgboost
def test_each_boosting_library_loads_without_the_other():
    for model, other in zip(resolve(["lightgbm", "xgboost"]), ("xgboost", "lightgbm"), strict=True):
        libraries = " ".join(model.sources.libraries)
        assert model.name in libraries
        assert other not in libraries


def test_statsmodels_counts_in_the_cache_keys_of_what_it_computes():
    for model in resolve(["arima", "ets", "theta", "mstl", "sktime:AutoETS"]):
        assert {"statsmodels", "sktime" if ":" in model.name else "statsforecast"} <= model.sources.libraries.keys()


@pytest.mark.parametrize("name", ["lightgbm", "xgboost"])
@pytest.mark.parametrize(("loss", "centre"), [("absolute", 0.0), ("squared", 0.25)])
def test_trees_learn_the_median_or_the_mean_as_the_suites_loss_asks(name, loss, centre):
    steps = np.random.default_rng(0).random(3000) < 0.25
    series = Series.checked("rises", np.datetime64("2010-01-01") + np.arange(3000), steps.cumsum())
    adapter = registered()[name].load()()
    fitted = adapter.fit(series, Task((1,), "identity", loss), adapter.defaults, 0)
    assert fitted.predict(series, np.arange(2000, 3000)).mean() == pytest.approx(centre, abs=0.03)
