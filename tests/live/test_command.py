"""`leaderboard forecast`, as a user runs it."""

import io
import json
import shlex
import shutil

import numpy as np
import pandas as pd
import pytest

import leaderboard
from support import bars, cli, write_csv

MODELS = """
import numpy as np
from leaderboard import Adapter
from leaderboard.protocol.adapter import PooledAdapter

class Noisy(Adapter):
    stochastic = True

    def suggest(self, trial, task):
        return {"rows": trial.suggest_int("rows", 15, 40)}

    def fit(self, past, task, params, seed):
        self.task, self.rows = task, params["rows"]
        self.pull = np.random.default_rng(seed).uniform(0.5, 0.9) + task.changes(past).mean()
        return self

    def predict(self, history, origins):
        levels = self.task.levels(history)
        return np.outer((levels[origins] - levels[origins - self.rows]) / self.rows, self.task.horizons) * self.pull

    def quantiles(self, history, origins, levels):
        return self.predict(history, origins)[..., None] + (levels - 0.5) / 10

class Shared(PooledAdapter):
    def fit_pooled(self, pasts, task, params, seed):
        self.drift = np.concatenate([task.labels(past) for past in pasts]).mean(axis=0)
        return self

    def predict(self, history, origins):
        return np.tile(self.drift, (len(origins), 1))
"""
SUITE = """
horizons = [1, 5]
lookbacks = [16]
held_out = ["c"]
models = ["ridge", "models.py:Noisy", "models.py:Shared", "ensemble", "auto"]
series = [{ name = "a", file = "a.csv" }, { name = "b", file = "b.csv" }, { name = "c", file = "c.csv" }]
split = { test_start = 2003-01-01, refit_every = "quarter", window = 400 }
"""
CODE = ["--code", "models.py:Noisy", "--code", "models.py:Shared"]
FRAMES = {name: bars(name, 1000, 0.8) for name in "abc"}
ORIGIN = "2003-04-01"  # the first of the second test fold


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("command")
    (folder / "cut").mkdir()
    for name, frame in FRAMES.items():
        write_csv(frame, folder / f"{name}.csv")
        write_csv(frame[:ORIGIN], folder / "cut" / f"{name}.csv")
    (folder / "models.py").write_text(MODELS)
    (folder / "suite.toml").write_text(SUITE)
    run = leaderboard.evaluate(folder / "suite.toml", trials=2, seeds=2, out=folder / "run", jobs=1, progress=False)
    assert not run.failures
    return folder


def forecast(folder, *options):
    done = cli("forecast", "run", "--jobs", 1, "--format", "json", *options, cwd=folder)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize("cut", [["--end", ORIGIN], [f"--data=cut/{name}.csv" for name in FRAMES]], ids=["end", "data"])
@pytest.mark.parametrize("model", ["ridge", "models.py:Noisy", "models.py:Shared", "auto"])
def test_data_cut_at_a_folds_first_origin_gives_that_folds_stored_forecast(folder, model, cut):
    run, name = leaderboard.load(folder / "run"), model.rpartition(":")[2]
    if name == "auto":
        assert {"Noisy", "ridge"} & set(run.manifest.models["auto"].members["a"])
    made = forecast(folder, "--model", model, *CODE, *cut)
    stored = run.intervals(name)[lambda table: table["issue_time"] == ORIGIN]
    assert len(made["forecasts"]) == 6
    for row in made["forecasts"]:
        own = stored[(stored["series"] == row["series"]) & (stored["horizon"] == row["horizon"])]
        # A matrix product rounds its last bit by the number of rows.
        exact = {"rel": 0, "abs": 1e-16 if name in ("ridge", "auto") else 0}
        assert row["seeds"] == pytest.approx(dict(zip(own["seed"].astype(str), own["forecast"], strict=True)), **exact)
        means = own[["forecast", "q0.1", "q0.9", "q0.025", "q0.975"]].mean().tolist()
        assert [row[label] for label in ("change", "low_80", "high_80", "low_95", "high_95")] == pytest.approx(means)
        assert row["level"] == pytest.approx(FRAMES[row["series"]]["close"][ORIGIN] * np.exp(means[0]))
        assert pd.Timestamp(row["target_time"]) == own["target_time"].iloc[0]
        assert not row["live"]
    assert made["series"][0]["own_quantiles"] == (name == "Noisy")
    assert made["code_changed"] == []


