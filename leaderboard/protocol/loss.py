"""The losses that can judge a forecast. A new one is one more definition at the end of this file."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from leaderboard.errors import unknown


@dataclass(frozen=True)
class Loss:
    """What a forecast costs, and what models and baselines need to know of that cost.

    Attributes
    ----------
    name : str
        As written in a suite's `loss` field, and stored with a run.
    function : callable
        `function(forecast, actual)` gives the loss of each forecast: never negative, and 0 for a perfect one.
    best_constant : callable
        `best_constant(values, axis=...)` gives the one forecast with the least loss on a sample.
    degree : float or None
        Multiplying forecast and outcome by `c` multiplies the loss by `c ** degree`. None if no power does.
        Trees and networks learn from rescaled labels, so they need a degree.
    differentiable : bool
        Whether `function` also works on torch tensors, as `abs` and arithmetic do. Networks need this.
    objectives : mapping
        For `lightgbm` and `xgboost`, the settings with which that library minimises this loss. Under
        `lightgbm-smooth` may stand a nearby objective that learns faster, which tuning then tries too.

    Examples
    --------
    >>> import leaderboard
    >>> squared = leaderboard.Task(horizons=(1,), loss="squared").loss_definition
    >>> squared.function(1.0, 4.0), squared.degree
    (9.0, 2)
    >>> float(squared.best_constant([1.0, 2.0, 6.0], axis=0))
    3.0
    """

    name: str
    function: Callable[[Any, Any], Any]
    best_constant: Callable[..., Any]
    degree: float | None = None
    differentiable: bool = False
    objectives: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)


LOSSES: dict[str, Loss] = {}


def loss_named(name: str) -> Loss:
    if name not in LOSSES:
        raise unknown("loss", name, LOSSES)
    return LOSSES[name]


def _define(loss: Loss) -> None:
    """Only for this file, which every worker imports and every cache key hashes."""
    if LOSSES.setdefault(loss.name, loss) is not loss:
        raise ValueError(f"two losses are named {loss.name!r}")


_define(
    Loss(
        "absolute",
        lambda forecast, actual: abs(forecast - actual),
        best_constant=np.median,
        degree=1,
        differentiable=True,
        objectives={
            "lightgbm": {"objective": "l1"},
            "lightgbm-smooth": {"objective": "huber", "alpha": 0.3},
            "xgboost": {"objective": "reg:absoluteerror"},
        },
    )
)
_define(
    Loss(
        "squared",
        lambda forecast, actual: (forecast - actual) ** 2,
        best_constant=np.mean,
        degree=2,
        differentiable=True,
        objectives={"lightgbm": {"objective": "l2"}, "xgboost": {"objective": "reg:squarederror"}},
    )
)
