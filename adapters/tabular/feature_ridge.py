"""Ridge regression on a table of features."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from leaderboard.arrays import Floats, Rows
from leaderboard.data.series import Series
from leaderboard.features.bars import OHLCV
from leaderboard.features.pooling import running_scale, unit_labels
from leaderboard.features.scaling import Standardiser, ema_normalised
from leaderboard.features.seasonal import seasonally_adjusted
from leaderboard.features.tabular import table_features, wide_features
from leaderboard.features.windows import chunks, labelled_rows
from leaderboard.protocol.adapter import Forecaster, Params
from leaderboard.protocol.task import Task

from ..quiet import quiet
from .ridge import Penalised, ridge_weights

if TYPE_CHECKING:
    import optuna
    from sklearn.pipeline import Pipeline

_ROWS_AT_ONCE = 256  # each holds a Gram matrix


@seasonally_adjusted
class PCARidge(Penalised):
    """Ridge on the principal components of a wide table, with trailing Fourier and Hilbert features."""

    reads = (*OHLCV, "covariates")
    targets = ("any",)
    defaults: ClassVar[Params] = {"lookback": 64, "penalty": 1.0, "components": 8}

    def suggest(self, trial: "optuna.Trial", task: Task) -> Params:
        return {**super().suggest(trial, task), "components": trial.suggest_int("components", 2, 32, log=True)}

    def fit(self, past: Series, task: Task, params: Params, seed: int) -> Forecaster:
        from sklearn import decomposition, linear_model, pipeline

        rows = labelled_rows(past, task, first=params["lookback"])
        table = wide_features(past, task.transform, params["lookback"])[rows]
        scores = Standardiser.fitted(table)
        steps = pipeline.make_pipeline(
            decomposition.PCA(min(params["components"], *table.shape), svd_solver="covariance_eigh"),
            linear_model.Ridge(alpha=params["penalty"] * len(rows)),
        )
        with quiet():  # a flat series has no variance to share out
            steps.fit(scores(table).astype(np.float64), task.labels(past)[rows])
        return Components(task, params["lookback"], scores, steps)


@dataclass(frozen=True)
class Components:
    task: Task
    lookback: int
    scores: Standardiser
    steps: "Pipeline"

    def predict(self, history: Series, origins: Rows) -> Floats:
        table = self.scores(wide_features(history, self.task.transform, self.lookback)[origins])
        return np.asarray(self.steps.predict(table.astype(np.float64))).reshape(len(origins), -1)


@seasonally_adjusted
class RecursiveRidge(Penalised):
    """Ridge on EMA-normalised features, whose coefficients take in each label as it matures."""

    reads = (*OHLCV, "covariates")
    defaults: ClassVar[Params] = {"lookback": 64, "penalty": 1.0, "half_life": 500}

    def suggest(self, trial: "optuna.Trial", task: Task) -> Params:
        return {**super().suggest(trial, task), "half_life": trial.suggest_int("half_life", 30, 2000, log=True)}

    def fit(self, past: Series, task: Task, params: Params, seed: int) -> Forecaster:
        return Recursion(task, params, past.times[labelled_rows(past, task, first=params["lookback"])[0]])


@dataclass(frozen=True)
class Recursion:
    """Keeps no state: running sums give the coefficients after every row, as recursive least squares would."""

    task: Task
    params: Params
    first_time: np.datetime64  # of the rows to learn from

    def predict(self, history: Series, origins: Rows) -> Floats:
        table = table_features(history, self.task.transform, self.params["lookback"]).astype(np.float64)
        scores = np.nan_to_num(ema_normalised(table, self.params["half_life"]))
        inputs = np.column_stack([scores, np.ones(len(history))])
        levels, horizons = self.task.levels(history), np.array(self.task.horizons)
        scale = running_scale(history, self.task)  # the labels' unit must move as the inputs' does

        def examples(rows: Rows) -> Floats:
            # A label that has not matured is cut short here, and no origin reads a sum that holds it.
            ends = np.minimum(rows[:, None] + horizons, len(history) - 1)
            return np.hstack([inputs[rows], unit_labels(levels[ends] - levels[rows, None], scale[rows], self.task)])

        first, start = history.rows_before(self.first_time), origins.min() - horizons.max()
        sums = sum(inputs[rows].T @ examples(rows) for rows in chunks(np.arange(first, start)))
        forecasts = np.zeros((origins.max() + horizons.max() - start, len(horizons)))
        for rows in chunks(np.arange(start, origins.max()), _ROWS_AT_ONCE):
            running = sums + (inputs[rows, :, None] * examples(rows)[:, None]).cumsum(axis=0)
            sums, weights = running[-1], ridge_weights(running, self.params["penalty"])
            # A row's label matures a horizon later: that origin is the one to use these weights.
            served = rows[:, None] + horizons
            read = inputs[np.minimum(served, len(history) - 1)]
            forecasts[served - start, np.arange(len(horizons))] = np.einsum("rhi,rih->rh", read, weights)
        return np.asarray(forecasts[origins - start] * scale[origins, None])
