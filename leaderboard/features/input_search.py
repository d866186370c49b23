"""What tuning may choose of a model's `Inputs`, and what it tries first."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from leaderboard.data.series import Series
from leaderboard.features.inputs import FORMS
from leaderboard.features.levels import SCALINGS
from leaderboard.protocol.adapter import Params
from leaderboard.protocol.task import Task

if TYPE_CHECKING:
    import optuna

_SHAPING = ("form", "scaling", "half_life", "context")
INPUT_SETTINGS = (*_SHAPING, "adjust")


def suggest_inputs(trial: "optuna.Trial", task: Task, lookbacks: Sequence[int] = ()) -> Params:
    """Draw the lookback and, unless the series move like walks, the form and the scaling of the inputs."""
    if task.walks:
        return {"lookback": trial.suggest_categorical("lookback", lookbacks or task.lookbacks)}
    scalings = [one for one in SCALINGS if one != "log" or task.transform == "identity"]
    drawn: dict[str, Any] = {
        "lookback": trial.suggest_categorical("lookback", lookbacks or task.long_lookbacks),
        "form": trial.suggest_categorical("form", FORMS),
        "scaling": trial.suggest_categorical("scaling", scalings),
        "half_life": trial.suggest_float("half_life", 0.1, 4.0, log=True),
    }
    return drawn | ({"adjust": trial.suggest_categorical("adjust", [False, True])} if task.seasons else {})


def first_inputs(task: Task, pooled: bool) -> list[Params]:
    """The inputs to try first, and then one change at a time. A pool learns the seasons from its windows."""
    if task.walks:
        return [{}]
    usual, longer = (task.long_lookbacks[min(place, len(task.long_lookbacks) - 1)] for place in (1, 2))
    return [
        {"lookback": usual, "form": "levels", "scaling": "window", "half_life": 1.0, "adjust": not pooled},
        {"adjust": pooled} if task.seasons else {"form": "changes"},
        *({"lookback": rows} for rows in dict.fromkeys([task.long_lookbacks[0], longer]) if rows != usual),
        {"scaling": "series"},
    ]


def needs_inputs(pasts: Sequence[Series], task: Task, params: Params) -> bool:
    """Whether there is more to read than the changes of a random walk."""
    return not task.walks or any(past.covariates for past in pasts) or not params.keys().isdisjoint(_SHAPING)
