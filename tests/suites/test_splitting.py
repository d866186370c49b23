from datetime import datetime

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from leaderboard.data.series import Series
from leaderboard.errors import InputError
from leaderboard.protocol.fold import Fold
from leaderboard.protocol.task import BUDGETS
from leaderboard.suites import splitting
from leaderboard.suites.plan import make_plan
from leaderboard.suites.suite import Split, Suite

seeded = settings(derandomize=True, deadline=None, max_examples=150)


def daily(rows, name="a", first_day=0, step=1):
    times = np.datetime64("2000-01-01") + first_day + step * np.arange(rows)
    return Series.checked(name, times, 1.5 + np.arange(rows))


splits = st.builds(
    Split,
    test_start=st.sampled_from([0.6, 0.85, -60, datetime(2000, 10, 1)]),
    validation_start=st.sampled_from([None, 0.4, -50, datetime(2000, 6, 1)]),
    validation_folds=st.integers(1, 5),
    refit_every=st.sampled_from([None, 1, 21, "month", "quarter", "never"]),
    window=st.none() | st.integers(25, 200),
    fit_until=st.sampled_from(["origin", "validation-start"]),
    warm_up=st.sampled_from([0, 15]),
)
panels = st.lists(st.tuples(st.integers(350, 600), st.integers(0, 90), st.integers(1, 3)), min_size=1, max_size=3)


def planned(shapes, split, longest):
    series = [daily(rows, str(n), first_day, step) for n, (rows, first_day, step) in enumerate(shapes)]
    suite = Suite(name="s", series=[{"name": one.name} for one in series], horizons=(1, longest), split=split)
    try:
        return make_plan(suite, series, BUDGETS["quick"])
    except InputError:
        return assume(False)


@seeded
@given(panels, splits, st.integers(1, 10))
def test_every_row_from_the_test_start_that_has_an_outcome_is_an_origin_once(shapes, split, longest):
    plan = planned(shapes, split, longest)
    # A series that starts late waits until it has as many rows to learn from as the shortest fit of all.
    shortest = min(fold.fit_stop - fold.fit_start for part in plan.parts for all in part.folds.values() for fold in all)
    for part in plan.parts:
        first = max(splitting.first_test_row(part.series, plan.suite.split) + split.warm_up, shortest - 1)
        origins = np.concatenate([fold.origins for fold in part.folds["test"]])
        assert origins.tolist() == list(range(first, len(part.series) - longest))


@seeded
@given(panels, splits, st.integers(1, 10))
def test_a_fit_expands_slides_or_stays_and_never_passes_its_first_origin(shapes, split, longest):
    for part in planned(shapes, split, longest).parts:
        for folds in part.folds.values():
            for fold in folds:
                assert 0 <= fold.fit_start < fold.fit_stop <= fold.start + 1 <= fold.stop
                assert fold.fit_stop - fold.fit_start == min(fold.fit_stop, split.window or fold.fit_stop)
                assert fold.fit_stop == fold.start + 1 or split.fit_until == "validation-start"


@seeded
@given(panels, splits, st.integers(1, 10))
def test_no_validation_outcome_lies_at_or_after_any_series_test_start(shapes, split, longest):
    plan = planned(shapes, split, longest)
    earliest = min(part.series.times[part.folds["test"][0].start - split.warm_up] for part in plan.parts)
    assert plan.tuning_parts
    for part in plan.tuning_parts:
        origins = np.concatenate([fold.origins for fold in part.folds["validation"]])
        assert (np.diff(origins) == 1).all()
        assert part.series.times[origins[-1] + longest] < earliest


def test_a_fixed_split_fits_on_its_first_part_and_keeps_windows_inside_the_others():
    split = Split(
        validation_start=0.7,
        test_start=0.85,
        validation_folds=1,
        refit_every="never",
        fit_until="validation-start",
        warm_up=20,
    )
    series = daily(1000)
    assert splitting.test_folds(series, split, 5) == (Fold(0, 700, 870, 995),)
    assert splitting.validation_folds(series, split, 5, series.times[850]) == (Fold(0, 700, 720, 845),)


def test_refits_follow_the_calendar_or_a_count_of_rows():
    series = daily(700)

    def starts(every):
        folds = splitting.test_folds(series, Split(test_start="2001-02-15", refit_every=every), 1)
        return [series.when(fold.start) for fold in folds]

    assert starts("quarter") == ["2001-02-15", "2001-04-01", "2001-07-01", "2001-10-01"]
    assert starts(200) == ["2001-02-15", "2001-09-03"]


@pytest.mark.parametrize(
    ("test_start", "message"),
    [
        ("1999-01-01", "nothing to learn from"),
        ("2010-01-01", "nothing to test"),
        (-5, "has 5 rows from its test start.*needs 11"),
        (0.05, "has 6 rows to learn from.*needs 20"),
    ],
)
def test_a_split_that_leaves_too_little_says_how_much_is_needed(test_start, message):
    with pytest.raises(InputError, match=message):
        splitting.test_folds(daily(100), Split(test_start=test_start), 10)
