"""What counts as live, and how it is scored."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import leaderboard
from leaderboard.cli.output.live import print_forecast, record_fields
from leaderboard.live import actuals
from leaderboard.live.log import Log, appending
from leaderboard.live.tables import legend
from leaderboard.store.writer import RunWriter
from support import bars


def row_of(run, model="last"):
    return run.live().models.set_index("model").loc[model]


def settle(run, frame, clock):
    clock(frame.index[-1])
    actuals.record_actuals(run.folder, {"prices": leaderboard.Series.checked("prices", frame.index, frame["close"])}, 1)


def test_later_rows_score_a_forecast_as_a_hand_calculation_does(run, prices, on_the_day, capsys):
    first = on_the_day(601).table()
    assert first["live"].all()
    assert (row_of(run)["scored"], row_of(run)["pending"]) == (0, 2)
    second = on_the_day(602).table()
    assert (row_of(run)["scored"], row_of(run)["pending"]) == (1, 3)
    last = on_the_day(606, "zero")

    levels, horizons = np.log(prices["close"].to_numpy()), np.array([1, 3])
    actual = np.array([levels[origin + horizons] - levels[origin] for origin in (600, 601)])
    forecast = np.array([(levels[origin] - levels[origin - 1]) * horizons for origin in (600, 601)])
    drift = np.array([(levels[origin] - levels[0]) / origin * horizons for origin in (600, 601)])
    row, fields = row_of(run), record_fields(run.live())["models"][0]
    for name, rival in {"zero": 0, "historical-mean": drift}.items():
        ratios = np.abs(forecast - actual).sum(axis=0) / np.abs(rival - actual).sum(axis=0)
        assert fields["skill_against"][name] == pytest.approx(1 - np.sqrt(ratios.prod()))
    both = pd.concat([first, second])
    assert row["coverage_80"] == np.mean((both["low_80"] <= actual.ravel()) & (actual.ravel() <= both["high_80"]))
    assert (row["origins"], row["scored"], row["pending"], row["outcomes"]) == (2, 4, 0, 1)
    print_forecast(last, "table")
    text = " ".join(capsys.readouterr().out.split())
    assert f"Skill {row['skill']:+.1%} against zero" in text
    assert "A handful proves nothing" in text


def test_an_evaluation_keeps_the_log_and_brings_outcomes(run, prices, on_the_day, clock):
    on_the_day(600)
    clock(prices.index[-1])
    options = {"horizons": [1], "out": run.folder, "jobs": 1, "progress": False}
    leaderboard.evaluate({"prices": bars("other", 660)}, ["zero"], **options)
    assert row_of(run)["scored"] == 0
    leaderboard.evaluate({"prices": prices * 3}, ["zero"], transform="identity", **options)
    expected = np.log(prices["close"].iloc[[600, 602]] / prices["close"].iloc[599])
    assert run.live().forecasts["actual"].tolist() == pytest.approx(expected.tolist())


def test_stale_cut_future_and_repeated_forecasts_never_count(run, prices, on_the_day, clock):
    def reason(made):
        return made.issue.outlooks[0].not_live

    assert prices.index[601].day_name() == "Tuesday"
    assert reason(on_the_day(602, hours=24)) == actuals.BEGUN
    assert reason(on_the_day(602, hours=24 * 4)) == actuals.BEGUN  # a holiday may be why there is no newer row
    assert reason(on_the_day(602, hours=24 * 30)) == actuals.STALE
    assert reason(on_the_day(601)) == actuals.CUT
    assert reason(on_the_day(603, hours=-15)) == actuals.FUTURE
    clock(prices.index[602])
    assert reason(leaderboard.forecast(run, "last", data=prices, end=prices.index[602], jobs=1)) == actuals.CUT
    first = on_the_day(603)
    again = on_the_day(603, frame=prices.assign(close=prices["close"].mask(prices.index == prices.index[602], 90)))
    assert (first.repeated, again.repeated) == (set(), {"prices"})
    settle(run, prices, clock)
    row = row_of(run)
    assert (row["origins"], row["scored"], row["not_live"], row["repeated"]) == (1, 2, 6, 1)
    assert run.live().forecasts["forecast"].tolist() == first.table()["change"].tolist()


def test_a_forecast_from_an_unfinished_bar_leaves_its_place_to_the_one_after_the_close(on_the_day):
    midday, evening = (on_the_day(602, hours=hours, calendar="24/5") for hours in (15, 24.5))
    assert midday.issue.outlooks[0].not_live == actuals.UNFINISHED
    assert (evening.table()["live"].all(), evening.repeated) == (True, set())


def test_a_row_that_comes_before_it_was_expected_takes_the_forecast_off_the_record(run, prices, on_the_day, clock):
    assert prices.index[599].day_name() == "Friday"
    assert on_the_day(600, hours=48).table()["live"].all()
    saturday = prices.index[599] + pd.Timedelta(days=1)
    settle(run, prices.rename(index={prices.index[600]: saturday}), clock)
    assert (row_of(run)["scored"], row_of(run)["pending"], row_of(run)["not_live"]) == (0, 0, 1)


def test_only_an_unfinished_last_bar_is_scored_anew(run, prices, on_the_day, clock):
    def actual():
        return run.live().forecasts["actual"].iloc[0]

    def moved(rows):
        return prices.assign(close=prices["close"] * np.where(np.arange(660) == 600, 1.01, 1))[:rows]

    on_the_day(600)
    true = np.log(prices["close"].iloc[600] / prices["close"].iloc[599])
    settle(run, moved(601), clock)
    assert actual() == pytest.approx(true + np.log(1.01))
    settle(run, prices[:602], clock)
    settle(run, moved(660), clock)
    assert actual() == pytest.approx(true)


def test_a_clock_time_is_live_only_with_its_utc_offset(tmp_path, clock):
    frame = bars(rows=400).set_axis(pd.date_range("2024-01-01", periods=400, freq="h"))
    run = leaderboard.evaluate(frame, ["zero"], out=tmp_path, jobs=1, progress=False)
    clock(frame.index[-1], 0.5)
    assert leaderboard.forecast(run, jobs=1).issue.outlooks[0].not_live == actuals.UNZONED
    zoned = frame.tz_localize("UTC").tz_convert("Asia/Tokyo")
    made = leaderboard.forecast(run, data=zoned, jobs=1)
    assert made.table()["live"].all()
    assert "Times are UTC." in legend(made.issue)


def test_weekly_rows_are_not_sent_to_a_calendar_that_cannot_serve_them(tmp_path, clock):
    frame = bars(rows=400).set_axis(pd.date_range("2010-01-01", periods=400, freq="7D"))
    run = leaderboard.evaluate(frame, ["zero"], out=tmp_path, jobs=1, progress=False)
    clock(frame.index[-1], 7 * 24 + 1)
    assert leaderboard.forecast(run, jobs=1).issue.outlooks[0].not_live == actuals.STALE


def test_rows_dated_after_the_clock_are_no_outcomes(run, prices, on_the_day):
    on_the_day(600)
    leaderboard.forecast(run, "last", data=prices, jobs=1)
    assert row_of(run)["scored"] == 0


def test_an_altered_or_missing_entry_is_left_out_and_reported(run, on_the_day):
    issue = on_the_day(600).issue
    with appending(run.folder) as log:
        log.add(issue.model_copy(update={"model": "b"}))
        log.add(issue.model_copy(update={"model": "c"}))
    first, second, _ = sorted((run.folder / "live").glob("*.json"))
    first.write_text(first.read_text().replace('"made":"2002', '"made":"2001'))
    second.unlink()
    assert run.live().models["model"].tolist() == ["c"]
    assert "2 files of its log are missing, altered" in run.live().cautions[-1]


def test_writers_lose_nothing_beside_each_other_or_an_evaluation(run, on_the_day):
    with RunWriter.open(run.folder):
        made = on_the_day(600)
    assert made.logged

    def add(name):
        with appending(run.folder) as log:
            log.add(made.issue.model_copy(update={"model": name}))

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(add, "abcdefgh"))
    assert sorted(issue.model for issue in Log.read(run.folder).issues.values()) == [*"abcdefgh", "last"]


def test_a_folder_that_cannot_be_written_still_gives_the_forecast(run, on_the_day):
    (run.folder / "live").touch()  # permissions would not stop root
    made = on_the_day(600)
    assert (made.logged, len(made.table()), made.table()["live"].any()) == (False, 2, False)
    assert "was not logged" in made.notes[-1]
