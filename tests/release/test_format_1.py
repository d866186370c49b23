"""A run and a submission of format 1, on generated bars, must open whole in every release."""

import shutil
from pathlib import Path

import pytest

import leaderboard
from leaderboard.results.tuning import read_tuning
from leaderboard.submitting import add_submission
from leaderboard.web.report import write_report
from support import bars

STORED = Path(__file__).with_name("format-1")
SIZES = {  # each entry's number of test forecasts, and the sum of their sizes
    "auto": (264, 1.324960),
    "ensemble": (264, 1.836123),
    "garch": (264, 2.040629),
    "historical-mean": (264, 0.251811),
    "historical-median": (264, 0.401684),
    "lightgbm": (528, 3.375415),
    "outsider": (264, 2.040629),
    "ridge": (264, 1.677200),
    "zero": (264, 0.0),
}


@pytest.fixture
def run(tmp_path):
    return leaderboard.load(shutil.copytree(STORED / "run", tmp_path / "run"))


def test_every_forecast_is_there_and_is_scored(run):
    sizes = run.forecasts().groupby("model")["forecast"].agg(lambda own: (len(own), round(own.abs().sum(), 6)))
    assert sizes.to_dict() == SIZES
    assert set(run.forecasts("validation")["model"]) == SIZES.keys() - {"outsider"}
    board = run.board().set_index("model")
    assert set(board["skill"].dropna().index) == SIZES.keys()
    assert board.loc["garch", "own_quantiles"]
    assert "needs 234 rows" in run.failures["wavefuse-offline"]
    assert run.summary["configurations_tried"] == 8


def test_its_series_settings_studies_and_earlier_board_are_there(run):
    assert {name: (len(one), list(one.covariates)) for name, one in run.series.items()} == dict.fromkeys(
        ["one", "two"], (340, ["weather"])
    )
    ridge = run.manifest.models["ridge"]
    assert ridge.params == {"lookback": 64, "penalty": 1.0}
    assert len(read_tuning(run.folder, ridge).trials) == 2
    assert [row["input"] for row in ridge.explanation["reliance"]] == ["close"]
    assert run.manifest.models["auto"].members["one"] == {"garch": 0.39, "ridge": 0.34, "zero": 0.27}
    (earlier,) = run.folder.glob("earlier/*.json")
    assert leaderboard.load(earlier).board().set_index("model")["skill"].notna()["mean"]


def test_its_live_record_is_there(run):
    record = run.live()
    (row,) = record.models.itertuples()
    assert (row.model, row.scored, row.pending, record.unreadable) == ("auto", 4, 4, 0)
    assert row.skill == pytest.approx(0.260971, abs=1e-6)


def test_the_submission_can_be_added_anew(run):
    shutil.rmtree(run.folder / "submissions")
    assert add_submission(run.folder, (STORED / "submission.json").read_bytes()) == "outsider"
    skills = leaderboard.load(run.folder).board().set_index("model")["skill"]
    assert skills["outsider"] == skills["garch"]


def test_it_can_be_reported_traded_and_forecast_from(run, tmp_path):
    write_report(run, tmp_path / "report.html")
    assert "outsider" in (tmp_path / "report.html").read_text()
    assert set(leaderboard.backtest(run).books["model"]) == SIZES.keys()
    table = leaderboard.forecast(run, "ridge", jobs=1).table()
    assert table.query("series == 'two'")["last_value"].tolist() == [bars("two", 345)["close"].round(2).iloc[339]] * 2
