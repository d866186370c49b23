"""Each example of docs/methods/extending.md, appended to a copy of the package and used there."""

import io
import json
import os
import re
import shutil
import subprocess
import sys

import numpy as np
import optuna
import pandas as pd
import pytest

from support import ROOT, bars, write_csv

METRIC, LOSS, TARGET = re.findall(r"```py\n(.*?)```", (ROOT / "docs/methods/extending.md").read_text(), re.DOTALL)

OWN_MODEL = """
import numpy as np
import leaderboard

class Constant(leaderboard.Adapter):
    targets = ("any",)
    defaults = {"level": 0.5}

    def supports_loss(self, loss):
        return True

    def suggest(self, trial, task):
        return {"level": trial.suggest_float("level", 0.5, 0.8)}

    def fit(self, past, task, params, seed):
        self.value = np.quantile(task.labels(past), params["level"], axis=0)
        return self

    def predict(self, history, origins):
        return np.tile(self.value, (len(origins), 1))
"""

WEB_MENU = """
import json, sys
import leaderboard
from leaderboard.results.explorer import Explorer
from leaderboard.scoring.subsets import Subset
from leaderboard.web.components import METRIC_NAMES

explorer = Explorer(leaderboard.load("run"))
half = Subset(period=explorer.periods["first half"])
menu = [METRIC_NAMES[name] for name in explorer.metrics(half)]
print(json.dumps({"menu": menu, "half": explorer.board(half, sys.argv[1])[sys.argv[1]].tolist()}))
"""


