import json
import shutil

import numpy as np
import pandas as pd
import pytest

import leaderboard
from leaderboard import combining
from leaderboard.combining import entries
from leaderboard.errors import InputError
from leaderboard.results.explorer import Explorer
from leaderboard.store import run_folder
from leaderboard.store.writer import RunWriter
from leaderboard.submitting import add_submission, create_submission
from leaderboard.web.pages import model as model_page
from leaderboard.web.report import write_report
from leaderboard.web.url_state import Selection, View
from support import bars, cli

MODELS = """
import numpy as np
import pandas as pd
from leaderboard import Adapter

class Trend(Adapter):
    stochastic = True

    def fit(self, past, task, params, seed):
        self.task, self.pull = task, np.random.default_rng(seed).uniform(0.7, 0.8)
        return self

    def predict(self, history, origins):
        drift = pd.Series(self.task.changes(history)).ewm(span=20).mean().to_numpy()
        return self.pull * np.outer(drift[origins], self.task.horizons)

class Pretrained(Trend):
    pretrained = True

class Peeks(Trend):
    def predict(self, history, origins):
        levels = self.task.levels(history)
        return levels[np.minimum(origins[:, None] + self.task.horizons, len(levels) - 1)] - levels[origins, None]
"""
BOTH = ("ensemble", "auto")
TEST_START = "2005-06-01"
OPTIONS = {"horizons": [1, 5], "budget": "quick", "seeds": 2, "test_start": TEST_START, "refit_every": "never"}


def data():
    return {"signal": bars("signal", 1700, 0.8), "walk": bars("walk", 1700)}


def evaluate(out, models, frames=None, **more):
    return leaderboard.evaluate(frames or data(), models, **OPTIONS, **more, out=out, jobs=1, progress=False)


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "own.py"
    path.write_text(MODELS)
    return lambda name: f"{path}:{name}"


@pytest.fixture(scope="module")
def line_up(own):
    return ["mean", "ridge", *map(own, ["Trend", "Pretrained", "Peeks"]), *BOTH]


@pytest.fixture(scope="module")
def run(tmp_path_factory, line_up):
    return evaluate(tmp_path_factory.mktemp("run"), line_up)


@pytest.fixture
def copy(run, tmp_path):
    return leaderboard.load(shutil.copytree(run.folder, tmp_path / "copy"))


def test_only_ranked_models_are_members_and_of_the_ensemble_none_is_pretrained(run):
    assert list(run.failures) == ["Peeks"]
    assert combining.weights(run, "ensemble") == {name: {"Trend": 0.5, "ridge": 0.5} for name in data()}
    held = combining.weights(run, "auto")
    assert (
        {"Trend", "Pretrained"}
        <= set(held["signal"])
        <= {"Trend", "Pretrained", "ridge", *run.manifest.suite.baselines}
    )
    assert [(name in run.manifest.suite.baselines, weight) for name, weight in held["walk"].items()] == [(True, 1)]


def test_a_pretrained_model_joins_auto_only_if_named_and_then_marks_it(copy):
    assert copy.board().set_index("model").loc[list(BOTH), "pretrained"].tolist() == [False, True]
    with RunWriter.open(copy.folder) as writer:
        writer.manifest.models["Pretrained"].named = False  # as if it had come with a group
        entries.add_combinations(writer)
    record = leaderboard.load(copy.folder).manifest.models["auto"]
    assert not record.pretrained
    assert "Trend" in record.members["signal"]
    assert set(record.members["signal"]) <= {"Trend", "ridge", *copy.manifest.suite.baselines}


@pytest.mark.parametrize("phase", ["validation", "test"])
@pytest.mark.parametrize("name", BOTH)
def test_a_forecast_is_the_weighted_sum_of_the_members_under_the_same_seed(run, name, phase):
    table = run.forecasts(phase).pivot(
        index=["series", "issue_time", "horizon", "seed"], columns="model", values="forecast"
    )
    table = table.groupby(["series", "issue_time", "horizon"]).ffill()  # a deterministic model has the first seed alone
    weights = pd.DataFrame(combining.weights(run, name)).T.fillna(0)
    assert weights.sum(axis=1).tolist() == pytest.approx([1, 1])
    expected = table[weights.columns].mul(weights, level="series").sum(axis=1)
    np.testing.assert_allclose(table[name], expected, atol=1e-15)
    assert table.index.get_level_values("seed").nunique() == (2 if phase == "test" else 1)


def test_the_record_follows_from_the_members(copy):
    manifest = copy.manifest
    record, members = manifest.models["ensemble"], [manifest.models[name] for name in ("ridge", "Trend")]
    assert (record.stochastic, record.pretrained, record.seeds) == (True, False, members[1].seeds)
    assert record.test_time_s == pytest.approx(sum(one.test_time_s for one in members))
    marks = []
    for member in members:
        with RunWriter.open(copy.folder) as writer:
            writer.add_audit(member.name, "clean", "")
            entries.add_combinations(writer)
        marks.append(leaderboard.load(copy.folder).board().set_index("model").at["ensemble", "trust"])
    assert marks == ["checked", "audited"]


