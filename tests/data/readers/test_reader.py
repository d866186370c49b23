import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import leaderboard
from leaderboard.data.readers.reader import read_frame
from leaderboard.errors import InputError
from support import bars, real_data

BARS = (bars(rows=30) * [15, 15, 15, 15, 1]).round(2)[["open", "high", "low", "close", "volume"]]
CLEAN = read_frame(BARS, "clean").series[0]


def by_name(reading):
    return {series.name: series.values.tolist() for series in reading.series}


def notes(reading):
    return " ".join(note.text for note in reading.notes)


def test_every_vendor_s_file_is_read_without_a_flag():
    folder = real_data("vendor")
    for name, expected in json.loads((folder / "expected.json").read_text()).items():
        found = leaderboard.inspect(folder / name).series
        assert found[list(expected[0])].to_dict("records") == expected, name


@pytest.mark.parametrize(
    "header",
    [
        "Fecha,Apertura,Máximo,Mínimo,Último,Vol.",
        "Date,Ouv.,Plus Haut,Plus Bas,Dernier,Vol.",
        "Tarih,AÇILIŞ,Yüksek,Düşük,Şimdi,Hac.",
        "Дата,Откр.,Макс.,Мин.,Цена,Объём",
        "日付,始値,高値,安値,終値,出来高",
        "날짜,시가,고가,저가,종가,거래량",
        "timestamp,1. open,2. high,3. low,4. close,5. volume",
        "Date,Open Price,High Price,Low Price,Close Price (USD),Total Volume",
        "t,o,h,l,c,v",
        "Index,ACME.Open,ACME.High,ACME.Low,ACME.Close,ACME.Volume",
        ",open,high,low,whatever,volume",
        None,
    ],
)
def test_a_bar_is_found_under_other_names_or_none(read, header):
    text = (f"{header}\n" if header else "") + BARS.to_csv(header=False)
    assert [series.fingerprint for series in read(text).series] == [CLEAN.fingerprint]


def test_a_bar_under_unknown_names_is_not_taken_for_five_series(read):
    text = "quando,aa,bb,cc,dd,ee\n" + BARS.to_csv(header=False)
    with pytest.raises(InputError, match="--value-column"):
        read(text)
    named = read(text, value_column="dd", bar_columns={"open": "aa", "high": "bb", "low": "cc", "volume": "ee"})
    assert named.series[0].fingerprint == CLEAN.fingerprint


@settings(derandomize=True, deadline=None, max_examples=120)
@given(
    separator=st.sampled_from([",", ";", "\t", "|", ", "]),
    marks=st.sampled_from([".", ",", ".,", ",.", ",\xa0"]),
    dates=st.sampled_from(["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%y", "%d %b %Y", "%Y%m%d", "%b %d, %Y"]),
    case=st.sampled_from([str.lower, str.upper, str.title]),
    order=st.permutations(range(7)),
    above=st.sampled_from([[], ["Prices of ACME", ""], ["sep=;"], ["Exported,2024-05-06", "Rows,30"], ["```csv"]]),
    below=st.sampled_from([[], ["", ""], ["Source: made up, for a test"], ["```"]]),
    end=st.sampled_from(["\n", "\r\n", "\r"]),
    flags=st.tuples(st.booleans(), st.booleans(), st.booleans()),
)
def test_a_file_as_people_save_it_equals_the_clean_one(
    read, separator, marks, dates, case, order, above, below, end, flags
):
    newest_first, quote_all, gap = flags
    style = {ord("."): marks[0], ord(","): marks[1:]}
    rows = [
        [f"{time:{dates}}", *(f"{number:,.2f}".translate(style) for number in row), "n/a, or 5"]
        for time, *row in BARS.itertuples()
    ]
    rows = [[case(label) for label in ("date", *BARS, "remark")], *rows[:: -1 if newest_first else 1]]
    lines = [
        separator.join(f'"{row[n]}"' if quote_all or separator[0] in row[n] else row[n] for n in order) for row in rows
    ]
    lines[9:9] = ["", separator * 6] * gap
    (series,) = read("\ufeff" + end.join([*above, *lines, *below])).series
    assert series.fingerprint == CLEAN.fingerprint


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.lists(st.tuples(st.integers(0, 300), st.integers(0, 12), st.text('0,;."\n-/: eKx\0', max_size=3)), max_size=4)
)
def test_a_mangled_file_is_read_or_refused_but_never_crashes(read, edits):
    text = BARS.head(5).to_csv()
    for place, size, insertion in edits:
        text = text[:place] + insertion + text[place + size :]
    try:
        outcome = [len(series) for series in read(text).series]
    except InputError as error:
        outcome = str(error)
    assert "sample" in outcome if isinstance(outcome, str) else max(outcome) <= 6


