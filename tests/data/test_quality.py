import json

import numpy as np
import pandas as pd
import pytest

import leaderboard
from support import bars, cli, real_data, write_csv

PRICES = ["open", "high", "low", "close"]


def notes(data, **settings):
    return "\n".join(leaderboard.inspect(data, **settings).notes)


def changed(rows, columns, change):
    frame = bars(rows=200)
    frame.loc[frame.index[rows], columns] = change(frame.loc[frame.index[rows], columns])
    return frame


def test_sound_bars_have_no_oddity():
    assert [note.split()[0] for note in leaderboard.inspect(bars(rows=3000)).notes] == ["Columns:", "An"]


@pytest.mark.parametrize(
    ("frame", "title"),
    [
        (changed(slice(90, 100), "close", lambda cells: np.nan), "Gaps"),
        (changed([100], "close", lambda cells: 0), "Zero values"),
        (changed([100], "close", lambda cells: -cells), "Negative values"),
        (changed([100], "close", lambda cells: -999), "Placeholders"),
        (changed([100], "high", lambda cells: 0.9 * cells), "Broken bars"),
        (changed([100], PRICES, lambda cells: 100), "Flat bars"),
        (changed([100], "volume", lambda cells: 0), "Zero volume"),
        (changed(slice(100, None), PRICES, lambda cells: cells / 4), "Split-like jumps"),
    ],
)
def test_an_oddity_is_named_with_its_first_time(frame, title):
    (note,) = [note for note in notes(frame).splitlines() if note.startswith(title)]
    assert f"(1 row, first {bars(rows=200).index[100]:%Y-%m-%d})" in note


def test_a_night_is_no_gap_but_a_missing_hour_is():
    hours = pd.date_range("2024-01-01", periods=24 * 28, freq="h")
    always = pd.Series(np.linspace(5, 6, len(hours)), hours)
    session = always[(hours.dayofweek < 5) & (hours.hour >= 9) & (hours.hour < 17)]
    for values in (always, session):
        assert "Gaps" not in notes(values)
        assert "(1 row, first 2024-01-10T13:00)" in notes(values.drop(pd.Timestamp("2024-01-10 12:00")))


def test_counts_that_sit_on_one_day_of_each_week_are_named():
    daily = pd.Series(np.random.default_rng(0).poisson(50, 140), pd.date_range("2024-01-01", periods=140))
    assert "lumping" not in notes(daily)
    assert "Weekly lumping" in notes(daily.resample("W").sum().reindex(daily.index, fill_value=0))


def test_a_copied_column_is_named():
    frame = bars()
    assert "signal of series is its value 1 row later" in notes(
        frame.assign(signal=frame["close"].shift(-1)), covariates="signal"
    )
    assert "volume of b repeats a" in notes({"a": frame, "b": bars("b").assign(volume=frame["volume"])})
    assert "opied" not in notes({"a": frame, "b": bars("b")})


def test_the_faults_of_real_files_are_found():
    daily = notes([real_data(f"daily/{name}.csv") for name in ("sp500", "nyse", "gold")])
    assert "volume of nyse repeats sp500" in daily
    assert "not the extreme: gold" in daily
    assert "Weekly lumping" in notes(real_data("epidemic/weekly-lumped.csv"))


def test_a_series_too_short_to_evaluate_is_still_shown_with_the_rows_it_needs():
    found = leaderboard.inspect(bars(rows=8))
    assert found.series["rows"].tolist() == [8]
    assert "needs 11" in found.notes[-1]


def test_the_command_prints_json_and_a_table(tmp_path):
    frame = bars(rows=100)
    path = write_csv(frame, tmp_path / "[bold]acme.csv")
    (series,) = json.loads(cli("inspect", path, "--format", "json").stdout)["series"]
    assert (series["rows"], series["first_time"]) == (100, "2000-01-03T00:00:00")
    assert series["last_value"] == frame["close"].iloc[-1]
    assert "[bold]acme" in cli("inspect", path, "--value-column", "Open").stdout
    refused = cli("inspect", path, "--value-column", "Bid")
    assert (refused.returncode, refused.stderr.count("\n")) == (2, 1)
