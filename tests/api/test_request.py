import inspect
import json
import re
import shlex
from dataclasses import fields
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.main import get_command

import leaderboard
from leaderboard import Budget, InputError
from leaderboard.api import evaluate as evaluating
from leaderboard.api.request import EvaluationRequest
from leaderboard.cli import app
from leaderboard.data.readers.options import ReadOptions
from leaderboard.suites.settings import ReadSettings, Settings, SuiteOverrides, flags_of
from leaderboard.suites.suite import Split, Suite, load_suite
from leaderboard_adapters.naive import Last
from support import bars

OWN = {
    "models": "ridge,my models.py:Mine",
    "baselines": "last",
    "budget": "quick",
    "trials": 3,
    "seeds": 2,
    "out": "it's here",
    "jobs": 1,
    "device": "cpu",
    "ray": "local",
    "time_limit": 2.5,
    "audit": True,
}
SETTINGS = {
    "horizons": [1, 5],
    "transform": "log",
    "test_start": "2015-01-31",
    "refit_every": "year",
    "origin_every": 2,
    "season": 7,
    "holidays": "DE-BY",
    "start": "2010-01-01",
    "end": "2020-01-01T12:00:00",
    "held_out": ["b", "c, d"],
    "data_dir": "data",
    "covariates": "rain@2,day@ahead",
    "series": ["a", "b", "c, d"],
    "time_column": "--when",
    "value_column": ["Adj Close"],
    "series_column": ["shop", "item"],
    "bar_columns": {"open": "O", "high": "H=1"},
    "steps": True,
    "date_order": "dmy",
    "decimal": "comma",
    "duplicates": "last",
    "sheet": "$Sheet 1",
    "encoding": "latin-1",
}
FULL = EvaluationRequest(["a.csv", "arch:sp500"], **OWN, settings=SETTINGS)


class Started(Exception):
    pass


@pytest.fixture
def request_of(monkeypatch):
    """The request with which a call, or a command, would start its run."""

    def stop(request, observer):
        raise Started(request)

    def catch(start):
        with pytest.raises(Started) as caught:
            start() if callable(start) else get_command(app).main(shlex.split(start)[1:], standalone_mode=False)
        return caught.value.args[0]

    monkeypatch.setattr(evaluating, "run_evaluation", stop)
    return catch


def test_python_json_and_the_command_make_the_same_request_of_every_setting(request_of):
    assert OWN.keys() == flags_of(EvaluationRequest).keys()
    assert {*SETTINGS, "holdout"} == Settings.__annotations__.keys()  # which goes with no other split
    assert request_of(lambda: leaderboard.evaluate(FULL.subject, **OWN, **SETTINGS)) == FULL
    assert json.loads(FULL.to_json()) == {"subject": FULL.subject, **OWN, "settings": SETTINGS}
    assert EvaluationRequest.from_json(FULL.to_json()) == FULL
    assert request_of(FULL.command()).to_json() == FULL.to_json()


def test_they_have_the_same_defaults(request_of):
    bare = EvaluationRequest("indices")
    assert (bare.command(), bare.to_json()) == ("leaderboard evaluate --suite indices", '{"subject": "indices"}')
    assert request_of(bare.command()) == request_of(lambda: leaderboard.evaluate("indices")) == bare


def test_every_field_and_setting_is_documented():
    def documented(owner):
        return re.findall(r"^(\w+) : ", inspect.getdoc(owner), re.MULTILINE)

    keywords = [name for name in inspect.signature(leaderboard.evaluate).parameters if name != "settings"]
    assert documented(leaderboard.evaluate) == [*keywords, *Settings.__annotations__]
    assert documented(EvaluationRequest) == [one.name for one in fields(EvaluationRequest)]
    assert [name for name in Settings.__annotations__ if f"`{name}`" not in EvaluationRequest.__doc__] == []


