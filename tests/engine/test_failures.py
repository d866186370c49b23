import json
from importlib import import_module
from pathlib import Path

import pytest

import leaderboard
from support import bars, cli, write_csv


def test_each_bad_model_is_reported_by_name_and_reason_and_the_others_finish(prices, custom, tmp_path):
    models = custom("Raises", "KillsWorker", "GivesNaN", "Peeks", "Exits", "Prints") + ",ridge"
    done = cli("evaluate", "--data", prices, "--models", models, "--budget", "quick", "--out", tmp_path / "run")
    assert done.returncode == 1
    assert "Traceback" not in done.stderr
    assert "chatter" not in done.stdout
    board = {
        row["model"]: row for row in json.loads(cli("show", tmp_path / "run", "--format", "json").stdout)["models"]
    }
    for name, status, reason in [
        ("Raises", "failed", "RuntimeError: no luck, at models.py line"),
        ("Exits", "failed", "SystemExit: 3"),
        ("KillsWorker", "failed", "its worker died (signal 9"),
        ("GivesNaN", "failed", "predict returned NaN at 2002-02-11"),
        ("Peeks", "leaks", "changes when later rows are cut off"),
    ]:
        assert (board[name]["status"], board[name]["rank"], board[name]["skill"]) == (status, None, None)
        assert reason in board[name]["reason"]
        assert f"{name} {status}" in done.stdout
    finished = {"Prints", "ridge", "zero", "historical-mean", "historical-median"}
    assert {name for name, row in board.items() if row["rank"]} == finished
    assert set(leaderboard.load(tmp_path / "run").forecasts()["model"]) == finished


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("class Mine(:", "SyntaxError"),
        ("import not_installed\nclass Mine: ...", "No module named 'not_installed'"),
        ("class Mine: ...", "Mine is not a subclass of leaderboard.Adapter"),
        ("import leaderboard\nclass Mine(leaderboard.Adapter):\n def fit(*_): pass", "which has no predict method"),
    ],
)
def test_a_file_that_cannot_serve_is_that_models_failure(source, reason, tmp_path):
    (tmp_path / "mine.py").write_text(source)
    run = leaderboard.evaluate(bars(), f"{tmp_path}/mine.py:Mine", out=tmp_path / "run", progress=False)
    assert reason in run.failures["Mine"]


def test_global_state_in_a_users_model_carries_nothing_from_job_to_job(custom, tmp_path):
    models = custom("ForgetsItsSeed", "Remembers")
    one, two = (
        leaderboard.evaluate(bars(), models, refit_every=70, jobs=jobs, out=tmp_path / str(jobs), progress=False)
        for jobs in (1, 2)
    )
    assert not one.failures
    assert one.forecasts().equals(two.forecasts())
    assert not one.forecasts().query("model == 'Remembers'")["forecast"].any()


def test_a_class_is_scored_as_it_is_at_the_call_and_keeps_nothing_between_jobs(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent)
    models = import_module("models")
    for weight in (0.1, -0.3):
        monkeypatch.setattr(models.Plain, "defaults", {"weight": weight})
        classes = [models.Plain, models.Remembers]
        run = leaderboard.evaluate(bars(), classes, refit_every=70, jobs=1, out=tmp_path, progress=False)
        assert run.manifest.models["Plain"].params == {"weight": weight}
        assert not run.forecasts().query("model == 'Remembers'")["forecast"].any()


def test_unusual_adapters_run_or_fail_alone(custom, tmp_path):
    models = custom("SometimesDetailed", "ChangesItsSpace", "Miscased", "Stepped", "Parallel")
    run = leaderboard.evaluate(bars(), models, trials=2, refit_every=70, out=tmp_path, progress=False)
    assert run.failures.keys() == {"SometimesDetailed", "ChangesItsSpace", "Miscased"}
    assert "detail_late in some folds only" in run.failures["SometimesDetailed"]
    assert "dynamic value space" in run.failures["ChangesItsSpace"]
    assert "that channel is named 'close'" in run.failures["Miscased"]
    with pytest.raises(leaderboard.InputError, match="Did you mean 'Stepped'"):
        leaderboard.evaluate(bars(), custom("Step"), out=tmp_path)


def test_a_model_too_big_for_the_series_fails_only_if_it_was_asked_for_by_name(tmp_path):
    suite = leaderboard.Suite(name="short", series=[{"name": "prices"}], models=["ridge", "dstnet"])
    write_csv(bars(rows=200), tmp_path / "prices.csv")
    unnamed, named = (
        leaderboard.evaluate(suite, models, data_dir=tmp_path, budget="quick", out=tmp_path / "run", progress=False)
        for models in (None, "default,dstnet")
    )
    assert (unnamed.failures, unnamed.manifest.unfinished) == ({}, [])
    assert "ridge" in unnamed.manifest.models
    assert "dstnet is left out: it needs 250 rows" in unnamed.manifest.notes[-1]
    assert "it needs 250 rows" in named.failures["dstnet"]


def test_an_audit_marks_the_board_and_takes_a_leaks_rank_for_good(custom, tmp_path):
    def board(**options):
        run = leaderboard.evaluate(bars(), custom("Plain", "RarelyPeeks"), out=tmp_path, progress=False, **options)
        return run.board().set_index("model")

    assert set(board()[["status", "trust"]].itertuples(index=False, name=None)) == {("ok", "checked")}
    for audited in (board(audit=True), board()):
        assert audited.loc["Plain", "trust"] == "audited"
        assert audited.loc["RarelyPeeks", "status"] == "leaks"
