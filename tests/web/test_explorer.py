"""The tables behind the pages, against slow sums over the forecast table."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from leaderboard.errors import InputError
from leaderboard.results.explorer import Explorer
from leaderboard.results.plots.board import axis_range, skill_figure
from leaderboard.results.plots.comparisons import skill_map
from leaderboard.results.plots.style import downsample
from leaderboard.results.tuning import read_tuning
from leaderboard.scoring.subsets import Subset


@pytest.fixture(scope="module")
def explorer(finished):
    return Explorer(finished)


@pytest.fixture(scope="module")
def table(finished):
    table = finished.forecasts()
    return table.assign(loss=(table["forecast"] - table["actual"]).abs())


@pytest.mark.parametrize(("series", "horizon", "year"), list(product([None, "long"], [None, 5], [None, 2004, 2005])))
def test_a_subset_is_scored_on_its_own_rows_and_keeps_the_runs_verdicts(explorer, table, series, horizon, year):
    for column, wanted in [(table["series"], series), (table["horizon"], horizon), (table["issue_time"].dt.year, year)]:
        table = table if wanted is None else table[column[table.index] == wanted]
    cells = table.groupby(["model", "series", "horizon"])["loss"].mean()
    ratios = cells.unstack("model").div(cells["zero"], axis=0)
    subset = Subset(series, horizon, year and explorer.periods[str(year)])
    board = explorer.board(subset, "mae").query("status == 'ok'").set_index("model")
    assert board["skill"].to_dict() == pytest.approx((1 - np.exp(np.log(ratios).mean())).to_dict())
    assert board["mae"].to_dict() == pytest.approx(cells.groupby("model").mean().to_dict())
    assert board["mae"].is_monotonic_increasing
    by_cell = explorer.cells(subset).set_index(["model", "series", "horizon"])["skill"]
    assert by_cell["Gated"].to_dict() == pytest.approx((1 - ratios["Gated"]).to_dict())

    seeds = table.query("model == 'Gated'").groupby(["seed", "series", "horizon"])["loss"].mean().unstack("seed")
    assert board.at["Gated", "seed_sd"] == pytest.approx(np.exp(np.log(seeds.div(cells["zero"], axis=0)).mean()).std())
    assert board["verdict"].to_dict() == explorer.run.board().set_index("model")["verdict"].dropna().to_dict()
    assert subset.whole or not {"p_value", "tie_group"} & set(board.columns)


def test_every_offered_metric_ranks_a_subset(explorer):
    for subset in (Subset(horizon=1), Subset(period=explorer.periods["first half"])):
        for metric in explorer.metrics(subset):
            assert explorer.board(subset, metric)["rank"].min() == 1


def test_the_halves_share_out_the_dates_and_a_series_may_miss_a_period(explorer, table):
    dates = table["issue_time"].unique().to_numpy()
    first, second = (Subset(period=explorer.periods[f"{half} half"]).holds(dates) for half in ("first", "second"))
    assert (first != second).all()
    assert abs(first.sum() - second.sum()) <= 1
    with pytest.raises(InputError, match="no test origin in this period"):
        explorer.board(Subset("=<i>short", None, explorer.periods["2005"]))


def test_a_series_skill_by_year_is_that_of_the_year_as_a_period(explorer):
    years = explorer.stability(Subset("long", 5), "year").query("year == 2004").set_index("model")
    board = explorer.board(Subset("long", 5, explorer.periods["2004"])).set_index("model")
    assert years.at["Gated", "skill_low"] == pytest.approx(board.at["Gated", "skill_low"])


def test_windows_are_the_extreme_origins_with_their_forecast_values(explorer, table, finished):
    rows = table.query("model == 'Gated' and series == 'long' and seed == 0")
    losses = rows.groupby("issue_time")["loss"].mean().sort_values()
    values = finished.series["long"].to_frame()["close"]
    moves = (np.log(values).diff() ** 2).rolling(5).sum().shift(-5)[losses.index]
    windows = explorer.windows("Gated", "long", None).set_index(["window", "step"])
    origins = [losses.index[0], losses.index[len(losses) // 2], losses.index[-1], moves.idxmax()]
    assert windows.xs(0, level="step")["time"].tolist() == origins
    worst, end = rows[rows["issue_time"] == origins[2]].iloc[-1], windows.loc["worst", 5]
    assert end["forecast"] == pytest.approx(values[origins[2]] * np.exp(worst["forecast"]))
    assert (end["time"], end["observed"]) == (worst["target_time"], values[worst["target_time"]])


def test_calibration_agrees_with_the_scored_coverage(explorer, finished):
    shares = explorer.calibration("Gated", Subset("long", 1)).set_index("level")["observed"]
    (coverage,) = finished.cells().query("model == 'Gated' and series == 'long' and horizon == 1")["coverage_80"]
    assert shares[0.9] - shares[0.1] == pytest.approx(coverage)


def test_a_gate_that_follows_the_last_move_rises_with_volatility(explorer):
    gates = explorer.gates("Gated", "long", None)
    assert len(gates) == 10
    assert gates["volatility"].corr(gates["gate"]) > 0.7
    assert explorer.gates("last", "long", None) is None


def test_the_study_shown_is_the_one_that_chose_the_parameters(finished):
    record = finished.manifest.models["Gated"]
    tuning = read_tuning(finished.folder, record)
    best = tuning.trials.loc[tuning.trials.query("not pruned")["validation_skill"].idxmax()]
    assert (len(tuning.trials), best["param_pull"]) == (8, record.params["pull"])
    assert tuning.trials["best_so_far"].iloc[-1] == best["validation_skill"]
    assert tuning.importance["importance"].sum() == pytest.approx(1)
    assert read_tuning(finished.folder, record.model_copy(update={"study": "of an earlier evaluation"})) is None


def test_thinning_keeps_the_ends_and_the_spikes():
    values = np.random.default_rng(0).normal(size=10_000)
    values[[17, 5003]] = 50, -50
    kept = downsample(pd.DataFrame({"value": values}), "value", 100).index
    assert len(kept) <= 102
    assert {0, 17, 5003, 9999} <= set(kept)


def test_only_a_model_far_behind_falls_off_the_skill_axis():
    skills = pd.Series([0.3, 0.01, 0.005, 0, -0.01, -1.2])
    low, high = axis_range(pd.DataFrame({"skill": skills, "skill_low": skills - 0.01, "skill_high": skills + 0.01}))
    assert -0.1 < low < -0.02
    assert high > 0.31


def test_a_model_far_behind_is_a_short_label_and_no_point(finished):
    board, seeds = finished.board(), finished.seeds()
    board.loc[board["model"] == "Gated", ["skill", "skill_low", "skill_high"]] = -1e90
    figure = skill_figure(board, seeds.assign(skill=-1e90))
    assert "◀ -1e92%" in [note.text.replace("+", "") for note in figure.layout.annotations]
    assert min(x for trace in figure.data for x in trace.x) > -10


def test_a_map_tells_long_names_apart_and_counts_the_origins_of_a_group(explorer, table):
    cells = explorer.cells(Subset()).replace({"series": {"long": "Personal consumption expenditures"}})
    assert len(set(skill_map(cells, ["series", "horizon"], ["last"]).layout.xaxis.ticktext)) == 4
    years = skill_map(explorer.stability(Subset("long"), "year"), ["year"], ["last"])
    issued = table.query("series == 'long'")["issue_time"].drop_duplicates()
    assert f"2004 ({(issued.dt.year == 2004).sum()})" in years.layout.xaxis.ticktext
