"""Newer data, as people give it."""

import numpy as np
import pandas as pd
import pytest
from arch.data import nasdaq, sp500

import leaderboard
from leaderboard.cli.output.live import print_forecast
from leaderboard.live.joining import append_rows
from leaderboard.live.reading import from_tables
from leaderboard.suites.preparing import prepare_series
from leaderboard.suites.suite import parse_suite
from support import bars, real_data, write_csv

PRICES = ["open", "high", "low", "close"]
WHOLE = bars("whole", 400).assign(rain=np.where(np.arange(400) % 9, np.nan, np.arange(400.0)), day=np.arange(400.0))


def join(old, new, **fields):
    """The joined series, the notes, and a function that reads a frame as a run would."""
    suite = parse_suite({"name": "s", "series": [{"name": "s"}], "transform": "log", **fields}, "test")

    def read(frame):
        return next(from_tables(suite, ["s"], frame, {}))

    notes = []
    series = append_rows(prepare_series(read(old).series, suite), read(new), suite, notes)
    return series.to_frame(), " ".join(notes), lambda frame: prepare_series(read(frame).series, suite).to_frame()


@pytest.mark.parametrize("first", [0, 100, 292, 293])
@pytest.mark.parametrize(
    "fields", [{}, {"trailing_mean": 7, "covariates": ["rain@3", "day@ahead"]}], ids=["bare", "rich"]
)
def test_recent_rows_give_what_the_whole_file_gives(first, fields):
    frame, notes, read = join(WHOLE[:300], WHOLE[first:], **fields)
    pd.testing.assert_frame_equal(frame, read(WHOLE), check_exact=True)
    assert not notes


def test_the_very_next_rows_need_no_overlap_but_are_said_to_be_unchecked():
    frame, notes, read = join(WHOLE[:300], WHOLE[300:302])
    pd.testing.assert_frame_equal(frame, read(WHOLE[:302]))
    assert "no row in common" in notes


@pytest.mark.parametrize("factor", [0.25, 0.998])
def test_history_that_was_rescaled_for_a_split_or_a_dividend_leaves_no_jump(factor):
    rescaled = WHOLE.assign(**{label: WHOLE[label] * factor for label in PRICES}, volume=WHOLE["volume"] / factor)
    frame, notes, read = join(WHOLE[:300], rescaled[290:])
    pd.testing.assert_frame_equal(frame, read(rescaled))
    assert f"{factor} times" in notes


