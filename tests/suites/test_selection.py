"""Panels with short, late, ended and frozen series."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import leaderboard
from leaderboard.data.series import Series
from leaderboard.errors import InputError
from leaderboard.protocol.lookbacks import fitting_lookbacks, rows_to_learn
from leaderboard.protocol.task import BUDGETS
from leaderboard.suites.coverage import coverage_notes
from leaderboard.suites.loading import load_problem
from leaderboard.suites.plan import make_plan

START = pd.Timestamp("2020-01-01")


def walk(first=0, stop=1000, seed=0, step="D"):
    """A price from day `first`, with `stop - first` rows."""
    times = pd.date_range(START + pd.Timedelta(days=first), periods=stop - first, freq=step)
    return pd.Series(100 * np.exp(np.random.default_rng(seed).normal(0, 0.01, len(times)).cumsum()), times)


LONG = {"a": walk(seed=1), "b": walk(seed=2)}


def long_form(tables):
    return pd.concat(tables, names=["unique_id", "ds"]).rename("y").reset_index()


def plan(subject, **given):
    problem = load_problem(subject, given)
    return make_plan(problem.suite, problem.series, BUDGETS["quick"])


def suite_file(folder, tables, lines=""):
    long_form(tables).to_csv(folder / "panel.csv", index=False)
    (folder / "suite.toml").write_text(f'series = [{{name = "panel", file = "panel.csv"}}]\n{lines}')
    return folder / "suite.toml"


def what_the_long_series_get(made):
    parts = [(part.series.fingerprint, part.folds) for part in made.parts if part.series.name in LONG]
    return made.task, made.suite.baselines, parts


UNSCORABLE = {
    "closed long ago": walk(0, 60),
    "closed in validation": walk(0, 700),
    "closed early in the test": walk(0, 850),
    "of an earlier period": walk(-2000, -1000),
    "new in validation": walk(700, 1000),
    "new in the test": walk(970, 1000),
    "a dozen rows": walk(988, 1000),
    "one row": walk(999, 1000),
    "weekly": walk(0, 143, step="7D"),
    "weekly for twenty years": walk(-6000, -5000, step="7D"),
    "short, signed and seasonal": walk(900, 1000) * 0 + np.arange(100) % 7 - 3,
    "always zero": walk() * 0,
}


@pytest.mark.parametrize("odd", UNSCORABLE)
@pytest.mark.parametrize("given", [{}, {"test_start": "2022-03-01"}, {"horizons": [1, 20]}])
def test_an_odd_series_is_named_and_changes_nothing_for_the_long_ones(odd, given):
    made = plan(LONG | {"odd": UNSCORABLE[odd]}, **given)
    assert list(made.left_out) == ["odd"]
    assert what_the_long_series_get(made) == what_the_long_series_get(plan(LONG, **given))


@pytest.mark.parametrize("odd", UNSCORABLE)
@pytest.mark.parametrize("split", ["", "test_start = -200", "test_start = 2022-03-01\nvalidation_start = 0.5"])
def test_nor_does_it_under_a_suite_file(tmp_path, odd, split):
    alone = plan(suite_file(tmp_path, LONG, f"[split]\n{split}"))
    made = plan(suite_file(tmp_path, LONG | {"odd": UNSCORABLE[odd]}, f"[split]\n{split}"))
    assert list(made.left_out) == ["odd"]
    assert what_the_long_series_get(made) == what_the_long_series_get(alone)


@pytest.mark.parametrize(
    ("odd", "first", "last"),
    [
        (walk(300, 1000), "2022-03-11", "2022-09-12"),
        (walk(480, 1000), "2022-04-23", "2022-09-12"),
        (walk(0, 960), "2022-03-11", "2022-08-03"),
        (walk(0, 24_000, step="h"), "2022-03-11", "2022-09-26T09:00"),
        (walk() * 0 + 7, "2022-03-11", "2022-09-12"),
    ],
)
def test_a_series_is_scored_on_the_rows_that_it_can_be(odd, first, last):
    made = plan(LONG | {"odd": odd})
    assert what_the_long_series_get(made) == what_the_long_series_get(plan(LONG))
    assert list(map(made.parts[2].series.when, made.parts[2].origins("test")[[0, -1]])) == [first, last]


def test_a_series_that_starts_within_a_long_test_waits_for_rows_to_learn_from():
    tables = {"a": walk(0, 2000), "b": walk(0, 2000, seed=1), "new": walk(1100, 2000)}
    problem = load_problem(tables, {"test_start": "2022-01-01"})
    made = make_plan(problem.suite, problem.series, BUDGETS["quick"])
    first = made.parts[2].folds["test"][0]
    assert (first.fit_start, first.fit_stop, first.start) == (0, 3 * 112 + 2 * 14, 3 * 112 + 2 * 14 - 1)
    assert "new (2024-01-03 to 2025-06-08)" in coverage_notes(made, problem.series)[0]


def test_under_a_share_a_series_that_ends_late_in_the_test_is_tested_from_the_others_date(tmp_path):
    alone, made = (plan(suite_file(tmp_path, tables)) for tables in (LONG, LONG | {"odd": walk(0, 960)}))
    assert what_the_long_series_get(made) == what_the_long_series_get(alone)
    assert [part.folds["test"][0].start for part in made.parts] == [800] * 3


def test_many_stubs_do_not_outvote_the_long_series():
    tables = LONG | {f"new{n}": walk(950 + n % 40, 1000) for n in range(60)}
    problem = load_problem(tables, {})
    made = make_plan(problem.suite, problem.series, BUDGETS["quick"])
    assert what_the_long_series_get(made) == what_the_long_series_get(plan(LONG))
    (note,) = coverage_notes(made, problem.series)
    assert "new11 and 48 more are left out: too few rows" in note
    assert "new59 are left out" in leaderboard.inspect(tables).notes[-2]


def test_one_long_history_does_not_push_out_many_shorter_ones():
    assert not plan({"old": walk(-4000, 1000)} | {f"s{n}": walk(seed=n) for n in range(20)}).left_out


def test_a_series_outside_the_dates_is_left_out():
    assert plan(LONG | {"odd": walk(0, 60)}, start="2020-06-01").left_out == {"odd": "no rows lie in the suite's dates"}


def test_a_series_that_is_frozen_through_validation_is_not_tuned_on():
    frozen = walk(seed=3)
    frozen.iloc[550:800] = frozen.iloc[550]
    assert [part.series.name for part in plan(LONG | {"frozen": frozen}).tuning_parts] == ["a", "b"]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(st.tuples(st.integers(0, 900), st.integers(1, 1000)), min_size=2, max_size=8),
    st.sampled_from([None, 0.8, -100, "2021-12-01"]),
)
def test_a_staggered_panel_is_planned_as_its_scored_series_alone_would_be(spans, test_start):
    tables = {f"s{n}": walk(first, min(1000, first + rows), n) for n, (first, rows) in enumerate(spans)}
    problem = load_problem(LONG | tables, {"test_start": test_start})
    made = make_plan(problem.suite, problem.series, BUDGETS["quick"])
    assert {part.series.name for part in made.parts} | set(made.left_out) == {*LONG, *tables}
    folds = [fold for part in made.parts for phase in part.folds.values() for fold in phase]
    longest = max(made.task.horizons)
    assert min(fold.fit_stop - fold.fit_start for fold in folds) >= rows_to_learn(max(made.task.lookbacks), longest)
    cutoff = min(part.series.times[part.folds["test"][0].start] for part in made.parts)
    # The stored suite gives the same plan again: from all series, from the scored ones, and with other test values.
    rewritten = [Series(s.name, s.times, np.where(s.times < cutoff, s.values, 5.0)) for s in problem.series]
    for series in (problem.series, problem.without(made.left_out).series, rewritten):
        again = make_plan(made.suite, series, BUDGETS["quick"])
        assert (again.task, [part.folds for part in again.parts]) == (made.task, [part.folds for part in made.parts])


def test_a_panel_with_nothing_to_score_says_what_is_needed():
    with pytest.raises(InputError, match="needs 11"):
        plan({"a": walk(0, 9), "b": walk(0, 8)})


@pytest.mark.parametrize(("rows", "expected"), [(400, (12, 24, 48)), (33, (12,)), (24, (6,)), (17, (3,)), (11, (1,))])
def test_a_short_fit_gets_a_lookback_that_it_can_learn(rows, expected):
    assert fitting_lookbacks((12, 24, 48), rows, longest=1) == expected


def test_forty_months_are_enough_for_the_models_with_a_lookback(tmp_path):
    models = ["ridge", "lightgbm", "garch"]
    run = leaderboard.evaluate(walk(0, 40, step="MS"), models, budget="quick", out=tmp_path, jobs=1, progress=False)
    assert [run.manifest.models[name].params.get("lookback") for name in models] == [6, 6, 6]


def test_the_commands_work_on_a_run_that_left_a_series_out(tmp_path):
    def evaluate(subject, name, **options):
        return leaderboard.evaluate(
            subject, "ridge", budget="quick", out=tmp_path / name, jobs=1, progress=False, **options
        )

    files = []
    for name, rows in {"a": walk(0, 300), "new": walk(288, 300)}.items():
        rows.rename_axis("date").rename("close").to_csv(tmp_path / f"{name}.csv")
        files.append(tmp_path / f"{name}.csv")
    alone, run = evaluate(files[:1], "alone"), evaluate(files, "both")
    pd.testing.assert_frame_equal(run.forecasts(), alone.forecasts())
    assert run.verdict == alone.verdict
    assert run.manifest.notes[0].startswith("new (12 rows, 2020-10-15 to 2020-10-26) is left out: too few rows")
    for newer in ({"data": files}, {"refresh": True}):
        forecast = leaderboard.forecast(run, "ridge", jobs=1, **newer)
        assert set(forecast.table()["series"]) == {"a"}
        assert "No forecast is made of new, which the run left out." in forecast.notes
    (tmp_path / "again.toml").write_text(leaderboard.suite_text(run.folder))
    assert plan(tmp_path / "again.toml").left_out == run.manifest.left_out
