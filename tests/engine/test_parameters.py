from pathlib import Path

import pytest

import leaderboard
from leaderboard import InputError
from leaderboard.engine.refit import recorded

CONSTANT = f"{Path(__file__).with_name('models.py')}:Constant"


@pytest.fixture
def evaluate(prices, tmp_path):
    def evaluate(text, models, trials=4):
        suite = tmp_path / "suite.toml"
        suite.write_text(f'horizons = [1]\nseries = [{{name = "p", file = "prices.csv"}}]\n{text}')
        return leaderboard.evaluate(suite, models, trials=trials, out=tmp_path / "run", jobs=1, progress=False)

    return evaluate


def test_fixed_parameters_reach_the_fit_and_are_not_tuned(evaluate):
    run = evaluate("[parameters.Constant]\nsize = 0.5\noffset = 0.25", CONSTANT)
    assert run.manifest.models["Constant"].trials == 0
    assert set(run.forecasts().query("model == 'Constant'")["forecast"]) == {0.75}


def test_changed_parameters_are_not_answered_from_the_cache_and_count_as_another_try(evaluate):
    evaluate("[parameters.Constant]\nsize = 0.5", CONSTANT)
    run = evaluate("[parameters.Constant]\nsize = 0.25", CONSTANT)
    assert set(run.forecasts().query("model == 'Constant'")["forecast"]) == {0.25}
    assert run.manifest.configurations_tried == 2


def test_a_suite_s_space_takes_the_place_of_the_model_s(evaluate):
    text = "size = {low = 0.1, high = 0.2}\noffset = {low = 1, high = 3}\nkind = {choices = ['left', 'right']}"
    record = evaluate(f"[parameters.Constant]\n{text}", CONSTANT).manifest.models["Constant"]
    assert record.trials == 4
    assert 0.1 <= record.params["size"] <= 0.2
    assert record.params["offset"] in (1, 2, 3)
    assert record.params["kind"] in ("left", "right")


def test_one_model_can_be_entered_twice_and_found_again(evaluate):
    run = evaluate("[parameters.short]\nmodel = 'ridge'\nlookback = 5", "ridge,short")
    assert run.manifest.models["short"].params["lookback"] == 5 != run.manifest.models["ridge"].params["lookback"]
    assert recorded(run.manifest, "short")[0].code == run.manifest.models["short"].code
    assert leaderboard.explain(run, "short", jobs=1).lookbacks.empty


def test_a_path_in_a_manifest_is_never_run(evaluate):
    run = evaluate(f"[parameters.mine]\nmodel = '{CONSTANT}'\nsize = 0.1", "mine")
    with pytest.raises(InputError, match=r"FILE\.py:Constant"):
        recorded(run.manifest, "mine")
    assert recorded(run.manifest, "mine", [CONSTANT])[0].code == run.manifest.models["mine"].code


def test_a_misspelt_parameter_fails_its_model_with_the_right_name(evaluate):
    assert "Did you mean 'penalty'" in evaluate("[parameters.ridge]\npenalti = 1", "ridge").failures["ridge"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[parameters.rigde]\npenalty = 1", "rigde, which is not one of its models"),
        ("[parameters.zero]\nmodel = 'last'", "zero is a baseline"),
        ("[parameters.ridge]\nmodel = 'last'", "name of an installed model"),
        ("[parameters.ridge]\npenalty = {low = 2, high = 1}", "low must be under high"),
        ("[parameters.ridge]\npenalty = {low = 2}", "high"),
    ],
)
def test_parameters_that_cannot_be_meant_are_refused(evaluate, text, message):
    with pytest.raises(InputError, match=message):
        evaluate(text, "ridge")
