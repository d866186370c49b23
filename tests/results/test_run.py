import io
import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from typer.testing import CliRunner

import leaderboard
from leaderboard.cli import app
from leaderboard.protocol.prediction import QUANTILE_COLUMNS
from leaderboard.scoring import board as scoring
from leaderboard.scoring.ranking import BEST
from leaderboard.store import run_folder
from support import bars, cli

MODELS = """
import numpy as np
from leaderboard import Adapter

class Noisy(Adapter):
    stochastic = pretrained = True
    reads = ("close", "volume")

    def fit(self, past, task, params, seed):
        self.shift = np.random.default_rng(seed).normal(0, 0.001, len(task.horizons))
        return self

    def predict(self, history, origins):
        return np.tile(self.shift, (len(origins), 1))

    def quantiles(self, history, origins, levels):
        return self.predict(history, origins)[..., None] + (levels - 0.5) / 20

class Broken(Adapter):
    def fit(self, past, task, params, seed):
        raise ValueError("no luck")
"""
MARKUP = "<b>[red]=1+1"


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("results")
    (folder / "models.py").write_text(MODELS)
    models = ["last", f"{folder}/models.py:Noisy", f"{folder}/models.py:Broken"]
    data = {"long": bars("long", 1500), "=short": bars("short", 1100).iloc[::2]}
    return leaderboard.evaluate(data, models, horizons=[1, 5], seeds=3, out=folder / "run", jobs=1, progress=False)


@pytest.fixture
def folder(finished, tmp_path):
    """A copy of the run, with no stored scores."""
    return Path(shutil.copytree(finished.folder, tmp_path / "run", ignore=shutil.ignore_patterns("scores", "cache")))


@pytest.fixture(scope="module")
def controls(tmp_path_factory):
    out = tmp_path_factory.mktemp("controls")
    return leaderboard.evaluate("controls", "ridge,last", budget="quick", out=out, jobs=1, progress=False)


def show(folder, *options):
    result = CliRunner().invoke(app, ["show", str(folder), *options], catch_exceptions=False, env={"COLUMNS": "80"})
    assert result.exit_code == 0
    return result.stdout


def rewrite(folder, change):
    manifest = leaderboard.load(folder).manifest
    change(manifest)
    run_folder.write_manifest(folder, manifest)


def add_copies(folder, names):
    def change(manifest):
        manifest.models |= {name: manifest.models["Noisy"].model_copy(update={"name": name}) for name in names}

    rewrite(folder, change)


def test_the_board_follows_from_the_forecast_table(finished):
    table = finished.forecasts()
    errors = (table["forecast"] - table["actual"]).abs().groupby([table["model"], table["series"], table["horizon"]])
    mae, board = errors.mean(), finished.board().set_index("model")
    assert finished.cells().set_index(["model", "series", "horizon"])["mae"].to_dict() == pytest.approx(mae.to_dict())
    for model in ("Noisy", "last", "historical-mean"):
        assert board.loc[model, "skill"] == pytest.approx(1 - stats.gmean(mae[model] / mae["zero"]))


def test_json_has_the_public_fields_and_null_for_what_is_undefined(finished):
    shown = json.loads(show(finished.folder, "--format", "json"), parse_constant=pytest.fail)
    models = {model["model"]: model for model in shown["models"]}
    fields = ["status", "rank", "skill", "skill_low", "skill_high", "seed_sd", "verdict"]
    assert [models["Broken"][field] for field in fields] == ["failed", *[None] * 6]
    assert models["Noisy"]["skill_low"] < models["Noisy"]["skill"] < models["Noisy"]["skill_high"]
    assert models["Noisy"]["seed_sd"] > 0
    assert (models["zero"]["verdict"], models["zero"]["seed_sd"], models["last"]["verdict"]) == (
        "baseline",
        None,
        "worse",
    )
    assert {"model", "series", "horizon", "n", "mae", "rmse", "mae_level"} <= shown["cells"][0].keys()
    assert shown["verdict"] == finished.verdict


