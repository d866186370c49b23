from datetime import datetime

import pytest

from leaderboard.engine.discovery import registry
from leaderboard.errors import InputError
from leaderboard.suites.suite import builtin_suites, load_suite, parse_suite, suite_name

SERIES = [{"name": "a"}]


@pytest.mark.parametrize("name", builtin_suites())
def test_a_built_in_suite_names_installed_models_and_survives_being_written_out(name, tmp_path):
    suite = load_suite(name)
    assert {*suite.baselines, *(suite.models or ())} <= {*registry.registered(), *registry.COMBINATIONS}
    (tmp_path / "copy.toml").write_text(suite.to_toml(), encoding="utf-8")
    assert load_suite(tmp_path / "copy.toml") == suite


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"horizon": [1]}, "horizon: Extra inputs"),
        ({"horizons": [0]}, "horizons.0: Input should be greater than 0"),
        ({"horizons": "5-1"}, "horizons"),
        ({"split": {"test_start": "03/04/2020"}}, "split.test_start: '03/04/2020' is not a date"),
        ({"split": {"test_start": 1.5}}, "share between 0 and 1"),
        ({"split": {"refit_every": "week"}}, "year, quarter, month or never"),
        ({"series": SERIES * 2}, "two series are named 'a'"),
        ({"series": [{"name": "a", "file": "a.csv", "source": "yahoo:A"}]}, "not both"),
        ({"series": [{"name": "a", "decimal": "dot"}]}, "decimal: Input should be 'point' or 'comma'"),
        ({"baselines": ["zero"]}, "must include historical-mean"),
        ({"covariates": ["Volume"]}, "cannot name a covariate"),
        ({"covariates": ["rain", "rain@2"]}, "two covariates"),
        ({"name": "../up"}, "name"),
    ],
)
def test_a_wrong_field_is_named(fields, message):
    with pytest.raises(InputError, match=message):
        parse_suite({"name": "s", "series": SERIES} | fields, "suite")


def test_horizons_are_sorted_and_may_be_a_range():
    assert load_suite("indices").overridden(horizons=[5, 1, 5]).horizons == (1, 5)
    assert load_suite("btc-minute-30").horizons == tuple(range(1, 31))


def test_validation_moves_with_the_test_start_and_keeps_its_length():
    split = load_suite("indices").overridden(test_start="2011-01-01").split
    assert (split.validation_start, split.test_start) == (datetime(2008, 1, 1), datetime(2011, 1, 1))
    assert load_suite("epidemic").overridden(test_start="2021-01-01").split.validation_start is None


def test_a_file_s_paths_start_at_its_own_folder(tmp_path):
    (tmp_path / "my suite.toml").write_text('models = ["m.py:M"]\nseries = [{ name = "a", file = "in/a.csv" }]')
    suite = load_suite(tmp_path / "my suite.toml")
    assert (suite.name, suite.series[0].file) == ("my-suite", tmp_path / "in/a.csv")
    assert suite.models == (f"{tmp_path / 'm.py'}:M",)


def test_an_unknown_suite_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean 'epidemic'"):
        load_suite("epidemics")


def test_a_suite_s_name_stays_inside_the_runs_folder():
    assert [suite_name(text) for text in ("../a b", "^GDAXI", "")] == ["a-b", "GDAXI", "data"]
