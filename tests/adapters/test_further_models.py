"""The further classical and table models, through the engine."""

from importlib.util import find_spec

import pandas as pd
import pytest

import leaderboard
from leaderboard.suites.suite import Suite
from leaderboard_benchmarks.learning import attainable_skill, skill_of

LEARNERS = ["arima", "ets", "garch", "pca-ridge", "recursive-ridge", "ridge-pooled", "lightgbm-pooled"]
LEARNERS += ["sklearn:BayesianRidge", *(["xgboost"] if find_spec("xgboost") else [])]


@pytest.mark.parametrize("source", ["planted-signal", "random-walk"])
def test_each_recovers_half_of_a_planted_signal_and_loses_little_on_a_walk(source, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    suite = Suite(
        name="generated",
        series=[{"name": f"planted-{number}", "source": f"generated:{source}"} for number in (1, 2)],
        horizons=[1, 5],
        split={"test_start": -1000, "validation_start": -100, "validation_folds": 1, "refit_every": "never"},
    )
    run = leaderboard.evaluate(suite, LEARNERS, budget="quick", out=tmp_path / "run", jobs=1, progress=False)
    panel = run.panel()
    skills = pd.Series({name: skill_of(panel, [part.forecasts[name] for part in panel.parts]) for name in LEARNERS})
    if source == "planted-signal":
        assert (skills / attainable_skill(panel)).between(0.5, 1.1).all(), skills
    else:
        assert skills.between(-0.03, 0.02).all(), skills
    assert [path.name for path in tmp_path.iterdir()] == ["run"]
    assert capfd.readouterr() == ("", "")