def test_long_form_gives_one_series_for_each_name(read):
    rows = "\n".join(f"{name},2024-01-0{day},{day * size}" for day in (2, 1) for name, size in [("NA", 1), ("b", 10)])
    for label in ("unique_id", "Country", "sensor"):
        assert by_name(read(f"{label},ds,y\n{rows}")) == {"NA": [1, 2], "b": [10, 20]}
    assert by_name(read(f"unique_id,ds,y\n{rows}", series="B")) == {"b": [10, 20]}
    with pytest.raises(InputError, match=r"no series 'c'\. It has: NA, b"):
        read(f"unique_id,ds,y\n{rows}", series="c")


def test_two_columns_may_name_a_series_together(read):
    rows = (f"2024-01-0{day},{shop},{item},{day * shop}" for day in (1, 2) for shop in (1, 2) for item in "ab")
    text = "\n".join(["date,store,item,sales", *rows])
    with pytest.raises(InputError, match="--series-column"):
        read(text)
    assert list(by_name(read(text, series_column=["store", "item"]))) == ["1/a", "1/b", "2/a", "2/b"]


def test_a_name_in_two_spellings_is_not_split_into_two_series(read):
    with pytest.raises(InputError, match=r"line 4.*'ACME' looks like the series 'acme'"):
        read("symbol,date,close\nacme,2024-01-01,1\nacme,2024-01-02,2\nACME,2024-01-03,3\nacme,2024-01-04,4")


def test_a_column_of_categories_does_not_split_a_lone_series(read):
    assert by_name(read("date,state,y\n2024-01-01,up,1\n2024-01-02,down,2\n2024-01-03,up,3\n2024-01-04,down,4")) == {
        "sample": [1, 2, 3, 4]
    }


@pytest.mark.parametrize("names", [("north", "south"), ("LOW", "HD"), ("SON", "ACME")])
def test_wide_form_gives_one_series_for_each_column_of_numbers(read, names):
    text = f",day,{names[0]},{names[1]},remark\n0,2024-01-01,5,,x\n1,2024-01-02,6,7,y"
    assert by_name(read(text)) == {names[0]: [5, 6], names[1]: [7]}


@pytest.mark.parametrize("tickers_first", [False, True])
def test_bars_side_by_side_are_read_from_a_frame_and_from_its_file(read, tickers_first):
    frame = pd.concat({"ACME": BARS, "BETA": BARS * 2}, axis=1, names=["Ticker", "Price"]).rename_axis("Date")
    frame = frame if tickers_first else frame.swaplevel(axis=1).sort_index(axis=1)
    flat = frame.set_axis(["_".join(pair) for pair in frame], axis=1)
    for reading in (read_frame(frame, "both"), read(frame.to_csv()), read(flat.to_csv())):
        assert by_name(reading) == {"ACME": CLEAN.values.tolist(), "BETA": (2 * CLEAN.values).tolist()}
        assert reading.series[0].fingerprint == CLEAN.fingerprint


def test_a_frame_may_keep_its_times_in_any_form():
    close = BARS[["close"]]
    frames = [
        close.to_period("D"),
        close.tz_localize("Asia/Tokyo"),
        close.set_axis(close.index.date),
        close.set_axis(close.index.as_unit("s")),
        close.reset_index().astype(str),
        close.reset_index().convert_dtypes(dtype_backend="pyarrow"),
        close.assign(ticker="a").astype({"ticker": "category"}).set_index("ticker", append=True),
        close.astype("Sparse[float]"),
        close.astype(object).assign(extra=[[1, 2]] * len(close)),
    ]
    expected = read_frame(close, "plain").series[0].fingerprint
    assert [read_frame(frame, "frame").series[0].fingerprint for frame in frames] == [expected] * len(frames)


def test_only_named_columns_become_covariates_and_no_other_can_fail(read):
    text = "date,y,Rain (mm),promo,junk\n2024-01-01,1,0.5,true,1.2.3\n2024-01-02,2,,False,inf\n2024-01-03,3,2,true"
    assert read(text).series[0].channels == {}
    channels = read(text, covariates=["rain mm", "promo"]).series[0].channels
    np.testing.assert_equal(dict(channels), {"rain mm": [0.5, np.nan, 2], "promo": [1, 0, 1]})
    with pytest.raises(InputError, match="no column 'wind' for --covariates"):
        read(text, covariates=["wind"])


def test_a_value_other_than_the_close_has_no_bar(read):
    (series,) = read(BARS.to_csv(), value_column="volume").series
    assert (series.values.tolist(), series.channels) == (BARS["volume"].tolist(), {})


