"""Numbered rows from end to end. No output may show the stand-in times of 1801."""

import json

import numpy as np
import pandas as pd
import pytest
from plotly.io.json import to_json_plotly

import leaderboard
from leaderboard.cli.output.live import print_forecast
from leaderboard.errors import InputError
from leaderboard.submitting import add_submission, create_submission, submission_template
from leaderboard.suites.suite import load_suite
from leaderboard.web.app import create_app
from leaderboard.web.catalog import RunCatalog
from leaderboard.web.frame import PAGES, page
from leaderboard.web.url_state import View

QUICK = {"budget": "quick", "jobs": 1, "progress": False}
STAND_IN = "1801-"


def frame(first=1701, rows=300, swing=10):
    random, steps = np.random.default_rng(0), np.arange(first, first + rows)
    wave = 100 + swing * np.sin(2 * np.pi * steps / 12)
    parts = (pd.DataFrame({"unique_id": name, "ds": steps, "y": wave + random.normal(size=rows)}) for name in "ab")
    return pd.concat(parts, ignore_index=True)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    out = tmp_path_factory.mktemp("runs") / "steps"
    settings = {"start": 1601, "end": "1950", "test_start": 1890, "horizons": [1, 2]}
    return leaderboard.evaluate(frame(1591, 400), "ridge", out=out, **settings, **QUICK)


def test_inspect_shows_steps_and_finds_their_season():
    found = leaderboard.inspect(frame(1))
    assert found.series.loc[0, ["frequency", "first_time", "last_time"]].tolist() == ["numbered steps", "1", "300"]
    assert "steps/12" in found.notes[-1]
    assert "season" not in leaderboard.inspect(frame(1, swing=0)).notes[-1]


def test_tables_hold_step_numbers(run, tmp_path):
    run.export(tmp_path / "all.csv")
    for table in (run.forecasts(), run.intervals("ridge"), pd.read_csv(tmp_path / "all.csv")):
        assert (table["issue_time"].min(), table["target_time"].max()) == (1890, 1950)
    assert run.leads()["time"].min() == 1890
    assert run.series["a"].to_frame().index[0] == 1601
    with pytest.raises(InputError, match="no year"):
        run.stability("year")


def test_the_suite_is_written_with_step_numbers(run, tmp_path):
    (tmp_path / "again.toml").write_text(text := run.manifest.suite.to_toml())
    assert "test_start = 1890" in text
    assert load_suite(tmp_path / "again.toml").end == run.manifest.suite.end


def test_a_forecast_gives_the_next_steps_and_is_never_live(run, capsys):
    made = leaderboard.forecast(run, "ridge", data=frame(1591, 400).query("ds > 1940"), end=1980, jobs=1)
    assert made.table()["target_time"].tolist() == [1981, 1982] * 2
    for form in ("table", "json", "csv"):
        print_forecast(made, form)
        text = "".join(capsys.readouterr())
        assert "no clock" in " ".join(text.split())
        assert STAND_IN not in text


@pytest.mark.parametrize("name", PAGES)
def test_no_page_shows_a_stand_in_time(run, name):
    if name == "forecast":
        leaderboard.forecast(run, "ridge", jobs=1)
    text = to_json_plotly(page(RunCatalog(run.folder.parent), View(name, {"run": "steps"})))
    assert STAND_IN not in text
    assert "cannot be shown" not in text


def test_a_download_of_the_web_has_step_numbers(run):
    client = create_app(run.folder.parent).server.test_client()
    text = client.get("/table.csv?run=steps&of=model&table=forecasts").text
    assert ",1890,1891," in text


def test_templates_and_nixtla_frames_are_submitted_by_step(run, tmp_path):
    template = submission_template(run).assign(forecast=0.5)
    template.to_csv(tmp_path / "rows.csv", index=False)
    content = create_submission(run, "ours", tmp_path / "rows.csv")
    assert json.loads(content)["series"][0]["issue_times"][0] == "1890"
    names = {"series": "unique_id", "issue_time": "cutoff", "target_time": "ds", "forecast_level": "mine"}
    theirs = run.forecasts().query("model == 'ridge'").rename(columns=names | {"actual_level": "y"})
    add_submission(run, create_submission(run, "theirs", theirs[[*names.values(), "y"]]))
    mae = leaderboard.load(run.folder).board().set_index("model")["mae"]
    assert mae["theirs"] == pytest.approx(mae["ridge"])


def test_features_are_audited_on_an_index_of_steps():
    found = leaderboard.audit_features(frame(1, 60), lambda rows: rows["close"].shift(-1), series="a", test_start=20)
    assert found.table["status"].tolist() == ["leaks"]
    assert STAND_IN not in found.table["reason"][0]


def test_named_seasonal_baselines_run_on_steps_without_a_season(tmp_path):
    models = ["seasonal-naive", "seasonal-mean", "seasonal-drift"]
    run = leaderboard.evaluate(frame(1, 150, swing=0), models, out=tmp_path / "run", transform="log", **QUICK)
    assert not run.failures
    with pytest.raises(InputError, match="backtest needs dates"):
        leaderboard.backtest(run)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"test_start": "2020-01-01"}, "number of a step"),
        ({"end": "2020-01-01"}, "number of a step"),
        ({"refit_every": "year"}, "number of rows"),
        ({"holidays": "US"}, "--holidays needs dates"),
    ],
)
def test_settings_of_the_calendar_are_refused(settings, message, tmp_path):
    with pytest.raises(InputError, match=message):
        leaderboard.evaluate(frame(1), "zero", out=tmp_path / "run", **settings, **QUICK)


def test_steps_and_dates_do_not_mix(tmp_path):
    dated = pd.DataFrame({"ds": pd.date_range("2020", periods=300), "y": np.arange(300.0)})
    with pytest.raises(InputError, match="Evaluate them apart"):
        leaderboard.inspect({"dated": dated, "numbered": frame(1)})
    with pytest.raises(InputError, match="--start cannot be 2020"):
        leaderboard.evaluate(dated, "zero", start="2020", out=tmp_path / "run", **QUICK)
