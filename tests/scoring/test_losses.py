import numpy as np
import pytest
from arch.bootstrap import CircularBlockBootstrap
from scipy import stats

from leaderboard.data.sources.synthetic import simulate
from leaderboard.scoring.losses import Losses


def test_skill_is_one_minus_the_geometric_mean_of_the_seeds_mean_loss_over_zeros(panel_of, knowing):
    panel = panel_of({"model": knowing(0.3, seeds=3)}, [simulate(name, 600).series for name in "ab"], loss="squared")
    ratios = [
        np.mean((part.forecasts["model"][..., h] - part.actual[:, h]) ** 2) / np.mean(part.actual[:, h] ** 2)
        for part in panel.parts
        for h in range(2)
    ]
    losses = Losses.of(panel)
    assert losses.skill == pytest.approx([0, 1 - stats.gmean(ratios)])
    assert -np.expm1(losses.terms.sum(axis=0)) == pytest.approx(losses.skill, abs=1e-8)


def test_the_interval_is_close_to_bootstrapping_skill_itself(panel_of, knowing):
    losses = Losses.of(panel_of({"model": knowing(0.3)}, [simulate("long", 3505).series]))
    zero, model = losses.parts[0].values
    theirs = CircularBlockBootstrap(100, model, zero, seed=0).conf_int(
        lambda model, zero: 1 - stats.gmean(model.mean(axis=0) / zero.mean(axis=0)), 500, method="percentile"
    )[:, 0]
    found = losses.skills()
    assert [found["skill_low"][1], found["skill_high"][1]] == pytest.approx(theirs, abs=0.15 * np.ptp(theirs))
    assert [found["skill_low"][0], found["skill_high"][0]] == pytest.approx([0, 0], abs=1e-8)


def test_a_series_that_never_changes_alters_neither_skill_nor_its_interval(panel_of, series_of):
    walk, half = simulate("walk", 600).series, {"model": lambda actual, random: 0.5 * np.abs(actual) + 0.001}
    alone, beside = (Losses.of(panel_of(half, series)).skills() for series in ([walk], [walk, series_of([5.0] * 600)]))
    for name, figures in alone.items():
        assert beside[name] == pytest.approx(figures)
