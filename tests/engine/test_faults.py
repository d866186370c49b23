"""What goes wrong around a run. Each gets one clear message, and finished work survives it."""

import errno
import json
import os
import resource
import shutil
import subprocess
from pathlib import Path

import optuna
import pytest

import leaderboard
from leaderboard import InputError
from leaderboard.engine.jobs import as_model_error
from leaderboard.engine.workers.cache import Cache
from leaderboard.errors import ModelError
from support import COMMAND, bars, cli, write_csv


@pytest.fixture
def run(tmp_path):
    return tmp_path / "run"


@pytest.fixture
def evaluate(prices, run, custom, fits):
    def evaluate(models=None, **options):
        return leaderboard.evaluate(prices, models or custom("Logged"), out=run, jobs=1, **{"trials": 2} | options)

    return evaluate


def truncate(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def test_a_disk_that_fills_keeps_the_finished_jobs(evaluate, run, fits, monkeypatch):
    evaluate()
    needed = len(fits())
    shutil.rmtree(run)
    put = Cache.put_many

    def put_until_full(self, results):
        if len(fits()) >= 2 * needed - 1:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        put(self, results)

    with monkeypatch.context() as patch:
        patch.setattr(Cache, "put_many", put_until_full)
        with pytest.raises(InputError, match=r"No space left on device\. Finished work is kept"):
            evaluate()
    before = len(fits())
    assert not evaluate().failures
    assert len(fits()) - before < needed


def test_a_write_that_the_system_cuts_short_leaves_no_partial_file(prices, run):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000))

    command = ["evaluate", "--data", prices, "--models", "ridge", "--trials", "2", "--out", run]
    stopped = subprocess.run([*COMMAND, *command], capture_output=True, text=True, preexec_fn=limit)
    assert stopped.returncode == 2
    assert "Finished work is kept" in stopped.stderr
    assert "Traceback" not in stopped.stderr
    assert not list(run.rglob("*.partial"))
    assert cli(*command).returncode == 0


def test_a_read_only_folder_refuses_an_evaluation_and_still_shows_its_board(evaluate, prices, run):
    evaluate()
    # Root writes anywhere, unless it gives that power up.
    plain = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] if os.geteuid() == 0 else []
    if plain and (not shutil.which("setpriv") or subprocess.run([*plain, "true"]).returncode):
        pytest.skip("root cannot give up writing here")
    subprocess.run(["chmod", "-R", "a-w", run], check=True)
    refused, shown = (
        subprocess.run([*plain, *COMMAND, *args], capture_output=True, text=True)
        for args in (["evaluate", "--data", prices, "--models", "last", "--out", run], ["show", run])
    )
    subprocess.run(["chmod", "-R", "u+w", run], check=True)
    assert (refused.returncode, refused.stderr) == (
        2,
        f"Error: Cannot write to the run folder {run}: Permission denied.\n",
    )
    assert (shown.returncode, "Logged" in shown.stdout) == (0, True)
    assert not (run / "scores").exists()


def test_a_truncated_manifest_says_what_to_do_and_that_costs_no_fit(evaluate, run, fits):
    board, made = evaluate().board(), len(fits())
    truncate(run / "manifest.json")
    for attempt in (evaluate, lambda: leaderboard.load(run)):
        with pytest.raises(InputError, match="Move it away and run the evaluation again"):
            attempt()
    (run / "manifest.json").unlink()
    assert evaluate().board().equals(board)
    assert len(fits()) == made


def test_networks_run_where_no_cache_folder_can_be_made(evaluate, prices, monkeypatch, tmp_path):
    monkeypatch.setenv("LEADERBOARD_CACHE", str(prices / "below a file"))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.delenv("TORCHINDUCTOR_CACHE_DIR", raising=False)
    assert evaluate("tcn-raw").failures == {}
    with pytest.raises(InputError, match="Set LEADERBOARD_CACHE"):
        leaderboard.audit_models(prices, "zero", progress=False)


def test_a_users_own_studies_are_never_replaced(evaluate, run):
    run.mkdir()
    optuna.create_study(study_name="ridge", storage=f"sqlite:///{run}/optuna.db")
    before = (run / "optuna.db").read_bytes()
    with pytest.raises(InputError, match="would be overwritten"):
        evaluate("ridge")
    assert {path.name: path.read_bytes() for path in run.iterdir()} == {"optuna.db": before}


def test_a_lost_manifest_does_not_forget_what_earlier_boards_tried(evaluate, run):
    evaluate("ridge")
    tried = evaluate("mean").summary["configurations_tried"]
    (run / "manifest.json").unlink()
    assert evaluate("mean").summary["configurations_tried"] == tried == 2


def test_truncated_tables_and_studies_are_restored_without_a_fit(evaluate, run, fits, custom):
    models = f"ridge,{custom('Logged')}"
    forecasts, made = evaluate(models).forecasts(), len(fits())
    for path in [*run.glob("tables/*"), run / "optuna.db"]:
        truncate(path)
    with pytest.raises(InputError, match=r"missing or damaged\. Run the evaluation again"):
        leaderboard.load(run).board()
    assert evaluate(models).forecasts().equals(forecasts)
    assert len(fits()) == made
    assert len(optuna.load_study(study_name="ridge", storage=f"sqlite:///{run}/optuna.db").trials) == 2


def test_a_changed_input_file_is_announced_and_the_old_board_still_opens(evaluate, prices, run, capsys):
    old = evaluate().cells()
    assert "have changed" not in capsys.readouterr().err
    write_csv(bars("revised"), prices)
    assert not evaluate().cells().equals(old)
    assert "The rows of prices have changed" in capsys.readouterr().err
    (kept,) = run.glob("earlier/*.json")
    assert leaderboard.load(kept).cells().equals(old)


@pytest.mark.parametrize(
    ("model", "limit", "reason"),
    [
        ("Hangs", 8, "stopped after 8 s. If it is slow and not hung, raise --time-limit"),
        ("OutOfMemory", 3600, "ran out of memory"),
        ("KillsWorker", 3600, "when memory runs out; use fewer --jobs"),
    ],
)
def test_a_model_that_hangs_or_runs_out_of_memory_fails_alone(evaluate, custom, model, limit, reason):
    finished = evaluate(f"last,{custom(model)}", time_limit=limit, refit_every="never")
    assert reason in finished.failures[model]
    assert finished.board()["rank"].count() == 4


def test_torch_s_own_error_for_want_of_memory_gets_the_same_advice():
    import torch

    with pytest.raises(ModelError, match="ran out of memory; use fewer"), as_model_error():
        torch.empty(2**60, dtype=torch.uint8)


def test_a_suite_that_cannot_be_written_whole_leaves_no_file(tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    command = [*COMMAND, "suite", "indices", "--to", tmp_path / "mine.toml"]
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    stopped = subprocess.run(command, capture_output=True, text=True, preexec_fn=limit, env=environment)
    assert (stopped.returncode, list(tmp_path.iterdir())) == (2, [])


def test_a_run_from_a_newer_version_is_refused_and_left_as_it_is(evaluate, run):
    evaluate()
    manifest = Path(run, "manifest.json")
    manifest.write_text(newer := json.dumps({**json.loads(manifest.read_text()), "format": 99}))
    for attempt in (evaluate, lambda: leaderboard.load(run)):
        with pytest.raises(InputError, match=r"from a newer leaderboard\. Upgrade"):
            attempt()
    assert manifest.read_text() == newer