@pytest.mark.parametrize("metric", BEST)
def test_any_metric_ranks_the_board_and_changes_no_verdict(finished, metric):
    board = finished.board(metric)
    figures = board[metric].dropna()
    assert (figures - np.clip(BEST[metric], -1e6, 1e6)).abs().is_monotonic_increasing
    assert board["rank"].count() == len(figures) > 0
    assert board["model"].iloc[-1] == "Broken"
    assert (
        board.set_index("model")["verdict"]
        .sort_index()
        .equals(finished.board().set_index("model")["verdict"].sort_index())
    )


def test_fifteen_models_fit_in_80_columns_by_any_metric(folder):
    add_copies(folder, [f"a-long-name-no-{number}" for number in range(10, 20)])
    for metric in BEST:
        lines = show(folder, "--metric", metric).split("\n\n", 1)[1].splitlines()
        assert lines.index("") == 16
        assert all(line.split()[-1] in ("baseline", "tied", "worse") for line in lines[1:16])
        assert max(len(line) for line in lines if str(folder) not in line) <= 80
        assert "…" not in "".join(lines)


def test_the_board_starts_with_the_answer_and_keeps_the_details_apart(folder):
    rewrite(folder, lambda manifest: (manifest.notes.append("A note."), manifest.line_up.append("late")))
    answer, table, notes = (" ".join(part.split()) for part in show(folder).split("\n\n"))
    assert (answer, table.split()[:3]) == (leaderboard.load(folder).verdict, ["#", "model", "gain%"])
    for part in ("test period: Noisy.", "no luck", "Not finished: late.", "A note."):
        assert part in f"{answer} {notes}"
    for part in ("Reading close, volume: Noisy.", "cannot be told from the best: ", "deterministic"):
        assert part in " ".join(show(folder, "--details").split())
        assert part not in notes


@pytest.mark.parametrize(
    "view", ["cells", "seeds", "intervals", "pairs", "pairs --by cell --against last", "stability --by regime"]
)
def test_each_view_prints_in_every_format(finished, view):
    options = ["--view", *view.split(), "--format"]
    rows = json.loads(show(finished.folder, *options, "json"))[options[1]]
    assert pd.read_csv(io.StringIO(show(finished.folder, *options, "csv")))["model"].tolist() == [
        r["model"] for r in rows
    ]
    assert "historical-median" in show(finished.folder, *options, "table")
    assert "| Noisy |" in show(finished.folder, *options, "markdown")


def test_names_stay_text(folder):
    add_copies(folder, [MARKUP])
    assert MARKUP in show(folder)
    assert r"\<b\>\[red\]=1+1" in show(folder, "--format", "markdown")
    assert ",'=short," in show(folder, "--view", "cells", "--format", "csv")
    figure = leaderboard.load(folder).plot()
    assert "&lt;b&gt;[red]=1+1" in figure.layout.yaxis.ticktext
    assert not any("<b>" in text for trace in figure.data for text in trace.text)


@pytest.mark.parametrize(
    "options", ["--metric sharpe", "--by year", "--view pairs --by year", "--view pairs --against Broken"]
)
def test_a_wrong_option_gets_one_message(finished, options):
    result = cli("show", finished.folder, *options.split())
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)


def test_the_plot_has_each_models_interval_and_a_dot_for_each_seed(finished):
    figure, noisy = finished.plot(), finished.board().set_index("model").loc["Noisy"]
    traces = {trace.name: trace for trace in figure.data}
    assert list(traces["seed"].x) == finished.seeds().query("model == 'Noisy'")["skill"].tolist()
    own = traces[noisy["verdict"]]
    at = list(own.text).index("Noisy")
    assert own.x[at] - own.error_x.arrayminus[at] == pytest.approx(noisy["skill_low"])
    assert figure.layout.yaxis.ticktext[own.y[at]] == "Noisy"


