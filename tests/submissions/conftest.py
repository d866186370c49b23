import json
import shutil
from pathlib import Path

import pytest

import leaderboard
from leaderboard.submitting import create_submission
from support import bars

MODELS = """
import numpy as np
from leaderboard import Adapter

class Noisy(Adapter):
    stochastic = True

    def fit(self, past, task, params, seed):
        self.task, self.weight = task, np.random.default_rng(seed).normal(0, 0.01)
        return self

    def predict(self, history, origins):
        return np.outer(self.task.changes(history)[origins], self.task.horizons) * self.weight

    def quantiles(self, history, origins, levels):
        return self.predict(history, origins)[..., None] + (levels - 0.5) / 20
"""


@pytest.fixture(scope="session")
def evaluate(tmp_path_factory):
    """Evaluate two series with different calendars into a folder."""
    (path := tmp_path_factory.mktemp("models") / "models.py").write_text(MODELS)
    data = {"long": bars("long", 1500, 1.0), "=short": bars("short", 1500, 1.0).drop(bars(rows=1500).index[::9])}

    def run(out, models=("ridge", "last", f"{path}:Noisy"), **settings):
        settings = {"horizons": [1, 3], "test_start": "2004-01-01"} | settings
        return leaderboard.evaluate(data, models, trials=1, seeds=2, out=out, jobs=1, progress=False, **settings)

    return run


@pytest.fixture(scope="session")
def run(evaluate, tmp_path_factory):
    return evaluate(tmp_path_factory.mktemp("run"))


@pytest.fixture
def folder(run, tmp_path):
    """A copy of the run, to add to."""
    return Path(shutil.copytree(run.folder, tmp_path / "run"))


@pytest.fixture(scope="session")
def content(run):
    return create_submission(run, "mine", model="Noisy")


@pytest.fixture
def fields(content):
    return json.loads(content)


@pytest.fixture
def export(run):
    """Ridge's rows of the export."""
    return run.forecasts().query("model == 'ridge'").dropna(axis=1).reset_index(drop=True)
