"""A user's own model as a baseline."""

import pytest

import leaderboard
from leaderboard.engine.discovery.lineup import with_baselines
from leaderboard.errors import InputError
from leaderboard.suites.loading import load_problem
from leaderboard.suites.suite import BASELINES, Suite, load_suite
from support import bars, write_csv

SOURCE = """
import numpy as np
from leaderboard import Adapter

class House(Adapter):
    def fit(self, past, task, params, seed):
        self.steps = np.array(task.horizons)
        return self

    def predict(self, history, origins):
        return np.tile(1e-4 * self.steps, (len(origins), 1))

"""
SUITE = Suite(name="s", series=[{"name": "a"}])


def suite_file(folder, baselines):
    (folder / "own.py").write_text(SOURCE)
    write_csv(bars(rows=300), folder / "a.csv")
    (folder / "s.toml").write_text(
        f'series = [{{name = "a", file = "a.csv"}}]\nhorizons = [1]\nbaselines = {baselines}'
    )
    return folder / "s.toml"


def evaluate(subject, out, models="ridge", **options):
    return leaderboard.evaluate(subject, models, budget="quick", out=out, jobs=1, progress=False, **options)


def test_a_file_in_a_suite_is_a_baseline_that_no_forecast_runs_unasked(tmp_path):
    run = evaluate(suite_file(tmp_path, [*BASELINES, "own.py:House"]), tmp_path / "run")
    assert run.manifest.suite.baselines == (*BASELINES, "House")
    assert run.board().set_index("model").loc["House", "verdict"] == "baseline"
    assert not run.verdict.startswith("No verdict")

    (tmp_path / "run" / "again.toml").write_text(leaderboard.suite_text(run.folder))
    again = load_suite(tmp_path / "run" / "again.toml")
    assert (again.baselines, again.parameters) == (run.manifest.suite.baselines, run.manifest.suite.parameters)
    assert again.parameters == {"House": {"model": f"{tmp_path / 'own.py'}:House"}}

    named = leaderboard.forecast(run, "ridge", code=f"{tmp_path / 'own.py'}:House", jobs=1)
    assert "House" in named.issue.outlooks[0].baselines
    (tmp_path / "own.py").write_text("raise SystemExit")
    assert tuple(leaderboard.forecast(run, "ridge", jobs=1).issue.outlooks[0].baselines) == BASELINES


def test_a_suite_that_lists_only_its_own_baselines_keeps_the_default_ones(tmp_path):
    defaults = load_problem(bars(rows=300), {}).suite.baselines
    assert load_problem(suite_file(tmp_path, ["own.py:House"]), {}).suite.baselines == (*defaults, "House")


def test_a_class_is_a_baseline_and_one_that_fails_is_named_in_the_verdict(tmp_path):
    class Refusing(leaderboard.Adapter):
        def fit(self, past, task, params, seed):
            raise ValueError("no licence")

    run = evaluate(bars(rows=300), tmp_path, "zero", baselines=[Refusing])
    assert run.verdict.startswith("No verdict. The baseline Refusing failed")
    (tmp_path / "again.toml").write_text(leaderboard.suite_text(run.folder))
    assert (*load_suite(tmp_path / "again.toml").baselines, "Refusing") == run.manifest.suite.baselines


def test_further_baselines_join_the_suite_s_once_each(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    suite, always = with_baselines(SUITE, "ets, zero, own.py:House")
    assert suite.baselines == tuple(always) == (*BASELINES, "ets", "House")
    assert suite.parameters == {"House": {"model": f"{tmp_path / 'own.py'}:House"}}


@pytest.mark.parametrize(
    ("baselines", "message"),
    [
        ("auto", "cannot be a baseline"),
        ("a.py:House,b.py:House", "one name"),
        ([3], "not 3"),
        ("ridge", "no parameters"),
    ],
)
def test_what_cannot_be_a_baseline_is_refused(baselines, message):
    with pytest.raises(InputError, match=message):
        with_baselines(SUITE.model_copy(update={"parameters": {"ridge": {"lookback": 5}}}), baselines)
