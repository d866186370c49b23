import numpy as np
import pytest
from arch.bootstrap import MCS
from statsmodels.tsa.stattools import diebold_mariano_test

from leaderboard.data.sources.synthetic import simulate
from leaderboard.scoring.comparisons import confidence_set, pair_table, tie_groups
from leaderboard.scoring.losses import Losses


def pairs(panel, by="all"):
    return pair_table(Losses.of(panel), by).set_index(["model", "against"]).sort_index()


@pytest.mark.parametrize(("loss", "criterion"), [("absolute", "mae"), ("squared", "mse")])
def test_the_printed_statistic_is_that_of_statsmodels_at_every_horizon(panel_of, knowing, loss, criterion):
    panel = panel_of({"a": knowing(0.1), "b": knowing(0.2)}, horizons=(1, 5, 20), loss=loss)
    (part,), table = panel.parts, pairs(panel, "cell").loc["a", "b"]
    for column, horizon in enumerate(panel.task.horizons):
        a, b = (part.forecasts[name][0, :, column] for name in "ab")
        theirs = diebold_mariano_test(
            part.actual[:, column], b, a, criterion=criterion, harvey_adj=True, horizon=horizon
        )
        assert table["dm"].iloc[column] == pytest.approx(theirs.statistic)


def test_a_pair_reads_the_same_from_either_side(panel_of, knowing):
    panel = panel_of({"good": knowing(0.5)}, horizons=(1,))
    (part,), table = panel.parts, pairs(panel)
    ahead, behind = table.loc["good", "zero"], table.loc["zero", "good"]
    assert (ahead["result"], behind["result"]) == ("better", "worse")
    assert ahead["p_value"] == behind["p_value"] < 0.001
    assert ahead["gain"] == pytest.approx(
        1 - np.abs(part.forecasts["good"] - part.actual).mean() / np.abs(part.actual).mean()
    )
    assert 0 < ahead["gain_low"] < ahead["gain"] < ahead["gain_high"]


@pytest.mark.parametrize(("by", "rows"), [("all", 1), ("horizon", 2), ("series", 3), ("cell", 6)])
def test_pairs_are_tested_in_each_group(panel_of, knowing, by, rows):
    panel = panel_of({"a": knowing(0.1)}, [simulate(name, 400).series for name in "xyz"])
    assert len(pairs(panel, by)) == 2 * rows


def test_copies_are_identical_even_through_float32_and_share_a_tie_group(panel_of):
    def wave(actual, random):
        return 0.5 * actual + 0.001 * np.sin(np.arange(len(actual)))[:, None]

    rounded = lambda actual, random: wave(actual, random).astype(np.float32).astype(float)  # noqa: E731
    panel = panel_of({"a": wave, "b": wave, "c": rounded, "nothing": lambda actual, random: 0 * actual})
    table = pairs(panel, "cell")
    for pair in [("a", "b"), ("a", "c"), ("nothing", "zero")]:
        assert set(table.loc[pair]["result"]) == {"identical"}
        assert set(table.loc[pair]["p_value"]) == {1}
    assert tie_groups(Losses.of(panel)).tolist() == [2, 1, 1, 1, 2]


def test_too_few_origins_are_not_testable(panel_of, knowing):
    panel = panel_of({"good": knowing(0.9)}, start=790)
    assert set(pairs(panel)["result"]) == {"not testable"}
    assert pairs(panel)["p_value"].isna().all()
    assert tie_groups(Losses.of(panel)).tolist() == [1, 1]


@pytest.mark.parametrize("seed", range(3))
def test_the_confidence_set_is_archs_given_the_same_draws(seed):
    losses = np.random.default_rng(seed).normal(np.linspace(0, 0.3, 6), 1, (300, 6))
    theirs = MCS(losses, 0.05, reps=300, block_size=5, bootstrap="circular", seed=seed)
    theirs.compute()
    theirs.reset()
    errors = np.array([losses[theirs.bootstrap.update_indices()].mean(axis=0) for _ in range(300)]) - losses.mean(
        axis=0
    )
    draws = errors[:, None, :] - errors[..., None]
    spread = np.sqrt(np.mean(draws**2, axis=0) + np.eye(6))
    gaps = losses.mean(axis=0) - losses.mean(axis=0)[:, None]
    assert confidence_set(gaps / spread, draws / spread) == pytest.approx(
        theirs.pvalues.sort_index()["Pvalue"].to_numpy()
    )


def test_tie_groups_part_models_of_different_worth_and_join_equal_ones(panel_of, knowing):
    panel = panel_of({"a": knowing(0.8), "b": knowing(0.8), "c": knowing(0.4), "wild": knowing(0, 3)})
    assert tie_groups(Losses.of(panel)).tolist() == [3, 1, 1, 2, 4]
