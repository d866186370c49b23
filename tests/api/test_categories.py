"""Categories, flags, static attributes and holidays as covariates."""

import numpy as np
import pandas as pd
import pytest

import leaderboard
from leaderboard.audit.models.futures import altered_futures
from leaderboard.errors import InputError
from leaderboard.live.reading import from_tables
from leaderboard.live.rows import latest_data
from leaderboard.protocol.task import BUDGETS
from leaderboard.suites.loading import load_problem
from leaderboard.suites.plan import make_plan

QUICK = {"budget": "quick", "jobs": 1, "progress": False, "horizons": [1, 2]}


def shop(rows=300, offers=("none", "tv", "2+1"), seed=0):
    random = np.random.default_rng(seed)
    promo, event = random.choice(offers, rows), np.where(random.random(rows) < 0.2, 1, np.nan)
    event[-1] = 1
    sales = 100 + 60 * (promo == "tv") + random.normal(size=rows)
    dates = pd.date_range(end="2023-12-23", periods=rows)
    return pd.DataFrame({"date": dates, "sales": sales, "promo": promo, "event": event})


def prepared(data, **settings):
    problem = load_problem(data, {"horizons": [1, 2], **settings})
    return [part.series for part in make_plan(problem.suite, problem.series, BUDGETS["quick"]).parts]


def test_a_category_is_a_channel_for_each_value_and_a_blank_flag_is_zero(tmp_path):
    (table := shop()).to_csv(tmp_path / "shop.csv", index=False)
    (series,) = prepared(tmp_path / "shop.csv", covariates="promo@ahead,event")
    levels = ["promo=2+ 1", "promo=none", "promo=tv"]
    assert list(series.channels) == [*(level + ahead for level in levels for ahead in ("", "+1", "+2")), "event"]
    np.testing.assert_equal(series.channels["promo=tv+2"][:-2], (table["promo"] == "tv")[2:].to_numpy(float))
    np.testing.assert_equal(series.channels["event"], table["event"].fillna(0).to_numpy())


def test_every_table_gets_the_same_channels():
    tables = {"a": shop(offers=["tv", "radio"]), "b": shop(offers=["web", ""]), "c": shop(offers=[""])}
    found = prepared(tables, covariates="promo")
    assert [list(one.channels) for one in found] == [["promo=radio", "promo=tv", "promo=web"]] * 3
    assert not np.any(list(found[2].channels.values()))
    with pytest.raises(InputError, match="numbers in b, and words elsewhere"):
        prepared({"a": shop(), "b": shop().assign(promo=3)}, covariates="promo")


def test_a_flag_that_one_table_never_marks_is_zero_there():
    assert not prepared({"a": shop(), "b": shop().assign(event=np.nan)}, covariates="event")[1].channels["event"].any()


def test_too_many_values_are_refused():
    with pytest.raises(InputError, match="a category may have 50"):
        prepared(shop().assign(promo=[f"offer number {row}" for row in range(300)]), covariates="promo")


@pytest.mark.parametrize("first_only", [False, True])
def test_a_static_attribute_fills_its_series(first_only):
    stores = {"a": ("north", 20), "b": ("south", 35), "c": ("north", 50)}
    parts = [shop(seed=size).assign(store=name, region=region, area=size) for name, (region, size) in stores.items()]
    table = pd.concat(parts).drop(columns=["promo", "event"])
    if first_only:
        table[["region", "area"]] = table[["region", "area"]].mask(pd.Series(table.index > 0, table.index), axis=0)
    found = prepared(table, covariates="region,area")
    assert {one.name: [set(column) for column in one.channels.values()] for one in found} == {
        name: [{region == "north"}, {region == "south"}, {size}] for name, (region, size) in stores.items()
    }


def test_holidays_go_by_the_local_date_and_reach_past_the_last_row():
    hours = pd.date_range(end="2023-07-03 22:00", periods=1500, freq="h", tz="America/New_York")
    (series,) = prepared(pd.DataFrame({"time": hours, "y": shop(1500)["sales"]}), holidays="US")
    assert set(hours[series.channels["holiday"] == 1].strftime("%m-%d")) == {"05-29", "06-19"}
    assert (series.channels["holiday+1"][-1], series.channels["holiday+2"][-1]) == (0, 1)


def test_a_part_of_a_country_has_its_own_holidays():
    assert [prepared(shop(), holidays=code)[0].to_frame()["holiday"]["2023-11-01"] for code in ("DE", "DE-BY")] == [
        0,
        1,
    ]


def test_holidays_do_not_replace_a_column_of_that_name():
    with pytest.raises(InputError, match="Rename your column"):
        prepared(shop().assign(holiday=0), covariates="holiday@ahead", holidays="US")


def test_the_audit_rewrites_a_category_only_where_it_is_unknown():
    problem = load_problem(shop(), {"horizons": [1, 2], "covariates": "promo@ahead", "holidays": "US"})
    plan = make_plan(problem.suite, problem.series, BUDGETS["quick"])
    for future in altered_futures(plan, problem.series):
        true, other = (one.parts[0].series for one in (plan, future.plan))
        known = true.rows_until(future.time)
        assert true.view(0, known).fingerprint == other.view(0, known).fingerprint


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    out, covariates = tmp_path_factory.mktemp("shop") / "run", "promo@ahead,event@ahead"
    return leaderboard.evaluate(shop(), "lightgbm", covariates=covariates, holidays="US", out=out, **QUICK)


def newer(promo):
    days = pd.date_range("2023-12-24", periods=3)
    return pd.DataFrame({"date": days, "sales": [101, np.nan, np.nan], "promo": promo, "event": np.nan})


def test_a_caution_follows_the_channels_of_its_category_and_none_is_about_holidays(run):
    (caution,) = run.cautions(["lightgbm"])
    assert caution.startswith("Covariate promo is suspicious")


def test_a_forecast_takes_coming_categories_and_flags_from_rows_without_a_value(run):
    with pytest.raises(InputError, match="reads promo in advance"):
        leaderboard.forecast(run, "lightgbm", jobs=1)
    made = leaderboard.forecast(run, "lightgbm", data=newer(["none", "tv", "radio"]), jobs=1)
    assert made.table()["level"][0] > 140
    assert any("never saw promo=radio" in note for note in made.notes)


def test_new_rows_get_the_channels_of_the_run(run):
    new = from_tables(run.manifest.suite, list(run.series), newer(["tv", "none", "none"]), {})
    (series,) = latest_data(run.folder, run.manifest, run.series, new, None, {}).series.values()
    assert series.channels.keys() == run.series[series.name].channels.keys()
    marked = {label for label, column in series.channels.items() if column[-1] != 0}
    assert marked == {"promo=tv", "promo=none+1", "promo=none+2", "holiday+1"}


def test_explain_finds_the_value_that_matters(run):
    inputs = leaderboard.explain(run, "lightgbm", jobs=1).reliance["input"]
    assert set(inputs[inputs.str.contains("+", regex=False)][:2]) == {"promo=tv+1", "promo=tv+2"}


def test_holidays_need_no_coming_rows(tmp_path):
    run = leaderboard.evaluate(shop(), "lightgbm", holidays="US", out=tmp_path / "run", **QUICK)
    assert "holiday+2" in run.manifest.models["lightgbm"].reads
    assert len(leaderboard.forecast(run, "lightgbm", jobs=1).table()) == 2
