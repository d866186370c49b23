"""Any regressor of scikit-learn, on the table of features."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from sklearn.multioutput import MultiOutputRegressor
from sklearn.utils import all_estimators, get_tags

from leaderboard.arrays import Floats, Rows
from leaderboard.data.series import Series
from leaderboard.features.bars import OHLCV
from leaderboard.features.forecasters import WindowForecaster
from leaderboard.features.input_search import INPUT_SETTINGS, first_inputs, needs_inputs, suggest_inputs
from leaderboard.features.inputs import Examples, Inputs
from leaderboard.features.scaling import Standardiser
from leaderboard.features.seasonal import seasonally_adjusted
from leaderboard.features.tabular import table_features
from leaderboard.features.windows import labelled_rows, spread
from leaderboard.protocol.adapter import Bridge, Forecaster, Params
from leaderboard.protocol.parameter_checks import require_known
from leaderboard.protocol.task import Task

from ..quiet import quiet
from .estimators import EstimatorBridge

if TYPE_CHECKING:
    import optuna


@cache
def regressor_class(name: str) -> type[Any]:
    classes: dict[str, type[Any]] = dict(all_estimators("regressor"))
    require_known("scikit-learn", "regressor", [name], classes)
    return classes[name]


@seasonally_adjusted
class SklearnBridge(EstimatorBridge):
    """Any scikit-learn regressor, on standardised lags, rolling statistics and indicators."""

    reads = (*OHLCV, "covariates")
    targets = ("any",)
    defaults: ClassVar[Params] = {"lookback": 64}
    parts: ClassVar[Mapping[str, Callable[[str], type[Any]]]] = {"sklearn": regressor_class}
    own = ("lookback", *INPUT_SETTINGS)

    @classmethod
    def of(cls, name: str) -> type[Bridge]:
        return type(name, (cls,), {"estimator_class": regressor_class(name)})

    def may_use_seed(self, estimator: Any) -> bool:
        return any(label.endswith("random_state") for label in estimator.get_params())

    def suggest(self, trial: "optuna.Trial", task: Task) -> Params:
        return suggest_inputs(trial, task, task.lookbacks)

    def first_trials(self, task: Task) -> Sequence[Params]:
        return first_inputs(task, pooled=False)

    def fit(self, past: Series, task: Task, params: Params, seed: int) -> Forecaster:
        estimator = self.estimator(params, seed)
        # Past 10,000 rows, "auto" stops on randomly drawn rows, whose labels overlap those of their neighbours.
        if estimator.get_params().get("early_stopping") == "auto":
            estimator.set_params(early_stopping=False)
        if not get_tags(estimator).target_tags.multi_output:
            estimator = MultiOutputRegressor(estimator)
        if needs_inputs((), task, params):
            inputs = Inputs.fitted([past], task, params)
            examples = inputs.training([past], params, complete=True)
            regression = LevelRegression(inputs, Standardiser.fitted(inputs.flat(examples)), estimator)
            with quiet():
                estimator.fit(regression.table(examples), examples.labels.astype(np.float64))
            return regression
        rows = labelled_rows(past, task, first=params["lookback"])
        table = table_features(past, task.transform, params["lookback"])[rows]
        labels = task.scored(task.labels(past)[rows])
        if not labels.any():
            return Regression(task, params["lookback"], Standardiser.fitted(table), None, np.zeros(len(task.horizons)))
        scores, scale = Standardiser.fitted(table), spread(labels)
        with quiet():
            estimator.fit(scores(table).astype(np.float64), labels / scale)
        return Regression(task, params["lookback"], scores, estimator, scale)


@dataclass(frozen=True)
class Regression:
    task: Task
    lookback: int
    scores: Standardiser
    estimator: Any  # None for a target that never moved
    scale: Floats

    def predict(self, history: Series, origins: Rows) -> Floats:
        if self.estimator is None:
            return np.zeros((len(origins), len(self.scale)))
        table = self.scores(table_features(history, self.task.transform, self.lookback)[origins])
        with quiet():
            scored = self.estimator.predict(table.astype(np.float64)).reshape(len(origins), -1)
        return self.task.from_scored(scored * self.scale)


@dataclass(frozen=True)
class LevelRegression(WindowForecaster):
    inputs: Inputs
    standardise: Standardiser
    estimator: Any

    def table(self, examples: Examples) -> Floats:
        return self.inputs.table(examples, self.standardise).astype(np.float64)

    def outputs(self, examples: Examples) -> Floats:
        with quiet():
            return np.asarray(self.estimator.predict(self.table(examples)).reshape(len(examples), -1))
