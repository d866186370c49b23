"""A run, a forecast log and a submission of format 2, on generated hourly counts, must open whole in every release."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import leaderboard
from leaderboard.submitting import add_submission
from leaderboard.web.report import write_report

STORED = Path(__file__).with_name("format-2")
SIZES = {  # the sum of the sizes of each entry's 296 test forecasts
    "auto": 81.530208,
    "historical-mean": 0.845791,
    "historical-median": 4.424973,
    "lightgbm": 82.465469,
    "outsider": 69.494102,
    "ridge": 77.215669,
    "seasonal-mean": 81.950099,
    "seasonal-median": 81.941092,
    "seasonal-naive": 85.546572,
    "smoothed-level": 82.011543,
    "zero": 0.0,
}


@pytest.fixture
def run(tmp_path):
    return leaderboard.load(shutil.copytree(STORED / "run", tmp_path / "run"))


def test_every_forecast_is_there_and_is_scored(run):
    sizes = run.forecasts().groupby("model")["forecast"].agg(lambda own: (len(own), round(own.abs().sum(), 6)))
    assert sizes.to_dict() == {name: (296, size) for name, size in SIZES.items()}
    assert set(run.board().dropna(subset="skill")["model"]) == SIZES.keys()
    assert run.summary["configurations_tried"] == 3


def test_its_units_seasons_and_local_clock_are_there(run):
    assert {name: (one.unit, one.season) for name, one in run.series.items()} == dict.fromkeys(
        ["north", "south"], (pytest.approx(0.001), "day/24")
    )
    clock = pd.DatetimeIndex(run.series["north"].local_times)
    assert (clock[0], clock[-1]) == (pd.Timestamp("2023-10-14 00:00"), pd.Timestamp("2023-10-29 22:00"))


def test_its_cautions_and_the_series_left_out_are_there(run):
    assert set(run.manifest.left_out) == {"new"}
    assert [caution.channels for caution in run.manifest.cautions] == [("next",), ("next",)]


def test_its_live_record_is_there(run):
    record = run.live()
    (row,) = record.models.itertuples()
    assert (row.model, row.scored, row.pending, record.unreadable) == ("ridge", 4, 4, 0)
    assert row.skill == pytest.approx(0.701418, abs=1e-6)


def test_the_submission_can_be_added_anew(run):
    before = run.board().set_index("model")["skill"]["outsider"]
    shutil.rmtree(run.folder / "submissions")
    assert add_submission(run.folder, (STORED / "submission.json").read_bytes()) == "outsider"
    assert leaderboard.load(run.folder).board().set_index("model")["skill"]["outsider"] == before


def test_it_can_be_reported_and_forecast_from(run, tmp_path):
    write_report(run, tmp_path / "report.html")
    assert "outsider" in (tmp_path / "report.html").read_text()
    table = leaderboard.forecast(run, "seasonal-naive", jobs=1).table().query("series == 'north'")
    # The clocks went back that night, so the same hour of yesterday is 25 rows before each target.
    assert table["level"].tolist() == pytest.approx(run.series["north"].values[[-25, -23]])
