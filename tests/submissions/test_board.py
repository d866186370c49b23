import io
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import leaderboard
from leaderboard import InputError
from leaderboard.cli import app
from leaderboard.results.run import PAIRS_BY, STABILITY_BY
from leaderboard.scoring.quantile_scores import quantile_table
from leaderboard.scoring.ranking import BEST
from leaderboard.store import run_folder
from leaderboard.store.writer import RunWriter
from leaderboard.submitting import add_submission, check_submissions, create_submission
from support import ROOT, cli

HOSTILE = ["<img src=x onerror=alert(1)>", "=1+1", "../x", "a.b", "[red]x", "NA"]
NOT_SCORES = ["model", "trust", "time_s", "trials", "reads", "tie_group", "validation_skill", "validation_rank"]


def command(*args):
    result = CliRunner().invoke(app, list(map(str, args)), catch_exceptions=False, env={"COLUMNS": "200"})
    assert result.exit_code == 0
    return result.stdout


def board(folder):
    return leaderboard.load(folder).board().set_index("model", drop=False)


def submit(folder, name, table):
    return add_submission(folder, create_submission(leaderboard.load(folder), name, table))


@pytest.mark.parametrize("by_export", [False, True])
@pytest.mark.parametrize("model", ["ridge", "Noisy"])
def test_a_model_submitted_under_another_name_gets_exactly_the_same_scores(folder, tmp_path, model, by_export):
    command("export", folder, "--to", tmp_path / "all.csv")
    source = ["--from", tmp_path / "all.csv"] * by_export
    command("submission", "create", folder, *source, "--model", model, "--name", "copy", "--to", tmp_path / "x.json")
    command("submission", "add", folder, tmp_path / "x.json")
    run, rows = leaderboard.load(folder), board(folder).drop(columns=NOT_SCORES)
    pd.testing.assert_series_equal(rows.loc["copy"], rows.loc[model], check_names=False, check_exact=True)
    for table in (run.cells(), run.seeds(), run.forecasts()):
        copy, own = (table[table["model"] == name].drop(columns="model") for name in ("copy", model))
        pd.testing.assert_frame_equal(copy.reset_index(drop=True), own.reset_index(drop=True), check_exact=True)
    assert run.intervals("copy").drop(columns="model").equals(run.intervals(model).drop(columns="model"))


def test_no_submission_changes_what_is_said_of_the_models_run_here(run, folder, export):
    submit(folder, "oracle", export.assign(forecast=export["actual"]))
    submit(folder, "absurd", export.assign(forecast=-1e99))
    for number in range(3):
        submit(folder, f"near {number}", export.assign(forecast=export["forecast"] * (1.01 + number / 100)))
    after, before, rows = leaderboard.load(folder), board(run.folder).drop(columns="rank"), board(folder)
    assert after.summary == run.summary
    assert "every naive baseline" in run.verdict
    pd.testing.assert_frame_equal(rows.loc[before.index, before.columns], before, check_exact=True, check_dtype=False)
    assert rows.loc["oracle", ["rank", "verdict", "trust"]].tolist() == [1, "better", "re-scored"]
    assert rows["flags"].dropna().index.tolist() == ["oracle"]
    shown = command("show", folder)
    assert "better?" in shown.split("\n\n")[1].splitlines()[1]
    assert "oracle is flagged as too good to be true" in shown
    assert " ".join(shown.split()).startswith(run.verdict)


def test_a_submissions_own_verdict_allows_for_every_other_try_as_far_as_it_differs(folder, export):
    def p_value_after(name, forecast):
        submit(folder, name, export.assign(forecast=forecast))
        return board(folder).loc["first", "p_value"]

    alone = p_value_after("first", export["forecast"] * 0.9)
    beside_alike = p_value_after("second", export["forecast"] * 0.8)
    beside_unlike = p_value_after("third", np.random.default_rng(0).normal(0, 0.01, len(export)))
    assert alone < beside_alike < 1.1 * alone < beside_unlike


def test_trust_says_how_far_each_entry_was_checked(folder, content):
    manifest = leaderboard.load(folder).manifest
    manifest.models["ridge"].audit, manifest.models["last"].audit = "clean", "inconclusive"
    run_folder.write_manifest(folder, manifest)
    add_submission(folder, content)
    assert board(folder).loc[["ridge", "last", "mine"], "trust"].tolist() == ["audited", "checked", "re-scored"]


def test_every_view_works_with_a_submission(folder, export):
    submit(folder, "mine", export.assign(forecast=export["forecast"] / 2))
    run = leaderboard.load(folder)
    tables = [*map(run.board, BEST), *map(run.pairs, PAIRS_BY), *map(run.stability, STABILITY_BY)]
    for table in [*tables, run.leads(), run.leads("mine"), run.intervals("mine"), run.forecasts()]:
        assert "mine" in table["model"].tolist()
    assert "mine" in run.plot().layout.yaxis.ticktext
    assert "mine" not in {*run.forecasts("validation")["model"], *run.panel("validation").seeds}
    assert board(folder).loc["mine", "coverage_80"] == pytest.approx(0.8, abs=0.04)
    for view in ("board", "cells", "pairs", "seeds", "stability", "intervals"):
        for form in ("table", "json", "csv", "markdown"):
            assert "mine" in command("show", folder, "--view", view, "--format", form)


