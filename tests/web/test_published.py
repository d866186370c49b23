import json
import runpy
import shutil

import numpy as np
import pandas as pd
import pytest
from plotly.io.json import to_json_plotly

import leaderboard
from leaderboard.errors import InputError
from leaderboard.results.published import PUBLISHED, publish, unpack
from leaderboard.web.catalog import RunCatalog
from leaderboard.web.frame import PAGES, page, pin_run
from leaderboard.web.url_state import View
from support import ROOT


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    out = tmp_path_factory.mktemp("runs") / "indices"
    options = {"horizons": [1, 5], "test_start": "2018-01-01", "trials": 2}
    return leaderboard.evaluate("indices", "last,ridge", **options, out=out, jobs=1, progress=False)


@pytest.fixture(autouse=True)
def clone(tmp_path, monkeypatch):
    (tmp_path / "clone").mkdir()
    monkeypatch.chdir(tmp_path / "clone")
    monkeypatch.setenv("LEADERBOARD_CACHE", str(tmp_path / "cache"))
    return tmp_path / "clone"


@pytest.fixture
def published(run, clone):
    publish(run, clone / "results" / "published" / "indices")
    return clone / "results" / "published" / "indices"


def shown(name="board", **query):
    catalog = RunCatalog.default()
    return to_json_plotly(page(catalog, pin_run(catalog, View(name, query))))


def edit(published, change):
    fields = json.loads((published / PUBLISHED).read_text())
    change(fields)
    (published / PUBLISHED).write_text(json.dumps(fields))


def test_an_unpacked_run_is_the_run_that_was_published(run, published):
    again = leaderboard.load(unpack(published))
    for phase in ("validation", "test"):
        pd.testing.assert_frame_equal(again.forecasts(phase), run.forecasts(phase))
    pd.testing.assert_frame_equal(again.board(), run.board())
    assert again.verdict == run.verdict


def test_averages_of_the_values_are_not_published_but_made_again(clone):
    options = {"horizons": [1, 5], "test_start": "2018-01-01", "jobs": 1, "progress": False}
    run = leaderboard.evaluate("indices", "running-mean,seasonal-naive,smoothed-level", **options, out=clone / "run")
    publish(run, clone / "published")
    assert not any(pd.read_parquet(path)["forecast"].any() for path in clone.glob("published/tables/*"))
    pd.testing.assert_frame_equal(leaderboard.load(unpack(clone / "published")).forecasts(), run.forecasts())


def test_no_published_number_is_a_price_or_an_outcome(run, published):
    tables = [pd.read_parquet(path) for path in published.glob("tables/*")]
    assert {label for table in tables for label in table} == {"series", "seed", "issue_time", "horizon", "forecast"}
    numbers = np.concatenate([table["forecast"] for table in tables])
    assert not np.isin(numbers[numbers != 0], run.forecasts()["actual"]).any()


def test_every_page_shows_a_published_run_and_the_checkout_is_left_as_it_was(run, published, clone):
    before = sorted(clone.rglob("*"))
    for name in PAGES:
        text = shown(name, model="ridge")
        assert "indices (published)" in text
        assert "cannot be shown" not in text
        assert "optuna.db does not hold" not in text
    server = runpy.run_path(str(ROOT / "app.py"))["server"]
    assert "ridge" in server.test_client().get("/table.csv?table=board").text
    assert sorted(clone.rglob("*")) == before


def test_the_users_own_runs_come_first_and_only_they_take_submissions(run, published, clone):
    shutil.copytree(run.folder, clone / "results" / "runs" / "indices")
    catalog = RunCatalog.default()
    assert list(catalog.runs()) == ["indices", "indices (published)"]
    assert list(RunCatalog(clone / "results" / "runs").runs()) == ["indices"]
    with pytest.raises(InputError, match="never changed"):
        catalog.folder("indices (published)")


def test_other_data_than_the_runs_own_is_refused_on_the_page(published):
    edit(published, lambda fields: fields["series"][1].update(fingerprint="0" * 32))
    assert "The installed data of nasdaq is not the data that this run was made on" in shown()


def test_a_published_manifest_leads_to_no_file(published):
    edit(published, lambda fields: fields["suite"]["series"][0].update(source=None, file="prices.csv"))
    with pytest.raises(InputError, match="come with the installed packages, unlike sp500"):
        unpack(published)


def test_a_cache_that_was_partly_cleared_is_filled_again(run, published):
    next(unpack(published).glob("tables/*")).unlink()
    assert len(leaderboard.load(unpack(published)).forecasts("validation")) == len(run.forecasts("validation"))
    assert leaderboard.load(unpack(published)).verdict == run.verdict


def test_publishing_again_leaves_nothing_of_the_earlier_run(run, published):
    fewer = leaderboard.load(run.folder)
    del fewer.manifest.models["ridge"]
    with pytest.raises(InputError, match="ridge has none"):
        publish(fewer, published)
    fewer.manifest.line_up.remove("ridge")
    assert "ridge" in set(leaderboard.load(unpack(published)).board()["model"])
    publish(fewer, published)
    assert "ridge" not in set(leaderboard.load(unpack(published)).board()["model"])
    assert len(list(published.glob("tables/*"))) == 2  # the two phases of `zero`
    with pytest.raises(InputError, match="is a run folder"):
        publish(run, run.folder)


def test_the_committed_board_opens():
    folder = ROOT / "results" / "published" / "indices"
    run = leaderboard.load(unpack(folder))
    numbers = np.concatenate([pd.read_parquet(path)["forecast"] for path in folder.glob("tables/*")])
    moves = np.concatenate([np.diff(np.log(one.values)) for one in run.series.values()])
    assert not np.isin(numbers[numbers != 0], moves).any()
    assert run.board()["rank"].notna().all()
