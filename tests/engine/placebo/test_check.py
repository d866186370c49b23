import json
import sqlite3
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import leaderboard
from leaderboard import Adapter
from leaderboard.data.series import Series
from leaderboard.engine.placebo.check import placebo_series
from leaderboard.results.cautions import cautions_of
from support import bars, write_csv

FILE = Path(__file__).with_name("outside_models.py")
HOLDS = "holds numbers from rows that it was not given"
OUTSIDE = {
    "OpensTheFile": "its code opens prices.csv",
    "OpensParquet": f"close in centred() {HOLDS}",
    "TrainsOnEveryRow": f"table in fit() {HOLDS}",
    "LoadsAnArray": f"{HOLDS}, perhaps from gap.npy",
    **dict.fromkeys(["OpensACopy", "Queries", "Unpickles", "Mixes", "Pools"], HOLDS),
    **dict.fromkeys(["LoadsSigns", "Boosts"], "its forecasts still follow the true prices"),
}
HONEST = ["Regression", "ReadsItsWeights", "UsesATemporaryFile", "KeepsACache", "KnowsTheCalendar", "IsConstant"]
FRAME = bars(rows=900)[["close"]]
LEVEL = np.log(FRAME["close"])
GAP = (LEVEL.rolling(11, center=True, min_periods=1).mean() - LEVEL).rename("gap")
OPTIONS = {"horizons": [1, 3], "jobs": 1, "progress": False}
evaluate = partial(leaderboard.evaluate, budget="quick", **OPTIONS)


def planted(*names):
    return [f"{FILE}:{name}" for name in names]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("outside")
    write_csv(FRAME, folder / "prices.csv")
    FRAME.to_csv(folder / "copy.txt")
    FRAME.to_parquet(folder / "copy.parquet")
    with closing(sqlite3.connect(folder / "copy.db")) as database:
        GAP.to_sql("features", database)
    np.save(folder / "gap.npy", GAP)
    np.save(folder / "signs.npy", np.sign(GAP))
    GAP.to_pickle(folder / "gap.pkl")
    np.save(folder / "weights.npy", np.random.default_rng(0).normal(size=(5, 300)))
    (folder / "config.json").write_text(json.dumps({"scale": 0.1}))
    pd.DataFrame({"day": FRAME.index[::31]}).to_csv(folder / "holidays.csv")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OUTSIDE", str(folder))
        yield folder


@pytest.fixture(scope="module")
def run(folder):
    models = [*planted(*OUTSIDE, *HONEST, "RefusesALongFold"), "ensemble", "auto"]
    return evaluate(folder / "prices.csv", models, out=folder / "run")


@pytest.mark.parametrize(("name", "evidence"), OUTSIDE.items())
def test_a_model_with_rows_from_elsewhere_has_no_rank_and_is_told_why(run, name, evidence):
    row = run.board().set_index("model").loc[name]
    assert (row["status"], pd.isna(row["rank"])) == ("leaks", True)
    assert all(words in row["reason"] for words in (evidence, "`past` and `history`", "--covariates"))


def test_honest_models_keep_their_ranks_whatever_files_they_read(run):
    assert run.failures.keys() == OUTSIDE.keys()


def test_a_model_without_a_rank_is_neither_held_nor_traded(run):
    held = {model for name in ("ensemble", "auto") for model in run.manifest.models[name].members["prices"]}
    assert not (held | set(leaderboard.backtest(run).books["model"])) & OUTSIDE.keys()


def test_a_model_that_fails_on_the_placebo_alone_keeps_its_rank_with_a_caution(run):
    assert cautions_of(run, ["RefusesALongFold"]) == [
        "RefusesALongFold could not be checked for rows from somewhere else."
    ]
    assert cautions_of(run, ["Regression"]) == []


def test_the_audit_agrees_and_gives_no_mark(folder, tmp_path):
    models = planted("OpensTheFile", "LoadsAnArray", "IsConstant", "RefusesALongFold")
    found = leaderboard.audit_models(folder / "prices.csv", models, origins=4, **OPTIONS)
    assert found.table["status"].tolist() == ["leaks", "leaks", "clean", "inconclusive"]
    board = evaluate(folder / "prices.csv", models[1], audit=True, out=tmp_path).board().set_index("model")
    assert board.loc["LoadsAnArray", ["status", "trust"]].tolist() == ["leaks", "checked"]


def test_the_conformance_suite_names_the_file_in_which_a_look_up_fails(folder, tmp_path, monkeypatch):
    GAP.shift(9000, freq="D").to_pickle(tmp_path / "gap.pkl")
    monkeypatch.setenv("OUTSIDE", str(tmp_path))
    report = leaderboard.check_adapter(planted("Unpickles"), jobs=1)
    assert "It may look its rows up in gap.pkl" in report["reason"][0]


def test_a_read_at_import_time_and_a_captured_frame_are_found(folder, tmp_path):
    class Captures(Adapter):
        def fit(self, past, task, params, seed):
            self.size = len(task.horizons)
            return self

        def predict(self, history, origins):
            return np.zeros((len(origins), self.size)) + FRAME["close"].pct_change().mean()

    (tmp_path / "early.py").write_text(FILE.read_text() + "\nTABLE = pq.read_table(FOLDER / 'copy.parquet')\n")
    failures = evaluate(FRAME, [Captures, f"{tmp_path}/early.py:Regression"], out=tmp_path / "run").failures
    assert f"FRAME in predict() {HOLDS}" in failures["Captures"]
    assert f"TABLE in early.py {HOLDS}" in failures["Regression"]


def test_a_declared_covariate_may_know_the_future(folder, tmp_path):
    run = evaluate(FRAME.join(GAP), planted("ReadsACovariate"), covariates="gap", out=tmp_path)
    assert run.board().set_index("model").loc["ReadsACovariate", "rank"] == 1


def test_no_cached_result_outlives_a_change_of_the_file(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("OUTSIDE", str(tmp_path))

    def row(feature):
        np.save(tmp_path / "gap.npy", feature)
        return evaluate(FRAME, planted("LoadsAnArray"), out=tmp_path / "run").board().set_index("model").T

    leaking, mended, again = (row(feature)["LoadsAnArray"] for feature in (GAP, np.ones(len(GAP)), GAP))
    assert [leaking["status"], mended["status"]] == ["leaks", "ok"]
    assert mended["skill"] < 0.02
    assert again["status"] == "leaks"


def test_a_placebo_keeps_the_dates_and_the_first_rows_and_holds_no_later_row():
    values, late = np.arange(20.0), np.where(np.arange(20) < 2, np.nan, np.arange(20.0))
    series = Series.checked("one", FRAME.index[:20], values, {"late": late})
    placebo = placebo_series(series, 6)
    assert np.array_equal(placebo.times, series.times)
    assert placebo.values.tolist() == [0, 1, 2, 3, 4, 5, 4, 3, 2, 3, 4, 5, 4, 3, 2, 3, 4, 5, 4, 3]
    assert np.array_equal(placebo.channels["late"][2:], placebo.values[2:])
