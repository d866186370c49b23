"""The examples in the docs, run as they are printed."""

import re
import shlex
import subprocess
import sys

import pytest

from support import ROOT, cli

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def output_of(code, folder):
    return subprocess.run([sys.executable, "-c", code], cwd=folder, capture_output=True, text=True, check=True).stdout


def run_commands(text, folder):
    for line in text.splitlines():
        done = cli(*shlex.split(line)[1:], cwd=folder)
        assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_leak_example_prints_its_table(tmp_path):
    printed = output_of(blocks("wavelet-leak.md", "python")[0], tmp_path)
    assert printed == blocks("wavelet-leak.md", "text")[0]
    # The same experiment, made independently of this project.
    figures = [float(figure) for figure in re.findall(r"([-+\d.]+)%", printed)]
    assert figures[::2] == pytest.approx([-0.5, 26.5, -0.7], abs=0.2)
    assert figures[1::2] == pytest.approx([52.6, 73.1, 51.1], abs=1)


def test_the_example_adapter_conforms_and_gets_a_rank(tmp_path):
    (tmp_path / "momentum.py").write_text(blocks("adapters.md", "python")[0])
    assert re.search(r"\d Momentum ", run_commands(blocks("adapters.md", "sh")[0], tmp_path))


def test_the_python_example_makes_a_run_that_exports(tmp_path):
    assert "baselines" in output_of(blocks("runs.md", "python")[0], tmp_path)
    run_commands(blocks("runs.md", "sh")[0], tmp_path)
    assert (tmp_path / "forecasts.csv").read_text().startswith("model,series,seed,issue_time")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
