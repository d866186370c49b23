import numpy as np
import pytest

from leaderboard.scoring.board import score
from leaderboard.scoring.losses import Losses
from leaderboard.scoring.verdict import detectable_gain, judge
from leaderboard_benchmarks import verdicts


def verdict_of(panel, baselines=("zero",), tried=0):
    return dict(zip(panel.seeds, judge(Losses.of(panel), baselines, tried).verdicts, strict=True))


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
    assert rates["textbook pair"].mean() > 0.05


def test_a_planted_signal_is_found_among_useless_models():
    assert verdicts.power(1.0, 1000, boards=20)["found"] >= 0.8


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
