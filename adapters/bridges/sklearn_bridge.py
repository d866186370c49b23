"""Any regressor of scikit-learn, on the table of features."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from sklearn.multioutput import MultiOutputRegressor
from sklearn.utils import all_estimators, get_tags

from leaderboard.arrays import Floats, Rows
from leaderboard.data.series import Series
from leaderboard.features.bars import OHLCV
from leaderboard.features.scaling import Standardiser
from leaderboard.features.seasonal import seasonally_adjusted
from leaderboard.features.tabular import table_features
from leaderboard.features.windows import labelled_rows, spread
from leaderboard.protocol.adapter import Bridge, Params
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
    own = ("lookback",)

    @classmethod
    def of(cls, name: str) -> type[Bridge]:
        return type(name, (cls,), {"estimator_class": regressor_class(name)})

    def may_use_seed(self, estimator: Any) -> bool:
        return any(label.endswith("random_state") for label in estimator.get_params())

    def suggest(self, trial: "optuna.Trial", task: Task) -> Params:
        return {"lookback": trial.suggest_categorical("lookback", task.lookbacks)}

    def fit(self, past: Series, task: Task, params: Params, seed: int) -> "Regression":
        estimator = self.estimator(params, seed)
        # Past 10,000 rows, "auto" stops on randomly drawn rows, whose labels overlap those of their neighbours.
        if estimator.get_params().get("early_stopping") == "auto":
            estimator.set_params(early_stopping=False)
        rows = labelled_rows(past, task, first=params["lookback"])
        table = table_features(past, task.transform, params["lookback"])[rows]
        labels = task.scored(task.labels(past)[rows])
        if not labels.any():
            return Regression(task, params["lookback"], Standardiser.fitted(table), None, np.zeros(len(task.horizons)))
        scores, scale = Standardiser.fitted(table), spread(labels)
        with quiet():
            if not get_tags(estimator).target_tags.multi_output:
                estimator = MultiOutputRegressor(estimator)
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
