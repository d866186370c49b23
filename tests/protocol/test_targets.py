from dataclasses import replace

import numpy as np
import pytest

from leaderboard.data.sources.synthetic import simulate
from leaderboard.engine.discovery.registry import registered
from leaderboard.errors import InputError, ModelError
from leaderboard.protocol.adapter import UnsupportedTaskError, require_support
from leaderboard.protocol.loss import LOSSES, Loss
from leaderboard.protocol.targets import TARGETS, Change
from leaderboard.protocol.task import Task
from leaderboard.submissions.grid import Grid
from leaderboard.suites.preparing import with_seasons
from leaderboard.suites.suite import parse_suite
from leaderboard.suites.target_check import check_target

SERIES, ORIGINS = simulate("walk", 300).series, np.arange(200, 290)
OTHER = Task((1, 3), target="other")


class Other(Change):
    name, baselines = "other", ("zero",)


@pytest.fixture(autouse=True)
def _other(monkeypatch):
    monkeypatch.setitem(TARGETS, "other", Other())


def suite(**fields):
    return parse_suite({"name": "made", "series": [{"name": "made"}], **fields}, "suite")


def serving(task):
    found = set()
    for name, point in registered().items():
        if name != "chronos" and not name.endswith(":"):
            try:
                require_support(point.load()(), task)
            except UnsupportedTaskError:
                continue
            found.add(name)
    return found


@pytest.mark.parametrize(
    ("method", "made", "words"),
    [
        ("naive", lambda series, origins, task: series.values[origins + 1, None], "reads rows after the origin"),
        ("naive", lambda series, origins, task: np.full((len(origins), 1), series.values.mean()), "after the origin"),
        ("naive", lambda series, origins, task: np.where(origins, 0, np.nan)[:, None], "is not finite at"),
        ("observed", lambda series, origins, task: series.values[origins[:, None] + [3, 3]], "at horizon 1 it reads"),
        ("observed", lambda series, origins, task: series.values[origins + 1, None], "not origins × horizons"),
    ],
)
def test_a_target_that_looks_ahead_or_is_undefined_is_refused(monkeypatch, method, made, words):
    check_target(SERIES, ORIGINS, OTHER)
    monkeypatch.setattr(Other, method, staticmethod(made))
    with pytest.raises(InputError, match=words):
        check_target(SERIES, ORIGINS, OTHER)


def test_a_suite_has_its_target_s_baselines_and_refuses_what_it_does_not_know():
    assert suite(target="other").baselines == ("zero",)
    assert suite().baselines == ("zero", "historical-mean", "historical-median")
    for fields, words in [
        ({"target": "chnage"}, r"no target 'chnage'. Did you mean 'change'\?"),
        ({"loss": "square"}, r"Choose from: absolute, squared\.$"),
        ({"target": "other", "stepwise": True}, "does not go with the target other"),
    ]:
        with pytest.raises(InputError, match=words):
            suite(**fields)


def test_only_the_change_is_seasonally_adjusted(series_of):
    weekly = series_of(np.tile([0.0, 5, 1, 7, 2, 9, 3], 60) + np.random.default_rng(0).normal(0, 0.3, 420))
    seasons = [with_seasons([weekly], suite(target=name), weekly.times[-1])[0].season for name in ("change", "other")]
    assert seasons[0]
    assert seasons[1] is None


def test_another_target_has_no_values_and_another_fingerprint():
    with pytest.raises(InputError, match="not of other"):
        OTHER.values_after(SERIES, ORIGINS, OTHER.outcomes(SERIES, ORIGINS))
    grid = Grid("made", OTHER, {"walk": SERIES}, {"walk": ORIGINS})
    assert grid.fingerprint != replace(grid, task=Task((1, 3))).fingerprint


def test_models_that_work_out_their_own_labels_claim_no_other_target():
    found = serving(OTHER)
    assert {"zero", "lightgbm", "pca-ridge", "gru", "tcn-raw"} <= found
    assert not found & {"ridge", "recursive-ridge", "arima", "garch", "deepar", "historical-mean", "itransformer"}
    assert not [name for name in found if name.endswith("-pooled")]


def test_targets_given_as_one_text_are_refused():
    adapter = registered()["zero"].load()()
    adapter.targets = "any"
    with pytest.raises(ModelError, match="must be a tuple"):
        require_support(adapter, OTHER)


@pytest.mark.parametrize(
    ("fields", "learners"),
    [
        ({"degree": 1}, set()),
        ({"differentiable": True, "objectives": {"lightgbm": {}}}, set()),
        ({"degree": 1, "differentiable": True}, {"gru"}),
        ({"degree": 1, "objectives": {"lightgbm": {}}}, {"lightgbm"}),
    ],
)
def test_a_model_takes_a_new_loss_only_if_it_can_minimise_it(monkeypatch, fields, learners):
    monkeypatch.setitem(LOSSES, "new", Loss("new", np.subtract, np.mean, **fields))
    found = serving(Task((1,), loss="new"))
    assert found & {"gru", "lightgbm", "xgboost", "ridge", "arima"} == learners
    assert {"zero", "smoothed-level", "deepar"} <= found


def test_a_network_learns_the_quantile_that_a_lopsided_loss_asks_for(monkeypatch):
    def shortfall(forecast, actual):
        return 2 * abs(actual - forecast) + (actual - forecast)

    monkeypatch.setitem(LOSSES, "new", Loss("new", shortfall, np.median, degree=1, differentiable=True))
    task, series, params = Task((1,), loss="new"), simulate("walk", 1500).series, {"learning_rate": 0.02}
    forecaster = registered()["gru"].load()().fit(series, task, params | {"lookback": 4, "width": 4}, 0)
    origins = np.arange(10, 1499)
    assert (task.outcomes(series, origins) < forecaster.predict(series, origins)).mean() == pytest.approx(
        0.75, abs=0.06
    )
