import numpy as np
import pytest

from leaderboard.data.series import Series
from leaderboard.errors import InputError
from leaderboard.protocol.task import BUDGETS
from leaderboard.suites.plan import make_plan
from leaderboard.suites.suite import Suite


def rising(name="a", rows=300, unit="D"):
    return Series.checked(name, np.datetime64("2020-01-01", unit) + np.arange(rows), 1.5 + np.arange(rows))


def plan(*series, budget="quick", **fields):
    suite = Suite(name="s", series=[{"name": one.name} for one in series], **fields)
    return make_plan(suite, series, BUDGETS[budget])


def test_a_trailing_mean_may_reach_before_the_start_but_never_ahead():
    series = plan(rising(), trailing_mean=7, start="2020-01-11").parts[0].series
    assert (series.when(0), series.values[0]) == ("2020-01-11", np.mean(1.5 + np.arange(4, 11)))


def test_an_end_date_includes_its_whole_day():
    assert plan(rising(unit="h"), end="2020-01-10").parts[0].series.when(-1) == "2020-01-10T23:00"


def test_no_budget_changes_the_folds():
    assert plan(rising(), budget="quick").parts[0].folds == plan(rising(), budget="full").parts[0].folds


def test_lookbacks_that_the_shortest_fit_cannot_hold_are_left_out():
    assert plan(rising(), lookbacks=(16, 50, 128)).task.lookbacks == (16, 50)


def test_tuning_sees_every_series_or_of_a_large_panel_the_same_sample_in_whatever_order_they_come():
    series = [rising(f"s{n:03}") for n in range(210)]
    plans = [plan(*order) for order in (series, series[::-1])]
    names = [[part.series.name for part in one.tuned_on(pooled=False)] for one in plans]
    assert names[0] == names[1]
    assert len(set(names[0])) == 200
    assert len(plans[0].tuned_on(pooled=True)) == 210


def test_a_value_without_a_logarithm_names_its_time_and_the_remedy():
    series = rising()
    series = Series.checked("a", series.times, np.where(np.arange(300) == 290, -2, series.values))
    with pytest.raises(InputError, match=r"a is -2 at 2020-10-17.*--transform identity"):
        plan(series, transform="log")
