"""One origin of each of many series."""

import json
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import mean_pinball_loss

from leaderboard.combining.blending import weighted_sum
from leaderboard.combining.choice import auto
from leaderboard.data.series import Series
from leaderboard.protocol.skill import panel_skill, series_scales
from leaderboard.protocol.task import Task
from leaderboard.scoring.answer import Verdict
from leaderboard.scoring.board import score
from leaderboard.scoring.comparisons import pair_table
from leaderboard.scoring.losses import Losses
from leaderboard.scoring.panel import Panel, SeriesPanel
from leaderboard.scoring.pooled_errors import PooledErrors
from leaderboard.scoring.quantile_scores import DECILES, quantile_table
from leaderboard.scoring.stability import lead_table, stability_table
from leaderboard.scoring.verdict import judge

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

H = 6
TASK = Task(tuple(range(1, H + 1)), "identity", few_origins=True)


def held_out(columns, models, task=TASK, back=0, seed=0):
    """Each model is a function of the known values, the outcomes and a generator."""
    random, parts = np.random.default_rng(seed), []
    for number, values in enumerate(columns):
        series = Series.checked(f"s{number}", np.datetime64("2010-01-01") + np.arange(len(values)), values)
        if (origin := len(values) - 1 - H * (1 + back)) >= 2:
            actual = task.outcomes(series, np.array([origin]))
            made = {name: model(values[: origin + 1], actual, random) for name, model in models.items()}
            forecasts = {name: (0 * actual + one)[None] for name, one in {"zero": 0, **made}.items()}
            parts.append(SeriesPanel(series, np.array([origin]), actual, forecasts))
    return Panel(task, tuple(parts), dict.fromkeys(parts[0].forecasts, (0,)))


def walks(count, seed=0, common=0.0, sectors=1, jump=0.0, ragged=0):
    random = np.random.default_rng(seed)
    shared = random.normal(size=(sectors, 80))[np.arange(count) % sectors]
    steps = np.sqrt(common) * shared + np.sqrt(1 - common) * random.normal(size=(count, 80))
    steps[:, 1 - H] += jump
    values = (100 + steps.cumsum(axis=1)) * random.lognormal(0, 1, (count, 1))
    return [row[: 80 - cut] for row, cut in zip(values, random.integers(0, ragged + 1, count), strict=True)]


def knows(share, noise):
    return lambda past, y, random: share * y + noise * np.diff(past).std() * random.normal(size=y.shape)


def bets():
    """On a rise, on a fall, and for and against each series' momentum."""
    made = {}
    for sign in (0.1, -0.1):
        made[f"tilt {sign}"] = lambda past, y, _, sign=sign: sign * np.diff(past).std()
        made[f"momentum {sign}"] = lambda past, y, _, sign=sign: sign * (past[-1] - past[-4]) / 2
    return made


def answer(tables):
    return Verdict(**json.loads(tables["summary"]["answer"][0]))


