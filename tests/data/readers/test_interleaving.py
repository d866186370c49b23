"""Columns whose groups of rows share no times."""

import numpy as np
import pandas as pd
import pytest

from leaderboard.data.readers.options import ReadOptions
from leaderboard.data.readers.reader import read_frame
from leaderboard.errors import InputError

ROWS = 600
ROW = np.arange(ROWS)
RANDOM = np.random.default_rng(0)
WALKS, NOISE = RANDOM.normal(size=(3, ROWS)).cumsum(axis=1), RANDOM.normal(size=ROWS)
DAYS = pd.date_range("2020-01-01", periods=ROWS)
GROUPS = {
    "in turn": ROW % 2,
    "three in turn": ROW % 3,
    "at random": RANDOM.integers(0, 3, ROWS),
    "one after another": ROW // 200,
}


def names(label, cells, values, times=DAYS, value_label="value", **options):
    frame = pd.DataFrame({"date": times, label: cells, value_label: values})
    return sorted(one.name for one in read_frame(frame, "one", ReadOptions(**options)).series)


def lettered(groups):
    return np.array(["a", "b", "c"])[groups]


@pytest.mark.parametrize("order", GROUPS)
@pytest.mark.parametrize("label", ["sensor", "contract", "Country", "Messstelle", "src", "state"])
def test_walks_that_share_no_times_are_separate_series_under_any_label(label, order):
    groups = GROUPS[order]
    assert names(label, lettered(groups), 200 + 80 * groups + WALKS[groups, ROW]) == sorted({*lettered(groups)})


def test_walks_at_one_level_are_told_apart_by_their_paths():
    assert names("src", lettered(ROW % 2), 200 + WALKS[ROW % 2, ROW]) == ["a", "b"]


@pytest.mark.parametrize("value_label", ["value", "temperature"])
@pytest.mark.parametrize("label", ["id", "sensor_id", "StoreID", "station", "probe no"])
@pytest.mark.parametrize("times", [DAYS, DAYS[ROW // 2]], ids=["in turn", "shared times"])
def test_small_whole_numbers_under_an_identifier_s_label_name_series(label, times, value_label):
    assert names(label, 1 + ROW % 2, 200 + WALKS[ROW % 2, ROW], times, value_label) == ["1", "2"]


def test_an_identifier_that_was_saved_with_a_decimal_point_names_series():
    assert len(names("sensor_id", np.array(["1.0", "2.0"])[ROW % 2], 200 + WALKS[ROW % 2, ROW])) == 2


@pytest.mark.parametrize("label", ["shop", "sensor 2", "warehouse"])
def test_amounts_under_a_noun_name_no_series(label):
    amounts = np.random.default_rng(1).poisson(3, ROWS)
    assert names(label, amounts, NOISE) == ["one"]
    assert names(label, amounts, NOISE, value_label="online") == sorted([label, "online"])


def test_a_label_that_names_series_needs_no_evidence_from_the_values():
    assert names("sensor", lettered(ROW % 2), NOISE) == ["a", "b"]


WEATHER, PROMOTION = RANDOM.integers(0, 3, ROWS), (ROW // 5 % 6 == 0).astype(int)
CATEGORIES = {
    "weekday": (DAYS.day_name(), DAYS.dayofweek),
    "Wochentag": (np.array(["Mo", "Di", "Mi", "Do", "Fr", "Sa", "So"])[DAYS.dayofweek], DAYS.dayofweek),
    "kind": (np.where(DAYS.dayofweek > 4, "rest", "work"), DAYS.dayofweek > 4),
    "weather": (lettered(WEATHER), WEATHER),
    "Wetter": (lettered(WEATHER), WEATHER),
    "weather_id": (WEATHER, WEATHER),
    "promo": (PROMOTION, PROMOTION),
    "Aktion": (np.array(["ohne", "mit"])[PROMOTION], PROMOTION),
    "on sale": (np.array(["no", "yes"])[PROMOTION], PROMOTION),
    "Monatsname": (DAYS.month_name(), np.sin(DAYS.month)),
    "sample": (np.where(ROW < 480, "train", "test"), 0),
    "store_status": (lettered(PROMOTION), PROMOTION),
}


@pytest.mark.parametrize("label", CATEGORIES)
@pytest.mark.parametrize("effect", [0, 0.02, 0.5])
@pytest.mark.parametrize("path", [200 + NOISE, 200 + WALKS[0], 20 + ROW + NOISE], ids=["noise", "walk", "trend"])
def test_a_category_beside_one_series_does_not_split_it(label, effect, path):
    cells, sizes = CATEGORIES[label]
    assert names(label, cells, path * (1 + effect * np.asarray(sizes))) == ["one"]


def test_a_column_that_may_be_either_is_named_with_both_ways_to_settle_it():
    table = "src", lettered(ROW % 2), 10 + 40 * (ROW % 2) + NOISE
    with pytest.raises(InputError, match=r"column src \(a, b\) .* --series-column src or --series-column none"):
        names(*table)
    assert names(*table, series_column="src") == ["a", "b"]
    assert names(*table, series_column="none") == ["one"]
