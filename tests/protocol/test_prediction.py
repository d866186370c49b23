from types import SimpleNamespace

import numpy as np
import pytest

from leaderboard.data.sources.synthetic import simulate
from leaderboard.engine.jobs import Job
from leaderboard.errors import LookAheadError, ModelError
from leaderboard.protocol.adapter import Adapter
from leaderboard.protocol.fold import Fold
from leaderboard.protocol.prediction import QUANTILE_COLUMNS, checked_forecasts
from leaderboard.protocol.task import Task

SERIES, TASK, ORIGINS = simulate("probed", 200).series, Task((2,)), np.arange(150, 190)


def honest(history, origins):
    return TASK.changes(history)[origins, None]


def check(predict, **others):
    return checked_forecasts(SimpleNamespace(predict=predict, **others), SERIES, ORIGINS, TASK)


@pytest.mark.parametrize(
    "predict",
    [
        lambda history, origins: honest(history, np.minimum(origins + 1, len(history) - 1)),
        lambda history, origins: honest(history, origins + 1),
        lambda history, origins: honest(history, origins) / TASK.changes(history).std() / 100,
        lambda history, origins: honest(history, origins) - honest(history, origins).mean(),
        lambda history, origins: honest(history, np.minimum(origins + origins % 2, len(history) - 1)),
        lambda history, origins: 1e-5 * honest(history, np.minimum(origins + 1, len(history) - 1)),
    ],
    ids=[
        "next row",
        "next row or an error",
        "full-sample scaler",
        "across the batch",
        "every second origin",
        "faintly",
    ],
)
def test_a_forecast_that_needs_later_rows_leaks(predict):
    with pytest.raises(LookAheadError):
        check(predict)


def test_rounding_that_varies_with_the_batch_is_no_leak():
    columns = check(lambda history, origins: honest(history, origins) + 1e-9 * len(origins))
    np.testing.assert_allclose(columns["forecast"], honest(SERIES, ORIGINS), atol=1e-7)


@pytest.mark.parametrize(
    ("predict", "reason"),
    [
        (lambda history, origins: np.zeros(len(origins)), r"shape \(1,\), not origins × horizons \(1, 1\)"),
        (lambda history, origins: honest(history, origins) * np.inf, "returned -?inf at 2000-07-31"),
        (lambda history, origins: np.random.default_rng().normal(size=(len(origins), 1)), "different answers"),
    ],
)
def test_an_unusable_forecast_fails_without_being_called_a_leak(predict, reason):
    with pytest.raises(ModelError, match=reason) as caught:
        check(predict)
    assert caught.value.status == "failed"


def test_own_quantiles_are_stored_and_checked_like_forecasts():
    columns = check(honest, quantiles=lambda history, origins, levels: honest(history, origins)[..., None] + levels)
    assert list(columns) == ["forecast", *QUANTILE_COLUMNS]
    np.testing.assert_allclose(columns["q0.9"] - columns["forecast"], 0.9)
    with pytest.raises(LookAheadError):
        check(honest, quantiles=lambda history, origins, levels: np.ones((len(origins), 1, 1)) * levels * len(history))


def test_fit_gets_a_read_only_copy_of_its_window_with_only_the_declared_channels():
    pasts = []

    class Spy(Adapter):
        reads = ("close", "volume")

        def fit(self, past, task, params, seed):
            pasts.append(past)
            return SimpleNamespace(predict=honest)

    Job(TASK, {}, SERIES, (Fold(20, 151, 150, 190),), seed=0).run(Spy)
    (past,) = pasts
    np.testing.assert_array_equal(past.times, SERIES.times[20:151])
    assert list(past.channels) == ["volume"]
    assert all(array.base is None and not array.flags.writeable for array in (past.times, *past.columns.values()))
