import shutil
from pathlib import Path

import pytest

import leaderboard
from leaderboard.store import run_folder
from leaderboard_benchmarks import web
from support import bars

MODELS = """
import numpy as np
from leaderboard import Adapter

class Gated(Adapter):
    stochastic = True

    def suggest(self, trial, task):
        return {"pull": trial.suggest_float("pull", 0, 0.2), "idle": trial.suggest_float("idle", 0, 1)}

    def fit(self, past, task, params, seed):
        self.task, self.pull = task, params["pull"] + np.random.default_rng(seed).uniform(0.01, 0.03)
        return self

    def predict(self, history, origins):
        return np.outer(self.task.changes(history)[origins], self.task.horizons) * self.pull

    def details(self, history, origins):
        return {"gate": np.tanh(100 * np.abs(self.predict(history, origins)))}

class Broken(Adapter):
    def fit(self, past, task, params, seed):
        raise ValueError("no <b>luck</b>")
"""
HOSTILE = ["<img src=x onerror=alert(1)>", "=1+1", "../x", "a.b", "</script><script>alert(2)</script>"]


@pytest.fixture(scope="session")
def hostile():
    return HOSTILE


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """Two series on different calendars, with a tuned model, a failed one, and one under each hostile name."""
    root = tmp_path_factory.mktemp("runs")
    (root / "models.py").write_text(MODELS)
    models = ["last", f"{root}/models.py:Gated", f"{root}/models.py:Broken"]
    data = {"long": bars("long", 1500, 0.3), "=<i>short": bars("short", 1200)}
    options = {"horizons": [1, 5], "seeds": 2, "trials": 8, "test_start": "2003-06-02", "refit_every": "year"}
    run = leaderboard.evaluate(data, models, **options, out=root / "demo", jobs=1, progress=False)
    manifest = run.manifest
    manifest.models |= {name: manifest.models["last"].model_copy(update={"name": name}) for name in HOSTILE}
    manifest.models["Gated"].explanation = {
        "lookbacks": [{"lookback": 16, "validation_skill": 0.01, "test_skill": 0.0, "chosen": True}],
        "reliance": [{"input": "close", "loss_rise": 0.02, "loss_rise_sd": 0.01, "share": None}],
    }
    manifest.notes = ["A <u>note</u> on the data."]
    run_folder.write_manifest(run.folder, manifest)
    return leaderboard.load(run.folder)


@pytest.fixture
def folder(finished, tmp_path):
    """A copy of the run that a test may change."""
    return Path(shutil.copytree(finished.folder, tmp_path / "runs" / "demo", ignore=shutil.ignore_patterns("cache")))


@pytest.fixture(scope="session")
def browser():
    if not web.BROWSER:
        pytest.skip("the browser tests need chromium on the PATH")
    with web.chromium() as opened:
        yield opened


@pytest.fixture
def page(browser):
    """A tab that fails its test on any console error, dialog, or request to another host."""
    faults, tab = [], browser.new_page(viewport={"width": 1320, "height": 900})
    tab.on("console", lambda message: message.type == "error" and faults.append(message.text))
    tab.on("pageerror", lambda error: faults.append(str(error)))
    tab.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    tab.on("request", lambda sent: sent.url.startswith(("http://127.0.0.1:", "file:")) or faults.append(sent.url))
    yield tab
    tab.close()
    assert faults == []
