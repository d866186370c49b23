import numpy as np
import pandas as pd
import pytest

from leaderboard.errors import InputError
from leaderboard.protocol.task import BUDGETS
from leaderboard.suites.coverage import coverage_notes
from leaderboard.suites.loading import load_problem
from leaderboard.suites.plan import make_plan
from support import bars


def plan(data, **settings):
    problem = load_problem(data, settings)
    return make_plan(problem.suite, problem.series, BUDGETS["quick"])


def seasonal(rows, end="2020-12-01", freq="MS", cycle=12, seed=0):
    noise = np.random.default_rng(seed).normal(size=rows)
    values = 100 + 10 * np.sin(2 * np.pi * np.arange(rows) / cycle) + noise
    return pd.Series(values, pd.date_range(end=end, periods=rows, freq=freq))


RAGGED = {f"s{n}": seasonal(20 + 9 * n, f"{2000 + n}-06-01", seed=n) for n in range(8)}


def test_a_holdout_tests_the_last_rows_of_every_series_from_one_origin():
    made = plan(RAGGED | {"stub": seasonal(8)}, holdout=6)
    assert (made.task.horizons, made.task.transform, list(made.left_out)) == ((1, 2, 3, 4, 5, 6), "identity", ["stub"])
    for part in made.parts:
        assert part.origins("test").tolist() == [len(part.series) - 7]
        assert (len(part.series) - 7 - part.origins("validation")).tolist() in ([6], [12, 6], [18, 12, 6])
        assert all(fold.fit_stop == fold.start + 1 for folds in part.folds.values() for fold in folds)


def test_series_without_a_common_clock_are_aligned_at_their_ends_and_the_board_says_so():
    made = plan(RAGGED, holdout=6)
    pools = {id(made.pooled_data(part, part.folds["test"][0])) for part in made.parts}
    pasts = made.pooled_data(made.parts[0], made.parts[0].folds["test"][0]).pasts
    assert len(pools) == 1
    assert {past.name: len(past) for past in pasts} == {name: len(one) - 6 for name, one in RAGGED.items()}
    assert "aligned at their ends" in coverage_notes(made, [part.series for part in made.parts])[0]


def test_series_that_end_together_keep_their_clock():
    made = plan({f"s{n}": seasonal(40 + n, seed=n) for n in range(4)}, holdout=6)
    part = made.parts[0]
    origin = part.series.times[part.origins("test")[0]]
    assert all(past.times[-1] < origin for past in made.pooled_data(part, part.folds["test"][0]).pasts)
    assert not coverage_notes(made, [one.series for one in made.parts])


def test_series_that_move_together_keep_their_clock_and_no_fit_holds_a_test_row():
    random, weeks = np.random.default_rng(0), pd.date_range("2015-01-04", periods=300, freq="W")
    factor = random.normal(size=300)
    walks = {f"s{n}": pd.Series((factor + random.normal(size=300)).cumsum(), weeks)[: 300 - 3 * n] for n in range(30)}
    made = plan(walks, holdout=4)
    assert not made.is_aligned_at_ends
    for part in made.parts:
        for fold in (*part.folds["validation"], *part.folds["test"]):
            for past in made.pooled_data(part, fold).pasts:
                assert past.times[-1] < part.series.times[fold.start]
                assert len(past) <= len(walks[past.name]) - 4


def test_origins_that_drift_off_their_hour_are_named():
    hours = seasonal(3000, "2020-12-01 07:00", "h", 24)
    for series, count in [(hours, 0), (hours.drop(hours.index[2900]), 1)]:
        made = plan(series, test_start="2020-10-20T23:00", origin_every=24, horizons="1-24")
        assert sum("time of day" in note for note in coverage_notes(made, [made.parts[0].series])) == count


def test_a_season_that_the_series_lacks_takes_no_baseline_away_and_leaves_long_lookbacks():
    random = np.random.default_rng(0)
    values = 100 + random.normal(0, 0.3, 700).cumsum() + random.normal(size=700)
    series = pd.Series(values, pd.date_range("2020-01-01", periods=700))
    plain, forced = (plan(series, horizons=[1], season=season) for season in (None, 365))
    assert "smoothed-level" in set(plain.suite.baselines) <= set(forced.suite.baselines)
    assert min(plan(series, horizons=[1], season=1000).task.long_lookbacks) >= 8


