import csv
import io
import json
import os
import re
import runpy
import shutil
import socket
from urllib.parse import urljoin
from urllib.request import urlopen

import pytest
from plotly.io.json import to_json_plotly
from typer.testing import CliRunner

import leaderboard
from leaderboard.cli import app as command_line
from leaderboard.errors import InputError
from leaderboard.submitting import add_submission, create_submission
from leaderboard.web.app import create_app
from leaderboard.web.catalog import RunCatalog
from leaderboard.web.frame import PAGES, page, pin_run, select
from leaderboard.web.report import write_report
from leaderboard.web.serving import serve
from leaderboard.web.url_state import View
from leaderboard_benchmarks.web import served
from support import ROOT, bars, cli


@pytest.fixture(scope="module")
def client(finished):
    return create_app(finished.folder.parent).server.test_client()


def shown(root, name="board", **query):
    catalog = RunCatalog(root)
    return json.dumps(json.loads(to_json_plotly(page(catalog, pin_run(catalog, View(name, query))))))


def upload_request(contents):
    outputs = [("upload-result", "children"), ("upload-result", "className"), ("upload", "contents")]
    return {
        "output": f"..{'...'.join(map('.'.join, outputs))}..",
        "outputs": [{"id": name, "property": label} for name, label in outputs],
        "inputs": [{"id": "upload", "property": "contents", "value": contents}],
        "state": [{"id": "shown", "property": "data", "value": {"run": "demo"}}],
        "changedPropIds": ["upload.contents"],
    }


def test_only_requests_addressed_to_this_machine_are_answered(client, finished):
    for path in ("/", "/_dash-layout", "/table.csv?table=board"):
        assert client.get(path, headers={"Host": "127.0.0.1:8050"}).status_code == 200
        assert client.get(path, headers={"Host": "board.example"}).status_code == 400
    hosted = create_app(finished.folder, hosts=["board.example"]).server.test_client()
    assert hosted.get("/", headers={"Host": "board.example"}).status_code == 200


def test_uploads_are_off_by_default_and_never_taken_from_another_site(client, folder):
    assert b"upload" not in client.get("/_dash-dependencies").data
    opened = create_app(folder, uploads=True).server.test_client()
    for origin, status in [("http://localhost", 200), ("http://localhost:81", 403), ("null", 403)]:
        answer = opened.post("/_dash-update-component", json=upload_request("data:,e30="), headers={"Origin": origin})
        assert (answer.status_code, b"Not added" in answer.data) == (status, status == 200)


@pytest.mark.parametrize("name", ["../runs/demo", "demo/", ".", "{folder}"])
def test_a_run_in_the_address_is_a_listed_name_and_never_a_path(folder, name):
    assert "There is no run" in shown(folder.parent, run=name.format(folder=folder))


@pytest.mark.parametrize("key", ["series", "horizon", "period", "metric", "model"])
def test_an_unknown_choice_is_named_on_the_page(finished, client, key):
    assert f"There is no {key} 'nope'" in shown(finished.folder, "model", **{key: "nope"})
    assert client.get(f"/table.csv?of=model&table=summary&{key}=nope").status_code == 404


def test_damaged_files_are_named_on_the_page(folder):
    (folder / "optuna.db").write_bytes(b"not a database")
    assert "does not hold this model's study" in shown(folder, "model", model="Gated")
    (folder / "manifest.json").write_text("{")
    assert "is damaged" in shown(folder)


def test_a_damaged_run_leads_to_the_good_one_beside_it(folder):
    (folder.parent / "newer").mkdir()
    (folder.parent / "newer" / "manifest.json").write_text("{")
    message = shown(folder.parent, run="newer").partition("is damaged")[2]
    assert "./?run=demo" in message
    assert "./?run=newer" not in message


def test_the_page_of_a_failed_model_gives_its_reason(finished):
    assert "Broken is not ranked: ValueError: no <b>luck</b>" in shown(finished.folder, "model", model="Broken")


def test_a_page_typed_with_a_last_slash_is_that_page(client):
    for typed, meant in [("/compare/?horizon=5", "/compare?horizon=5"), ("/board/", "/")]:
        assert urljoin(typed, client.get(typed).location) == meant
        assert client.get(meant).status_code == 200


def test_a_rank_names_its_metric_and_a_new_metric_ends_a_sort(finished):
    assert "Rank by RMSE" in shown(finished.folder, "model", metric="rmse")
    assert '"./?run=demo&metric=mae"' in shown(finished.folder, sort="model")


def test_an_entry_withdrawn_and_added_anew_shows_its_new_scores(folder, finished):
    catalog = RunCatalog(folder)
    for model in ("last", "Gated"):
        shutil.rmtree(folder / "submissions", ignore_errors=True)
        add_submission(folder, create_submission(finished, "mine", model=model))
        skills = select(catalog, View("board", {"run": "demo"})).board.set_index("model")["skill"]
        assert skills["mine"] == skills[model]


