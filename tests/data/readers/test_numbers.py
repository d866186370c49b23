import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from leaderboard.errors import InputError


def column(cells, separator=";"):
    rows = (f'2024-01-{day:02}{separator}"{cell}"' for day, cell in enumerate(cells, start=1))
    return "\n".join([f"date{separator}value", *rows])


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234.5", "987"], [1234.5, 987]),
        (["1.234,5", "1.000"], [1234.5, 1000]),
        (["1\u202f234,5", "12\xa0000"], [1234.5, 12000]),
        (["1'234.50", "1\u2019000"], [1234.5, 1000]),
        (["12,34,567.5", "1"], [1234567.5, 1]),
        (["$1.50", "-$2.25", "$(3.00)", "4"], [1.5, -2.25, -3, 4]),
        (["1,5 €", "2 €"], [1.5, 2]),
        (["R$ 1,5", "R$ 2"], [1.5, 2]),
        (["1.5 kWh", "2 kWh"], [1.5, 2]),
        (["CHF 1.5", "CHF 2"], [1.5, 2]),
        (["59.03K", "1.2M", "3B", "950"], [59_030, 1_200_000, 3e9, 950]),
        (["1,5 Mio.", "2,25万"], [1_500_000, 22_500]),
        (["−1.5", "2.5-", "(3.5)", "+4"], [-1.5, -2.5, -3.5, 4]),
        (["4.25%", "-0.5%"], [4.25, -0.5]),
        (["1,5E+03", "2,25"], [1500, 2.25]),
        (["\uff11\uff12.\uff15", ".5"], [12.5, 0.5]),
        (["0.125", "1.250"], [0.125, 1.25]),
        (["987", "1.020", "1.234"], [987, 1020, 1234]),
        (["1234", "1,234"], [1234, 1.234]),
    ],
)
def test_numbers_are_read_as_they_are_written(read, cells, expected):
    assert read(column(cells)).series[0].values.tolist() == expected


@pytest.mark.parametrize("cells", [["1.234", "2.345"], ["1,234", "2,345"], ["987", "1,234"]])
def test_a_mark_that_could_be_either_names_the_flag(read, cells):
    with pytest.raises(InputError, match=r"line \d, column value: '1.234'.*--decimal"):
        read(column(cells))


def test_the_flag_settles_the_mark(read):
    assert read(column(["1.234", "2.345"]), decimal="comma").series[0].values.tolist() == [1234, 2345]
    assert read(column(["1.234", "2.345"]), decimal="point").series[0].values.tolist() == [1.234, 2.345]


def test_another_column_settles_the_mark(read):
    reading = read('Datum,Zuletzt,Änderung\n2024-01-02,"1.234","0,5%"\n2024-01-03,"2.345","1,25%"')
    assert reading.series[0].values.tolist() == [1234, 2345]


def test_three_decimals_between_commas_are_decimals(read):
    assert read(column(["141.123", "141.456"], ",")).series[0].values.tolist() == [141.123, 141.456]


@pytest.mark.parametrize(
    "odd", ["about 3", "<5", "3,5", "1.2.3", "12,34.5", "inf", "1e999", "#REF!", "--3", "€3", "3 4"]
)
def test_a_cell_that_is_no_number_is_named_with_its_line(read, odd):
    with pytest.raises(InputError, match="line 4, column value"):
        read(column(["$1.5", "$2.5", odd, "$4.5"]))


@pytest.mark.parametrize("missing", ["", " ", ".", "null", "NaN", "N/A", "#N/A", "-"])
def test_a_row_without_a_value_is_dropped_and_not_filled(read, missing):
    (series,) = read(column(["1.5", missing, "3.5"])).series
    assert (series.values.tolist(), series.when(1)) == ([1.5, 3.5], "2024-01-03")


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.lists(st.integers(-(10**8), 10**8) | st.integers(-3000, 3000), min_size=2, max_size=8),
    st.integers(0, 4),
    st.sampled_from([".,", ",.", ". ", ", ", ".'", ".", ","]),
)
def test_any_style_of_number_is_read_right_or_refused_as_ambiguous(read, counts, places, marks):
    plain = [f"{count / 10**places:,.{places}f}" for count in counts]
    cells = [text.translate({ord("."): marks[0], ord(","): marks[1:]}) for text in plain]
    expected = [float(text.replace(",", "")) for text in plain]
    stated = read(column(cells), decimal="point" if marks[0] == "." else "comma")
    assert stated.series[0].values.tolist() == expected
    try:
        outcome = read(column(cells)).series[0].values.tolist()
    except InputError as error:
        outcome = str(error)
    assert outcome == expected or (places in (0, 3) and "--decimal" in outcome)


def test_three_digits_after_a_point_are_ambiguous_beside_dates_with_points(read):
    with pytest.raises(InputError, match="--decimal"):
        read("Datum\tAnzahl\n24.03.2024\t415.066\n25.03.2024\t98.120")


@pytest.mark.parametrize("cell", [":", "#N/A N/A", "#DIV/0!", "#VALUE!"])
def test_an_office_s_or_a_spreadsheet_s_mark_for_no_value_drops_the_row(read, cell):
    assert read(column(["1.5", cell, "2.5"])).series[0].values.tolist() == [1.5, 2.5]


def test_percentages_among_bare_numbers_are_refused(read):
    assert read(column(["4.2%", "0", "4.5%"])).series[0].values.tolist() == [4.2, 0, 4.5]
    with pytest.raises(InputError, match=r"line 3.*no % sign"):
        read(column(["4.2%", "0.0431", "4.5%"]))
