import numpy as np
import pytest

import leaderboard
from leaderboard import Adapter


def test_every_installed_adapter_conforms_but_the_one_that_leaks_by_design():
    # Chronos is checked on a checkpoint of the tests' own.
    installed = [name for name in leaderboard.list_models()["model"] if ":" not in name and name != "chronos"]
    bridged = ["sklearn:BayesianRidge", "sktime:NaiveForecaster", "neuralforecast:NHITS"]
    report = leaderboard.check_adapter([*installed, *bridged])
    failed = report[~report["passed"]]
    assert set(failed["model"]) == {"wavefuse-offline"}, failed.to_string()
    assert failed["reason"].str.contains("later rows").all()


@pytest.fixture(scope="module")
def failed_checks():
    class Sound(Adapter):
        def fit(self, past, task, params, seed):
            self.task, self.past, self.seed, self.params = task, past, seed, params
            self.fresh = np.random.default_rng().normal()
            return self

        def predict(self, history, origins):
            return self.one(history, origins)[:, None] * np.ones(len(self.task.horizons))

        def one(self, history, origins):
            return self.task.changes(history)[origins]

    class Unseeded(Sound):
        stochastic = True

        def one(self, history, origins):
            return np.full(len(origins), self.fresh / 1000)

    class Undeclared(Sound):
        def one(self, history, origins):
            return np.full(len(origins), self.seed / 1e13)

    class Levels(Sound):
        def one(self, history, origins):
            return history.values[origins]

    class NeedsVolume(Sound):
        reads = ("close", "volume")

        def one(self, history, origins):
            return 0 * np.log(history.channels["volume"][origins])

    class BadRange(Sound):
        def suggest(self, trial, task):
            return {"size": trial.suggest_float("size", 0, 2)}

        def one(self, history, origins):
            return np.zeros(len(origins) * (self.params["size"] == 1))

    class RarelyPeeks(Sound):
        def one(self, history, origins):
            return super().one(history, np.where(origins == 707, len(history) - 1, origins))

    report = leaderboard.check_adapter(
        [Sound, Unseeded, Undeclared, Levels, NeedsVolume, BadRange, RarelyPeeks], jobs=1
    )
    return lambda model: set(report.loc[(report["model"] == model) & ~report["passed"], "check"])


def test_a_sound_adapter_passes(failed_checks):
    assert failed_checks("Sound") == set()


@pytest.mark.parametrize(
    ("model", "check"),
    [
        ("Unseeded", "repeats itself under one seed"),
        ("Undeclared", "declares whether seeds matter"),
        ("Levels", "forecasts changes, not levels"),
        ("NeedsVolume", "forecasts a close alone"),
        ("NeedsVolume", "forecasts without volume"),
        ("BadRange", "runs what it suggests"),
        ("RarelyPeeks", "ignores later rows"),
    ],
)
def test_a_fault_fails_its_check(failed_checks, model, check):
    assert check in failed_checks(model)
    assert "forecasts bars" not in failed_checks(model)