def test_a_report_replaces_only_an_earlier_report(finished, tmp_path):
    for _ in range(2):
        write_report(finished, path := tmp_path / "index.html")
    path.write_text("<h1>My notes</h1>")
    with pytest.raises(InputError, match="not an earlier report"):
        write_report(finished, path)
    assert path.read_text() == "<h1>My notes</h1>"


@pytest.mark.parametrize("moves", [0, 1], ids=["constant", "too short to test"])
def test_a_run_with_no_verdict_still_has_every_page(tmp_path, moves):
    data = bars(rows=200)[["close"]] ** moves
    run = leaderboard.evaluate(data, ["last"], test_start=-12, out=tmp_path / "run", jobs=1, progress=False)
    for name in PAGES:
        assert "cannot be shown" not in shown(run.folder, name, period="second half")
    write_report(run, tmp_path / "report.html")
    assert "No verdict" in (tmp_path / "report.html").read_text()


def test_viewing_changes_nothing_but_the_stored_scores(folder):
    def files():
        return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and "scores" not in path.parts}

    before = files()
    for name in PAGES:
        assert "cannot be shown" not in shown(folder, name, model="Gated")
    assert files() == before


def test_a_model_without_an_explanation_gets_the_command_quoted(finished, hostile):
    assert f"leaderboard explain {finished.folder} '{hostile[0]}'" in shown(finished.folder, "model", model=hostile[0])


@pytest.mark.parametrize("name", [name for name in PAGES if name != "forecast"])
def test_every_table_downloads_with_no_formula_under_a_safe_name(client, finished, name):
    query = {"run": "demo", "model": "=1+1", "series": "=<i>short"}
    cards = [
        card for card in PAGES[name](select(RunCatalog(finished.folder), View(name, query))) if card.table is not None
    ]
    cells = set()
    for card in cards:
        answer = client.get("/table.csv", query_string={**query, "of": name, "table": card.key})
        assert re.fullmatch(rf"attachment; filename=[\w-]+-{card.key}\.csv", answer.headers["Content-Disposition"])
        rows = list(csv.reader(io.StringIO(answer.text)))
        assert len(rows) == len(card.table) + 1
        cells.update(*rows)
    assert {"'=1+1", "'=<i>short"} & cells
    assert not any(cell.startswith("=") for cell in cells)


def test_the_environment_changes_neither_the_address_nor_debugging(finished):
    switches = ["DASH_DEBUG", "DASH_UI", "DASH_HOT_RELOAD", "DASH_SERVE_DEV_BUNDLES", "DASH_MCP_ENABLED", "FLASK_DEBUG"]
    environment = os.environ | dict.fromkeys(switches, "true") | {"HOST": "127.0.0.2"}
    with served(finished.folder, env=environment) as address, urlopen(address) as answer:
        text = answer.read().decode()
    assert address.startswith("http://127.0.0.1:")
    assert answer.headers["Server"] == "waitress"
    assert '"ui":false' in text
    assert "hot_reload" not in text
    assert ".dev.js" not in text


def test_app_py_gives_a_wsgi_server_for_the_runs_beside_it(folder, monkeypatch, tmp_path):
    (tmp_path / "results").mkdir()
    folder.parent.rename(tmp_path / "results" / "runs")
    monkeypatch.chdir(tmp_path)
    server = runpy.run_path(str(ROOT / "app.py"))["server"]
    assert "Gated" in server.test_client().get("/table.csv?table=board").text


def test_a_taken_port_a_missing_folder_and_a_wrong_file_get_one_message(finished, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="in use"):
        serve(create_app(tmp_path), taken.getsockname()[1])
    result = cli("serve", tmp_path / "nowhere")
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    for path, message in [("prices.csv", r"must end in \.html"), ("nowhere/report.html", "Cannot write")]:
        with pytest.raises(InputError, match=message):
            write_report(leaderboard.load(finished.folder), tmp_path / path)
    assert not list(tmp_path.iterdir())


def test_latex_has_a_row_for_each_model_and_keeps_names_as_text(finished):
    text = CliRunner().invoke(command_line, ["show", str(finished.folder), "--format", "latex"]).stdout
    rows = [line for line in text.splitlines() if line.endswith(r"\\")]
    assert text.startswith(r"\begin{tabular}{rlrrrrrrrrrrl}")
    assert len(rows) == 1 + len(finished.board().query("status == 'ok'"))
    assert {row.count(" & ") for row in rows} == {12}
    assert rows[0].startswith(r"\# & model & gain\% & from & to & skill\%")
    assert "$<$img src=x onerror=alert(1)$>$" in text
    assert text.isascii()
