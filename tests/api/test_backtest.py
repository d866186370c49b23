"""The backtest of a stored run, in Python and on the command line."""

import io
import json
import shutil

import numpy as np
import pandas as pd
import pytest

import leaderboard
from leaderboard.api.backtest import backtest
from leaderboard.cli.output.strategies import print_strategies
from leaderboard.errors import InputError
from leaderboard.store import run_folder
from leaderboard.submitting import add_submission, create_submission
from support import bars, cli, real_data

MODELS = """
import numpy as np
from leaderboard import Adapter

class Trend(Adapter):
    stochastic = True

    def fit(self, past, task, params, seed):
        self.task, self.rows = task, 15 + seed % 10
        return self

    def predict(self, history, origins):
        levels = self.task.levels(history)
        return np.outer(levels[origins] - levels[origins - self.rows], self.task.horizons) / self.rows

class Peeks(Trend):
    def predict(self, history, origins):
        return super().predict(history, np.minimum(origins + 2, len(history) - 1))
"""


def evaluate(data, out, models=("zero",), **settings):
    settings = {"horizons": [1, 3], "refit_every": "never"} | settings
    return leaderboard.evaluate(data, models, seeds=2, out=out, jobs=1, progress=False, **settings)


@pytest.fixture(scope="module")
def data():
    return {"planted": bars("planted", 1600, 0.8), "=walk": bars("walk", 1600)}


@pytest.fixture(scope="module")
def run(data, tmp_path_factory):
    (path := tmp_path_factory.mktemp("backtest") / "models.py").write_text(MODELS)
    return evaluate(data, path.parent / "run", [f"{path}:Trend", f"{path}:Peeks"], test_start="2003-01-01")


@pytest.fixture(scope="module")
def result(run):
    return backtest(run)


@pytest.fixture
def folder(run, tmp_path):
    return shutil.copytree(run.folder, tmp_path / "run")


def test_only_the_planted_signal_beats_buy_and_hold(result, run):
    winners = result.books.query("verdict == 'better'")
    assert set(zip(winners["model"], winners["series"], strict=True)) == {("Trend", "planted")}
    assert result.verdict.startswith(
        f"{len(winners)} strategies beat buy-and-hold at the same exposure after costs of 10"
    )
    assert result.tried == len(result.books) == len(run.cells()) * 4  # a cell is a model, series and horizon


def test_a_model_that_leaks_is_never_traded(result):
    assert "Peeks" not in set(result.books["model"])
    assert "Not traded: Peeks (leaks)." in result.notes
    with pytest.raises(InputError, match="Peeks is not traded"):
        result.ledger(model="Peeks")


def test_the_ledger_and_the_figure_show_the_strategy_of_the_table(result, run, data):
    keys = {"series": "planted", "model": "Trend", "horizon": 1, "rule": "long-short"}
    ledger, beside = result.ledger(**keys), result.beside(**keys)
    assert beside["book"].tolist() == ["Trend h1 long-short", "same exposure", "buy-and-hold", "vol-targeted"]
    ends = ledger.groupby("seed")[["equity", "same_exposure", "buy_and_hold", "vol_targeted"]].last().mean()
    assert ends.to_numpy() - 1 == pytest.approx(beside["total_return"].to_numpy())
    assert beside["net_exposure"][1] == pytest.approx(beside["net_exposure"][0])
    forecasts = run.forecasts().query("model == 'Trend' and series == 'planted' and horizon == 1")
    fills, closes = ledger.merge(forecasts, on=["seed", "issue_time"]), data["planted"]["close"]
    assert len(fills) == len(forecasts)
    assert (fills["position"] == np.sign(fills["forecast"])).all()
    assert fills["price"].tolist() == closes.shift(-1)[fills["issue_time"]].tolist()
    assert {trace.name for trace in result.plot(**keys).data} == {*beside["book"], "position"}


def test_the_suite_or_the_user_declares_what_is_tradable(folder):
    manifest = leaderboard.load(folder).manifest
    manifest.suite = manifest.suite.model_copy(update={"tradable": ("planted",)})
    run_folder.write_manifest(folder, manifest)
    assert backtest(folder).markets["fill"].tolist() == ["next-open", "next-close"]
    assert backtest(folder, tradable="=walk").markets["fill"].tolist() == ["next-open", "next-open"]


def test_the_same_close_is_marked_as_idealised(run):
    result = backtest(run, fill="same-close")
    assert "with idealised fills" in result.verdict
    assert result.notes[0].startswith("Idealised")


def test_a_dividend_is_earned_from_open_to_open(tmp_path):
    whole = bars("fund", 600)
    paid = np.where(np.arange(600) < 550, 1, 0.97)
    vendor = whole.drop(columns="volume").mul(paid, axis=0).assign(**{"adj close": 0.97 * whole["close"]})
    ledger = backtest(evaluate({"fund": vendor}, tmp_path), tradable="fund").ledger()
    assert ledger["price"].to_numpy() == pytest.approx(whole["open"][ledger["time"]].to_numpy())


def test_configurations_and_series_that_left_the_board_still_count(folder, data, result):
    again = backtest(evaluate({"planted": data["planted"]}, folder, test_start="2003-01-01"))
    assert again.tried == len(again.books) + len(result.select(model="Trend"))


