from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sktime.forecasting.base import BaseForecaster

from leaderboard.data.sources.synthetic import simulate
from leaderboard.errors import ModelError
from leaderboard.features.tabular import table_features
from leaderboard.protocol.parameter_checks import SettingError
from leaderboard.protocol.task import Task
from leaderboard_adapters.bridges.sklearn_bridge import SklearnBridge
from leaderboard_adapters.bridges.sktime_bridge import UPDATING, SktimeBridge, forecaster_class
from leaderboard_adapters.quiet import quiet

TASK = Task((1, 3))
SERIES = simulate("bridged", 260, strength=1).series
LEVELS, PAST, ORIGINS = np.log(SERIES.values), SERIES.cut(20, 200), np.array([240, 199, 200, 201, 259, 240])
REDUCTION = {"estimator": "sklearn:Ridge", "estimator__alpha": 1e-4, "window_length": 4}
SETTINGS = {
    "AutoREG": {"lags": 3, "trend": "ct"},
    "SARIMAX": {"order": [1, 1, 0]},
    "StatsModelsARIMA": {"order": [1, 1, 1]},
    "UnobservedComponents": {"level": "local linear trend"},
}


def sktime(name, params=None, past=PAST):
    return SktimeBridge.of(name)().fit(past, TASK, params or {}, 0)


def custom(kind, params=None, seed=0):
    return type("Custom", (SktimeBridge,), {"estimator_class": kind})().fit(PAST, TASK, params or {}, seed)


def frozen_path(name, fitted, levels):
    """The next three levels from a forecaster's fitted parts alone, without its `update`."""
    if name in SETTINGS:
        return np.asarray(fitted._fitted_forecaster.apply(levels).forecast(3))
    window, path = list(levels[-4:]), []
    if name.startswith("Multioutput"):
        return fitted.estimator_.predict([window])[0]
    for step in range(3):
        regressor = fitted.estimator_ if name.startswith("Recursive") else fitted.estimators_[step]
        inputs = {"Rec": (window + path)[-4:], "DirR": window + path}.get(name[: 3 + name.startswith("Dir")], window)
        path.append(np.ravel(regressor.predict([inputs[::-1] if "Reduction" in name else inputs]))[0])
    return np.array(path)


@pytest.mark.parametrize("name", UPDATING)
def test_an_updated_forecaster_keeps_its_parameters_and_reads_the_rows_up_to_each_origin(name):
    walker = sktime(name, SETTINGS.get(name, REDUCTION))
    with quiet():
        expected = [frozen_path(name, walker.fitted, LEVELS[20 : t + 1])[[0, 2]] - LEVELS[t] for t in ORIGINS]
    np.testing.assert_allclose(walker.predict(SERIES, ORIGINS), expected, atol=1e-9)
    np.testing.assert_allclose(walker.predict(SERIES.cut(0, 241), ORIGINS[:1]), expected[:1], atol=1e-9)


@pytest.mark.parametrize("name", ["ThetaForecaster", "AutoETS", "TrendForecaster", "STLForecaster"])
def test_any_other_forecaster_is_fitted_on_the_rows_up_to_each_origin(name):
    with quiet():
        paths = [forecaster_class(name)().fit(pd.Series(LEVELS[20 : t + 1]), fh=[1, 3]).predict() for t in ORIGINS]
    np.testing.assert_allclose(sktime(name).predict(SERIES, ORIGINS), np.array(paths) - LEVELS[ORIGINS, None])


def test_a_forecaster_can_read_the_latest_changes_in_place_of_all_levels():
    walker = sktime("NaiveForecaster", {"strategy": "mean", "differenced": True, "max_rows": 10})
    expected = np.outer((LEVELS[ORIGINS] - LEVELS[ORIGINS - 10]) / 10, TASK.horizons)
    np.testing.assert_allclose(walker.predict(SERIES, ORIGINS), expected)


def test_theta_without_a_season_takes_prices_under_one():
    small = replace(SERIES, values=SERIES.values / 1e4)
    forecasts = sktime("ThetaForecaster", past=small.cut(20, 200)).predict(small, ORIGINS)
    np.testing.assert_allclose(forecasts, sktime("ThetaForecaster").predict(SERIES, ORIGINS), atol=1e-4)


class Unruly(BaseForecaster):
    """Prints, writes a file, draws from the global generator, and gives NaN after `fails_after` rows."""

    def __init__(self, fails_after=1000):
        self.fails_after = fails_after
        super().__init__()

    def _fit(self, y, X, fh):
        assert X is None
        print("epoch 1")
        y.to_csv("log.csv")
        self.guess_ = np.nan if len(y) > self.fails_after else np.random.random()  # noqa: NPY002
        return self

    def _predict(self, fh, X):
        assert X is None
        return pd.Series(self.guess_, fh.to_absolute_index(self.cutoff))


