import numpy as np
import pandas as pd
import pytest
from scipy import stats

from leaderboard.data.sources.synthetic import simulate
from leaderboard.scoring.board import score
from leaderboard.scoring.dependence import effective_tests
from leaderboard.scoring.losses import Losses
from leaderboard.scoring.power import detectable_gain
from leaderboard.scoring.verdict import judge
from leaderboard_benchmarks import verdicts


def judged(panel, baselines=("zero",), tried=0):
    return judge(panel, Losses.of(panel), baselines, tried).table.set_index("model")


def verdict_of(panel, baselines=("zero",), tried=0):
    return judged(panel, baselines, tried)["verdict"].to_dict()


@pytest.mark.parametrize("world", ["random walk", "near, drift that ends", "near, ragged series"])
def test_useless_models_are_seldom_called_better(world):
    rates = verdicts.false_calls(verdicts.WORLDS[world], 240, boards=100)
    for test in (
        "better",
        "better, tried alone",
        "ahead of the baseline",
        "equal pair",
        "direction",
        "interval misses",
    ):
        assert rates[test].mean() <= 0.05, test
    assert rates["signal"] <= verdicts.allowed(100)
    assert rates["textbook pair"].mean() > 0.05


def test_a_planted_signal_is_found_among_useless_models():
    assert verdicts.power(1.0, 1000, boards=20)["found"] >= 0.8


@pytest.mark.parametrize(("origins", "strength"), verdicts.MIN_FOUND)
def test_a_faint_signal_is_found_where_a_lower_loss_is_not(origins, strength):
    found = verdicts.power(strength, origins, boards=100)
    assert found["signal"] >= verdicts.MIN_FOUND[origins, strength] > found["found"]


def test_a_steady_gain_of_the_detectable_size_is_found_about_four_times_in_five():
    assert 0.65 < verdicts.steady_power(1000, boards=60) < 0.95


def test_better_means_better_than_every_baseline(panel_of, knowing):
    panel = panel_of({"drift": knowing(0.5), "model": knowing(0.5), "best": knowing(0.9), "wild": knowing(0, 3)})
    assert verdict_of(panel)["model"] == "better"
    assert list(verdict_of(panel, ["zero", "drift"]).values()) == ["baseline", "baseline", "tied", "better", "worse"]


def test_each_configuration_tried_makes_the_verdict_harder(panel_of, knowing):
    panel = panel_of({"model": knowing(0.1)})
    losses = Losses.of(panel)
    assert (verdict_of(panel)["model"], verdict_of(panel, tried=5000)["model"]) == ("better", "tied")
    assert detectable_gain(panel, losses, "zero", 1) < detectable_gain(panel, losses, "zero", 100)


def test_no_verdict_rests_on_one_seed(panel_of):
    def seeds(*shares):
        return lambda y, random: np.array(shares)[:, None, None] * y

    models = {
        "lucky": seeds(-0.04, -0.04, -0.04, -0.04, 0.4),
        "steady": seeds(0.04, 0.05, 0.05, 0.04, 0.06),
        "unlucky": seeds(0.01, 0.01, 0.01, 0.01, -0.4),
        "bad": seeds(-0.07, -0.08, -0.07, -0.06, -0.07),
    }
    tables = score(panel_of(models), None, ["zero"])
    board = tables["models"].set_index("model")
    assert board["skill"]["lucky"] == pytest.approx(board["skill"]["steady"])
    assert board["verdict"][list(models)].tolist() == ["tied", "better", "tied", "worse"]
    assert tables["warnings"]["text"].str.contains("some behind, whatever the interval: lucky, unlucky.").any()


def test_nothing_is_better_while_a_baseline_is_missing(panel_of, knowing):
    assert verdict_of(panel_of({"model": knowing(0.9)}), ["zero", "historical-mean"])["model"] == "tied"


def test_a_clone_of_a_baseline_is_tied_and_a_perfect_model_is_better(panel_of):
    found = verdict_of(panel_of({"clone": lambda actual, random: 0 * actual, "perfect": lambda actual, random: actual}))
    assert (found["clone"], found["perfect"]) == ("tied", "better")


def test_rounding_does_not_part_two_perfect_models(panel_of, series_of):
    line = series_of(np.arange(1.0, 600))
    models = {"drift": lambda actual, random: actual + 1e-14, "model": lambda actual, random: actual}
    assert verdict_of(panel_of(models, [line], transform="identity"), ["zero", "drift"])["model"] == "tied"


def test_a_win_at_one_horizon_counts_where_the_longest_cannot_be_tested(panel_of, knowing):
    model = {"model": lambda y, random: knowing(0.8)(y, random) * [1, 0]}
    row = judged(panel_of(model, start=700, horizons=(1, 20))).loc["model"]
    assert (row["verdict"], row["better_at"], row["better_overall"]) == ("better", [1], False)


def test_the_interval_of_the_gain_leaves_out_zero_just_where_the_verdict_says_so(panel_of, knowing):
    models = {f"{share:.2f}": knowing(share) for share in np.arange(-0.1, 0.3, 0.02)} | {"drift": knowing(0.05, 0.1)}
    walks = [simulate(name, 605).series for name in "abcd"]
    table = pd.concat(
        judged(panel_of(models, walks[:count], seed=seed), ["zero", "drift"]) for seed in range(3) for count in (1, 4)
    ).query("verdict != 'baseline'")
    assert set(table["verdict"]) == {"better", "tied", "worse"}
    assert (table["gain_low"] > 0).equals(table["better_overall"])
    assert (table["gain_high"] < 0).equals(table["verdict"] == "worse")
    assert (table["gain_low"] < table["gain"]).all()
    assert (table["gain"] < table["gain_high"]).all()


def test_copies_of_a_model_are_one_try_and_unrelated_models_are_many(panel_of, knowing):
    one = knowing(0.1)(panel_of({}).parts[0].actual, np.random.default_rng(1))
    alone, copies, others = (
        judged(panel_of({"model": lambda y, _: one, **{str(number): rival for number in range(count)}}))["p_value"]
        for count, rival in [(0, None), (9, lambda y, _: one), (9, knowing(0))]
    )
    assert copies["model"] == pytest.approx(alone["model"])
    assert others["model"] > 8 * alone["model"]


def test_effective_tests_bound_the_chance_that_any_of_them_rejects():
    random = np.random.default_rng(0)
    draws = np.sqrt(0.9) * random.normal(size=(100_000, 1)) + np.sqrt(0.1) * random.normal(size=(100_000, 12))
    count = effective_tests(draws, 0.05)
    assert 0.02 < (draws.max(axis=1) > stats.norm.isf(0.05 / count)).mean() <= 0.05
    assert count < 7
