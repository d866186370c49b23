"""ARIMA, exponential smoothing and Theta: sktime fits them once, and one filter pass serves every origin."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from sktime.forecasting.arima import StatsModelsARIMA
from sktime.forecasting.ets import AutoETS
from sktime.forecasting.theta import ThetaForecaster
from statsmodels.tsa.exponential_smoothing.ets import ETSModel

from leaderboard.arrays import Floats, Rows
from leaderboard.data.series import Series
from leaderboard.errors import ModelError, unknown
from leaderboard.features.adjustment import Adjustment
from leaderboard.features.seasonal import seasonally_adjusted
from leaderboard.features.windows import labelled_rows
from leaderboard.protocol.adapter import Adapter, Params
from leaderboard.protocol.task import Task

from ..quiet import quiet

if TYPE_CHECKING:
    import optuna

_TRENDS: dict[str, Params] = {"none": {}, "damped": {"trend": "add", "damped_trend": True}, "linear": {"trend": "add"}}

Filter = Callable[[Floats, Rows, Rows], Floats]
"""From levels that start where the fit's did, origins and horizons, to the forecast changes: origins × horizons."""


@seasonally_adjusted
class _Classical(Adapter):
    @abstractmethod
    def fitted(self, levels: Floats, params: Params) -> Any:
        """The sktime forecaster, fitted to adjusted levels."""

    @abstractmethod
    def filter(self, fitted: Any) -> Filter:
        """Its forecasts after any rows, with the parameters as they are."""

    def fit(self, past: Series, task: Task, params: Params, seed: int) -> "Filtered":
        labelled_rows(past, task, first=0)
        adjustment = Adjustment.fitted(past, task)
        if adjustment.is_exact:
            return Filtered(adjustment, lambda levels, origins, horizons: np.zeros((len(origins), len(horizons))))
        with quiet():
            return Filtered(adjustment, self.filter(self.fitted(adjustment.levels(past), params)))


@dataclass(frozen=True)
class Filtered:
    adjustment: Adjustment
    filter: Filter

    def predict(self, history: Series, origins: Rows) -> Floats:
        rows, horizons = origins - self.adjustment.start(history), np.array(self.adjustment.task.horizons)
        with quiet():
            return self.adjustment.restored(self.filter(self.adjustment.levels(history), rows, horizons), rows)


class ARIMA(_Classical):
    """ARIMA(p, 1, q), with or without drift (sktime)."""

    defaults: ClassVar[Params] = {"p": 1, "q": 1, "drift": True}

    def suggest(self, trial: "optuna.Trial", task: Task) -> Params:
        return {
            "p": trial.suggest_int("p", 0, 3),
            "q": trial.suggest_int("q", 0, 2),
            "drift": trial.suggest_categorical("drift", [True, False]),
        }

    def fitted(self, levels: Floats, params: Params) -> Any:
        order = params["p"], 0, params["q"]
        forecaster = StatsModelsARIMA(
            order=order,
            trend="c" if params["drift"] else "n",
            concentrate_scale=any(order),  # one parameter fewer to search, if that leaves any
            cov_type="none",
            low_memory=True,
        )
        return forecaster.fit(pd.Series(np.diff(levels)))

    def filter(self, fitted: Any) -> Filter:
        results = fitted._fitted_forecaster
        model, params, drift = results.model, results.params.to_numpy(), results.params.get("const", 0.0)

        def forecasts(levels: Floats, origins: Rows, horizons: Rows) -> Floats:
            kalman = model.clone(np.diff(levels)).filter(params, return_ssm=True)
            # What each part of the next state adds to each coming change.
            reach = [kalman.design[0, :, 0]]
            for _ in range(horizons.max() - 1):
                reach.append(reach[-1] @ kalman.transition[..., 0])
            states = kalman.predicted_state[:, origins].T
            return np.asarray(states @ np.cumsum(reach, axis=0)[horizons - 1].T + drift * horizons)

        return forecasts


class ETS(_Classical):
    """Exponential smoothing with additive errors, and no trend, a damped one or a straight one (sktime)."""

    defaults: ClassVar[Params] = {"trend": "damped"}

    def suggest(self, trial: "optuna.Trial", task: Task) -> Params:
        return {"trend": trial.suggest_categorical("trend", list(_TRENDS))}

    def fitted(self, levels: Floats, params: Params) -> Any:
        if params["trend"] not in _TRENDS:
            raise ModelError(str(unknown("trend", str(params["trend"]), _TRENDS)))
        return AutoETS(**_TRENDS[params["trend"]]).fit(pd.Series(levels))

    def filter(self, fitted: Any) -> Filter:
        params = np.asarray(fitted._fitted_forecaster.params)
        damping = fitted._fitted_forecaster.damping_trend if fitted.damped_trend else 1.0

        def forecasts(levels: Floats, origins: Rows, horizons: Rows) -> Floats:
            model = ETSModel(levels, trend=fitted.trend, damped_trend=fitted.damped_trend)
            states = model.smooth(params, return_raw=True)[1][origins]
            slope = states[:, 1] if fitted.trend else np.zeros(len(origins))
            reach = np.cumsum(damping ** np.arange(1, horizons.max() + 1))[horizons - 1]
            return np.asarray((states[:, 0] - levels[origins])[:, None] + np.outer(slope, reach))

        return forecasts


class Theta(_Classical):
    """The Theta method: a smoothed level, and half of the fit's linear trend (sktime)."""

    def fitted(self, levels: Floats, params: Params) -> Any:
        return ThetaForecaster(deseasonalize=False).fit(pd.Series(levels))

    def filter(self, fitted: Any) -> Filter:
        params, slope = fitted._fitted_forecaster.params, fitted.trend_
        weight, first = params["smoothing_level"], params["initial_level"]

        def forecasts(levels: Floats, origins: Rows, horizons: Rows) -> Floats:
            smoothed = lfilter([weight], [1, weight - 1], levels - first)[origins] + first
            lag = 0 if np.isclose(weight, 0) else (1 - (1 - weight) ** (origins + 1)) / weight
            return np.asarray((smoothed - levels[origins] + slope * lag)[:, None] + slope * horizons)

        return forecasts