def test_an_entrys_bands_need_no_model_but_the_one_that_it_repeats_in_some_series(run, folder, export, monkeypatch):
    submit(folder, "mine", export.assign(forecast=export["forecast"].mask(export["series"] == "long", 0.001)))
    opened, read, read_table = leaderboard.load(folder), [], run_folder.read_table
    expected = quantile_table(opened.panel(), opened.panel("validation"), "mine")
    opened.board()
    monkeypatch.setattr(
        run_folder, "read_table", lambda at, name, *more: read.append(name) or read_table(at, name, *more)
    )
    pd.testing.assert_frame_equal(opened.intervals("mine"), expected, check_exact=True)
    assert sorted(read) == sorted(run.manifest.models["ridge"].tables.values())


@pytest.mark.parametrize("replaced", [False, True])
def test_an_entry_withdrawn_under_an_open_run_is_never_scored_as_another(run, folder, content, replaced):
    add_submission(folder, content)
    opened = leaderboard.load(folder)
    shutil.rmtree(opened.submissions["mine"].folder)
    if replaced:
        add_submission(folder, create_submission(run, "mine", model="last"))
    with pytest.raises(InputError, match="was withdrawn"):
        opened.board()


def test_hostile_names_stay_text_in_the_terminal_and_csv_and_out_of_file_names(run, folder, tmp_path):
    before = set(tmp_path.rglob("*"))
    for name in HOSTILE:
        assert add_submission(folder, create_submission(run, name, model="last")) == name
    added = {path.relative_to(folder / "submissions").parts for path in set(tmp_path.rglob("*")) - before}
    assert all(int(parts[0], 16) and {*parts[1:]} <= {"submission.json", "record.json"} for parts in added if parts)
    assert all(f" {name} " in command("show", folder).split("\n\n")[1] for name in HOSTILE)
    command("export", folder, "--to", tmp_path / "all.csv")
    for source in (tmp_path / "all.csv", io.StringIO(command("show", folder, "--format", "csv"))):
        names = set(pd.read_csv(source, keep_default_na=False, dtype=str)["model"])
        assert names >= {name.replace("=1", "'=1") for name in HOSTILE}
    for name in ("=1+1", "NA"):
        again = create_submission(run, "x", tmp_path / "all.csv", model=name)
        assert json.loads(again)["series"] == json.loads(create_submission(run, "x", model="last"))["series"]


def test_a_submission_outlives_later_evaluations(folder, evaluate, run, content):
    add_submission(folder, content)
    skill = board(folder).loc["mine", "skill"]
    assert evaluate(folder, ["mean"]).board().set_index("model").loc["mine", "skill"] == skill

    moved = evaluate(folder, ["last"], horizons=[1])
    assert (moved.failures, board(folder).loc["mine", "status"]) == ({}, "failed")
    assert "mine failed: it no longer matches" in command("show", folder)
    add_submission(folder, create_submission(moved, "mine", model="last"))
    assert board(folder).filter(like="mine", axis=0)["status"].tolist() == ["ok", "failed"]

    evaluate(folder, ["last"])
    assert board(folder).loc["mine", "skill"] == skill


def test_a_later_model_of_the_same_name_is_not_confused_with_a_submission(folder, evaluate, run):
    add_submission(folder, create_submission(run, "mean", model="ridge"))
    evaluate(folder, ["mean", "ridge"])
    rows = board(folder)
    (submitted,) = rows[rows["trust"] == "re-scored"].itertuples()
    assert submitted.model.startswith("mean (submitted ")
    assert submitted.skill == rows.loc["ridge", "skill"] != rows.loc["mean", "skill"]


def test_one_of_several_adds_at_once_wins_even_while_an_evaluation_holds_the_folder(folder, content):
    with RunWriter.open(folder), ThreadPoolExecutor(4) as pool:
        adds = [pool.submit(add_submission, folder, content) for _ in range(4)]
    assert sorted("is taken" in str(add.exception()) for add in adds) == [False, True, True, True]
    assert len(list((folder / "submissions").iterdir())) == 1
    assert board(folder).loc["mine", "status"] == "ok"


def test_an_add_that_fails_leaves_nothing(folder, content, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "rename", full)
    with pytest.raises(InputError, match="No space"):
        add_submission(folder, content)
    assert not list((folder / "submissions").iterdir())


@pytest.mark.parametrize("name", ["submission.json", "record.json"])
def test_a_damaged_submission_is_listed_and_the_rest_is_scored(run, folder, content, name):
    add_submission(folder, content)
    (path,) = folder.glob(f"submissions/*/{name}")
    path.write_bytes(path.read_bytes()[:-9])
    assert "are damaged" in command("show", folder)
    assert leaderboard.load(folder).verdict == run.verdict


def test_a_folder_is_checked_against_the_suites_that_its_files_name(tmp_path):
    command("submission", "template", "--suite", "indices", "--to", tmp_path / "rows.csv")
    pd.read_csv(tmp_path / "rows.csv").assign(forecast=0.001).to_csv(tmp_path / "rows.csv")
    (entries := tmp_path / "entries").mkdir()
    fields = json.loads(create_submission("indices", "up", tmp_path / "rows.csv", to=entries / "a.json"))
    assert "up, 7,968 forecasts" in command("submission", "check", entries)

    (entries / "b.json").write_text(json.dumps(fields))
    (entries / "c.json").write_text(json.dumps(fields | {"suite": str(ROOT / "benchmarks/suites/indices.toml")}))
    (entries / "d.csv").write_text("a,b")
    result = cli("submission", "check", entries)
    assert (result.returncode, result.stdout.count("\n")) == (2, 1)
    for line, reason in zip(result.stderr.splitlines(), ["is taken", "not built in", "not valid JSON"], strict=True):
        assert reason in line


def test_the_committed_submissions_are_valid():
    assert check_submissions(ROOT / "results" / "submissions")["reason"].dropna().tolist() == []
