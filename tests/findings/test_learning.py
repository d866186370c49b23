"""The learning benchmark in small: default parameters, one seed and one fit of each planted series."""

import leaderboard
from leaderboard.suites.suite import load_suite
from leaderboard_benchmarks.learning import attainable_skill, learned_skills


def test_every_learned_model_recovers_half_of_a_planted_signal(tmp_path):
    suite = load_suite("planted-signal")
    split = suite.split.model_copy(update={"validation_folds": 1, "refit_every": "never"})
    run = leaderboard.evaluate(suite.model_copy(update={"split": split}), budget="quick", out=tmp_path, progress=False)
    panel = run.panel()
    recovered = learned_skills(run, panel) / attainable_skill(panel)
    assert len(recovered) == 10
    assert recovered.between(0.5, 1.05).all(), recovered