def test_gain_is_the_share_of_mase_saved_and_each_metric_is_the_fields():
    random = np.random.default_rng(0)
    columns = [random.poisson(rate, random.integers(25, 60)).astype(float) for rate in random.lognormal(-1, 1.2, 150)]
    columns += [np.append(np.zeros(30), np.ones(H)), np.arange(9.0)]  # one without a scale, one shorter than a season
    models = {"median": lambda past, y, _: np.median(past) - past[-1], "model": knows(0.8, 0.1)}
    test, validation = (held_out(columns, models, replace(TASK, seasons=(4,)), back) for back in (0, 1))
    tables = score(test, validation, ["zero", "median"])
    board, pasts = tables["models"].set_index("model"), [values[:-H] for values in columns]
    scales = np.array([np.abs(v[4:] - v[:-4] if len(v) > 4 else np.diff(v)).mean() for v in pasts])
    actual, last = np.array([values[-H:] for values in columns]), np.array([[past[-1]] for past in pasts])
    variances = np.array([np.var(v[:-H] if len(v) > H + 2 else v) for v in pasts])
    for model in test.seeds:
        forecast = last + test.stacked(model)[0]
        errors, sizes = np.abs(forecast - actual), np.abs(forecast) + np.abs(actual)
        assert board.at[model, "mase"] == pytest.approx(np.mean(errors[scales > 0] / scales[scales > 0, None]))
        assert board.at[model, "smape"] == pytest.approx(np.mean(2 * errors / np.where(sizes > 0, sizes, 1)))
        squares = errors[variances > 0] ** 2 / variances[variances > 0, None]
        assert board.at[model, "standardised_mse"] == pytest.approx(squares.mean())
        bands = quantile_table(test, validation, model)
        losses = [mean_pinball_loss(bands["actual"], bands[f"q{level}"], alpha=level) for level in DECILES]
        assert board.at[model, "wql"] == pytest.approx(2 * np.mean(losses) / actual.mean())
    assert board["gain"].to_numpy() == pytest.approx(1 - board["mase"].to_numpy() / board.at["median", "mase"])
    assert board["skill"].to_numpy() == pytest.approx(1 - board["mase"].to_numpy() / board.at["zero", "mase"])
    assert tables["seeds"]["skill"].to_numpy() == pytest.approx(board["skill"].to_numpy())
    assert board[["rmse", "mse_skill", "mdape"]].isna().all(axis=None)
    assert "give no scale: " in tables["warnings"]["text"][0]


def test_wql_is_in_the_series_own_units_under_any_transform():
    columns, task = walks(30), replace(TASK, transform="log")
    test, validation = (held_out(columns, {}, task, back) for back in (0, 1))
    bands, last = quantile_table(test, validation, "zero"), np.repeat([values[-H - 1] for values in columns], H)
    actual = last * np.exp(bands["actual"])
    losses = [mean_pinball_loss(actual, last * np.exp(bands[f"q{level}"]), alpha=level) for level in DECILES]
    assert score(test, validation, ["zero"])["models"]["wql"][0] == pytest.approx(2 * np.mean(losses) / actual.mean())


@pytest.mark.parametrize("ragged", [0, 20])
def test_many_series_give_a_win_with_an_interval_and_every_view(ragged):
    panel = held_out(walks(200, common=0.05, ragged=ragged), {"good": knows(0.3, 0.3), "noisy": knows(0, 1)})
    tables, losses = score(panel, None, ["zero"]), Losses.of(panel)
    found, board = answer(tables), tables["models"].set_index("model")
    assert (found.case, found.winners) == ("win", ["good"])
    assert 0 < found.gain_low < found.gain < found.gain_high < found.gain + 0.1
    assert board["verdict"].tolist() == ["baseline", "better", "worse"]
    assert board["tie_group"].tolist() == [2, 1, 3]
    assert board.at["good", "skill_low"] > 0
    assert (tables["summary"]["dates"][0], len(tables["warnings"])) == (1, 0)
    assert 0 < tables["summary"]["detectable_gain"][0] < 0.15
    assert (pair_table(losses, "horizon").query("model == 'good'")["result"] == "better").all()
    assert lead_table(losses, "zero").query("model == 'good'")["lead"].iloc[-1] == pytest.approx(found.gain)
    assert stability_table(panel, losses, "horizon")["skill_low"].notna().all()


@pytest.mark.parametrize("count", [1, 3])
def test_a_holdout_of_a_series_or_three_is_too_little(count):
    found = answer(score(held_out(walks(count), {"good": knows(0.9, 0.1)}), None, ["zero"]))
    assert (found.case, found.gain_low, found.origins_needed) == ("undecided", None, None)
    assert "Add series, or test at many origins: leave out --holdout." in found.detail