def test_rewriting_every_test_row_changes_no_weight(run, line_up, tmp_path):
    frames = data()
    for name, strength in [("signal", 0), ("walk", 2)]:  # so the test now argues the opposite
        later = frames[name].index >= TEST_START
        new = bars(f"other {name}", 1700, strength)
        frames[name][later] = new[later] * (frames[name]["close"] / new["close"])[~later].iloc[-1]
    other = evaluate(tmp_path, line_up, frames)
    skills = [one.cells().query("model == 'Trend'").groupby("series")["skill"].mean() for one in (run, other)]
    assert [one.idxmax() for one in skills] == ["signal", "walk"]
    for name in BOTH:
        assert combining.weights(other, name) == combining.weights(run, name)


def test_held_out_and_late_series_give_no_evidence_and_get_the_suites_weights(own, tmp_path):
    frames = data() | {"late": bars("late", 1700, 0.8)[1000:]}
    run = evaluate(tmp_path, [own("Trend"), "auto"], frames, held_out=["signal"])
    assert not run.failures
    assert not run.manifest.series[2].folds["validation"]
    held = combining.weights(run, "auto")
    assert held["signal"] == held["late"] == held["walk"]
    assert "Trend" not in held["walk"]
    run.manifest.suite = run.manifest.suite.model_copy(update={"held_out": ("walk",)})
    del run.manifest.models["auto"]
    held = combining.weights(run, "auto")
    assert held["walk"] == held["late"] == held["signal"]
    assert held["walk"]["Trend"] > 0.5


def test_a_board_without_them_gives_the_same_weights(run, copy):
    add_submission(copy, create_submission(copy, "sent", model="auto"))
    copy = leaderboard.load(copy.folder)
    assert copy.board().set_index("model")["skill"][["sent", "auto"]].nunique() == 1
    for name in BOTH:
        del copy.manifest.models[name]
        assert combining.weights(copy, name) == run.manifest.models[name].members


def test_each_is_one_attempt_and_a_repeat_neither_adds_one_nor_chooses_again(run, copy, line_up, monkeypatch):
    assert run.summary["configurations_tried"] == 6  # with mean, ridge, Trend and Pretrained
    monkeypatch.delattr(entries, "choose_weights")
    again = evaluate(copy.folder, line_up)
    assert (again.manifest.attempts, again.manifest.models) == (run.manifest.attempts, run.manifest.models)


def test_a_damaged_table_is_made_again(run, copy):
    table = copy.manifest.models["auto"].tables["test"]
    (copy.folder / table).write_bytes(b"damaged")
    with RunWriter.open(copy.folder) as writer:
        entries.add_combinations(writer)
    assert run_folder.read_table(copy.folder, table).equals(run_folder.read_table(run.folder, table))


def test_with_nothing_learned_auto_is_exactly_a_baseline_and_there_is_no_ensemble(tmp_path):
    run = evaluate(tmp_path, "mean,ensemble,auto", {"walk": bars("walk", 1700)})
    assert (run.manifest.unfinished, run.failures) == ([], {})
    assert run.manifest.notes[-1].startswith("ensemble is left out")
    with pytest.raises(InputError, match="needs a learned model"):
        combining.weights(run, "ensemble")
    board = run.board().set_index("model")
    best = board["validation_skill"][list(run.manifest.suite.baselines)].idxmax()
    assert run.test_panel.parts[0].twin("auto", [best])
    assert board.at["auto", "holds"].startswith(f"auto is {best}, the best naive baseline")
    assert board.at["auto", "verdict"] == "tied"
    assert not any("auto" in warning for warning in run.warnings)


def test_the_board_says_what_they_hold_and_gives_them_no_validation_skill(run):
    printed = " ".join(cli("show", run.folder, "--details").stdout.split())
    assert "in 1 of 2 series, where validation gave real evidence" in printed
    assert "ensemble is the mean of the learned models" in printed
    models = {row["model"]: row for row in json.loads(cli("show", run.folder, "--format", "json").stdout)["models"]}
    assert [models[name]["validation_skill"] is None for name in (*BOTH, "ridge")] == [True, True, False]
    assert models["auto"]["verdict"] == "better"


def test_the_model_page_and_the_report_show_the_weights(run, tmp_path):
    chosen = Selection(Explorer(run), View("model", {"model": "auto"}))
    cards = {card.key: card for card in model_page.cards(chosen)}
    assert list(cards) == ["summary", "members", "forecasts", "windows", "calibration"]
    assert cards["members"].table.groupby("series")["weight"].sum().tolist() == pytest.approx([1, 1])
    write_report(run, tmp_path / "report.html")
    assert "where validation gave real evidence" in (tmp_path / "report.html").read_text()


def test_explain_points_to_the_members(run):
    with pytest.raises(InputError, match="only combines"):
        leaderboard.explain(run, "auto")
