"""Seasonal ARIMA, with its orders from statsforecast's stepwise search."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from statsforecast.arima import Arima, auto_arima_f, make_arima
from statsmodels.tsa.statespace.kalman_filter import MEMORY_CONSERVE, MEMORY_NO_FILTERED_MEAN, KalmanFilter

from leaderboard.arrays import Floats, Rows
from leaderboard.data.series import Series
from leaderboard.protocol.adapter import Forecaster, Params
from leaderboard.protocol.parameter_checks import SettingError
from leaderboard.protocol.task import Task

from .classical import Classical, Filter

_MAX_PERIOD = 24
_SEARCH = {
    **{"max_p": 2, "max_q": 2, "max_P": 1, "max_Q": 1, "max_d": 1},
    **{"start_p": 1, "start_q": 1, "start_P": 0, "nmodels": 20, "approximation": True},
}
_SET_ORDER: Params = {"p": 1, "q": 1, "drift": True}  # for those that a suite leaves out, if it sets any


@dataclass(frozen=True)
class Kalman:
    """A fitted model's filter. statsforecast keeps only the last state, so statsmodels runs it."""

    model: Mapping[str, Any]

    def __call__(self, levels: Floats, origins: Rows, horizons: Rows) -> Floats:
        form = make_arima(*(self.model["model"][name] for name in ("phi", "theta", "delta")))
        size, coefficients = len(form["Z"]), self.model["coef"]
        rows = np.arange(1, len(levels) + horizons.max() + 1)
        line = coefficients.get("intercept", 0.0) + coefficients.get("drift", 0.0) * rows
        kalman = KalmanFilter(1, size, design=form["Z"], transition=form["T"], selection=np.eye(size), tolerance=0)
        kalman["state_cov"] = form["V"]
        kalman.bind(levels - line[: len(levels)])
        kalman.initialize_known(form["a"], form["Pn"])
        states = kalman.filter(conserve_memory=MEMORY_CONSERVE & ~MEMORY_NO_FILTERED_MEAN).filtered_state
        # What each part of a state adds to each coming level.
        reach = [form["Z"]]
        for _ in range(horizons.max()):
            reach.append(reach[-1] @ form["T"])
        paths = states[:, origins].T @ np.array(reach)[horizons].T + line[origins[:, None] + horizons]
        return np.asarray(paths - levels[origins, None])


class ARIMA(Classical):
    """Automatic seasonal ARIMA, with bounded orders (statsforecast)."""

    settable = tuple(_SET_ORDER)

    def fit(self, past: Series, task: Task, params: Params, seed: int) -> Forecaster:
        for name in ("p", "q"):
            if type(order := params.get(name, 0)) is not int or order < 0:
                raise SettingError(f"{name} must be a whole number from 0 up, not {order!r}")
        return super().fit(past, task, params, seed)

    def plain(self, levels: Floats, task: Task, params: Params) -> Filter:
        if params.keys() & _SET_ORDER.keys():
            order = {**_SET_ORDER, **params}
            return Kalman(Arima(levels, (order["p"], 1, order["q"]), include_drift=order["drift"], method="ML"))
        return Kalman(auto_arima_f(levels, d=1 if task.walks else None, **_SEARCH))

    def periods(self, cycle: int, task: Task, params: Params) -> tuple[int, ...]:
        return (cycle,) if cycle <= _MAX_PERIOD and not params.keys() & _SET_ORDER.keys() else ()

    def seasonal(self, levels: Floats, periods: tuple[int, ...], params: Params) -> Filter:
        return Kalman(auto_arima_f(levels, period=periods[0], **_SEARCH))