@pytest.mark.parametrize(
    "world", [{}, {"common": 0.3}, {"common": 0.6, "sectors": 5}, {"jump": 2}, {"common": 0.5, "ragged": 12}], ids=str
)
def test_a_lucky_bet_on_a_shared_shock_is_no_win_and_no_signal(world):
    called = tempted = 0
    for seed in range(20):
        panel = held_out(walks(150, seed, **world), bets())
        losses = Losses.of(panel)
        called += judge(panel, losses, ["zero"]).table["signal"].any()
        tempted += judge(panel, replace(losses, shocks=None), ["zero"]).table["verdict"].eq("better").any()
    assert called <= 2
    assert tempted >= 8 or not world


def test_one_series_does_not_decide():
    columns = walks(100)
    columns[0] = np.append(100 + 1e-6 * np.arange(74), np.full(H, 200.0))
    panel = held_out(columns, {"lucky": lambda past, y, random: y * (y.min() > 99) + 0.01 * random.normal()})
    tables = score(panel, None, ["zero"])
    assert tables["models"]["gain"][1] < 0.2
    assert answer(tables).case != "win"
    assert "limited say: s0" in " ".join(tables["warnings"]["text"])


def test_skill_over_the_series_scored_so_far_is_that_of_those_alone():
    panel = held_out(walks(40), {"good": knows(0.3, 0.3)})
    losses, scales = Losses.of(panel), series_scales([(p.series, p.origins) for p in panel.parts], TASK)
    found = panel_skill(losses.means, losses.zero_means, scales=scales * (np.arange(40) < 25))
    assert found == pytest.approx(Losses.of(replace(panel, parts=panel.parts[:25])).skill)


def test_intervals_from_the_errors_of_all_series_hold_their_share_even_without_validation_of_its_own():
    columns = [*walks(400), np.arange(1.0, 10)]
    test, validation = (held_out(columns, {"good": knows(0.7, 0.3)}, back=back) for back in (0, 1))
    board = score(test, validation, ["zero"])["models"]
    assert board["coverage_80"].to_numpy() == pytest.approx(0.8, abs=0.04)
    assert board["coverage_95"].to_numpy() == pytest.approx(0.95, abs=0.02)
    assert board["width_80"][1] < board["width_80"][0] / 2
    shown, part = quantile_table(test, validation, "good").query("series == 's0'"), test.parts[0]
    offsets = PooledErrors(test, validation).offsets("good", part.series.view(0, part.origins[0] + 1))
    assert pytest.approx(shown["forecast"].to_numpy() + offsets) == shown.filter(regex="^q").to_numpy().T


def test_a_lone_series_has_intervals_of_about_the_right_width():
    columns = [50 + 20 * np.resize([0, 1, 0, -1], 80) + np.random.default_rng(0).normal(size=80)]
    test, validation = (held_out(columns, {"good": knows(1, 0.05)}, replace(TASK, seasons=(4,)), n) for n in (0, 1))
    assert 2.5 < score(test, validation, ["zero"])["models"]["width_80"][1] < 5


def test_auto_blends_for_the_whole_suite_and_does_as_well_as_the_mean_of_the_best():
    models = {"a": knows(0.5, 0.7), "b": knows(0.5, 0.8), "c": knows(0.5, 0.9), "wild": knows(0.5, 4), **bets()}
    columns = walks(300, common=0.1)
    choice = auto(held_out(columns, models, back=1, seed=1), ["zero"], 60)
    assert (choice.own, set(choice.suite_wide)) == ({}, {"a", "b", "c"})
    test = held_out(columns, models)
    alone = {name: test.stacked(name) for name in "abc"}
    blends = {"auto": weighted_sum(choice.suite_wide, alone), "mean": sum(alone.values()) / 3}
    skills = Losses.of(test.holding(blends | alone)).skill
    assert skills[0] > max(skills[1] - 0.003, skills[2:].max() + 0.05)


@pytest.mark.parametrize("world", [{}, {"common": 0.4}, {"common": 0.6, "sectors": 5}], ids=str)
def test_auto_stays_on_the_baseline_however_a_bet_on_a_shock_turned_out(world):
    held = [auto(held_out(walks(100, seed, **world), bets()), ["zero"], 4).suite_wide for seed in range(20)]
    assert held.count({"zero": 1.0}) >= 18
