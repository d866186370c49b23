import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from leaderboard.errors import InputError


def column(cells, label="date"):
    return "\n".join([f"{label},value", *(f'"{cell}",{row}.5' for row, cell in enumerate(cells, start=1))])


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        *((cell, "2024-03-25") for cell in ["2024/3/25", "2024.03.25", "25.03.2024", "25.3.24", "3/25/2024"]),
        *((cell, "2024-03-25") for cell in ["20240325", "25-Mar-2024", "Mar 25, 2024", "Monday, March 25th 2024"]),
        *((cell, "2024-03-25") for cell in ["25. März 2024", "25 de marzo de 2024", "25 марта 2024", "25MAR2024"]),
        *((cell, "2024-03-25") for cell in ["2024年3月25日(月)", "2024. 3. 25.", "45376", "2024-W13", "Mar 25 24"]),
        *((cell, "2024-04-01") for cell in ["2024-04", "04/2024", "Apr 2024", "Apr-24", "202404", "2024M04"]),
        *((cell, "2024-04-01") for cell in ["2024Q2", "Q2 2024", "2024-Q2", "2024-T2", "2024K2", "2Q2024"]),
        *((cell, "2024-04-01") for cell in ["2024-M04", "2024MM04", "2024 W14"]),
        *((cell, "2024-03-25T13:00") for cell in ["2024032513", "2024-03-25 오후 1:00", "20240325 13:00 US/Eastern"]),
        ("25.03.2024 13:00 - 25.03.2024 14:00", "2024-03-25T13:00"),
        *((cell, "2024-01-01") for cell in ["2024", "2024.0", "20240101.0", "2024-01-01/2024-01-07"]),
        *((cell, "2024-03-25T13:05") for cell in ["2024-03-25T13:05", "3/25/2024 1:05 PM", "25.03.2024 13:05:00.000"]),
        *((cell, "2024-03-25T13:05") for cell in ["20240325 130500", "20240325130500", "202403251305", "45376.545139"]),
        *((f"1711371900{zeros}", "2024-03-25T13:05") for zeros in ["", ".0", "000", "000000", "000000000"]),
        *((f"2024-03-25 {clock}", "2024-03-25T13:05") for clock in ["13:05Z", "13:05:00 UTC", "09:05-04:00"]),
        *((f"2024-03-25 {clock}", "2024-03-25T13:05") for clock in ["18:35+0530", "15:05:00 GMT+2", "14:05+01"]),
        ("3/25/2024 12:30 am", "2024-03-25T00:30"),
        ("1/25/65", "1965-01-25"),
    ],
)
def test_a_time_is_read_in_each_spelling(read, cell, expected):
    order = {"date_order": "dmy"} if cell == "25.3.24" else {}
    assert read(column([cell]), **order).series[0].when(0) == expected


def test_day_and_month_that_could_be_swapped_name_the_flag(read):
    text = column(["03/04/2020", "04/04/2020", "05/04/2020"])
    with pytest.raises(InputError, match=r"line 2.*'03/04/2020' is ambiguous.*--date-order dmy.*--date-order mdy"):
        read(text)
    assert read(text, date_order="dmy").series[0].when(0) == "2020-04-03"
    assert read(text, date_order="mdy").series[0].when(0) == "2020-03-04"


def test_the_first_twelve_days_of_each_month_stay_ambiguous(read):
    days = [day for day in pd.date_range("2020-01-01", "2021-12-31") if day.day <= 12]
    with pytest.raises(InputError, match="--date-order"):
        read(column(f"{day:%d/%m/%Y}" for day in days))


@pytest.mark.parametrize("form", ["%d/%m/%Y", "%m/%d/%Y"])
def test_years_of_months_are_told_by_their_spacing_and_the_board_says_so(read, form):
    months = pd.date_range("2019-01-01", periods=30, freq="MS")
    reading = read(column(months.strftime(form)))
    assert (reading.series[0].times == months).all()
    assert any("--date-order" in note.text for note in reading.notes if note.kind == "caution")


@pytest.mark.parametrize(
    "odd", ["2024-02-30", "2024-13-01", "9999-01-01", "soon", "", "2024-01-02 25:00", "12 Foo 2024"]
)
@pytest.mark.parametrize("row", [1, 2])
def test_a_damaged_time_is_named_with_its_line(read, odd, row):
    cells = ["2024-01-01", "2024-01-03", "2024-01-04"]
    cells.insert(row, odd)
    with pytest.raises(InputError, match=f"line {row + 2}, column date"):
        read(column(cells))


@pytest.mark.parametrize(("row", "odd"), [(0, "2024-00-01"), (0, "20x4-01-01"), (3, "2024-01-32"), (3, "2024-01")])
def test_a_damaged_time_at_either_end_is_not_taken_for_a_title_or_a_footer(read, row, odd):
    cells = ["2024-01-01", "2024-01-03", "2024-01-04"]
    cells.insert(row, odd)
    with pytest.raises(InputError, match=f"line {row + 2}"):
        read(column(cells))


def test_dates_that_a_spreadsheet_half_converted_are_refused(read):
    with pytest.raises(InputError, match="swapped"):
        read(column(["2024-11-01", "2024-12-01", "13/01/2024", "14/01/2024"]))