def test_an_unruly_forecaster_leaves_no_trace_sees_no_covariate_and_is_the_same_alone(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    series = replace(SERIES, channels={"tomorrow": np.roll(SERIES.values, -1)})
    together = custom(Unruly).predict(series, ORIGINS)
    np.testing.assert_array_equal(custom(Unruly).predict(series, ORIGINS[:1]), together[:1])
    assert not np.array_equal(custom(Unruly, seed=1).predict(series, ORIGINS), together)
    assert not list(tmp_path.iterdir())
    assert capfd.readouterr() == ("", "")


def test_a_failed_forecast_is_an_error_that_names_its_origin():
    with pytest.raises(ModelError, match=f"no finite forecast at {SERIES.when(240)}"):
        custom(Unruly, {"fails_after": 200}).predict(SERIES, ORIGINS)


@pytest.mark.parametrize("name", ["Ridge", "BayesianRidge"], ids=["all horizons at once", "one at a time"])
def test_a_regressor_is_fitted_to_standardised_features_and_labels(name):
    table, labels = table_features(SERIES, "log", 8).astype(float), TASK.labels(SERIES.cut(0, 200))[8:]
    scores, scale = (table - table[8:197].mean(axis=0)) / table[8:197].std(axis=0), (labels**2).mean(axis=0) ** 0.5
    bridge = SklearnBridge.of(name)
    expected = [bridge.estimator_class().fit(scores[8:197], y).predict(scores[ORIGINS]) for y in (labels / scale).T]
    forecasts = bridge().fit(SERIES.cut(0, 200), TASK, {"lookback": 8}, 0).predict(SERIES, ORIGINS)
    np.testing.assert_allclose(forecasts, np.transpose(expected) * scale, atol=1e-6)


def test_parameters_and_the_seed_reach_estimators_inside_others():
    params = {"estimators": [["a", "sklearn:Ridge"], ["b", "sklearn:ExtraTreeRegressor"]], "a__alpha": 7}
    with pytest.raises(ModelError, match="'a__alpa'; did you mean 'a__alpha'"):
        SklearnBridge.of("VotingRegressor")().estimator({**params, "a__alpa": 1}, 5)
    (_, ridge), (_, tree) = SklearnBridge.of("VotingRegressor")().estimator(params, 5).estimators
    assert (type(ridge), ridge.alpha, tree.random_state) == (Ridge, 7, 5)


@pytest.mark.parametrize(
    ("bridge", "name", "params", "stochastic"),
    [
        (SklearnBridge, "HuberRegressor", {}, False),
        (SklearnBridge, "Lasso", {"alpha": 0.01}, False),
        (SklearnBridge, "Lasso", {"alpha": 0.01, "selection": "random"}, True),
        (SklearnBridge, "ExtraTreesRegressor", {"n_estimators": 2, "min_samples_leaf": 300}, True),
        (SktimeBridge, "ExponentialSmoothing", {}, False),
        (SktimeBridge, "RecursiveTabularRegressionForecaster", {"estimator": "sklearn:ExtraTreeRegressor"}, True),
    ],
)
def test_a_bridge_is_stochastic_only_where_the_seed_matters(bridge, name, params, stochastic):
    assert bridge.of(name)().is_stochastic(TASK, {**bridge.defaults, **params}) is stochastic


def test_the_word_none_stands_for_none():
    assert SklearnBridge.of("GradientBoostingRegressor")().estimator({"max_depth": "None"}, 0).max_depth is None


def test_a_forecaster_whose_package_is_absent_is_refused_before_any_fit():
    class Needy(Unruly):
        _tags = {"python_dependencies": "absent-library"}  # noqa: RUF012

    with pytest.raises(SettingError, match="absent-library"):
        type("Needy", (SktimeBridge,), {"estimator_class": Needy})().describe(TASK, {})


def test_foundation_models_are_marked_as_pretrained():
    assert [SktimeBridge.of(name).pretrained for name in ("ChronosForecaster", "AutoETS")] == [True, False]


@pytest.mark.parametrize(
    ("bridge", "name", "params", "message"),
    [
        (SktimeBridge, "Theta", {}, "no forecaster 'Theta'; did you mean 'ThetaForecaster'"),
        (SklearnBridge, "Rigde", {}, "no regressor 'Rigde'; did you mean 'Ridge'"),
        (SklearnBridge, "Ridge", {"alpa": 1}, "no parameter 'alpa'; did you mean 'alpha'"),
        (SklearnBridge, "Ridge", {"zzz": 1}, "no parameter 'zzz'; it has alpha, "),
        (SklearnBridge, "Ridge", {"random_state": 1}, "the run gives each fit its seed"),
        (SklearnBridge, "Ridge", {"alpha": [0.1, 1.0]}, "alpha takes one value.*choices"),
        (SktimeBridge, "AutoETS", {"diferenced": True}, "did you mean 'differenced'"),
        (SktimeBridge, "AutoETS", {"max_rows": 0}, "whole number from 2"),
        (SktimeBridge, "DirectReductionForecaster", {}, "needs the parameter 'estimator'"),
        (SktimeBridge, "DirectReductionForecaster", {"estimator": "sklearn:ridge"}, "did you mean 'Ridge'"),
        (SktimeBridge, "NaiveVariance", {"forecaster": "sktime:Chronos2Forecaster"}, "is pretrained"),
    ],
)
def test_a_wrong_name_or_parameter_gets_a_clear_message(bridge, name, params, message):
    with pytest.raises(ModelError, match=message):
        bridge.of(name)().fit(PAST, TASK, {**bridge.defaults, **params}, 0)
