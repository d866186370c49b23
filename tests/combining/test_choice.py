from dataclasses import replace

import numpy as np
import pytest

from leaderboard.combining.choice import auto, ensemble
from leaderboard.data.sources.synthetic import simulate
from leaderboard_benchmarks.champion import MIN_KEPT, WORLDS, study

ZERO = {"zero": 1.0}


def seeds(label, count):
    return [f"test {label} {number}" for number in range(count)]


def walks(count):
    return [simulate(f"walk {number}", 805).series for number in range(count)]


def by_series(*models):
    """A model that is another one in each series."""
    turns = iter(models)
    return lambda y, random: next(turns)(y, random)


def weights(panel, tried=1, baselines=("zero",)):
    return list(auto(panel, baselines, tried).own.values())


@pytest.mark.parametrize("label", ["1 walk", "1 walk, drift", "6 correlated walks"])
def test_on_random_walks_auto_stays_with_the_naive_forecast(label):
    found = study(WORLDS[label], seeds(label, 24 // len(WORLDS[label].strengths)))
    assert found["left"].sum() <= 1
    assert (found["auto"] == found["baseline"])[found["left"] == 0].all()
    assert (found["winner"] != found["baseline"]).mean() >= 0.5  # validation did tempt it


@pytest.mark.parametrize("label", ["1 planted", "3 planted"])
def test_on_a_planted_signal_auto_gets_most_of_the_best_skill(label):
    found = study(WORLDS[label], seeds(label, 18 // len(WORLDS[label].strengths))).mean()
    assert found["auto"] >= MIN_KEPT * found["best"] > 0.05


def test_a_weak_signal_in_a_lone_series_is_mostly_found():
    assert study(WORLDS["1 weak"], seeds("weak", 30))["left"].mean() > 0.6


def test_following_a_series_slow_swings_by_luck_is_mostly_no_evidence():
    assert study(WORLDS["1 planted, blind rivals"], seeds("blind", 30))["left"].mean() < 0.3


def test_in_a_mixed_suite_only_the_series_with_a_signal_leave_the_baseline():
    found = study(WORLDS["3 planted, 3 walks"], seeds("mixed", 5)).mean()
    assert found["signals left"] > 0.9
    assert found["walks left"] < 0.15


def test_weak_evidence_adds_up_over_series_but_not_over_copies_of_one(panel_of, knowing):
    panel = panel_of({"faint": knowing(0.005, 0.1)}, walks(30))
    alone = [weights(replace(panel, parts=(part,)), 20)[0] for part in panel.parts]
    assert alone.count(ZERO) >= 24
    assert weights(panel, 20).count(ZERO) <= 3
    leaning = panel.parts[alone.index(ZERO)]
    copies = tuple(replace(leaning, series=replace(leaning.series, name=str(number))) for number in range(30))
    assert weights(replace(panel, parts=copies), 20) == [ZERO] * 30


def test_the_weight_falls_smoothly_as_more_is_tried(panel_of, knowing):
    panel = panel_of({"faint": knowing(0.02, 0.1)})
    held = [weights(panel, int(tried))[0].get("faint", 0) for tried in np.geomspace(1, 1e9, 90)]
    assert held == sorted(held, reverse=True)
    assert (held[0] > 0.8, held[-1]) == (True, 0)
    assert len(set(held)) > 8


def test_a_model_that_is_right_but_too_bold_is_shrunk(panel_of, knowing):
    (held,) = weights(panel_of({"bold": knowing(1.5, 1.5)}))
    assert held["bold"] == pytest.approx(1 / 3, abs=0.1)
    assert sum(held.values()) == pytest.approx(1)


@pytest.mark.parametrize("loss", ["absolute", "squared"])
@pytest.mark.parametrize(("share", "noise"), [(0.2, 0.2), (0.5, 0.1), (0.9, 0.3), (1, 0.01), (1, 0)])
@pytest.mark.parametrize("start", [300, 700])
def test_a_strong_model_is_held_whole(panel_of, knowing, share, noise, loss, start):
    (held,) = weights(panel_of({"strong": knowing(share, noise)}, start=start, loss=loss), 80)
    assert held["strong"] >= 0.9


def test_each_series_gets_the_model_that_suits_it(panel_of, knowing):
    good, useless = knowing(0.7), knowing(0)
    held = weights(panel_of({"a": by_series(good, useless), "b": by_series(useless, good)}, walks(2)))
    assert held == [{"a": 1.0}, {"b": 1.0}]


def test_a_model_that_went_astray_in_one_series_is_not_held_in_it(panel_of, knowing):
    def astray(y, random):
        forecast = knowing(0.1)(y, random)
        forecast[0, 7] = 1000
        return forecast

    held = weights(panel_of({"model": by_series(astray, *[knowing(0.5)] * 19)}, walks(20)))
    assert held[0] == ZERO
    assert all(own.get("model", 0) > 0.5 for own in held[1:])


def test_a_series_has_another_baseline_only_if_that_is_clearly_better(panel_of, knowing):
    panel = panel_of({"season": by_series(knowing(0.9), knowing(0.9), knowing(0, 1), knowing(0, 1e-3))}, walks(4))
    held = weights(panel, baselines=("zero", "season"))
    assert held == [{"season": 1.0}, {"season": 1.0}, ZERO, {"season": 1.0}]


def test_a_series_without_evidence_gets_what_most_series_hold(panel_of, knowing):
    good, useless = knowing(0.7), knowing(0)
    most, few = (
        auto(panel_of({"model": by_series(good, second, useless)}, walks(3)), ["zero"], 1).of(["new"])["new"]
        for second in (good, useless)
    )
    assert most == {"model": 0.66, "zero": 0.34}
    assert few == ZERO


@pytest.mark.parametrize("values", [np.full(400, 5.0), 1.01 ** np.arange(400)], ids=["constant", "foreseen"])
def test_rounding_is_no_evidence(panel_of, series_of, values):
    panel = panel_of({"mean": lambda y, _: y * (1 + 1e-12), "model": lambda y, _: y}, [series_of(values)])
    assert set(auto(panel, ["zero", "mean"], 1).of(["made"])["made"]) in ({"zero"}, {"mean"})
    assert sum(ensemble(panel, ["model"]).suite_wide.values()) == 1


def test_a_few_origins_are_no_evidence(panel_of, knowing):
    assert weights(panel_of({"model": knowing(0.5)}, start=795)) == [ZERO]


def test_the_ensemble_weighs_alike_all_that_are_near_the_best(panel_of, knowing):
    panel = panel_of({"a": knowing(0.1), "b": knowing(0.05), "wild": knowing(0.1, 2), "naive": knowing(0.9)})
    assert ensemble(panel, ["a", "b", "wild"]).of(["any"]) == {"any": {"a": 0.5, "b": 0.5}}
