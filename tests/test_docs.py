"""The commands and examples of the docs, run in the order in which they are printed."""

import re
import runpy
import shlex
import shutil
import subprocess
import sys
import tomllib

import pandas as pd
import pytest
from typer.main import get_command

import leaderboard
from leaderboard.cli.app import app
from leaderboard.engine.discovery.lineup import line_up
from support import ROOT, bars, cli, write_csv

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]
TUTORIAL = ROOT / "docs/tutorial.md"
# These would download, serve for ever or start a cluster. Their options are parsed here, and other tests run them.
ONLY_PARSED = re.compile(r"--ticker|--ray|owid:|^leaderboard serve|--suite mine")


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def each_of(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


def having(*languages):
    """The tutorial's blocks build on each other, so it has a test of its own."""
    return each_of([page for page in PAGES if page != TUTORIAL and any(blocks(page, one) for one in languages)])


def output_of(code, folder):
    done = subprocess.run([sys.executable, "-c", code], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    """What the pages take for granted: a data file, the examples' own files, and a small run of `indices`."""
    folder = tmp_path_factory.mktemp("desk")
    write_csv(bars(), folder / "prices.csv")
    adapter = blocks(ROOT / "docs/how-to/adapters.md", "python")[0]
    (folder / "momentum.py").write_text(adapter)
    (folder / "my_features.py").write_text(blocks(ROOT / "docs/how-to/audit.md", "python")[0])
    leaderboard.evaluate("indices", "ridge,auto", budget="quick", out=folder / "results/runs/indices", progress=False)
    return folder


def run(line, folder):
    """As printed, but with less work where the line leaves that to the defaults."""
    words = shlex.split(line, comments=True)[1:]
    if ONLY_PARSED.search(line):
        get_command(app).commands[words[0]].make_context(words[0], words[1:])
        return ""
    if words[0] == "evaluate":
        words += ["--models", "ridge"] * ("--models" not in words) + ["--budget", "quick"] * ("--budget" not in words)
    if words[0] == "audit":
        words += ["--origins", "8"]
    done = cli(*words, cwd=folder)
    assert done.returncode == int("my_features.py" in line), line + done.stdout + done.stderr  # that example leaks
    if words[:2] == ["submission", "template"]:
        pd.read_csv(folder / words[-1]).assign(forecast=1e-4).to_csv(folder / words[-1], index=False)
    return done.stdout


@having("sh", "python")
def test_a_page_s_commands_and_examples_run(page, desk, tmp_path):
    shutil.copytree(desk, tmp_path, dirs_exist_ok=True)
    for language, text in re.findall(r"```(sh|python)\n(.*?)```", page.read_text(), re.DOTALL):
        if language == "python":
            output_of(text, tmp_path)
        for line in re.findall(r"^leaderboard .*", text, re.MULTILINE) if language == "sh" else ():
            printed = run(line, tmp_path)
            if line.startswith("leaderboard evaluate") and "momentum.py" in line and printed:
                assert re.search(r"\d Momentum ", printed)


@having("toml")
def test_a_page_s_suites_are_valid_and_name_models_that_exist(page):
    for fields in map(tomllib.loads, blocks(page, "toml")):
        if "project" not in fields:
            suite = leaderboard.Suite.model_validate({"name": "example", "series": [{"name": "one"}]} | fields)
            assert set(suite.parameters) <= set(line_up(suite, ["default", *suite.parameters]).names)


def test_the_tutorial_says_no_on_real_prices_and_yes_to_a_real_signal(tmp_path):
    output_of("".join(blocks(TUTORIAL, "python")), tmp_path)
    runs = {folder.name: leaderboard.load(folder) for folder in (tmp_path / "results/runs").iterdir()}
    assert runs["indices"].answer.case == "none"
    assert set(runs["planted-signal"].answer.winners) == {"auto", "ridge", "lightgbm"}
    assert set(runs["shop"].answer.winners) == {"Bookings", "ridge"}
    printed = [run(line, tmp_path) for text in blocks(TUTORIAL, "sh") for line in text.splitlines()]
    assert "Bookings" in printed[0]


def test_the_notebook_is_the_tutorial():
    build = runpy.run_path(ROOT / "docs/tutorial/build.py")
    assert build["NOTEBOOK"].read_text() == build["to_notebook"](TUTORIAL.read_text()), "run: make tutorial"


def test_the_api_reference_has_every_public_name():
    listed = re.findall(r"^::: leaderboard\.(\w+)$", (ROOT / "docs/api.md").read_text(), re.MULTILINE)
    assert set(leaderboard.__all__) <= set(listed)


def test_the_leak_example_prints_its_table(tmp_path):
    page = ROOT / "docs/methods/wavelet-leak.md"
    printed = output_of(blocks(page, "python")[0], tmp_path)
    assert printed == blocks(page, "text")[0]
    # The same experiment, made independently of this project.
    figures = [float(figure) for figure in re.findall(r"([-+\d.]+)%", printed)]
    assert figures[::2] == pytest.approx([-0.5, 26.5, -0.7], abs=0.2)
    assert figures[1::2] == pytest.approx([52.6, 73.1, 51.1], abs=1)


@each_of(PAGES)
def test_links_lead_to_files_and_headings(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