def test_the_settings_are_those_that_suites_and_readers_take():
    assert set(SuiteOverrides.__annotations__) <= {*Suite.model_fields, *Split.model_fields}
    assert {*ReadOptions.model_fields, "covariates"} == set(ReadSettings.__annotations__)


@pytest.mark.parametrize(
    ("settings", "options", "read_back"),
    [
        ({"holdout": 12}, "--holdout 12", 12),
        ({"test_start": -84}, "--test-start -84", -84),
        ({"test_start": 0.85}, "--test-start 0.85", 0.85),
        ({"test_start": date(2015, 1, 31)}, "--test-start 2015-01-31", "2015-01-31"),
        ({"end": pd.Timestamp("2015-01-31 09:30")}, "--end 2015-01-31T09:30:00", "2015-01-31T09:30:00"),
        ({"horizons": range(1, 4)}, "--horizons 1,2,3", [1, 2, 3]),
        ({"horizons": "1-30"}, "--horizons 1-30", "1-30"),
        ({"covariates": ("a@2", "b"), "start": None}, "--covariates a@2,b", "a@2,b"),
        ({"value_column": "Close"}, "--value-column Close", ["Close"]),
    ],
)
def test_python_s_other_ways_to_give_a_setting_can_be_typed_too(request_of, settings, options, read_back):
    command = EvaluationRequest(Path("prices.csv"), settings=settings).command()
    assert command == f"leaderboard evaluate --data prices.csv {options}"
    assert list(request_of(command).settings.values()) == [read_back]


def test_json_holds_a_budget_and_named_tables_though_no_command_does():
    for request in [
        EvaluationRequest("indices", budget=Budget(2, 1, 50, 8), jobs=np.int64(2)),
        EvaluationRequest({"a": "one.csv"}),
        EvaluationRequest("indices", ["a,b.py:Mine"]),
        EvaluationRequest(["arch:sp500", "one.csv"]),
    ]:
        assert EvaluationRequest.from_json(request.to_json()) == request
        with pytest.raises(InputError, match="A command"):
            request.command()


def test_what_is_only_in_memory_is_refused_in_writing():
    for subject, models in [(bars(), None), ([bars()["close"]], None), (load_suite("indices"), None), ("x", [Last])]:
        for write in (EvaluationRequest.to_json, EvaluationRequest.command):
            with pytest.raises(InputError, match="only in memory"):
                write(EvaluationRequest(subject, models))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"subject": None}, "with a subject"),
        ({"modles": "ridge"}, "Did you mean 'models'"),
        ({"jobs": "2"}, 'jobs must be int, not "2"'),
        ({"audit": "no"}, "audit must be bool"),
        ({"budget": {"trials": 1}}, "trials, seeds, steps, width"),
        ({"budget": "huge"}, "quick, standard, full"),
        ({"seeds": 0}, "seeds must be"),
        ({"jobs": 0}, "jobs must be"),
        ({"device": "tpu"}, "auto, cpu, cuda"),
        ({"time_limit": 0}, "time limit"),
        ({"settings": []}, "settings must be dict"),
        ({"settings": {"horizon": [1]}}, "Did you mean 'horizons'"),
        ({"settings": {"data_dir": 3}}, "data_dir must be str"),
        ({"settings": {"horizons": [0]}}, "Invalid options: horizons"),
        ({"settings": {"start": "soon"}}, "not a date"),
        ({"settings": {"decimal": "dot"}}, "Invalid options: decimal"),
    ],
)
def test_a_wrong_request_is_refused_before_any_data_is_read(given, message):
    with pytest.raises(InputError, match=message):
        EvaluationRequest.from_json(json.dumps({"subject": "missing.csv"} | given))


@pytest.mark.parametrize("text", ["", "{", "[]", b"\xff"])
def test_text_that_is_no_request_is_refused(text):
    with pytest.raises(InputError, match="JSON"):
        EvaluationRequest.from_json(text)