def test_an_adjusted_close_continues_the_runs_total_return():
    adjusted = WHOLE.assign(**{"adj close": WHOLE["close"] * 0.99 ** ((399 - np.arange(400)) // 60)})
    frame, _, read = join(adjusted[:300], adjusted[290:])
    pd.testing.assert_frame_equal(frame, read(adjusted))
    with pytest.raises(leaderboard.InputError, match="adjusted close needs 1 row"):
        join(adjusted[:300], adjusted[300:])


def test_revised_values_replace_the_runs_and_are_counted():
    revised = WHOLE.assign(close=WHOLE["close"] * np.where(np.isin(np.arange(400), [297, 299]), 1.01, 1))
    frame, notes, read = join(WHOLE[:300], revised[280:])
    pd.testing.assert_frame_equal(frame, read(revised))
    assert "revises 2 values" in notes


@pytest.mark.parametrize(
    ("new", "fields", "message"),
    [
        (bars("other", 400), {}, "most rows differ"),
        (bars("other", 400)[299:], {}, "give 5 or more"),
        (WHOLE[305:], {}, "next row was due"),
        (WHOLE[300:] * 2, {}, "leaps from"),
        (WHOLE[::5], {}, "another frequency"),
        (pd.concat([WHOLE[299:300], WHOLE[304::5]]), {}, "new rows are weekly"),
        (WHOLE[296:], {"trailing_mean": 7}, "mean of 7 rows needs 7 rows"),
        (WHOLE[299:], {"covariates": ["rain@3"]}, "delay of rain needs 3 rows"),
        (WHOLE.assign(close=WHOLE["close"].mask(WHOLE["day"] == 350, 0)), {}, "no logarithm"),
    ],
)
def test_rows_that_do_not_continue_the_series_are_refused_with_the_cause(new, fields, message):
    with pytest.raises(leaderboard.InputError, match=message):
        join(WHOLE[:300], new, **fields)


def test_a_hole_or_a_leap_among_the_new_rows_is_pointed_out():
    assert "are some missing" in join(WHOLE[:300], WHOLE.drop(WHOLE.index[320:340]))[1]
    assert "is it a split" in join(WHOLE[:300], pd.concat([WHOLE[:350], WHOLE[350:] / 2]))[1]


@pytest.mark.parametrize("other", ["arch", "spy", "dji", "nasdaq"])
@pytest.mark.parametrize("rows", [30, 1000])
def test_a_market_that_moves_with_the_series_is_not_taken_for_it(other, rows):
    if other == "arch":  # its two indices need no vendor's file
        old, new = sp500.load(), nasdaq.load()
    else:
        old, new = (pd.read_csv(real_data(f"daily/{name}.csv")) for name in ("sp500", other))
    with pytest.raises(leaderboard.InputError, match="most rows differ"):
        join(old[:-10], new[-rows:])


def test_each_way_of_giving_rows_gives_one_forecast(prices, tmp_path):
    file, options = write_csv(prices[:600], tmp_path / "prices.csv"), {"model": "historical-mean", "jobs": 1}
    run = leaderboard.evaluate(file, ["zero"], end=prices.index[580], out=tmp_path / "run", jobs=1, progress=False)
    write_csv(prices[:640], file)
    assert leaderboard.forecast(run, **options).table()["issue_time"].max() == prices.index[580]
    expected = leaderboard.forecast(run, refresh=True, **options).table()
    assert expected["change"][0] == pytest.approx(np.log(prices["close"].iloc[639] / prices["close"].iloc[0]) / 639)
    # It starts after the run's last row, so it continues those of the forecast before.
    recent = write_csv(prices[630:640][::-1], tmp_path / "download (2).csv")
    parts = [prices[600:640], prices[570:610]]
    for rows in [{"data": recent}, {"data_dir": tmp_path}, {"data": parts}]:
        pd.testing.assert_frame_equal(leaderboard.forecast(run, **rows, **options).table(), expected)


@pytest.mark.parametrize("last", [299, 280, 399], ids=["the run's own", "cut", "newer"])
def test_levels_of_an_adjusted_close_start_at_the_quoted_price(tmp_path, last):
    frame = WHOLE[["close"]].assign(**{"adj close": WHOLE["close"] * 0.9 ** ((399 - np.arange(400)) // 60)})
    run = leaderboard.evaluate(frame[:300], ["last"], out=tmp_path, jobs=1, progress=False)
    rows = {"data": frame[290:]} if last > 299 else {"end": frame.index[last]}
    made = leaderboard.forecast(run, "last", jobs=1, **rows)
    table, quoted = made.table(), frame["close"].iloc[last]
    assert run.series["series"].values[-1] > 1.3 * frame["close"].iloc[299]
    np.testing.assert_allclose(table["last_value"], quoted)
    np.testing.assert_allclose(table["level"], quoted * np.exp(table["change"]))
    np.testing.assert_allclose(table["level_low_95"], quoted * np.exp(table["low_95"]))
    assert made.plot().data[-1].y[-1] == pytest.approx(quoted)


def test_rows_that_lack_the_runs_adjusted_close_are_said_to_leave_dividends_out(tmp_path):
    frame = WHOLE[["close"]].assign(**{"adj close": WHOLE["close"] * 0.99 ** ((399 - np.arange(400)) // 60)})
    run = leaderboard.evaluate(frame[:300], ["zero"], out=tmp_path, jobs=1, progress=False)
    whole, bare = (leaderboard.forecast(run, data=rows, jobs=1).notes for rows in (frame, frame[["close"]]))
    assert whole == []
    assert "leave dividends out" in bare[-1]


def test_long_levels_and_times_fit_80_columns(tmp_path, capsys):
    frame = (WHOLE[["close"]] * 1e11).set_axis(pd.date_range("2024-01-01", periods=400, freq="s"))
    frame["adj close"] = frame["close"] * 0.99 ** ((399 - np.arange(400)) // 60)
    run = leaderboard.evaluate(frame, ["zero"], out=tmp_path, jobs=1, progress=False)
    print_forecast(leaderboard.forecast(run, jobs=1), "table")
    text = capsys.readouterr().out
    assert "start at the quoted price" in " ".join(text.split())
    assert "~2024-01-01 00:06:40" in text
    assert "95% high" in text
    assert "…" not in text
    assert max(map(len, text.splitlines())) <= 80


class Planner(leaderboard.Adapter):
    reads = ("close", "volume", "covariates")

    def fit(self, past, task, params, seed):
        return self

    def predict(self, history, origins):
        return np.column_stack([history.channels[f"day+{horizon}"][origins] for horizon in (1, 2)]) / 1e6


def test_a_model_is_not_run_without_an_input_that_it_was_scored_with(tmp_path):
    options = {"horizons": [1, 2], "covariates": "day@ahead", "out": tmp_path, "jobs": 1, "progress": False}
    run = leaderboard.evaluate(WHOLE[:300], [Planner], **options)
    with pytest.raises(leaderboard.InputError, match="reads day in advance"):
        leaderboard.forecast(run, Planner)
    planned = WHOLE[290:312].assign(close=WHOLE["close"][:310])
    with pytest.raises(leaderboard.InputError, match="reads volume"):
        leaderboard.forecast(run, Planner, data=planned.drop(columns="volume"))
    made = leaderboard.forecast(run, Planner, data=planned, jobs=1)
    assert made.table()["change"].tolist() == [310e-6, 311e-6]
    assert made.plot().data[2].y[1:] == pytest.approx(made.table()["level"].tolist())


def test_a_suite_that_stops_fitting_early_does_so_only_within_its_test(tmp_path):
    split = {"test_start": 0.8, "validation_start": 0.6, "fit_until": "validation-start"}
    suite = parse_suite({"name": "s", "series": [{"name": "s"}], "horizons": [1], "split": split}, "test")
    write_csv(WHOLE, tmp_path / "s.csv")
    run = leaderboard.evaluate(suite, ["mean"], data_dir=tmp_path, out=tmp_path / "run", jobs=1, progress=False)
    stored = run.forecasts().query("model == 'mean'").iloc[0]
    assert (
        leaderboard.forecast(run, "mean", end=stored["issue_time"], jobs=1).table()["change"][0] == stored["forecast"]
    )
    everything = np.log(WHOLE["close"].iloc[-1] / WHOLE["close"].iloc[0]) / 399
    assert leaderboard.forecast(run, "mean", jobs=1).table()["change"][0] == pytest.approx(everything)
