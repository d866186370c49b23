import json
import re

import numpy as np
import pytest

from leaderboard.data.sources.synthetic import simulate
from leaderboard.scoring.answer import Verdict
from leaderboard.scoring.board import score
from leaderboard.scoring.comparisons import pair_table
from leaderboard.scoring.losses import Losses
from leaderboard.scoring.stability import stability_table

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def scored(panel, validation=None, baselines=("zero",), **facts):
    return score(panel, validation, baselines, **facts)


def answer(panel, **facts):
    return Verdict(**json.loads(scored(panel, **facts)["summary"]["answer"][0]))


def warnings(panel, **facts):
    return scored(panel, **facts)["warnings"]["text"].tolist()


def test_a_win_names_the_winners_and_the_gain_on_the_best_baseline(panel_of, knowing):
    won = answer(panel_of({"half": lambda actual, _: actual / 2, "some": knowing(0.4)}), tried=7)
    assert (won.case, won.winners, won.leader, won.gain) == ("win", ["half", "some"], "half", pytest.approx(0.5))
    assert str(won) == (
        "half and some beat every naive baseline. The loss of half is 50.0% below that of zero, the best baseline "
        "(95% interval of the gain: +50.0% to +50.0%). This allows for 7 configurations tried."
    )


def test_a_no_says_what_is_ruled_out(panel_of, knowing):
    panel = panel_of({"noise": knowing(0, 0.1), "wild": knowing(0, 1)})
    none = answer(panel)
    assert (none.case, none.ruled_out) == ("none", scored(panel)["models"]["gain_high"][1])
    words = (
        r"Nothing beats the naive baselines\. For these models, .* gains of more than \d\.\d% on zero are ruled out\."
    )
    assert re.fullmatch(words, str(none))


def test_too_little_data_says_who_leads_and_about_how_much_more_settles_it(panel_of, knowing):
    def board(origins, seed):
        return answer(
            panel_of({"fair": knowing(0.3, 0.6)}, [simulate(f"{seed}", 301 + origins).series], 300, (1,), seed)
        )

    short = [one for seed in range(30) if (one := board(40, seed)).case == "undecided" and one.gain > 0]
    assert len(short) >= 10
    assert all(str(one).startswith("Too little data to tell. fair leads: ") for one in short)
    needed = int(np.median([one.origins_needed for one in short]))
    assert f"about {short[0].origins_needed:,} would settle it" in short[0].detail
    assert np.mean([board(2 * needed, seed).case != "undecided" for seed in range(20)]) > 0.5


def test_too_little_data_names_the_model_that_keeps_the_question_open(panel_of, knowing):
    def erratic(actual, _):
        return np.where(np.arange(len(actual))[:, None] < 25, 30 * actual.std(axis=0), 0.5 * actual)

    undecided = answer(panel_of({"timid": knowing(0, 0.001), "erratic": erratic}))
    assert (undecided.case, undecided.leader) == ("undecided", "timid")
    assert "by erratic is not ruled out" in undecided.detail


def test_a_win_at_one_horizon_gives_the_gain_there(panel_of):
    won = answer(panel_of({"near": lambda actual, _: actual * [0.5, -1]}))
    assert won.headline == "near beats every naive baseline at horizon 1."
    assert won.detail.startswith("At horizon 1, near gains 50.0% on the best of them. Over all horizons, the loss")


def test_a_signal_without_a_lower_loss_is_said(panel_of, knowing):
    bold = answer(panel_of({"bold": knowing(0.5, 1.5)}))
    assert (bold.case, bold.signals) == ("none", ["bold"])
    assert "The forecasts of bold carry real information" in bold.detail


def test_without_rivals_or_baselines_there_is_no_verdict(panel_of):
    alone, early = answer(panel_of({})), answer(panel_of({}), baselines=["zero", "last"])
    assert alone.case == early.case == "unavailable"
    assert re.fullmatch(
        r"Only the naive baselines were scored\. This test could have detected a gain of .*%\.", str(alone)
    )
    assert str(early) == "No verdict yet. It needs the forecasts of last."


@pytest.mark.parametrize("origins", [1, 2, 3, 12, 20])
def test_very_few_origins_give_scores_but_no_verdict(panel_of, knowing, origins):
    panel = panel_of({"good": knowing(0.9, seeds=2)}, start=800 - origins)
    tables = scored(panel)
    assert re.match(f"Too little data to tell. good leads.* has {origins} origin.* at least 45\\.", str(answer(panel)))
    assert tables["models"]["verdict"].tolist() == ["baseline", "tied"]
    assert tables["models"]["skill"][1] > 0
    assert tables["models"]["skill_low"].isna().all()
    assert stability_table(panel, Losses.of(panel), "regime")["n"].sum() == 2 * origins