def test_intervals_are_the_ones_that_are_scored(finished):
    for model in ("Noisy", "last"):
        table = finished.intervals(model)
        held = table["actual"].between(table["q0.1"], table["q0.9"]).groupby([table["series"], table["horizon"]]).mean()
        assert finished.board().set_index("model").loc[model, "coverage_80"] == pytest.approx(held.mean())
    given = finished.forecasts().query("model == 'Noisy'").sort_values(["series", "seed", "issue_time", "horizon"])
    used = finished.intervals("Noisy").sort_values(["series", "seed", "issue_time", "horizon"])
    assert np.array_equal(used[list(QUANTILE_COLUMNS)], given[list(QUANTILE_COLUMNS)])


def test_leads_are_against_the_best_baseline_unless_another_is_named(finished):
    assert set(finished.leads()["against"]) == {finished.summary["best_baseline"]}
    assert finished.leads("last").groupby("model")["lead"].last()["zero"] > 0


def test_stored_scores_are_the_same_and_load_no_statistics(folder):
    cold = show(folder, "--format", "json")
    code = (
        "import sys; from leaderboard.cli import app; app(sys.argv[1:], standalone_mode=False);"
        "assert not {'arch', 'scipy', 'scoringrules', 'statsmodels', 'plotly'} & set(sys.modules)"
    )
    warm = subprocess.run(
        [sys.executable, "-c", code, "show", folder, "--format", "json"], capture_output=True, text=True
    )
    assert (warm.stderr, warm.stdout) == ("", cold)


def test_damaged_scores_are_made_again(folder):
    before = leaderboard.load(folder).board()
    for path in folder.glob("scores/*/*"):
        path.write_bytes(path.read_bytes()[:-9])
    pd.testing.assert_frame_equal(leaderboard.load(folder).board(), before)


def test_a_folder_that_takes_no_scores_still_shows(folder, finished):
    (folder / "scores").touch()
    pd.testing.assert_frame_equal(leaderboard.load(folder).board(), finished.board())


def test_readers_at_once_agree_and_leave_whole_files(folder, monkeypatch):
    with ThreadPoolExecutor(4) as pool:
        boards = list(pool.map(lambda _: leaderboard.load(folder).board(), range(4)))
    monkeypatch.setattr(scoring, "score", None)
    assert all(board.equals(leaderboard.load(folder).board()) for board in boards)
    assert not list(folder.glob("scores/*/.*"))


def test_scores_follow_the_models_and_the_attempts(folder):
    first = leaderboard.load(folder).summary
    rewrite(folder, lambda manifest: manifest.models.pop("last"))
    assert "last" not in leaderboard.load(folder).cells()["model"].tolist()

    def try_more(manifest):
        manifest.attempts += [manifest.attempts[0].model_copy(update={"model": "x", "configuration": c}) for c in "abc"]

    rewrite(folder, try_more)
    assert leaderboard.load(folder).summary["configurations_tried"] == first["configurations_tried"] + 3


def test_running_the_winner_alone_does_not_improve_its_verdict(tmp_path):
    def p_value(models, folder):
        run = leaderboard.evaluate(bars("x", 2500, 1.0), models, budget="quick", out=folder, jobs=1, progress=False)
        return run.board().set_index("model").loc["ridge", "p_value"]

    among, alone = p_value("ridge,mean,last", tmp_path / "a"), p_value("ridge", tmp_path / "a")
    assert 0 < 2 * p_value("ridge", tmp_path / "b") < among <= alone < 1


def test_on_controls_the_signal_is_found_where_it_was_planted(controls):
    assert controls.verdict.startswith("ridge beats every naive baseline")
    results = controls.pairs("series").query("model == 'ridge' and against == 'zero'").set_index("series")["result"]
    assert set(results.filter(like="planted")) == {"better"}
    assert "better" not in set(results.filter(like="walk"))


def test_on_controls_intervals_cover_within_three_points(controls):
    board = controls.board()
    assert board["coverage_80"].between(0.77, 0.83).all()
    assert board["coverage_95"].between(0.92, 0.98).all()
