from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from leaderboard.data.overlap import rolling_window
from leaderboard.data.quality import gap_cautions, quality_notes
from leaderboard.data.readers.reader import read_frame
from leaderboard.data.seasons import Season, possible_seasons, season_places
from leaderboard.data.series import Series
from leaderboard.suites.preparing import with_season

DAYS = pd.date_range("2021-01-04", periods=400)
NOISE = np.random.default_rng(0).normal(size=1000)


def on(times, season=None):
    return with_season(Series.checked("shop", times, NOISE[: len(times)]), season, 3)


@pytest.mark.parametrize(
    ("step", "season", "place"),
    [
        ("h", "day/24", lambda times: times.hour),
        ("15min", "day/96", lambda times: 4 * times.hour + times.minute // 15),
        ("B", "week/7", lambda times: times.dayofweek),
        ("W", "year/52", lambda times: np.minimum((times.dayofyear - 1) // 7, 51)),
        ("ME", "year/12", lambda times: times.month - 1),
        ("QS", "year/4", lambda times: times.quarter - 1),
    ],
)
def test_a_place_is_read_from_the_clock(step, season, place):
    times = pd.date_range("1965-03-01", periods=600, freq=step).delete([5, 6, 300])
    assert str(possible_seasons(times.to_numpy())[0]) == season
    np.testing.assert_array_equal(season_places(on(times, season)), place(times))


def test_stamps_a_little_early_or_late_keep_their_hour():
    hours = pd.date_range("2024-01-01", periods=500, freq="h")
    times = (hours + pd.to_timedelta(NOISE[:500].round(), "s")).to_numpy()
    season = Season.parse(str(possible_seasons(times)[0]))
    np.testing.assert_array_equal(season.places(times), hours.hour)


def test_places_follow_the_local_clock_across_its_change():
    times = pd.date_range("2023-10-20", periods=500, freq="h", tz="Europe/London")
    (series,) = read_frame(pd.DataFrame({"time": times.astype(str), "load": NOISE[:500]}), "load").series
    series = with_season(series, "day/24", 3)
    np.testing.assert_array_equal(season_places(series), times.hour)
    np.testing.assert_array_equal(season_places(series.cut(100, 400)), times.hour[100:400])


def test_a_history_knows_the_places_of_its_targets_only_if_it_has_a_season():
    whole, gapped = DAYS, DAYS.delete(201)
    assert on(whole).cut(0, 200).fingerprint == on(gapped).cut(0, 200).fingerprint
    assert not len(on(gapped).cut(0, 200).next_times)
    assert (on(gapped, "week/7").cut(0, 200).next_times == gapped[200:203]).all()
    assert on(whole, "week/7").cut(0, 200).fingerprint != on(gapped, "week/7").cut(0, 200).fingerprint
    assert on(whole, "week/7").cut(0, 198).fingerprint == on(gapped, "week/7").cut(0, 198).fingerprint


def test_past_the_last_row_a_closed_day_is_skipped():
    open_days = DAYS[DAYS.dayofweek != 6]
    assert (on(open_days[:299], "week/7").next_times == open_days[299:302]).all()
    assert tuple(open_days.dayofweek[299:302]) == (5, 0, 1)


def test_only_gaps_that_matter_are_mentioned():
    open_days = DAYS[DAYS.dayofweek != 6]
    assert not gap_cautions([on(open_days, "week/7"), on(DAYS.delete(200)), on(DAYS[DAYS.dayofweek < 5].delete(9))])
    (note,) = gap_cautions([on(open_days.delete(1), "week/7")])
    assert "shop (1 gap, the first before 2021-01-06)" in note.text
    assert gap_cautions([on(DAYS.delete(range(100, 160)))])


@pytest.mark.parametrize("window", [5, 21])
@pytest.mark.parametrize(("source", "statistic"), [(NOISE, "mean"), (NOISE, "std"), (NOISE.cumsum(), "sum")])
def test_a_rolling_statistic_shows_its_window(source, statistic, window):
    values = getattr(pd.Series(source).rolling(window), statistic)().dropna().to_numpy()
    assert rolling_window(values) == window
    series = replace(on(pd.date_range("2020", periods=len(values))), values=values)
    assert any(f"({window} rows)" in note.text for note in quality_notes([series], cautions_only=True))


@pytest.mark.parametrize("rows", [60, 250, 2000])
def test_walks_noise_cycles_and_seasons_do_not_seem_to_overlap(rows):
    for seed in range(10):
        random = np.random.default_rng(seed)
        noise, week = random.normal(size=rows), np.resize([0, -1, 0, 0, 2, 4, -5], rows)
        kinds = [
            noise,
            random.standard_t(3, rows).cumsum(),
            random.poisson(0.05, rows).astype(float),
            lfilter([1], [1, -1.4, 0.7], noise),
            np.sin(np.arange(rows) * np.pi / 12) + noise / 10,
            (week + noise)[random.random(rows) > 0.05],
            np.ones(rows),
        ]
        assert [rolling_window(values) for values in kinds] == [None] * len(kinds)