def test_a_series_that_never_changes_has_no_skill_and_no_verdict(panel_of, series_of):
    panel = panel_of({"up": lambda actual, _: actual + 0.1}, [series_of([5.0] * 600)])
    tables = scored(panel)
    assert tables["models"][["skill", "skill_low", "direction", "correlation", "mase"]].isna().all(axis=None)
    assert "never change" in answer(panel).detail
    assert set(pair_table(Losses.of(panel), "cell")["result"]) == {"not testable"}


def test_cells_left_out_of_skill_are_listed(panel_of, series_of):
    series = [simulate("walk", 600).series, series_of([5.0] * 600, "flat"), series_of([1.0, 2.0] * 300, "zigzag")]
    assert warnings(panel_of({}, series, horizons=(1, 2))) == [
        "Left out of skill and the verdict, because zero has no loss there: flat, zigzag at horizon 2."
    ]


@pytest.mark.parametrize("loss", ["absolute", "squared"])
def test_an_absurd_forecast_is_worse_and_disturbs_no_other_score(panel_of, knowing, loss):
    alone = scored(panel_of({"good": knowing(0.5)}, loss=loss))["models"]
    beside = scored(panel_of({"good": knowing(0.5), "absurd": lambda actual, _: actual + 1e99}, loss=loss))["models"]
    assert beside["verdict"].tolist() == ["baseline", "better", "worse"]
    for name in ("skill", "skill_low", "crps"):
        assert beside[name][1] == pytest.approx(alone[name][1])


def test_seed_figures_tell_a_lucky_seed_from_a_steady_model(panel_of):
    def seeds(*shares):
        return lambda actual, _: np.array(shares)[:, None, None] * actual

    tables = scored(panel_of({"lucky": seeds(0.9, -0.1, 0.1), "steady": seeds(0.2, 0.2, 0.2)}))
    lucky, steady = (tables["models"].iloc[row] for row in (1, 2))
    expected = [0.3, np.std([0.9, -0.1, 0.1], ddof=1), -0.1, 0.9, 2, 0]
    assert lucky[["skill", "seed_sd", "seed_min", "seed_max", "cells_won", "cells_won_all_seeds"]].tolist() == (
        pytest.approx(expected)
    )
    assert steady["cells_won_all_seeds"] == 2
    assert np.isnan(tables["models"]["seed_sd"][0])
    assert tables["seeds"].query("model == 'lucky'")["rank"].tolist() == [1, 3, 2]


def test_the_validation_rank_comes_from_the_validation_folds(panel_of, knowing):
    walk = simulate("walk", 700).series
    validation = panel_of({"a": knowing(0.9), "b": knowing(0.5)}, [walk.cut(0, 300)], start=200)
    models = scored(panel_of({"a": knowing(0.5), "b": knowing(0.9)}, [walk]), validation)["models"]
    assert models["validation_rank"].tolist() == [3, 1, 2]
    assert models["skill"].idxmax() == 2


def test_each_warning_is_given_only_when_called_for(panel_of, knowing):
    assert warnings(panel_of({"good": knowing(0.5)})) == []
    models = {"good": knowing(0.5), "flat": knowing(0, 0.001), "bull": lambda actual, _: np.abs(actual)}
    assert warnings(panel_of(models)) == [
        "Forecasts are nearly constant: flat.",
        "Forecasts are nearly always of one sign: bull.",
    ]
    episode = {"episode": lambda actual, _: actual * (np.arange(len(actual)) < 60)[:, None]}
    assert warnings(panel_of(episode)) == ["Most of the lead of episode comes from 2001-02-26 to 2001-05-04."]


def test_a_series_that_never_changes_does_not_lift_coverage(panel_of, series_of):
    walk = simulate("walk", 600).series
    alone, beside = (scored(panel_of({}, series))["models"] for series in ([walk], [walk, series_of([5.0] * 600)]))
    assert beside["coverage_80"][0] == alone["coverage_80"][0]
    assert beside["coverage_80_low"][0] < alone["coverage_80"][0] < beside["coverage_80_high"][0]


def test_days_without_a_change_do_not_shrink_the_detectable_gain(panel_of, series_of):
    steps = np.random.default_rng(0).normal(0, 0.01, 1500)
    moving, sticky = (
        scored(panel_of({}, [series_of(np.exp(np.cumsum(changes)))], horizons=(1,)))["summary"]["detectable_gain"][0]
        for changes in (steps, steps * (np.abs(steps) > 0.001))
    )
    assert sticky == pytest.approx(moving, rel=0.25)


def test_figures_side_by_side_cover_the_same_cells(panel_of):
    series, turns = [simulate(name, 600).series for name in "ab"], iter([1, 0])
    models = scored(panel_of({"always": lambda y, _: y / 2, "half the time": lambda y, _: next(turns) * y / 2}, series))
    always, sometimes = (models["models"].iloc[row] for row in (1, 2))
    assert always[["direction", "correlation", "slope"]].tolist() == pytest.approx([1, 1, 2])
    assert sometimes[["direction", "correlation", "slope"]].tolist() == pytest.approx([0.75, 0.5, np.nan], nan_ok=True)
