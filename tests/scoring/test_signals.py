from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import lfilter

from leaderboard.data.sources.synthetic import simulate
from leaderboard.scoring.signals import series_products, signal_scores

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def scores(panel, baselines=("zero",)):
    models = [name for name in panel.seeds if name not in baselines]
    first = [series_products(part, panel.task, baselines, models)[0] for part in panel.parts]
    return dict(zip(models, signal_scores(first), strict=True))


def test_neither_the_size_of_a_forecast_nor_its_bias_matters(panel_of, knowing):
    one = knowing(0.1)(panel_of({}).parts[0].actual, np.random.default_rng(1))
    found = scores(panel_of({"plain": lambda *_: one, "faint": lambda *_: one / 1e4, "bold": lambda *_: 50 * one + 1}))
    assert found["plain"] > 4
    assert [found["faint"], found["bold"]] == pytest.approx([found["plain"]] * 2)


def test_a_constant_and_a_mix_of_the_baselines_carry_nothing(panel_of, knowing):
    drift = knowing(0.5)(panel_of({}).parts[0].actual, np.random.default_rng(1))
    panel = panel_of({"drift": lambda *_: drift, "mix": lambda *_: 0.6 * drift, "constant": lambda y, _: 0 * y + 0.01})
    assert scores(panel, ["zero", "drift"]) == {"mix": 0, "constant": 0}


def test_a_faint_signal_on_top_of_one_baseline_is_seen_past_the_others(panel_of, knowing):
    panel = panel_of({"drift": knowing(0.003, 0.02), "faint": knowing(1e-4, 3e-4)})
    assert scores(panel, ["zero", "drift"])["faint"] > 4


@pytest.mark.parametrize("kind", ["sparse", "slow swings"])
def test_noise_seldom_seems_to_know_a_series_that_is_sparse_or_has_swings(panel_of, series_of, kind):
    random, found = np.random.default_rng(0), []
    for seed in range(150):
        if kind == "sparse":
            series = series_of(np.exp(np.cumsum(random.random(805) < 0.03)))
            models = {str(n): lambda y, own: -1.0 * (own.random(y.shape) < 0.03) for n in range(4)}
        else:
            series = simulate(f"swings {seed}", 805, 0.4).series
            models = {str(n): lambda y, own: lfilter([1], [1, -0.98], own.normal(size=y.shape), 0) for n in range(4)}
        found += scores(panel_of(models, [series], seed=seed)).values()
    assert np.mean(np.array(found) > 2.33) <= 0.03


def test_copies_of_a_series_add_no_evidence(panel_of, knowing):
    panel = panel_of({"model": knowing(0.03)})
    assert scores(replace(panel, parts=panel.parts * 20))["model"] == pytest.approx(scores(panel)["model"], rel=0.1)


def test_a_forecast_that_only_changes_at_a_few_refits_is_not_credited_with_a_baseline_s_errors(panel_of, knowing):
    wrong = -knowing(0.5)(panel_of({}).parts[0].actual, np.random.default_rng(1))[0]
    moving = np.random.default_rng(2).normal(0, 1e-5, wrong.shape)
    held = moving[np.arange(len(wrong)) // 200 * 200]
    panel = panel_of({"wrong": lambda *_: wrong, "held": lambda *_: held, "moving": lambda *_: moving})
    found = scores(panel, ["wrong"])
    assert found["held"] == 0
    assert found["moving"] > 4
