"""Exponential smoothing: statsforecast's forms, weighted by their information criterion."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from statsforecast.ets import etsmodel, forward_ets

from leaderboard.arrays import Floats, Rows
from leaderboard.data.series import Series
from leaderboard.errors import ModelError, unknown
from leaderboard.protocol.adapter import Forecaster, Params
from leaderboard.protocol.task import Task

from .classical import Classical, Filter

_TRENDS = {"none": ("N", False), "damped": ("A", True), "linear": ("A", False)}
_MAX_PERIOD = 24  # each place is a parameter to search
_TEMPERATURE = 10  # Akaike's weights have 2, which on a short series trusts one form too far
_ROWS_A_PARAMETER = 1.5


@dataclass(frozen=True)
class Smoothing:
    """Fitted forms with additive errors, and the weight of each."""

    models: list[Mapping[str, Any]]
    weights: Floats

    @classmethod
    def fitted(cls, levels: Floats, period: int = 1, trend: str | None = None) -> "Smoothing":
        forms = [_TRENDS[trend]] if trend else list(_TRENDS.values())
        # The parameters: the level's or the season's, and two for a trend and one to damp it.
        sizes = {form: period + 1 + (period > 1) + 2 * (form[0] == "A") + form[1] for form in forms}
        forms = [form for form in forms if len(levels) >= _ROWS_A_PARAMETER * sizes[form] + 2] or [_TRENDS["none"]]
        models = [_fitted(levels, period, *form) for form in forms]
        criteria = np.array([model["aicc"] for model in models])
        weights = np.exp((criteria.min() - criteria) / _TEMPERATURE)
        return cls(models, weights / weights.sum())

    def __call__(self, levels: Floats, origins: Rows, horizons: Rows) -> Floats:
        paths = [_paths(model, levels, origins, horizons) for model in self.models]
        return np.asarray(np.tensordot(self.weights, paths, 1) - levels[origins, None])


def _fitted(levels: Floats, period: int, trend: str, damped: bool) -> Any:
    free: Params = dict.fromkeys(("alpha", "beta", "gamma", "phi"), np.nan)
    bounds: Params = {"lower": np.array([1e-4, 1e-4, 1e-4, 0.8]), "upper": np.array([0.9999, 0.9999, 0.9999, 0.98])}
    season = "A" if period > 1 else "N"
    return etsmodel(levels, period, "A", trend, season, damped, **free, **bounds, opt_crit="lik", nmse=1, bounds="both")


def _paths(model: Mapping[str, Any], levels: Floats, origins: Rows, horizons: Rows) -> Floats:
    """The forecast levels. A state is the level, any slope, and then any season with its latest place first."""
    states = forward_ets(model, levels)["states"][origins + 1]
    _, trend, season, damped = model["components"]
    paths = np.repeat(states[:, :1], len(horizons), axis=1)
    if trend == "A":
        damping = model["par"][3] if damped == "D" else 1.0
        paths += np.outer(states[:, 1], np.cumsum(damping ** np.arange(1, horizons.max() + 1))[horizons - 1])
    if season == "A":
        paths += states[:, -1 - (horizons - 1) % model["m"]]
    return np.asarray(paths)


class ETS(Classical):
    """Automatic exponential smoothing, with a trend and a season where they suit (statsforecast)."""

    settable = ("trend",)
    seasonal_share = 0.5
    takes_logs = False

    def fit(self, past: Series, task: Task, params: Params, seed: int) -> Forecaster:
        if "trend" in params and str(params["trend"]) not in _TRENDS:
            raise ModelError(str(unknown("trend", str(params["trend"]), _TRENDS)))
        return super().fit(past, task, params, seed)

    def plain(self, levels: Floats, task: Task, params: Params) -> Filter:
        return Smoothing.fitted(levels, trend=params.get("trend"))

    def periods(self, cycle: int, task: Task, params: Params) -> tuple[int, ...]:
        return (cycle,) if cycle <= _MAX_PERIOD else ()

    def seasonal(self, levels: Floats, periods: tuple[int, ...], params: Params) -> Filter:
        return Smoothing.fitted(levels, periods[0], params.get("trend"))
