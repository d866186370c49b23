"""No single series decides a panel, and many count for more as far as they are independent."""

import json
from dataclasses import replace

import numpy as np
import pytest

from leaderboard.data.sources.synthetic import simulate
from leaderboard.protocol.skill import panel_skill
from leaderboard.scoring.board import score
from leaderboard.scoring.losses import Losses
from leaderboard.scoring.stability import stability_table
from leaderboard.scoring.verdict import judge

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def walks(count, rows=605, label="walk"):
    return [simulate(f"{label} {number}", rows).series for number in range(count)]


def by_series(*models):
    turns = iter(models)
    return lambda y, random: next(turns)(y, random)


def scored(panel, validation=None, baselines=("zero",)):
    tables = score(panel, validation, baselines)
    answer = json.loads(tables["summary"]["answer"][0])
    return tables["models"].set_index("model"), " ".join(tables["warnings"]["text"]), answer


@pytest.mark.parametrize(("count", "halt"), [(6, 290), (6, 330), (2, 400)])
@pytest.mark.parametrize("loss", ["absolute", "squared"])
def test_a_series_that_freezes_in_the_test_is_named_and_changes_nothing(panel_of, loss, count, halt):
    *moving, halted = walks(count)
    values = np.where(np.arange(605) < halt, halted.values, halted.values[halt] + 0.01 * (np.arange(605) > 450))
    model = {"model": lambda y, _: y / 2 + 0.001}
    alone, _, _ = scored(panel_of(model, moving, loss=loss))
    beside, warnings, _ = scored(panel_of(model, [*moving, replace(halted, values=values)], loss=loss))
    figures = ["skill", "gain", "gain_low", "gain_high", "p_value", "mae", "mse_skill", "direction"]
    assert beside.loc["model", figures].tolist() == pytest.approx(alone.loc["model", figures].tolist())
    assert beside["verdict"]["model"] == "better"
    assert f"froze for much of the test: {halted.name}." in warnings


def test_sparse_sales_that_stand_still_as_they_always_did_are_not_frozen(panel_of, series_of):
    random = np.random.default_rng(0)
    series = [series_of(1.0 + (random.random(335) < 0.05), str(number)) for number in range(100)]
    losses = Losses.of(panel_of({}, series))
    assert (losses.counts == (losses.zero_means > 0)).all()


def test_a_lone_series_that_calms_down_is_still_scored(panel_of, series_of, knowing):
    steps = np.random.default_rng(0).normal(0, 0.01, 605) * np.where(np.arange(605) < 300, 1, 0.001)
    assert (
        scored(panel_of({"model": knowing(0.5)}, [series_of(np.exp(steps.cumsum()))]))[0]["verdict"]["model"]
        == "better"
    )


def test_a_model_that_goes_astray_in_one_series_keeps_its_win_and_the_series_is_named(panel_of, knowing):
    board, warnings, _ = scored(panel_of({"model": by_series(knowing(0, 1e4), *[knowing(0.5)] * 5)}, walks(6)))
    assert board["verdict"]["model"] == "better"
    assert "a limited say: walk 0 (model)" in warnings


@pytest.mark.parametrize("others", [0, 0.002])
def test_one_series_cannot_make_a_winner_or_a_loser(panel_of, knowing, others):
    def only_in_one(model):
        return by_series(model, *[knowing(0, others)] * 5)

    board, _, answer = scored(
        panel_of({"once": only_in_one(knowing(1, 0)), "bad": only_in_one(knowing(0, 9))}, walks(6))
    )
    assert board["verdict"][["once", "bad"]].tolist() == ["tied", "tied"]
    assert board["gain_low"]["once"] <= 0 < board["gain"]["once"] < 0.15
    assert "The lead of once rests on one series, walk 0" in answer["detail"]


def test_a_perfect_cell_does_not_make_a_breakdown_perfect(panel_of):
    panel = panel_of({"model": by_series(lambda y, _: y, *[lambda y, _: 0.6 * y] * 49)}, walks(50, 400))
    for by in ("regime", "year", "horizon"):
        skills = stability_table(panel, Losses.of(panel), by).query("model == 'model'")["skill"]
        assert skills.tolist() == pytest.approx([0.6] * len(skills), abs=0.015)


def test_ordinary_ratios_are_not_limited():
    ratios = np.random.default_rng(0).uniform(0.6, 1.1, (3, 7, 4))
    assert panel_skill(ratios, np.ones((7, 4))) == pytest.approx(1 - np.exp(np.log(ratios).mean(axis=(1, 2))))


def test_knowing_only_which_baseline_suits_each_series_is_no_win(panel_of):
    def panel(**rows):
        good, bad = (lambda y, _: y / 2), (lambda y, _: -y / 2)
        models = {"odd": by_series(*[good, bad] * 2), "even": by_series(*[bad, good] * 2), "picker": good}
        return panel_of(models, **rows)

    series, baselines = walks(4), ("zero", "odd", "even")
    validation = panel(series=[one.cut(0, 300) for one in series], start=200)
    assert scored(panel(series=series), None, baselines)[0]["verdict"]["picker"] == "better"
    board, warnings, _ = scored(panel(series=series), validation, baselines)
    assert (board["verdict"]["picker"], board["signal"]["picker"]) == ("tied", False)
    assert board.loc["picker", ["gain", "gain_low", "gain_high"]].tolist() == pytest.approx([0, 0, 0])
    assert "each series' own best baseline" in warnings


def test_many_independent_series_settle_a_test_that_is_too_short_for_one_but_copies_do_not(panel_of, knowing):
    series = walks(60, 313)
    panel = panel_of({"model": knowing(0.4)}, series)
    board, _, answer = scored(panel)
    assert (len(panel.parts[0].origins), board["verdict"]["model"], answer["case"]) == (8, "better", "win")
    assert board["skill_low"]["model"] < board["skill"]["model"]
    for powers in ([1] * 60, [1, -1] * 30):
        copies = [replace(series[0], name=str(n), values=series[0].values ** power) for n, power in enumerate(powers)]
        assert scored(panel_of({"model": knowing(0.4)}, copies))[2]["case"] == "undecided"


@pytest.mark.parametrize("common", [0, 0.03, 0.2])
def test_a_bet_on_the_whole_market_seldom_wins_a_short_test(panel_of, series_of, common):
    wins, random = 0, np.random.default_rng(0)
    for _ in range(100):
        steps = np.sqrt(common) * random.normal(size=313) + np.sqrt(1 - common) * random.normal(size=(30, 313))
        series = [series_of(np.exp(0.01 * own.cumsum()), str(n)) for n, own in enumerate(steps)]
        panel = panel_of({"bull": lambda y, _: 0 * y + 1e-5, "bear": lambda y, _: 0 * y - 1e-5}, series)
        wins += judge(panel, Losses.of(panel), ["zero"]).table["signal"].any()
    assert wins <= 5
