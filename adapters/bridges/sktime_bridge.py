"""Any forecaster of sktime, on the series' own past alone."""

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import chdir, contextmanager
from copy import deepcopy
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd
from sktime.registry import all_estimators
from sktime.utils.dependencies import _check_estimator_deps

from leaderboard.arrays import Floats, Rows
from leaderboard.data.series import Series
from leaderboard.disk import scratch
from leaderboard.errors import ModelError
from leaderboard.features.seasonal import seasonally_adjusted
from leaderboard.features.windows import labelled_rows
from leaderboard.protocol.adapter import Bridge, Params
from leaderboard.protocol.parameter_checks import SettingError, require_known
from leaderboard.protocol.seeding import seed_global_generators
from leaderboard.protocol.task import Task

from ..quiet import quiet
from .estimators import EstimatorBridge
from .sklearn_bridge import regressor_class

if TYPE_CHECKING:
    # sktime computes with these but does not require them. Named here, their versions are part of cache keys.
    import arch  # noqa: F401
    import neuralforecast  # noqa: F401
    import statsmodels  # noqa: F401
    import torch  # noqa: F401

UPDATING = (
    "AutoREG",
    "SARIMAX",
    "StatsModelsARIMA",
    "UnobservedComponents",
    "DirectReductionForecaster",
    "RecursiveReductionForecaster",
    "DirectTabularRegressionForecaster",
    "DirRecTabularRegressionForecaster",
    "MultioutputTabularRegressionForecaster",
    "RecursiveTabularRegressionForecaster",
)
"""Whose `update(update_params=False)` is tested to take in new rows and keep the parameters.

No tag tells: AutoETS and ThetaForecaster claim to update, and go on forecasting from the last row of the fit.
"""


@cache
def _forecasters() -> dict[str, type[Any]]:
    with quiet():
        return dict(all_estimators("forecaster"))


def forecaster_class(name: str) -> type[Any]:
    require_known("sktime", "forecaster", [name], _forecasters())
    return _forecasters()[name]


def _is_pretrained(kind: type[Any]) -> bool:
    outside = {"foundation_model", "agentic"} & set(kind.get_class_tag("category") or ())
    return bool(outside) or "transformers" in str(kind.get_class_tag("python_dependencies"))


def _part_class(name: str) -> type[Any]:
    if _is_pretrained(kind := forecaster_class(name)):
        raise SettingError(f"{name} is pretrained, which the board can show only if it is an entry by itself")
    return kind


@seasonally_adjusted
class SktimeBridge(EstimatorBridge):
    """Any sktime forecaster, on the transformed values up to each origin."""

    parts: ClassVar[Mapping[str, Callable[[str], type[Any]]]] = {"sktime": _part_class, "sklearn": regressor_class}
    own = ("differenced", "max_rows")
    trial_origins = 1  # each may be a fit

    @classmethod
    def of(cls, name: str) -> type[Bridge]:
        kind = forecaster_class(name)
        return type(name, (cls,), {"estimator_class": kind, "pretrained": _is_pretrained(kind)})

    def may_use_seed(self, estimator: Any) -> bool:
        return True  # some draw from the global generators, and are tagged deterministic

    def estimator(self, params: Params, seed: int) -> Any:
        forecaster = super().estimator(params, seed)
        # Without a season this step does nothing but refuse levels under 0, such as the logs of prices under 1.
        if {"deseasonalize": True, "sp": 1}.items() <= forecaster.get_params().items():
            forecaster.set_params(deseasonalize=False)
        return forecaster

    def describe(self, task: Task, params: Params) -> Mapping[str, Any]:
        _reading(params)
        try:
            _check_estimator_deps(self.estimator(params, 0))
        except ModuleNotFoundError as error:
            raise SettingError(str(error).strip()) from error
        return {"at_each_origin": "updated" if self.estimator_class.__name__ in UPDATING else "refitted"}

    def fit(self, past: Series, task: Task, params: Params, seed: int) -> "Walker":
        labelled_rows(past, task, first=0)
        fitter = Fitter(lambda: self.estimator(params, seed), task, *_reading(params), seed)
        with _contained():
            fitted = fitter.fitted(fitter.inputs(past))
        kept = fitted if self.estimator_class.__name__ in UPDATING else None
        return Walker(fitter, kept, past.times[0], len(past) - 1)


def _reading(params: Params) -> tuple[bool, int]:
    """The bridge's own parameters: `differenced` and `max_rows`."""
    differenced, max_rows = params.get("differenced", False), params.get("max_rows", sys.maxsize)
    if not isinstance(differenced, bool) or not isinstance(max_rows, int) or max_rows < 2:
        raise SettingError("differenced must be true or false, and max_rows a whole number from 2")
    return differenced, max_rows


@dataclass(frozen=True)
class Fitter:
    new: Callable[[], Any]
    task: Task
    differenced: bool
    max_rows: int
    seed: int

    def inputs(self, series: Series) -> pd.Series:
        """What the forecaster reads, by row number: horizons count rows, whatever the calendar."""
        levels = pd.Series(self.task.levels(series), copy=True)
        return levels.diff().iloc[1:] if self.differenced else levels

    def fitted(self, inputs: pd.Series) -> Any:
        """A new forecaster of the latest `inputs`; None if the series never moved in them."""
        forecaster, inputs = self.new(), inputs.iloc[-self.max_rows :]
        if (inputs == (0 if self.differenced else inputs.iloc[0])).all():
            return None
        seed_global_generators(self.seed)
        return forecaster.fit(inputs.copy(), fh=np.arange(1, max(self.task.horizons) + 1))

    def changes(self, forecaster: Any, inputs: pd.Series) -> Floats:
        """The change over each horizon, from a forecaster that has taken in `inputs`."""
        if forecaster is None:
            return np.zeros(len(self.task.horizons))
        seed_global_generators(self.seed)  # its draws must not depend on the origins that were asked before
        path = forecaster.predict().to_numpy(np.float64).reshape(max(self.task.horizons))
        changes = path.cumsum() if self.differenced else path - inputs.iloc[-1]
        return np.asarray(changes[np.array(self.task.horizons) - 1])


@dataclass(frozen=True)
class Walker:
    """Updates a copy of `fitted` from origin to origin. Without one, it fits anew at each."""

    fitter: Fitter
    fitted: Any
    first_time: np.datetime64
    last_row: int  # of the fit, counted from its first

    def predict(self, history: Series, origins: Rows) -> Floats:
        start = history.rows_before(self.first_time)
        rows, order = np.unique(origins - start, return_inverse=True)
        inputs = self.fitter.inputs(history.view(start, len(history)))
        forecasts, updated, seen = [], deepcopy(self.fitted), self.last_row
        with _contained():
            for row in rows:
                known = inputs.loc[:row]
                if updated is None or row < seen:
                    forecaster = self.fitter.fitted(known)
                elif row > seen:
                    forecaster, seen = updated.update(known.loc[seen + 1 :].copy(), update_params=False), row
                else:
                    forecaster = updated
                forecasts.append(self.fitter.changes(forecaster, known))
                if not np.isfinite(forecasts[-1]).all():
                    raise ModelError(f"sktime gave no finite forecast at {history.when(start + row)}")
        return np.array(forecasts)[order]


@contextmanager
def _contained() -> Iterator[None]:
    """Some forecasters write logs and checkpoints where they run."""
    with quiet(), scratch() as folder, chdir(folder):
        yield