def test_a_combination_asks_for_its_members_code_with_a_command_that_works(folder):
    refused = cli("forecast", "run", "--model", "ensemble", "--jobs", 1, cwd=folder)
    assert refused.returncode == 2
    command = shlex.split(refused.stderr.splitlines()[-1])
    assert "models.py:Noisy" in command
    done = cli(*command[1:], cwd=folder)
    assert done.returncode == 0, done.stderr
    assert max(map(len, done.stdout.splitlines())) <= 80
    text = " ".join(done.stdout.split())
    assert "at the origin, 2003-10-31" in text
    assert "~2003-11-03" in text
    assert "Not live" in text
    assert "in the test: a gain of +" in text


def test_csv_has_the_table_alone_and_the_verdict_goes_to_standard_error(folder):
    done = cli("forecast", "run", "--model", "ridge", "--jobs", 1, "--format", "csv", cwd=folder)
    table = leaderboard.forecast(folder / "run", "ridge", jobs=1).table()
    read = pd.read_csv(io.StringIO(done.stdout), parse_dates=["issue_time", "target_time"])
    pd.testing.assert_frame_equal(read, table, check_dtype=False)
    assert "Not live" in done.stderr
    assert "in the test" in done.stderr


def test_changed_code_is_used_and_said_and_logged(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    (copy / "models.py").write_text(MODELS.replace("np.tile(self.drift", "np.tile(0 * self.drift"))
    made = forecast(copy, "--model", "models.py:Shared")
    assert {row["change"] for row in made["forecasts"]} == {0}
    assert "Shared may not be those that were scored" in made["notes"][0]
    assert json.loads(max((copy / "run" / "live").glob("*.json")).read_text())["code_changed"] == ["Shared"]


def test_a_forecast_from_todays_row_is_live_and_shows_on_the_board(tmp_path):
    frame = bars(rows=400)
    # Weekly, so that the next row is days away whenever this runs.
    frame.index = pd.date_range(end=pd.Timestamp.now("UTC").tz_localize(None).normalize(), periods=400, freq="7D")
    leaderboard.evaluate(frame, ["last"], horizons=[1, 2], out=tmp_path / "run", jobs=1, progress=False)
    made = forecast(tmp_path)
    assert (made["model"], made["verdict"], made["logged"]) == ("auto", None, True)
    assert "no test verdict" in made["verdict_text"]
    assert all(row["live"] and row["estimated"] for row in made["forecasts"])
    (row,) = json.loads(cli("show", "run", "--format", "json", cwd=tmp_path).stdout)["live"]["models"]
    assert (row["model"], row["scored"], row["pending"], row["skill"]) == ("auto", 0, 2, None)
    assert (
        "Live record of auto: from 1 origin, 0 forecasts scored and 2 pending." in cli("show", tmp_path / "run").stdout
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "ridg"}, "Did you mean 'ridge'"),
        ({"model": "Noisy"}, "--code .*models.py:Noisy"),
        ({"model": ["ridge", "zero"]}, "A model is a name or a subclass"),
        ({"calendar": "Wall Street"}, "no exchange calendar"),
        ({"end": "soon"}, "not a date"),
        ({"end": "1990-01-01"}, "--end leaves nothing to fit on: a starts at"),
        ({"end": "2000-06-01"}, "before the run's first origin"),
        ({"data": FRAMES["a"]}, "Name each file after its series"),
        ({"data": {"a": FRAMES["b"]}}, "does not continue a"),
        ({"data": {"a": FRAMES["a"]}, "refresh": True}, "in one way"),
        ({"horizons": [1]}, "horizons is no setting"),
    ],
)
def test_bad_input_gets_a_message_and_logs_nothing(folder, options, message):
    before = sorted((folder / "run").glob("live/*.json"))
    with pytest.raises(leaderboard.InputError, match=message):
        leaderboard.forecast(folder / "run", **{"model": "ridge"} | options)
    assert sorted((folder / "run").glob("live/*.json")) == before


def test_a_run_whose_own_last_row_is_cut_short_says_so_in_its_forecast(prices, tmp_path):
    frame = prices[["close"]].copy()
    frame.iloc[-1] /= 10
    run = leaderboard.evaluate(frame, "zero", out=tmp_path, jobs=1, progress=False)
    assert any("a split or an error" in note for note in leaderboard.forecast(run, "zero", jobs=1).notes)
    assert not leaderboard.forecast(run, "zero", end=str(frame.index[-2].date()), jobs=1).notes
