"""Intermittent demand: a rate under the squared loss, and a median under the absolute one."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from statsforecast.models import ADIDA, IMAPA, TSB, CrostonSBA

from leaderboard.arrays import Floats, Rows
from leaderboard.data.series import Series
from leaderboard.errors import ModelError, unknown
from leaderboard.protocol.adapter import Adapter, Params
from leaderboard.protocol.parameter_checks import SettingError
from leaderboard.protocol.task import Task
from leaderboard.protocol.transform import apply_transform

if TYPE_CHECKING:
    import optuna

_METHODS: dict[str, Callable[[float], Any]] = {
    "tsb": lambda smoothing: TSB(smoothing, smoothing),
    "sba": lambda smoothing: CrostonSBA(),
    "adida": lambda smoothing: ADIDA(),
    "imapa": lambda smoothing: IMAPA(),
}
_SMOOTHINGS = [0.05, 0.1, 0.2]
_MAX_ROWS = 500


@dataclass(frozen=True)
class Demand:
    """Forecasts one value for all horizons, from the latest values up to each origin."""

    task: Task
    first_time: np.datetime64
    usual: Callable[[Floats], float]

    def predict(self, history: Series, origins: Rows) -> Floats:
        firsts = np.maximum(origins + 1 - _MAX_ROWS, history.rows_before(self.first_time))
        usual = np.array([self.usual(history.values[a : b + 1]) for a, b in zip(firsts, origins, strict=True)])
        if self.task.transform == "returns":
            return np.outer(usual, self.task.horizons)
        changes = apply_transform(usual, self.task.transform, history.unit) - self.task.levels(history)[origins]
        return np.repeat(changes[:, None], len(self.task.horizons), axis=1)


def _rate(model: Any, values: Floats) -> float:
    """The library counts only values above 0, so those below, such as refunds, get a rate of their own."""
    sides = [(sign, np.maximum(sign * values, 0)) for sign in (1, -1)]
    return float(sum(sign * model.forecast(side, 1)["mean"][0] for sign, side in sides if side.any()))


def _median(smoothing: float, values: Floats) -> float:
    """Under the weights with which TSB smooths the chance of a sale. It is 0 while that chance is under a half."""
    weights = (1 - smoothing) ** np.arange(len(values))[::-1]
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))


class Croston(Adapter):
    """For demand that is often zero: Croston's method and its successors (statsforecast), or a smoothed median."""

    defaults: ClassVar[Params] = {"smoothing": 0.1}
    settable = ("method",)

    def suggest(self, trial: "optuna.Trial", task: Task) -> Params:
        if _wants_median(task):
            return {"smoothing": trial.suggest_categorical("smoothing", _SMOOTHINGS)}
        return {"method": trial.suggest_categorical("method", list(_METHODS))}

    def fit(self, past: Series, task: Task, params: Params, seed: int) -> Demand:
        smoothing, method = params["smoothing"], str(params.get("method", "tsb"))
        if not isinstance(smoothing, float) or not 0 < smoothing < 1:
            raise SettingError(f"smoothing must lie between 0 and 1, not {smoothing!r}")
        if method not in _METHODS:
            raise ModelError(str(unknown("method", method, _METHODS)))
        if _wants_median(task) and "method" not in params:
            return Demand(task, past.times[0], partial(_median, smoothing))
        return Demand(task, past.times[0], partial(_rate, _METHODS[method](smoothing)))


def _wants_median(task: Task) -> bool:
    """The target of returns is a sum over the horizon, whose median is no multiple of one row's."""
    return task.loss == "absolute" and task.transform != "returns"
