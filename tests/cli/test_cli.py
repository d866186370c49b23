import io
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from support import bars, cli, write_csv


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cli")
    for name in ("a", "b"):
        write_csv(bars(name), folder / f"{name}.csv")
    options = [
        "--models",
        "ridge",
        "--models",
        "lightgbm",
        "--trials",
        2,
        "--seeds",
        2,
        "--horizons",
        "5,1",
        "--refit-every",
        30,
    ]
    done = cli("evaluate", "--data", "a.csv", "--data", "b.csv", "--test-start", "2002-01-01", *options, cwd=folder)
    assert done.returncode == 0, done.stderr
    assert max(map(len, done.stdout.splitlines())) <= 80
    return folder


def test_the_export_holds_the_same_rows_for_every_model_and_the_true_changes(folder):
    for name in ("table.csv", "table.parquet") * 2:
        assert cli("export", "results/runs/a+b", "--to", name, cwd=folder).returncode == 0
    table = pd.read_csv(folder / "table.csv", parse_dates=["issue_time", "target_time"])
    pd.testing.assert_frame_equal(table, pd.read_parquet(folder / "table.parquet"))
    close = bars("b")["close"]
    issued = close["2002-01-01":].index[:-5]
    groups = table[table["series"] == "b"].groupby(["model", "seed", "horizon"])
    assert len(groups) == (4 + 2) * 2
    for (_, _, horizon), rows in groups:
        assert rows["issue_time"].tolist() == issued.tolist()
        assert rows["target_time"].tolist() == close.index[close.index.get_indexer(issued) + horizon].tolist()
        ratios = close[rows["target_time"]].to_numpy() / close[issued].to_numpy()
        assert np.exp(rows["actual"].to_numpy()) == pytest.approx(ratios)


def test_the_boards_skill_can_be_worked_out_from_the_export(folder):
    cli("export", "results/runs/a+b", "--to", "all.csv", cwd=folder)
    table = pd.read_csv(folder / "all.csv").eval("error = abs(forecast - actual)")
    cells = table.pivot_table("error", ["series", "horizon"], "model")
    expected = 1 - cells.div(cells["zero"], axis=0).prod() ** (1 / len(cells))
    shown = json.loads(cli("show", "results/runs/a+b", "--format", "json", cwd=folder).stdout)
    assert {row["model"]: row["skill"] for row in shown["models"]} == pytest.approx(expected.to_dict())
    by_rmse = cli("show", "results/runs/a+b", "--metric", "rmse", "--format", "csv", cwd=folder).stdout
    assert pd.read_csv(io.StringIO(by_rmse))["rmse"].is_monotonic_increasing


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("evaluate", "--suite"),
        ("evaluate --suite indexes", "Did you mean 'indices'"),
        ("evaluate --data missing.csv", "missing.csv"),
        ("evaluate --data a.csv --models rigde", "Did you mean 'ridge'"),
        ("evaluate --data a.csv --models mine.py:Mine", "mine.py does not exist"),
        ("evaluate --data a.csv --budget huge", "quick, standard, full"),
        ("evaluate --data a.csv --trials 0", "trials must be"),
        ("evaluate --data a.csv --jobs 0", "jobs must be"),
        ("evaluate --data a.csv --horizons 0", "horizons"),
        ("evaluate --data a.csv --test-start 2030-01-01", "nothing to test"),
        ("evaluate --data a.csv --device tpu", "auto, cpu, cuda"),
        ("evaluate --data a.csv --models ridge --out a.csv", "Cannot write to the run folder"),
        ("export results/runs/a+b --to a.csv", "not an earlier export"),
        ("show nowhere", "not a run folder"),
        ("export results/runs/a+b --to table.xlsx", ".csv or .parquet"),
    ],
)
def test_bad_input_gets_one_message_and_status_two(folder, arguments, message):
    done = cli(*arguments.split(), cwd=folder)
    assert (done.returncode, done.stdout) == (2, "")
    (line,) = done.stderr.splitlines()
    assert message in line
    assert [path.name for path in (folder / "results" / "runs").iterdir()] == ["a+b"]


def test_every_command_has_an_example_and_help_imports_nothing_heavy():
    script = """
import sys
from typer.main import get_command
from leaderboard.cli import app

def check(command):
    assert "Example: leaderboard" in command.epilog, command.name
    for inner in getattr(command, "commands", {}).values():
        check(inner)

check(get_command(app))
assert not {"numpy", "pandas", "pydantic"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_listing_and_evaluating_import_no_model_into_the_callers_process(tmp_path):
    script = f"""
import sys, leaderboard
assert leaderboard.list_models()["description"].str.len().min() > 10
assert "indices" in set(leaderboard.list_suites()["suite"])
run = leaderboard.evaluate("indices", "lightgbm", budget="quick", out={str(tmp_path)!r})
assert not run.failures and not {{"torch", "lightgbm", "leaderboard_adapters.naive"}} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)