def test_an_exact_duplicate_is_dropped_and_a_conflicting_one_needs_a_choice(read):
    text = "date,y\n2024-01-01,1\n2024-01-02,2\n2024-01-02,{}\n2024-01-03,3"
    assert by_name(read(text.format(2))) == {"sample": [1, 2, 3]}
    assert "Duplicate times: 1 row" in notes(read(text.format(2)))
    with pytest.raises(InputError, match=r"2024-01-02.*line 3 and line 4.*--duplicates"):
        read(text.format(9))
    assert [by_name(read(text.format(9), duplicates=keep))["sample"][1] for keep in ("first", "last")] == [2, 9]


def test_a_gap_in_a_bar_is_filled_from_its_own_row(read):
    (series,) = read("date,open,close,volume\n2024-01-01,,2,\n2024-01-02,7,8,9").series
    assert (series.channels["open"].tolist(), series.channels["volume"].tolist()) == ([2, 7], [0, 9])


def with_dividends(rows):
    """Bars with the adjusted close that a vendor would show after a dividend of 2% on each of `rows`."""
    later = (np.arange(len(BARS))[:, None] < np.array(rows)).sum(axis=1)
    return BARS.assign(**{"Adj Close": BARS["close"] * 0.98**later})


def test_adjusted_prices_earn_each_dividend_and_keep_the_bar_s_shape():
    (series,) = read_frame(with_dividends([10]), "fund").series
    np.testing.assert_allclose(series.values / CLEAN.values, np.where(np.arange(30) < 10, 1, 1 / 0.98))
    np.testing.assert_allclose(series.channels["high"] / series.values, CLEAN.channels["high"] / CLEAN.values)


def test_a_later_dividend_changes_no_earlier_row():
    before, after = (read_frame(with_dividends(rows), "fund").series[0] for rows in ([10], [10, 20, 25]))
    for label, column in before.columns.items():
        np.testing.assert_allclose(after.columns[label][:20], column[:20], rtol=1e-14)


def test_naming_the_close_takes_it_unadjusted(read):
    assert read(with_dividends([10]).to_csv(), value_column="close").series[0].fingerprint == CLEAN.fingerprint


@pytest.mark.parametrize("label", ["Index", "Level", "Market", "Stock", "Data"])
@pytest.mark.parametrize("scale", [1, 100])
def test_a_column_of_values_is_not_dropped_for_a_label_that_row_numbers_have_too(read, label, scale):
    values = (BARS["close"] * scale).round(2 if scale == 1 else 0)
    frame = pd.DataFrame({label: values, "Change": BARS["open"]}).rename_axis("When")
    assert by_name(read(frame.to_csv()))[label] == values.tolist()
    assert list(by_name(read(frame.assign(**{label: range(5, 35)}).to_csv()))) == ["sample"]


def test_series_with_their_own_dates_are_not_given_the_first_one_s(read):
    text = "Date A,A,Date B,B\n2024-01-01,3,2024-01-0{},5\n2024-01-02,2,2024-01-0{},6"
    assert by_name(read(text.format(1, 2))) == {"A": [3, 2], "B": [5, 6]}
    for options in ({}, {"value_column": "B"}):
        with pytest.raises(InputError, match="different dates in the columns Date A and Date B"):
            read(text.format(2, 3), **options)
    assert read(text.format(2, 3), time_column="Date B", value_column="B").series[0].when(0) == "2024-01-02"


def test_a_yield_curve_is_not_taken_for_a_bar(read):
    curve = pd.DataFrame({f"{years} Yr": BARS["close"] + years for years in (1, 2, 3, 5)})
    assert list(by_name(read(curve.to_csv()))) == list(curve)


def test_a_bid_s_and_an_ask_s_bars_are_two_series(read):
    frame = pd.concat([BARS.rename(columns=str.title).add_prefix(side) for side in ("Bid", "Ask")], axis=1)
    assert {series.name: series.fingerprint for series in read(frame.to_csv()).series} == dict.fromkeys(
        ["Bid", "Ask"], CLEAN.fingerprint
    )


def test_a_grid_of_years_and_months_is_not_twelve_series(read):
    months = ",".join(pd.date_range("2024", periods=12, freq="MS").strftime("%b"))
    with pytest.raises(InputError, match="a column for each month"):
        read(f"Year,{months}\n2023{',1.5' * 12}\n2024{',2.5' * 12}")


def test_a_second_table_below_the_first_is_not_joined_to_it(read):
    with pytest.raises(InputError, match=r"line 5, column Gold: 'Silver' starts a table"):
        read("Date,Gold\n2024-01-01,2050\n2024-01-02,2060\n\nDate,Silver\n2024-01-03,23")


@pytest.mark.parametrize("cell", [1, 0.5, True])
def test_a_factor_or_a_flag_is_no_adjusted_close(read, cell):
    with pytest.raises(InputError, match=r"does not follow its close.*--value-column"):
        read(BARS.assign(Adjusted=cell).to_csv())
