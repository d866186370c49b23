"""A competition's split, from the table to the board, the pages and a forecast."""

import numpy as np
import pandas as pd
import pytest

import leaderboard
from leaderboard.cli.output.board import print_board
from leaderboard.combining import weights
from leaderboard.results.explorer import Explorer
from leaderboard.scoring.subsets import Subset
from leaderboard.web.report import write_report

MODEL = """
import numpy as np
from leaderboard import Adapter

class Swing(Adapter):
    def fit(self, past, task, params, seed):
        self.task, self.pull = task, params["pull"]
        return self

    defaults = {"pull": 0.3}

    def suggest(self, trial, task):
        return {"pull": trial.suggest_float("pull", 0.3, 0.9)}

    def predict(self, history, origins):
        steps = self.pull ** np.arange(1, max(self.task.horizons) + 1)
        return np.outer(self.task.changes(history)[origins], steps.cumsum())
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    random, folder, frames = np.random.default_rng(0), tmp_path_factory.mktemp("holdout"), {}
    (folder / "own.py").write_text(MODEL)
    for number, rows in enumerate([7, *random.integers(40, 60, 59)]):
        steps = np.convolve(random.normal(size=rows), 0.8 ** np.arange(30))[:rows]
        months = pd.date_range(end="2020-01-01", periods=rows, freq="MS")
        frames[f"s{number}"] = pd.DataFrame({"value": (500 + steps.cumsum()) * random.lognormal()}, months)
    options = {"holdout": 3, "transform": "identity", "budget": "quick", "trials": 3, "jobs": 1, "progress": False}
    return leaderboard.evaluate(frames, [f"{folder / 'own.py'}:Swing", "auto"], **options, out=folder / "run")


def test_the_board_has_a_verdict_and_the_competitions_metrics(run, capsys):
    board = run.board("smape").set_index("model")
    assert set(run.answer.winners) == {"Swing", "auto"}
    assert board.at["auto", "gain"] == pytest.approx(
        1 - board.at["auto", "mase"] / board.at[run.answer.baseline, "mase"]
    )
    assert len({str(one) for one in weights(run, "auto").values()}) == 1
    print_board(run, with_details=True)
    text = capsys.readouterr().out
    assert ("MASE" in text, "sMAPE%" in text, "dir%" in text) == (True, True, False)


def test_tuning_scores_a_trial_as_the_board_scores_validation(run):
    import optuna

    study = optuna.load_study(study_name="Swing", storage=f"sqlite:///{run.folder / 'optuna.db'}")
    assert study.best_value == pytest.approx(run.board().set_index("model").at["Swing", "validation_skill"])


def test_its_parts_its_report_and_its_forecast_follow(run, tmp_path):
    explorer = Explorer(run)
    for subset in (Subset(series="s1"), Subset(horizon=2), Subset(period=next(iter(explorer.periods.values())))):
        assert explorer.board(subset)["skill"].notna().all()
    assert np.isfinite(run.intervals("auto")["q0.9"]).all()
    write_report(run, tmp_path / "report.html")
    table = leaderboard.forecast(run, code=f"{run.folder.parent / 'own.py'}:Swing", jobs=1).table()
    assert (table["low_80"] < table["high_80"]).all()
