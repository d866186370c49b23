import shutil
from pathlib import Path

import pytest

import leaderboard
from leaderboard import InputError
from leaderboard.engine.refit import load_model
from leaderboard.suites.suite import load_suite
from support import cli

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
    assert load_model(run.manifest, "short")[0].code == run.manifest.models["short"].code
    assert leaderboard.explain(run, "short", jobs=1).lookbacks.empty


def test_a_path_in_a_manifest_is_never_run(evaluate):
    run = evaluate(f"[parameters.mine]\nmodel = '{CONSTANT}'\nsize = 0.1", "mine")
    with pytest.raises(InputError, match=r"FILE\.py:Constant"):
        load_model(run.manifest, "mine")
    assert load_model(run.manifest, "mine", [CONSTANT])[0].code == run.manifest.models["mine"].code


def test_the_order_of_a_table_s_lines_does_not_change_the_search(evaluate, tmp_path):
    lines, found = ["size = {low = 0.1, high = 0.2}", "offset = {low = -0.5, high = 0.5}"], []
    for order in (lines, lines[::-1]):
        found.append(evaluate("\n".join(["[parameters.Constant]", *order]), CONSTANT).manifest.models["Constant"].study)
        shutil.rmtree(tmp_path / "run")
    assert found[0] == found[1]


def test_a_search_may_choose_among_lists(evaluate):
    run = evaluate("[parameters.Constant]\nkind = {choices = [[1, 1, 0], [0, 1]]}", CONSTANT)
    assert run.manifest.models["Constant"].params["kind"] in ([1, 1, 0], [0, 1])


def test_a_file_s_model_takes_parameters_under_the_name_that_it_was_given_by(evaluate):
    run = evaluate(f"[parameters.'{CONSTANT}']\nsize = 0.5", CONSTANT)
    assert run.manifest.models["Constant"].params["size"] == 0.5


def test_an_entry_that_no_line_up_names_is_not_passed_over_in_silence(evaluate):
    notes = evaluate("[parameters.short]\nmodel = 'ridge'\nlookback = 5", "last").manifest.notes
    assert "The suite's parameters for short are not used: it is not on this board." in notes


def test_a_long_name_stays_whole_on_the_board(evaluate, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    name = "a-name-as-long-as-GradientBoostingRegressor"
    folder = evaluate(f"[parameters.{name}]\nmodel = 'last'", name).folder
    head, *rows = cli("show", folder, "--metric", "rmse").stdout.split("\n\n")[1].splitlines()
    assert {"gain%", "RMSE", "verdict"} < set(head.split())
    assert len(rows) == 4
    assert any(name in row for row in rows)


def test_paths_start_at_the_suite_file_and_hold_where_it_is_written_back(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("study/weights").mkdir(parents=True)
    Path("study/s.toml").write_text(
        "series = [{name = 'p'}]\nmodels = ['m.py:M']\n"
        "[parameters.chronos]\ncheckpoint = {choices = ['weights', 'amazon/chronos-2']}\n"
        "[parameters.M]\ntable = './t.csv'\nkind = 'weights'"
    )
    Path("study/again.toml").write_text(load_suite("study/s.toml").to_toml())
    suite, folder = load_suite("study/again.toml"), tmp_path.resolve() / "study"
    assert suite.models == (f"{folder}/m.py:M",)
    assert suite.parameters["chronos"]["checkpoint"]["choices"] == [f"{folder}/weights", "amazon/chronos-2"]
    assert suite.parameters["M"] == {"table": f"{folder}/t.csv", "kind": "weights"}


def test_a_wrong_bridged_name_is_bad_input_and_leaves_the_board_as_it_was(evaluate, prices, tmp_path):
    manifest = evaluate("", "last").folder / "manifest.json"
    before = manifest.read_bytes()
    wrong = "Cannot run sklearn:Rigde: .* did you mean 'Ridge'"
    with pytest.raises(InputError, match=wrong):
        evaluate("", "mean,sklearn:Rigde")
    assert manifest.read_bytes() == before
    with pytest.raises(InputError, match=wrong):
        leaderboard.audit_models(prices, "sklearn:Rigde", jobs=1, progress=False)
    with pytest.raises(InputError, match=wrong):
        leaderboard.check_adapter("sklearn:Rigde", jobs=1)


def test_every_entry_with_a_value_of_the_wrong_kind_is_named_before_anything_is_written(evaluate, tmp_path):
    faults = {
        "penalti = 1": "it has no parameter 'penalti'; did you mean 'penalty'?",
        "lookback = [20, 60]": "lookback takes one value, not [20, 60]. To search, write { choices",
        "lookback = {choices = [20, 0]}": "lookback must be a whole number above 0, not 0",
        "lookback = {low = 5, high = 20.0}": "lookback must be a whole number above 0, not 5.0",
        "penalty = {min = 1, max = 5}": "penalty takes one value",
        "penalty = '1e-3'": "penalty must be a number from 0, not '1e-3'",
        "penalty = -1": "penalty must be a number from 0, not -1",
    }
    text = "".join(f"[parameters.m{at}]\nmodel = 'ridge'\n{line}\n" for at, line in enumerate(faults))
    with pytest.raises(InputError) as caught:
        evaluate(text, [f"m{at}" for at in range(len(faults))])
    for at, message in enumerate(faults.values()):
        assert f"Cannot run m{at}: {message}" in str(caught.value)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[parameters.rigde]\npenalty = 1", "rigde, which is not one of its models. Did you mean 'ridge'"),
        ("[parameters.auto]\nsize = 1", "takes no parameters"),
        ("[parameters.sklearn:Ridge]\nalpha = 1", "needs quotes"),
        ("[parameters.sklearn.Ridge]\nalpha = 1", "with the quotes"),
        ("[parameters.ridge]\npenalty = {low = 0, high = 1}", "only those two"),
        ("[parameters.zero]\nmodel = 'last'", "zero is a baseline"),
        ("[parameters.ridge]\nmodel = 'last'", "name of an installed model"),
        ("[parameters.ridge]\npenalty = {low = 2, high = 1}", "low must be under high"),
        ("[parameters.ridge]\npenalty = {low = 2}", "high"),
    ],
)
def test_parameters_that_cannot_be_meant_are_refused(evaluate, text, message):
    with pytest.raises(InputError, match=message):
        evaluate(text, "ridge")
