import json
from functools import partial

import optuna
import pytest

import leaderboard
from leaderboard import InputError
from leaderboard.engine.discovery import registry
from leaderboard.engine.discovery.code_hash import own_digest, trace
from support import ROOT, bars

MINE = """
import numpy as np
from leaderboard import Adapter

class Mine(Adapter):
    def fit(self, past, task, params, seed):
        self.task = task
        return self

    def predict(self, history, origins):
        from helper import VALUE
        return np.full((len(origins), len(self.task.horizons)), VALUE * 1.0)
"""


@pytest.fixture
def evaluate(tmp_path):
    return partial(leaderboard.evaluate, trials=5, seeds=2, refit_every=64, out=tmp_path / "run", progress=False)


def test_only_what_is_new_is_fitted(evaluate, custom, fits):
    frame = bars()
    first = evaluate(frame, custom("Logged")).forecasts()
    made = len(fits())
    again = evaluate(frame, custom("Logged") + ",ridge").forecasts()
    assert len(fits()) == made
    assert again[again["model"] != "ridge"].equals(first)

    evaluate(frame, custom("Logged"), seeds=3)
    assert len(fits()) == made + 2  # the two test folds of one more seed

    frame.iloc[560] *= 1.01
    evaluate(frame, custom("Logged"))
    assert [rows for _, rows, _ in fits()[made + 2 :]] == ["545", "545"]  # the fold that holds the row


def test_changed_code_is_never_answered_from_the_cache(evaluate, tmp_path):
    for helper, source, expected in [(1, MINE, 1), (2, MINE, 2), (2, MINE.replace("1.0", "3.0"), 6)]:
        (tmp_path / "helper.py").write_text(f"VALUE = {helper}")
        (tmp_path / "mine.py").write_text(source)
        table = evaluate(bars(), f"{tmp_path}/mine.py:Mine").forecasts()
        assert set(table.loc[table["model"] == "Mine", "forecast"]) == {expected}


def test_a_module_reached_by_a_computed_path_is_not_answered_from_the_cache_either(evaluate, tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "mine.py").write_text(f"import sys\nsys.path.insert(0, {str(tmp_path / 'lib')!r})\n{MINE}")
    for value in (1, 2):
        (tmp_path / "lib" / "helper.py").write_text(f"VALUE = {value}")
        table = evaluate(bars(), f"{tmp_path}/mine.py:Mine").forecasts()
        assert set(table.loc[table["model"] == "Mine", "forecast"]) == {value}


def test_another_start_is_another_attempt_but_more_test_rows_are_not(evaluate):
    frame = bars(rows=700)

    def tried(rows, **settings):
        return evaluate(frame[:rows], "ridge", test_start="2002-01-01", **settings).manifest.configurations_tried

    assert [tried(650), tried(700), tried(700, start="2000-02-01")] == [1, 1, 2]


def test_code_that_changes_during_a_run_is_not_cached(evaluate, tmp_path):
    (tmp_path / "helper.py").write_text("VALUE = 1")
    (tmp_path / "mine.py").write_text(MINE + f"open({str(tmp_path / 'helper.py')!r}, 'w').write('VALUE = 2')")
    assert "helper.py changed during the run" in evaluate(bars(), f"{tmp_path}/mine.py:Mine").failures["Mine"]


def test_a_models_code_includes_its_features_and_libraries_but_no_other_model():
    (model,) = registry.resolve(["wavefuse"])
    names = {path.name for path in model.sources.files}
    assert {"wavefuse.py", "training.py", "denoise.py", "prediction.py", "jobs.py"} <= names
    assert not {"dstnet.py", "ridge.py", "board.py"} & names
    assert {"torch", "numpy", "ta-lib", "pywavelets", "optuna"} <= model.sources.libraries.keys()


def test_damaged_files_are_named_and_then_made_again(evaluate, tmp_path):
    before = evaluate(bars(), "ridge").forecasts()
    for path in [*(tmp_path / "run").glob("cache/*"), *(tmp_path / "run").glob("tables/*")]:
        path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(InputError, match="missing or damaged"):
        leaderboard.load(tmp_path / "run").forecasts()
    assert evaluate(bars(), "ridge").forecasts().equals(before)


def test_a_replaced_board_can_still_be_opened_and_its_models_still_count(evaluate, tmp_path):
    first = evaluate(bars(), "ridge,last").forecasts()
    second = evaluate(bars(), "ridge")
    assert "last" not in second.manifest.models
    assert second.manifest.configurations_tried == 2
    (earlier,) = (tmp_path / "run" / "earlier").iterdir()
    assert leaderboard.load(earlier).forecasts().equals(first)


@pytest.mark.parametrize(
    ("fields", "message"), [({"format": 3}, "newer leaderboard"), ({"name": "x"}, "not the manifest")]
)
def test_a_manifest_that_is_not_ours_is_refused_and_left_alone(evaluate, tmp_path, fields, message):
    (tmp_path / "run").mkdir()
    (tmp_path / "run" / "manifest.json").write_text(json.dumps(fields))
    with pytest.raises(InputError, match=message):
        evaluate(bars(), "ridge")
    assert json.loads((tmp_path / "run" / "manifest.json").read_text()) == fields


def test_optuna_opens_the_study_with_its_defaults_first_and_its_pruned_trials(evaluate, tmp_path):
    record = evaluate(bars(strength=1), "ridge", trials=12).manifest.models["ridge"]
    study = optuna.load_study(study_name="ridge", storage=f"sqlite:///{tmp_path}/run/optuna.db")
    assert len({str(trial.params) for trial in study.trials}) == record.trials == 12
    assert study.trials[0].params == {"lookback": 64, "penalty": 1.0}
    assert study.best_params == record.params
    pruned = [trial for trial in study.trials if trial.state.name == "PRUNED"]
    assert len(pruned) == record.pruned > 0
    assert all(trial.number >= 3 and len(trial.intermediate_values) < 3 for trial in pruned)
    validation = leaderboard.load(tmp_path / "run").board().set_index("model")["validation_skill"]
    assert study.best_value == pytest.approx(validation["ridge"])


def test_a_source_file_that_has_moved_is_not_hashed_in_silence():
    with pytest.raises(FileNotFoundError):
        own_digest("scoring/*.py", "moved/*.py")
    with pytest.raises(FileNotFoundError):
        trace({"leaderboard.moved": ROOT / "leaderboard" / "moved.py"})
