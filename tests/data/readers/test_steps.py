import numpy as np
import pandas as pd
import pytest

from leaderboard.data.readers.options import ReadOptions
from leaderboard.data.readers.reader import read_file, read_frame
from leaderboard.data.steps import are_steps
from leaderboard.errors import InputError


def values(count, level=100):
    return (level + np.random.default_rng(0).normal(0, 9, count)).round(2)


@pytest.fixture(params=["frame", "csv"])
def read(request, tmp_path):
    def as_csv(frame, **options):
        frame.to_csv(tmp_path / "made.csv", index=False)
        return read_file(tmp_path / "made.csv", options=ReadOptions(**options)).series

    def as_frame(frame, **options):
        return read_frame(frame, "made", ReadOptions(**options)).series

    return as_csv if request.param == "csv" else as_frame


@pytest.mark.parametrize(
    "steps",
    [
        range(1, 60),
        range(60),
        range(1, 3001),
        range(1, 20001),
        range(1000, 1400),
        range(2000, 2300),
        range(5, 900, 5),
        range(100000, 100400),
        [*range(1, 9000), *range(9500, 9900)],
    ],
    ids=lambda steps: f"{steps[0]}-{steps[-1]}",
)
def test_whole_numbers_are_steps(read, steps):
    (series,) = read(pd.DataFrame({"unique_id": "a", "ds": steps, "y": values(len(steps))}))
    assert series.to_frame().index.tolist() == list(steps)


@pytest.mark.parametrize(
    ("times", "first"),
    [
        (range(1950, 2020), "1950-01-01"),
        (range(45000, 45100), "2023-03-15"),
        (range(20240101, 20240131), "2024-01-01"),
        (range(202401, 202413), "2024-01-01"),
        (range(1704067200, 1704100000, 600), "2024-01-01"),
    ],
)
def test_dates_in_digits_stay_dates_unless_steps_are_stated(read, times, first):
    frame = pd.DataFrame({"ds": times, "y": values(len(times))})
    assert read(frame)[0].when(0) == first
    if times[0] < 10**9:
        assert read(frame, steps=True)[0].when(0) == str(times[0])


def test_a_slip_among_years_does_not_turn_them_into_steps(read):
    with pytest.raises(InputError, match="not a date"):
        read(pd.DataFrame({"ds": [*range(1950, 2000), 200, 2001], "y": values(52)}))


@pytest.mark.parametrize("level", [5, 1003, 50_000])
def test_ragged_series_keep_every_row_whatever_the_size_of_their_values(read, level):
    steps = [*range(1, 41), *range(11, 31)]
    frame = pd.DataFrame({"unique_id": ["a"] * 40 + ["b"] * 20, "ds": steps, "y": values(60, level)[::-1]})
    frame.loc[0, "y"] = 3
    assert [(one.name, len(one), one.when(0)) for one in read(frame)] == [("a", 40, "1"), ("b", 20, "11")]


@pytest.mark.parametrize("label", ["ds", "step", "t", "day", "period", "k"])
def test_series_side_by_side_may_be_ragged(read, label):
    frame = pd.DataFrame({label: range(30), "north": values(30), "south": [*values(20), *[np.nan] * 10]})
    assert [(one.name, one.when(-1)) for one in read(frame)] == [("north", "29"), ("south", "19")]


def test_any_column_can_be_named_as_the_steps(read):
    (series,) = read(pd.DataFrame({"sales": values(30), "cycle": range(30)}), time_column="cycle")
    assert are_steps(series.times)


def test_row_numbers_do_not_stand_in_for_dates_that_cannot_be_read(read):
    with pytest.raises(InputError, match="no column of dates"):
        read(pd.DataFrame({"n": range(30), "date": "some day", "y": values(30)}))


def test_a_damaged_step_is_named(read):
    with pytest.raises(InputError, match=r"'20\.5' is not a step's number"):
        read(pd.DataFrame({"ds": [*map(str, range(20)), "20.5", "21"], "y": values(22)}))


@pytest.mark.parametrize(
    "text",
    [
        "Station,7\nunique_id,ds,y\na,1,1010\n\na,2,990\na,3,995\n",
        "unique_id,ds,y\na,1,10\na,2,9\na,3,8\nTotal,6,27\n",
        "step,north\n-,-\n1,10\n2,9\n3,8\n",
        "ds;y\n1;10,5\n2;9,5\n3;8,5\n",
        "1,10.5\n2,9.5\n3,8.5\n",
    ],
)
def test_what_surrounds_a_table_of_steps_is_skipped(text, tmp_path):
    (tmp_path / "made.csv").write_text(text)
    (series,) = read_file(tmp_path / "made.csv").series
    assert series.to_frame().index.tolist() == [1, 2, 3]
