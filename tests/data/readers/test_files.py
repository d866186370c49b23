import pandas as pd
import pytest

from leaderboard.data.readers import files, long_form
from leaderboard.data.readers.options import MAX_BYTES, ReadOptions
from leaderboard.data.readers.reader import read_file, read_frame
from leaderboard.errors import InputError
from support import bars

FRAME = bars(rows=20).round(3)
CLEAN = read_frame(FRAME, "clean").series[0].fingerprint
ROWS = "2024-01-01,1.5\n2024-01-02,2.5\n2024-01-03,3.5\n"


@pytest.mark.parametrize(
    "text",
    [
        f"date,close\n-,USD\n{ROWS}",
        f"ACME Corp.,\nwhen,prices\ndate,close\n{ROWS}",
        f'"trade\ndate","close\n(USD)"\n{ROWS}',
        f"# saved 2024-05-06\ndate,close\n{ROWS}Total,7.5\n",
        f"date,close\n{ROWS}".replace("2024-01-02", "date,close\n2024-01-02"),
        f"date,close\n{ROWS}".replace("5\n", "5,,\n"),
        f"date,close,remark\n{ROWS}".replace("2.5", '2.5,"two\nlines, with a comma"'),
        f"date close\n{ROWS}".replace(",", "    "),
        f"date,close\n2023-12-31\n{ROWS}",
    ],
)
def test_what_stands_around_the_table_changes_nothing(read, text):
    (series,) = read(text).series
    assert (series.when(0), series.values.tolist()) == ("2024-01-01", [1.5, 2.5, 3.5])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no rows"),
        ("date,close\n", "no rows"),
        ("<html>\n<p>Please sign in</p>\n</html>", "no column of dates.*<html>"),
        (f"date,close\n{ROWS}2024-01-04,1,234.5\n", "line 5, has 3 cells for 2 columns"),
        (f"date,close\n{ROWS}".replace(".", ","), "line 2, has 3 cells for 2 columns"),
        ("date,close,volume\n2024-01-01,101.5,7\n2024-01-02,10", "line 3, has 2 cells, but needs 3"),
        (f"date,close,remark\n{ROWS}".replace("1.5", '1.5,"open'), "never closed"),
        (f"Title\n\ndate,close\n\n{ROWS}\n2024-01-04,oops\n", "line 9, column close"),
        ("date,close,Close\n2024-01-01,5,6", "--value-column"),
    ],
)
def test_a_broken_file_gets_a_message_with_the_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_named_and_not_guessed(read, encoding):
    content = f"date,clôture\n{ROWS}".encode(encoding)
    with pytest.raises(InputError, match=r"not UTF-8 text.*--encoding"):
        read(content)
    assert len(read(content, encoding=encoding).series[0]) == 3


def test_parquet_keeps_its_index_and_its_types(tmp_path):
    FRAME.assign(nested=[{"a": 1}] * 20).to_parquet(tmp_path / "bars.parquet")
    assert read_file(tmp_path / "bars.parquet").series[0].fingerprint == CLEAN


def test_a_workbook_s_table_is_found_on_its_sheet(tmp_path):
    with pd.ExcelWriter(tmp_path / "bars.xlsx") as book:
        pd.DataFrame({"about": ["saved"], "on": [pd.Timestamp("2024-05-06")]}).to_excel(book, sheet_name="cover")
        FRAME.to_excel(book, sheet_name="prices", startrow=3, startcol=2)
    assert read_file(tmp_path / "bars.xlsx").series[0].fingerprint == CLEAN


def test_a_workbook_with_two_tables_needs_a_choice(tmp_path):
    with pd.ExcelWriter(tmp_path / "bars.xlsx") as book:
        (FRAME * 2).to_excel(book, sheet_name="other")
        FRAME.to_excel(book, sheet_name="prices")
    with pytest.raises(InputError, match=r"other, prices\. Choose one with --sheet"):
        read_file(tmp_path / "bars.xlsx")
    assert read_file(tmp_path / "bars.xlsx", None, ReadOptions(sheet="prices")).series[0].fingerprint == CLEAN


@pytest.mark.parametrize("name", ["bars.xlsx", "bars.parquet", "bars.zip", "absent.csv", "."])
def test_a_file_that_is_not_what_its_name_says_is_refused(tmp_path, name):
    if name.startswith("bars"):
        (tmp_path / name).write_text(ROWS)
    with pytest.raises(InputError, match=str(tmp_path)):
        read_file(tmp_path / name)


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.write(b"\xff")  # reading it would give another error
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(InputError, match="the limit is 1,073,741,824"):
        read_file(tmp_path / "huge.csv")


def test_too_many_rows_or_series_are_refused(read, monkeypatch):
    monkeypatch.setattr(long_form, "MAX_SERIES", 2)
    with pytest.raises(InputError, match="3 series, and the limit is 2"):
        read("ticker,date,y\n" + "".join(f"{name},{row}\n" for name in "abc" for row in ROWS.split()))
    monkeypatch.setattr(files, "MAX_ROWS", 2)
    with pytest.raises(InputError, match="3 rows, and the limit is 2"):
        read(f"date,y\n{ROWS}")
