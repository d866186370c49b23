import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

import leaderboard
from support import COMMAND, cli

VALIDATION_ROWS, TEST_ROWS = 300, 500


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def as_in_a_terminal():
    """Its own process group, which hears Ctrl-C even if these tests run as a background job that ignores it."""
    os.setsid()
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return bool(state.strip()) and "Z" not in state


@pytest.fixture
def arguments(prices, custom, fits):
    return ["evaluate", "--data", prices, "--models", custom("Logged"), "--trials", 6, "--refit-every", 64, "--out"]


@pytest.fixture
def hanging(arguments, tmp_path):
    """Starts an evaluation into `run`, and returns it once a worker hangs in a fit of at least some rows."""
    started = []

    def start(rows):
        command = [*COMMAND, *map(str, arguments), tmp_path / "run"]
        env = os.environ | {"HANG_AT": str(rows)}
        started.append(
            subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True, preexec_fn=as_in_a_terminal)
        )
        wait_for(Path(os.environ["FIT_LOG"]).with_suffix(".hanging").exists)
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


@pytest.mark.parametrize("rows", [VALIDATION_ROWS, TEST_ROWS], ids=["in tuning", "in testing"])
def test_a_killed_run_leaves_no_worker_and_resumes_to_the_same_forecasts(rows, hanging, arguments, fits, tmp_path):
    hanging(rows).kill()
    wait_for(lambda: not any(is_running(pid) for pid, _, _ in fits()))
    assert "Logged" in leaderboard.load(tmp_path / "run").manifest.unfinished
    before = len(fits())
    assert cli(*arguments, tmp_path / "run").returncode == 0
    on_resuming = len(fits()) - before
    assert cli(*arguments, tmp_path / "whole").returncode == 0
    assert on_resuming <= len(fits()) - before - on_resuming - 5
    resumed, whole = leaderboard.load(tmp_path / "run"), leaderboard.load(tmp_path / "whole")
    assert resumed.forecasts().equals(whole.forecasts())
    assert resumed.manifest.models["Logged"].study == whole.manifest.models["Logged"].study


def test_a_second_writer_is_refused_and_ctrl_c_leaves_no_worker(hanging, arguments, fits, tmp_path):
    process = hanging(VALIDATION_ROWS)
    second = cli(*arguments, tmp_path / "run")
    assert second.returncode == 2
    assert "Another evaluation is writing" in second.stderr

    assert any(is_running(pid) for pid, _, _ in fits())
    os.killpg(process.pid, signal.SIGINT)
    assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == 130
    assert not any(is_running(pid) for pid, _, _ in fits())
