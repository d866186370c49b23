from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from leaderboard import evaluate
from leaderboard.api.audit import audit_models
from leaderboard.audit.models.check import ModelAudit
from leaderboard.data.series import Series
from leaderboard.data.sources.synthetic import simulate
from leaderboard.engine import tuning
from leaderboard.engine.discovery.registry import resolve
from leaderboard.protocol.task import BUDGETS
from leaderboard.suites import covariates, plan, splitting
from leaderboard.suites.suite import parse_suite
from support import bars

FILE = Path(__file__).parents[1] / "planted_models.py"
DENSE = ["ReversedLag", "Peek", "Scaler", "Centred", "Denoised", "DenoisedBySplit", "WeekStart", "BatchNormalised"]
SUBTLE = ["BackFill", "OnePhase", "Maximum", "Remembers"]
LEAKING = [*DENSE, *SUBTLE, "NeedsNextRow", "LeaksInALosingTrial"]
UNCERTAIN = {
    "RandomFit": "not deterministic",
    "RandomPerWorker": "not deterministic",
    "RandomPredict": "not deterministic",
    "RandomByPosition": "earlier origins",
    "Broken": "RuntimeError: no luck",
}
OPTIONS = {"horizons": [1, 3], "test_start": -84, "refit_every": 42, "jobs": 1, "progress": False}


def planted(*names):
    return [f"{FILE}:{name}" for name in names]


@pytest.fixture(scope="module")
def frame():
    frame = bars(rows=400)
    frame.loc[frame.index[371], "volume"] = 0
    return frame


@pytest.fixture(scope="module")
def found(frame):
    models = [*planted("Honest", "Tuned", *LEAKING, *UNCERTAIN), "ridge", "historical-median"]
    return audit_models(frame, models, worth=True, **OPTIONS)


@pytest.fixture(scope="module")
def verdicts(found):
    return found.table.set_index("model")


@pytest.fixture(scope="module")
def board(frame, tmp_path_factory):
    run = evaluate(frame, [*planted(*SUBTLE), "last"], out=tmp_path_factory.mktemp("run"), **OPTIONS)
    return run.board().set_index("model")


@pytest.mark.parametrize("name", ["Honest", "Tuned", "ridge", "historical-median"])
def test_an_honest_model_is_clean_at_every_origin(verdicts, name):
    assert verdicts.loc[name].tolist() == ["clean", "unchanged at 81 of 81 test origins"]


@pytest.mark.parametrize("name", LEAKING)
def test_a_planted_leak_is_caught(verdicts, name):
    assert verdicts.loc[name, "status"] == "leaks"


def test_the_subtle_leaks_are_ones_that_a_run_misses(board):
    assert set(board.loc[SUBTLE, "status"]) == {"ok"}


def test_a_leak_is_reported_with_its_place_and_reach(verdicts, frame):
    assert "reads 3 rows ahead" in verdicts.loc["ReversedLag", "reason"]
    assert f"at {frame.index[371].date()}" in verdicts.loc["BackFill", "reason"]
    assert "noise" in verdicts.loc["Maximum", "reason"]


@pytest.mark.parametrize(("name", "reason"), UNCERTAIN.items())
def test_a_random_or_failing_model_is_inconclusive_even_if_it_leaks(verdicts, name, reason):
    assert verdicts.loc[name, "status"] == "inconclusive"
    assert reason in verdicts.loc[name, "reason"]


def test_a_leak_is_scored_beside_its_declared_twin_as_the_board_would(found, board):
    worth = found.worth.set_index("model")
    assert worth.loc["ReversedLag", "twin"] == "last"
    assert worth.loc["ReversedLag", "twin_skill"] == pytest.approx(board.loc["last", "skill"])
    assert worth.loc["OnePhase", "apparent_skill"] == pytest.approx(board.loc["OnePhase", "skill"])
    assert "no-such-model" in worth.loc["Scaler", "twin_failure"]


def test_without_a_twin_a_leak_is_scored_beside_itself_one_origin_at_a_time(found):
    peek = found.worth.set_index("model").loc["Peek"]
    assert peek["apparent_skill"] > 0.25
    assert abs(peek["twin_skill"]) < 0.05


def verdict_on_the_engine(model):
    """Two series on different calendars, with a trailing mean and covariates of each kind, one with a gap."""
    observed = []
    for name, rows in [("a", 300), ("b", 280)]:
        series = simulate(name, rows).series
        extra = dict(zip(["gappy", "late", "planned"], np.random.default_rng(0).normal(size=(3, rows)), strict=True))
        extra["gappy"][263] = np.nan
        observed.append(Series(name, series.times, series.values, extra))
    fields = {
        "name": "engine",
        "series": [{"name": "a"}, {"name": "b"}],
        "covariates": ["gappy", "late@2", "planned@ahead"],
        "horizons": [1, 3],
        "trailing_mean": 3,
        "split": {"refit_every": 20},
    }
    made = plan.make_plan(parse_suite(fields, "test"), observed, replace(BUDGETS["quick"], trials=2))
    ((verdict,), _) = ModelAudit(made, observed, most_origins=8, jobs=1).run(resolve(planted(model)))
    return f"{verdict['status']}: {verdict['reason']}"


def test_the_engine_is_clean_with_covariates_and_a_trailing_mean():
    assert verdict_on_the_engine("ReadsCovariate").startswith("clean")


def test_an_engine_that_fits_on_one_later_row_is_caught(monkeypatch):
    true = splitting.test_folds
    monkeypatch.setattr(
        splitting, "test_folds", lambda *args: tuple(replace(f, fit_stop=f.start + 2) for f in true(*args))
    )
    assert verdict_on_the_engine("Honest").startswith("leaks: its forecast")


def test_an_engine_whose_validation_outcomes_reach_one_row_into_the_test_is_caught(monkeypatch):
    true = splitting.validation_folds

    def longer(series, split, longest, cutoff):
        return true(series, split, longest, series.times[series.times > cutoff][0])

    monkeypatch.setattr(splitting, "validation_folds", longer)
    assert verdict_on_the_engine("Tuned").startswith("leaks: the trials of its tuning change")


def test_an_engine_that_tunes_on_test_folds_is_caught(monkeypatch):
    true = tuning._trial

    def on_test_folds(made, *args):
        parts = tuple(
            replace(part, folds={"validation": part.folds["test"] or part.folds["validation"]}) for part in made.parts
        )
        return true(replace(made, parts=parts), *args)

    monkeypatch.setattr(tuning, "_trial", on_test_folds)
    assert verdict_on_the_engine("Tuned").startswith("leaks")


def test_an_engine_that_back_fills_one_gap_of_a_covariate_is_caught(monkeypatch):
    monkeypatch.setattr(covariates, "_carried_forward", lambda x: np.where(np.isnan(x), np.roll(x, -1), x))
    assert verdict_on_the_engine("ReadsCovariate").startswith("leaks")


def test_an_engine_that_forgets_a_publication_delay_is_caught(monkeypatch):
    true = covariates._shifted
    monkeypatch.setattr(covariates, "_shifted", lambda column, rows: true(column, min(rows, 0)))
    assert verdict_on_the_engine("ReadsCovariate").startswith("leaks")