def test_the_hour_that_repeats_in_autumn_is_two_rows(read):
    hours = pd.date_range("2024-10-26 23:00", periods=6, freq="h", tz="Europe/Berlin")
    reading = read(column(hours.astype(str)))
    assert (np.diff(reading.series[0].times) == np.timedelta64(1, "h")).all()
    assert reading.spans["sample"] == ("2024-10-26T23:00:00+02:00", "2024-10-27T03:00:00+01:00")


def test_a_daily_bar_keeps_its_local_date(read):
    assert read(column(["2024-03-04 00:00+09:00", "2024-03-05 00:00+09:00"])).series[0].when(0) == "2024-03-04"


def test_an_offset_on_only_some_times_is_refused(read):
    with pytest.raises(InputError, match=r"line 3.*UTC offset"):
        read(column(["2024-03-04 10:00+09:00", "2024-03-04 11:00"]))


def test_epoch_counts_may_change_their_unit(read):
    (series,) = read(column(["1735689540000", "1735689600000000"], "time")).series
    assert [series.when(0), series.when(1)] == ["2024-12-31T23:59", "2025-01-01"]


def test_row_numbers_are_steps_and_not_dates(read):
    (series,) = read(column([1, 2, 3], "ds")).series
    assert series.to_frame().index.tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    "text",
    [
        "Date,Time,y\n2024.03.25,13:00,1\n2024.03.25,14:00,2",
        "<DATE>,<TIME>,<CLOSE>\n20240325,130000,1\n20240325,140000,2",
        "Date,Time,y\n03/25/2024,1300,1\n03/25/2024,1400,2",
        "date,hour,y\n2024-03-25,13,1\n2024-03-25,14,2",
        "year,month,day,hour,y\n2024,3,25,13,1\n2024,3,25,14,2",
        "2024.03.25,13:00,1\n2024.03.25,14:00,2",
        "Date,Time,Half,y\n2024-03-25,1:00,PM,1\n2024-03-25,2:00,PM,2",
        "Date,Time,y\n2024-03-25,1899-12-30 13:00:00,1\n2024-03-25,1899-12-30 14:00:00,2",
    ],
)
def test_a_time_may_be_spread_over_columns(read, text):
    (series,) = read(text).series
    assert [series.when(0), series.when(1), *series.values] == ["2024-03-25T13:00", "2024-03-25T14:00", 1, 2]


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    st.dates(pd.Timestamp("1975").date(), pd.Timestamp("2015").date()),
    st.integers(2, 40),
    st.sampled_from(["D", "B", "W", "MS", "ME", "QS", "7h"]),
    st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%m/%d/%y", "%d-%m-%y", "%y/%m/%d", "%d-%b-%y", "%b %d, %Y"]),
)
def test_any_spelling_of_dates_is_read_right_or_refused_as_ambiguous(read, start, rows, step, form):
    times = pd.date_range(start, periods=rows, freq=step)
    try:
        outcome = read(column(times.strftime(f"{form} %H:%M"))).series[0].times.tolist()
    except InputError as error:
        outcome = str(error)
    assert outcome == times.to_numpy().tolist() or "--date-order" in outcome


@pytest.mark.parametrize(
    ("label", "cell", "second"),
    [
        ("Quarter", "Q{}", "2024-04-01"),
        ("Quarter", "{}", "2024-04-01"),
        ("Period", "M0{}", "2024-02-01"),
        ("Month", "{}.0", "2024-02-01"),
        ("Week", "{}", "2024-01-08"),
    ],
)
def test_a_period_beside_its_year_is_part_of_the_time_and_names_no_series(read, label, cell, second):
    rows = (f"{year},{cell.format(part)},{part}.5" for year in (2024, 2025) for part in (1, 2, 3, 4))
    (series,) = read("\n".join([f"Year,{label},Output", *rows])).series
    assert (len(series), series.when(1)) == (8, second)


def test_the_end_of_a_row_s_period_is_no_utc_offset(read):
    starts = pd.date_range("2024-03-25", periods=100, freq="15min")
    (series,) = read(column(f"{start:%F %H:%M}-{start + starts.freq:%H:%M}" for start in starts)).series
    assert (series.times == starts).all()


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["2023-10", "2023-11", "2023-12", "2023"], "line 5.*a year among months"),
        (["2023 Q1", "2023 Apr", "2023 May"], "line 2.*a quarter among months"),
        (["30-Jan", "31-Jan", "01-Feb", "02-Feb", "03-Feb", "04-Feb"], "lack its year"),
        (["2023.1", "2023.2", "2023.3", "2023.4", "2024.1"], "may be a quarter"),
        (["H24.1.4", "H24.1.5"], "no column of dates"),
        (["070103", "070104"], "not a date"),
        (["8901020000", "8901020100"], "not a date"),
    ],
)
def test_what_only_looks_like_a_date_of_the_column_is_refused(read, cells, message):
    with pytest.raises(InputError, match=message):
        read(column(cells))


def test_numbers_without_a_label_are_times_only_if_they_are_in_order(read):
    with pytest.raises(InputError, match="no column of dates"):
        read("\n".join(f"{15000 + 7 * n % 11},{n}.5" for n in range(11)))
    text = "\n".join(["close,window_start", *(f"{n}.5,{1711371600 + 60 * n}" for n in range(5))])
    assert read(text).series[0].when(1) == "2024-03-25T13:01"


def test_months_are_known_by_their_names_under_any_label(read):
    months = pd.date_range("2023-01-01", periods=24, freq="MS")
    (series,) = read("\n".join(["Year,Period,Value", *months.strftime("%Y,%B,1.5")])).series
    assert (series.times == months).all()
