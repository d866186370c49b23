"""Every study from its command to the page, at smoke size."""

import json
import re
import shutil

import pandas as pd
import pytest

import leaderboard
from leaderboard.results.published import unpack
from leaderboard.web.catalog import RunCatalog
from leaderboard_benchmarks.findings.__main__ import main
from leaderboard_benchmarks.findings.lab import RECORD, Stored
from leaderboard_benchmarks.findings.page import STUDIES, blocks_of, filled, write_page
from support import ROOT

PAGE, PUBLISHED = ROOT / "docs" / "findings.md", ROOT / "results" / "published"


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LEADERBOARD_CACHE", str(tmp_path / "cache"))


def test_the_pages_tables_are_those_of_the_stored_results():
    text = PAGE.read_text(encoding="utf-8")
    assert filled(text, PUBLISHED) == text, "run `python -m leaderboard_benchmarks.findings page`"
    assert not any(json.loads(path.read_text())["smoke"] for path in PUBLISHED.glob(f"*/{RECORD}"))
    assert sum(path.stat().st_size for path in PUBLISHED.rglob("*")) < 10_000_000


@pytest.mark.parametrize("name", STUDIES)
def test_a_study_runs_and_fills_its_part_of_the_page(name, tmp_path):
    assert main([name, "--smoke", "--device", "cpu", "--jobs", "1"]) == 0
    published = tmp_path / "results" / "runs" / "findings-smoke" / "published"
    assert not (tmp_path / "results" / "published").exists()
    assert RunCatalog.default().runs() == {}
    for path in (published / name).iterdir():
        assert str(tmp_path) not in path.read_text()
        assert path.suffix == ".json" or not {"close", "actual", "forecast"} & set(pd.read_csv(path))
    page = tmp_path / "findings.md"
    shutil.copy(PAGE, page)
    write_page(page, published)
    text, blocks = page.read_text(encoding="utf-8"), blocks_of(name, Stored.read(published / name))
    assert set(re.findall(rf"<!-- {name}\.(\S+) -->", text)) == set(blocks)
    for block in blocks.values():
        assert block in text
        assert "nan" not in block
        assert not block.startswith("|") or re.search(r"\d", block.split("\n", 2)[2])
    assert (tmp_path / "findings" / f"{name}.png").read_bytes().startswith(b"\x89PNG")
    # A figure that is changed by hand is put back, and the prose is left alone.
    assert filled(text.replace(blocks["budget"], "| 99 |") + "Prose.\n", published) == text + "Prose.\n"


def test_one_command_publishes_the_default_board(tmp_path):
    assert main(["indices", "--smoke", "--jobs", "1"]) == 0
    run = leaderboard.load(unpack(tmp_path / "results" / "runs" / "findings-smoke" / "published" / "indices"))
    assert list(run.series) == ["sp500", "nasdaq"]


@pytest.mark.parametrize(
    ("arguments", "message"), [(["btc", "--data-dir", "nowhere"], "does not exist"), (["page"], "root of a checkout")]
)
def test_bad_input_gets_one_message_and_publishes_nothing(arguments, message, tmp_path, capsys):
    assert main(arguments) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "results" / "published").exists()