def test_a_submission_is_traded_as_unverified_and_changes_no_verdict(folder, run, result):
    perfect = run.forecasts().query("model == 'zero'").assign(forecast=lambda table: table["actual"])
    table = perfect[["series", "issue_time", "horizon", "forecast"]]
    add_submission(folder, create_submission(run, "oracle", table, values="changes"))
    after = backtest(folder)
    books = after.select(model="oracle")
    assert (set(books["rule"]), set(books["verified"])) == ({"long-cash", "long-short"}, {False})
    assert "better" in set(books["verdict"])
    assert after.verdict == result.verdict
    text = cli("backtest", folder, "--model", "oracle").stdout
    assert text.count("better?") == text.count("better") > 0
    with pytest.raises(InputError, match="chosen on validation"):
        after.select(model="oracle", rule="threshold")


def test_a_test_of_a_few_rows_gets_no_verdict(tmp_path):
    result = backtest(evaluate(bars(rows=300), tmp_path, horizons=[1], test_start=-10))
    assert result.verdict.startswith("No verdict: 8 periods")


@pytest.mark.parametrize(
    ("change", "message"),
    [({"transform": "signed-log"}, "as counts"), ({"transform": "identity"}, "as signed"), ({}, "trailing mean")],
)
def test_series_that_are_no_prices_are_refused(folder, change, message):
    fields = json.loads((folder / run_folder.MANIFEST).read_text())
    fields["task"] |= change
    fields["suite"]["trailing_mean"] = 1 if change else 7
    (folder / run_folder.MANIFEST).write_text(json.dumps(fields))
    with pytest.raises(InputError, match=f"needs prices.*{message}"):
        backtest(folder)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"risk_free": 2}, "Give 2% as 0.02"),
        ({"cost_bp": -1}, "basis points"),
        ({"cost_bp": float("nan")}, "basis points"),
        ({"fill": "next_open"}, "Did you mean 'next-open'"),
        ({"fill": "next-open"}, "not declared tradable"),
        ({"tradable": ["plantd"]}, "Did you mean 'planted'"),
    ],
)
def test_a_bad_setting_is_named(run, settings, message):
    with pytest.raises(InputError, match=message):
        backtest(run, **settings)


def test_the_plain_command_is_short_and_ends_in_the_verdict(run, result):
    done = cli("backtest", run.folder)
    lines = done.stdout.splitlines()
    assert (done.returncode, done.stderr) == (0, "")
    assert max(map(len, lines)) <= 80
    assert len(lines) <= 25
    assert " ".join(done.stdout.split()).endswith(result.verdict)
    assert [done.stdout.count(f"   {name}  ") for name in ("same exposure", "buy-and-hold", "vol-targeted")] == [2] * 3


def test_a_strategy_that_loses_for_free_is_given_no_break_even_cost(result, capsys):
    print_strategies(result, result.books.assign(break_even_bp=0.0), "table", 1)
    assert "no edge even before costs" in " ".join(capsys.readouterr().out.split())


@pytest.mark.parametrize(
    ("verdicts", "sentence"),
    [
        (["static"], "1 strategy, of which 1 hardly trades (static)."),
        (["tied", "static", "static"], "3 strategies, of which 2 hardly trade (static) and 1 is tied."),
        (["worse", "worse"], "2 strategies, of which 2 are worse."),
    ],
)
def test_the_terminal_counts_the_verdicts_in_plain_words(result, capsys, verdicts, sentence):
    print_strategies(result, result.books.head(len(verdicts)).assign(verdict=verdicts), "table", 1)
    text = " ".join(capsys.readouterr().out.split())
    assert sentence in text
    assert "book" not in text.lower()


def test_json_and_csv_hold_everything_and_a_filter_changes_no_figure(run):
    options = ["--cost-bp", 3, "--risk-free", 0.02, "--tradable", "planted"]
    result = backtest(run, cost_bp=3, risk_free=0.02, tradable="planted")
    fields = json.loads(cli("backtest", run.folder, *options, "--format", "json", "--rule", "risk-off").stdout)
    assert (fields["verdict"], fields["tried"], fields["risk_free"]) == (result.verdict, result.tried, 0.02)
    books, expected = pd.DataFrame(fields["books"]), result.select(rule="risk-off")
    assert list(books) == list(expected)
    assert np.array_equal(books["p_value"], expected["p_value"], equal_nan=True)
    assert len(fields["benchmarks"]) == len(books) + 2 * 2
    table = pd.read_csv(io.StringIO(cli("backtest", run.folder, *options, "--format", "csv").stdout))
    assert np.allclose(table["sharpe"], result.table()["sharpe"], equal_nan=True)
    assert (len(table), set(table["series"])) == (2 * result.tried + 2 * 2, {"planted", "'=walk"})


def test_real_funds_fill_at_their_opens(tmp_path):
    result = backtest(evaluate("etfs", tmp_path, data_dir=real_data("daily")))
    assert (set(result.markets["fill"]), result.notes) == ({"next-open"}, [])
    assert result.markets["periods_a_year"].between(251, 253).all()