def test_nothing_is_chosen_from_the_rows_that_are_held_out():
    rewritten = {name: one.where(np.arange(len(one)) < len(one) - 6, -1e6) for name, one in RAGGED.items()}
    first, second = (plan(data, holdout=6) for data in (RAGGED, rewritten))
    assert (first.task, first.suite) == (second.task, second.suite)
    assert [part.series.season for part in first.parts] == [part.series.season for part in second.parts]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"holdout": 6, "horizons": [1, 7]}, "no horizon 7"),
        ({"holdout": 6, "test_start": "2004-01-01"}, "takes no test start"),
        ({"holdout": 6, "origin_every": 2}, "one origin"),
        ({"holdout": 40}, "needs a series of at least 107"),
        ({"holdout": 0}, "greater than 0"),
        ({"horizons": "6-1"}, "runs backwards"),
    ],
)
def test_a_split_that_cannot_be_is_refused_with_its_cause(settings, message):
    with pytest.raises(InputError, match=message):
        plan(RAGGED, **settings)


def test_ranges_of_horizons_mix_with_single_ones():
    assert plan(seasonal(400), horizons="1-3,6,8-9").task.horizons == (1, 2, 3, 6, 8, 9)


@pytest.mark.parametrize("refit_every", [None, 100, "month"])
def test_every_origin_and_every_fit_ends_at_the_hour_of_the_first_test_origin(refit_every):
    hours = seasonal(3000, "2020-12-01 07:00", "h", 24)
    made = plan(hours, test_start="2020-10-20T23:00", origin_every=24, horizons="1-24", refit_every=refit_every)
    (part,) = made.parts
    for phase, folds in part.folds.items():
        assert set(np.diff(part.origins(phase))) == {24}
        assert set(hours.index[[*part.origins(phase), *(fold.fit_stop - 1 for fold in folds)]].hour) == {23}
    assert part.origins("validation")[-1] + 24 < part.origins("test")[0]
    assert len(hours) - 48 <= part.origins("test")[-1] < len(hours) - 24


@pytest.mark.parametrize(
    ("freq", "rows", "season"),
    [("MS", 12, "year/12"), ("MS", 18, "months/18"), ("B", 5, "week/7"), ("D", 10, "864000s/10"), ("h", 24, "day/24")],
)
def test_a_given_season_is_the_calendars_own_where_that_has_so_many_rows(freq, rows, season):
    made = plan(seasonal(600, freq=freq, cycle=rows), season=rows, horizons=[1])
    (part,) = made.parts
    assert (part.series.season, made.task.seasons[0]) == (season, rows)
    places = part.series.target_places(np.array([100]), (1, 2, 1 + rows))[0]
    assert places[0] == places[2] != places[1]


def test_a_season_of_one_is_none():
    made = plan(seasonal(200), season=1)
    assert (made.parts[0].series.season, made.task.seasons) == (None, ())


def test_lookbacks_reach_several_seasons_unless_the_suite_has_walks():
    assert plan(seasonal(6000, freq="h", cycle=24)).task.long_lookbacks == (168, 336, 504, 672)
    assert plan(bars(rows=1500)).task.walks


def counts(rows, rate, seed):
    return pd.Series(np.random.default_rng(seed).poisson(rate, rows), pd.date_range("2020-01-01", periods=rows))


@pytest.mark.parametrize(
    ("data", "present", "absent"),
    [
        (seasonal(900, freq="D", cycle=7), {"ridge", "lightgbm", "mlp", "ets"}, {"wavefuse", "mstl", "ridge-pooled"}),
        (seasonal(3000, freq="h", cycle=24), {"mstl"}, {"arima"}),
        ({f"s{n}": seasonal(120, seed=n) for n in range(30)}, {"mlp-pooled", "theta"}, {"mlp", "ridge"}),
        ({f"s{n}": counts(300, 0.3, n) for n in range(5)}, {"croston"}, {"ets"}),
        ({f"s{n}": bars(f"s{n}") for n in range(25)}, {"gru-pooled"}, {"dstnet", "ets"}),
    ],
    ids=["daily", "hourly", "panel", "intermittent", "many prices"],
)
def test_the_line_up_suits_the_data(data, present, absent):
    made = plan(data)
    assert present | {"auto"} <= set(made.suite.models)
    assert not absent & set(made.suite.models)
    assert all(name in str(made.line_up) for name in made.suite.models)


def test_a_few_prices_get_the_line_up_of_indices():
    assert plan(bars(rows=1500)).suite.models is None
