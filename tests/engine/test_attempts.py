import os
import shutil
import subprocess
import sys
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

import leaderboard
from leaderboard.engine.discovery import registry
from leaderboard.engine.discovery.class_hash import class_digest
from support import ROOT, bars

FRAME = bars(rows=420)[["close"]].assign(weather=np.random.default_rng(0).normal(size=420))
MINE = """
import os
import numpy as np
from leaderboard import Adapter

SIZE, KINDS = 0.001, {"one", "two", "three"}

def size():
    return SIZE * len(KINDS) * float(os.environ.get("FACTOR", 1))

class Mine(Adapter):
    reads = ("close", "covariates")

    def fit(self, past, task, params, seed):
        self.count = len(task.horizons)
        return self

    def predict(self, history, origins):
        return np.full((len(origins), self.count), size())
"""


def defined(source):
    """The class, as a notebook's cell makes it."""
    exec(source, names := {"__name__": "notebook"})
    return names["Mine"]


@pytest.fixture
def tried(tmp_path):
    def evaluate(models, frame=FRAME, **settings):
        options = {"budget": "quick", "horizons": [1, 2], "jobs": 1, "progress": False, **settings}
        run = leaderboard.evaluate(frame, models, out=tmp_path / "run", **options)
        assert not run.failures
        return run.manifest.configurations_tried

    return evaluate


@pytest.fixture
def mine(tmp_path):
    (tmp_path / "mine.py").write_text(MINE)
    return f"{tmp_path}/mine.py:Mine"


def test_new_rows_add_no_try_and_the_winner_alone_removes_none(tried, mine):
    daily = partial(tried, ["ridge", mine, "ensemble", "auto"], covariates="weather@ahead", trials=2)
    assert [daily(FRAME[:rows]) for rows in (380, 381, 420)] == [4, 4, 4]
    assert tried("ridge", covariates="weather@ahead", trials=2) == 4


def test_a_release_that_changes_every_source_and_library_adds_no_try(tried, mine, monkeypatch):
    before, traced = tried(["ridge", mine, "auto"]), registry.hash_model

    def released(entry):
        model = traced(entry)
        sources = replace(model.sources, libraries={"numpy": "99"})
        return replace(model, code=f"{model.code}-2", sources=sources)

    monkeypatch.setattr(registry, "hash_model", released)
    assert tried(["ridge", mine, "auto"]) == before == 3


def test_each_real_change_is_another_try(tried, mine, tmp_path):
    counts = [tried(mine), tried(mine, covariates="weather")]
    counts.append(tried(mine, FRAME.assign(weather=-FRAME["weather"]), covariates="weather"))
    counts.append(tried(mine, test_start=0.75))
    (tmp_path / "mine.py").write_text(MINE.replace("0.001", "0.002"))
    assert [*counts, tried(mine)] == [1, 2, 3, 4, 5]


def test_a_class_is_one_try_until_its_forecasts_change_by_a_hidden_setting(tried, monkeypatch):
    assert [tried(defined(MINE), FRAME[:rows]) for rows in (419, 420)] == [1, 1]
    monkeypatch.setenv("FACTOR", "2")
    assert tried(defined(MINE)) == 2


def test_a_class_is_known_by_its_code_and_values_in_any_session():
    own = class_digest(defined(MINE))
    assert class_digest(defined(f"\n\n# moved down\n{MINE}\nUNUSED = 1")) == own
    edits = [("0.001", "0.002"), ("SIZE * len", "SIZE / len"), ('"close", ', ""), (', "three"', "")]
    assert len({own, *(class_digest(defined(MINE.replace(*edit))) for edit in edits)}) == 5
    script = f"{MINE}\nfrom leaderboard.engine.discovery.class_hash import class_digest\nprint(class_digest(Mine))"
    other = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, env=os.environ)
    assert other.stdout.strip() == own


def test_a_folder_of_format_1_counts_a_repeat_of_its_command_once(tmp_path):
    stored = leaderboard.load(shutil.copytree(ROOT / "tests/release/format-1/run", tmp_path / "run"))
    data = {
        name: one.to_frame().assign(weather=np.roll(one.channels["weather"], -1)) for name, one in stored.series.items()
    }
    settings = {"covariates": "weather@1", "horizons": [1, 2], "test_start": "2001-01-17", "seeds": 2}
    again = partial(leaderboard.evaluate, data, out=stored.folder, jobs=1, progress=False, **settings)
    assert again("ridge,lightgbm,garch,ensemble,auto", trials=2).manifest.configurations_tried == 8
    assert again("ridge", trials=2).manifest.configurations_tried == 8
    assert again("ridge", trials=3).manifest.configurations_tried == 9
