from typing import ClassVar

from leaderboard import Adapter, Task
from leaderboard.engine.trials import propose, should_prune


class Tunable(Adapter):
    defaults: ClassVar = {"lookback": 60, "rate": 5.0, "fixed": "yes"}

    def suggest(self, trial, task):
        return {
            "lookback": trial.suggest_categorical("lookback", task.lookbacks),
            "rate": trial.suggest_float("rate", 0, 1),
            "depth": trial.suggest_int("depth", 1, 100, log=True),
        }

    def fit(self, past, task, params, seed): ...


TASK = Task((1,), lookbacks=(7, 45))


def finished(record, *skills):
    return {**record, "skills": list(skills), "pruned": False}


def test_the_first_trial_is_the_nearest_allowed_default_or_the_middle_of_the_range():
    assert propose(Tunable(), TASK, [])["params"] == {"lookback": 45, "rate": 1, "depth": 10, "fixed": "yes"}


def test_a_proposal_depends_on_the_earlier_trials_alone_and_moves_towards_the_good_ones():
    trials = []
    for _ in range(30):
        record = propose(Tunable(), TASK, trials)
        assert record == propose(Tunable(), TASK, trials)
        trials.append(finished(record, -abs(record["params"]["rate"] - 0.2)))
    assert sorted(trial["skills"][0] for trial in trials[-10:])[5] > -0.1


def test_a_trial_under_the_median_is_pruned_once_three_have_finished():
    earlier = [finished(propose(Tunable(), TASK, []), skill, skill + 1) for skill in (0.1, 0.2, 0.3)]
    assert should_prune(earlier, [0.15])
    assert not should_prune(earlier, [0.25])
    assert should_prune(earlier, [9.0, 1.15])
    assert not should_prune(earlier[:2], [-5.0])
