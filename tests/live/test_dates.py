import numpy as np
import pandas as pd
import pytest

from leaderboard.data.schedule import next_times
from leaderboard.live.dates import schedule

HOURS = pd.date_range("2024-01-01", periods=2000, freq="h")
SPACINGS = {
    "weekdays": pd.bdate_range("2023-01-02", periods=300),
    "Sunday to Thursday": pd.bdate_range("2023-01-01", periods=300, freq="C", weekmask="Sun Mon Tue Wed Thu"),
    "market hours": HOURS[(HOURS.weekday < 5) & (HOURS.hour >= 9) & (HOURS.hour < 16)],
    "the 15th": pd.date_range("2000-01-01", periods=100, freq="MS") + pd.Timedelta(days=14),
    **{
        name: pd.date_range("2000-01-01", periods=100, freq=name)
        for name in ["s", "min", "h", "5h", "D", "3D", "W-FRI", "14D", "28D", "ME", "MS", "BME", "QE", "QS", "YE", "YS"]
    },
}


def times(index):
    return index.to_numpy("datetime64[ns]")


def sessions(last, *holidays):
    return times(pd.bdate_range(end=last, periods=15).drop(list(holidays)))


@pytest.mark.parametrize("name", SPACINGS)
def test_estimates_carry_on_the_rows_own_spacing(name):
    every = times(SPACINGS[name])
    for stop in range(len(every) - 25, len(every) - 13):
        np.testing.assert_array_equal(next_times(every[:stop], 13), every[stop : stop + 13])


def test_a_holiday_does_not_bend_the_estimates():
    days = pd.bdate_range(end="2024-07-10", periods=99).drop("2024-07-04")
    assert next_times(times(days), 1) == np.datetime64("2024-07-11")
    weeks = pd.date_range(end="2024-03-22", periods=50, freq="W-FRI").append(pd.DatetimeIndex(["2024-03-28"]))
    assert next_times(times(weeks), 1) == np.datetime64("2024-04-05")


def test_a_calendar_skips_holidays_and_gives_until_the_next_open():
    found = schedule(sessions("2024-07-03", "2024-06-19"), 2, "nyse", False)
    np.testing.assert_array_equal(found.times, np.array(["2024-07-05", "2024-07-08"], "datetime64[ns]"))
    assert (found.deadline, found.note) == (np.datetime64("2024-07-05T13:30"), None)


def test_a_calendar_that_does_not_fit_the_rows_buys_no_time():
    found = schedule(sessions("2024-07-03"), 2, "XNYS", False)
    assert found.deadline == np.datetime64("2024-07-04")
    assert "right calendar" in found.note


def test_a_market_that_never_closes_gets_an_hour():
    days = times(pd.date_range(end="2024-07-03", periods=30))
    assert schedule(days, 1, "24/7", False).deadline == np.datetime64("2024-07-04T01:00")


def test_a_calendar_gives_way_to_estimates_where_it_has_no_answer():
    for rows, name in [(times(HOURS), "XNYS"), (sessions("2200-07-03"), "XSHG")]:
        found = schedule(rows, 1, name, False)
        assert found.calendar is None
        assert "estimated" in found.note


def test_a_clock_of_unknown_zone_is_taken_to_be_the_earliest():
    due = times(HOURS)[-1] + np.timedelta64(1, "h")
    assert schedule(times(HOURS), 1, None, True).deadline == due
    assert schedule(times(HOURS), 1, None, False).deadline == due - np.timedelta64(14, "h")
