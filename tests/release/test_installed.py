"""The package as a stranger gets it: in a new environment, with no extra, far from the checkout."""

import json
import os
import re
import subprocess
import sys
import urllib.request

import pytest

from support import ROOT

pytestmark = pytest.mark.release


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    return folder / "bin"


@pytest.fixture(scope="module", params=["wheel", "git"])
def command(request, environment, tmp_path_factory):
    """Both hold what is committed, and nothing that only lies in the checkout."""
    pip, source = [environment / "python", "-m", "pip", "--quiet"], f"git+{ROOT.as_uri()}"
    if request.param == "wheel":
        wheels = tmp_path_factory.mktemp("wheels")
        subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", wheels, source], check=True)
        (source,) = wheels.glob("*.whl")
    subprocess.run([*pip, "uninstall", "--yes", "leaderboard"], check=True)
    subprocess.run([*pip, "install", "--constraint", ROOT / "constraints.txt", source], check=True)
    return environment / "leaderboard"


def test_it_runs_the_main_job_the_page_and_the_checks_and_writes_only_to_its_own_folders(command, tmp_path):
    for name in ("home", "temporary", "work"):
        (tmp_path / name).mkdir()
    places = {"HOME": tmp_path / "home", "TMPDIR": tmp_path / "temporary", "LEADERBOARD_CACHE": tmp_path / "cache"}
    options = {"cwd": tmp_path / "work", "env": {"PATH": os.defpath, **places}, "text": True}

    def output(*args, status=0):
        done = subprocess.run([command, *args], capture_output=True, **options)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    assert "Nothing beats" in output("evaluate", "--suite", "indices", "--budget", "quick", "--out", "run")
    assert len(json.loads(output("show", "run", "--format", "json"))["models"]) == 17
    assert "FAILED" not in output("check", "ridge,lightgbm,nbeats,arima,garch,sklearn:Ridge")
    assert "sp500" in output("forecast", "run")
    assert "buy-and-hold" in output("backtest", "run")
    assert "pip install" in output("check", "xgboost", status=2)

    with subprocess.Popen([command, "serve", "run", "--port", "0"], stdout=subprocess.PIPE, **options) as server:
        try:
            address = server.stdout.readline().strip()
            for path, text in [("", "leaderboard"), ("assets/frame.css", "{"), ("table.csv?table=board", "dstnet")]:
                with urllib.request.urlopen(address + path, timeout=60) as answer:
                    assert text in answer.read().decode()
        finally:
            server.terminate()

    written = {str(path.relative_to(tmp_path)) for path in tmp_path.glob("*/*") if path.parent.name != "cache"}
    assert written == {"work/run"}


@pytest.mark.parametrize("command", ["wheel"], indirect=True)
def test_the_tutorial_s_notebook_runs_and_prints_what_its_page_shows(command, tmp_path):
    cells = json.loads((ROOT / "docs/tutorial.ipynb").read_text())["cells"]
    code = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
    places = {"PATH": os.defpath, "HOME": tmp_path}
    done = subprocess.run(
        [command.with_name("python"), "-c", code], cwd=tmp_path, env=places, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    shown = re.findall(r"```text\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL)
    assert done.stdout == "".join(shown), "run: make tutorial"