class Checkout:
    """A copy of the package that takes the place of the installed one, in commands and in their workers."""

    def __init__(self, folder):
        self.folder, self.package = folder, folder / "source" / "leaderboard"
        shutil.copytree(ROOT / "leaderboard", self.package)
        self.prices = bars(rows=500)
        write_csv(self.prices, folder / "prices.csv")
        (folder / "own.py").write_text(OWN_MODEL)

    def append(self, file, definition):
        with (self.package / file).open("a") as source:
            source.write(f"\n\n{definition}")

    def edit(self, file, old, new):
        path = self.package / file
        assert path.read_text().count(old) == 1
        path.write_text(path.read_text().replace(old, new))

    def python(self, *words, status=0):
        environment = os.environ | {"PYTHONPATH": str(self.package.parent), "COLUMNS": "200"}
        done = subprocess.run(
            [sys.executable, *words], cwd=self.folder, env=environment, capture_output=True, text=True, timeout=600
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stderr if status else done.stdout

    def command(self, line, status=0):
        return self.python("-m", "leaderboard", *line.split(), status=status)

    def evaluate(self, setting, models, group=("ridge",)):
        """The board, and the test forecasts. `default` stands for the `group`."""
        (self.folder / "suite.toml").write_text(
            f'{setting}\nhorizons = [1, 3]\nmodels = {json.dumps(group)}\nsplit = {{refit_every = "never"}}\n'
            'series = [{name = "prices", file = "prices.csv"}]'
        )
        script = (
            "import leaderboard, sys; run = leaderboard.evaluate('suite.toml', sys.argv[1], budget='quick', "
            "trials=4, jobs=1, out='run', progress=False); run.export('forecasts.parquet'); "
            "run.export('validation.parquet', 'validation')"
        )
        self.python("-c", script, models)
        shown = json.loads(self.command("show run --format json"))
        return (
            shown,
            pd.DataFrame(shown["models"]).set_index("model"),
            pd.read_parquet(self.folder / "forecasts.parquet"),
        )


@pytest.fixture
def checkout(tmp_path):
    return Checkout(tmp_path)


def skills(table, loss):
    cells = table.assign(loss=loss).groupby(["model", "horizon"])["loss"].mean().unstack()
    return 1 - np.exp(np.log(cells / cells.loc["zero"]).mean(axis=1))


def assert_tuned_on(checkout, loss):
    """The best trial of each study has the skill that its validation forecasts have under this loss."""
    table = pd.read_parquet(checkout.folder / "validation.parquet")
    expected = skills(table, loss(table["actual"] - table["forecast"]))
    for model in ("Constant", "lightgbm"):
        study = optuna.load_study(study_name=model, storage=f"sqlite:///{checkout.folder}/run/optuna.db")
        assert len(study.trials) == 4
        assert study.best_value == pytest.approx(expected[model])


def test_a_new_metric_reaches_a_stored_run_s_cells_board_terminal_and_menu(checkout):
    _, board, table = checkout.evaluate("", "last")
    assert "worst_error" not in board
    checkout.append("scoring/metrics.py", METRIC)

    errors = (table["forecast"] - table["actual"]).abs()
    cells = errors.groupby([table["model"], table["horizon"]]).max()
    means = cells.groupby("model").mean().sort_values()
    shown = json.loads(checkout.command("show run --metric worst_error --format json"))
    assert {(row["model"], row["horizon"]): row["worst_error"] for row in shown["cells"]} == pytest.approx(dict(cells))
    assert [row["model"] for row in shown["models"]] == list(means.index)
    assert [row["worst_error"] for row in shown["models"]] == pytest.approx(list(means))
    text = checkout.command("show run --metric worst")
    assert re.search(r"# +model .* worst ", text)
    assert f"{means['last']:#.4g}" in text

    web = json.loads(checkout.python("-c", WEB_MENU, "worst_error"))
    early = table["issue_time"] < np.unique(table["issue_time"])[table["issue_time"].nunique() // 2]
    half = errors[early].groupby([table["model"], table["horizon"]]).max().groupby("model").mean()
    assert "Worst error" in web["menu"]
    assert web["half"] == pytest.approx(sorted(half))

    checkout.edit("scoring/metrics.py", "np.abs(x.errors).max(", "2 * np.abs(x.errors).max(")
    again = pd.read_csv(io.StringIO(checkout.command("show run --metric worst --format csv")))
    assert list(again["worst_error"]) == pytest.approx(list(2 * means))


def test_a_new_loss_tunes_trains_and_judges_and_other_models_refuse_it(checkout):
    checkout.append("protocol/loss.py", LOSS)
    shown, board, table = checkout.evaluate('loss = "shortfall"', "own.py:Constant,lightgbm,pca-ridge,auto,default")

    misses = table["actual"] - table["forecast"]
    expected = skills(table, np.where(misses > 0, 3 * misses, -misses))
    assert dict(board["skill"].dropna()) == pytest.approx(dict(expected))
    # Under the absolute loss, it would lie above half of the outcomes.
    assert 0.62 < (misses[table["model"] == "lightgbm"] < 0).mean() < 0.88
    assert_tuned_on(checkout, lambda misses: np.where(misses > 0, 3 * misses, -misses))
    assert board["reason"]["pca-ridge"] == "it cannot be fitted under the shortfall loss"
    assert "ridge" not in board.index
    assert "ridge is left out: it cannot be fitted under the shortfall loss." in shown["notes"]
    assert json.loads((checkout.folder / "run/manifest.json").read_text())["task"]["loss"] == "shortfall"

    checkout.edit("protocol/loss.py", '"alpha": 0.75', '"alpha": 0.25')
    _, _, table = checkout.evaluate('loss = "shortfall"', "lightgbm")
    assert table.query("model == 'lightgbm'").eval("actual < forecast").mean() < 0.38


def test_a_new_target_is_learned_and_scored_and_what_needs_a_change_refuses_it(checkout):
    checkout.append("protocol/targets.py", TARGET)
    shown, board, table = checkout.evaluate('target = "size"', "own.py:Constant,lightgbm,last,auto,default")

    sizes = np.log(checkout.prices["close"]).diff().abs()
    for horizon, rows in table.groupby("horizon"):
        departures = sizes.rolling(horizon).mean().shift(-horizon) - sizes.rolling(20).mean()
        np.testing.assert_allclose(rows["actual"], departures[rows["issue_time"]], atol=1e-9)
    assert dict(board["skill"].dropna()) == pytest.approx(dict(skills(table, (table.forecast - table.actual).abs())))
    assert set(board.index[board["status"] == "ok"]) == {"zero", "Constant", "lightgbm", "auto"}
    assert_tuned_on(checkout, np.abs)
    assert shown["best_baseline"] == "zero"
    assert board[["mae_level", "mape", "mase", "r2_oos"]].isna().all(axis=None)
    assert board["coverage_80"].dropna().between(0.65, 0.95).sum() == 4
    assert board["reason"]["last"] == "it forecasts change, not size"
    assert "ridge is left out: it forecasts change, not size." in shown["notes"]
    for line in ("backtest run", "forecast run", "submission template run --to blank.csv"):
        assert "needs forecasts of the change, not of size" in checkout.command(line, status=2)
    checkout.command("report run --to report.html")
    report = (checkout.folder / "report.html").read_text()
    assert "Size, less its naive forecast" in report
    assert report.count(">deterministic<") == 3  # the seed spread of all but lightgbm
