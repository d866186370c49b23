"""Ridge regression on the window of changes."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from leaderboard.arrays import Floats, Rows
from leaderboard.data.series import Series
from leaderboard.features.windows import chunks, labelled_rows, spread, trailing
from leaderboard.protocol.adapter import Adapter, Params
from leaderboard.protocol.task import Task

if TYPE_CHECKING:
    import optuna


class Ridge(Adapter):
    """Multi-output ridge on the normalised window of changes."""

    defaults: ClassVar[Params] = {"lookback": 64, "penalty": 1.0}

    def suggest(self, trial: "optuna.Trial", task: Task) -> Params:
        return {
            "lookback": trial.suggest_categorical("lookback", task.lookbacks),
            # For each row, on changes of unit size: one range runs from least squares to the mean alone.
            "penalty": trial.suggest_float("penalty", 1e-4, 1e3, log=True),
        }

    def fit(self, past: Series, task: Task, params: Params, seed: int) -> "Linear":
        lookback = params["lookback"]
        rows = labelled_rows(past, task, first=lookback)
        changes, labels = task.changes(past), task.labels(past)
        # Centring first keeps the sums accurate for a series that is mostly trend.
        centre, mean_label = changes[1:].mean(), labels[rows].mean(axis=0)
        windows = trailing(changes - centre, lookback)
        gram, moments, total = np.zeros((lookback, lookback)), np.zeros((lookback, labels.shape[1])), 0.0
        for chunk in chunks(rows):
            inputs = windows[chunk]
            gram += inputs.T @ inputs
            moments += inputs.T @ (labels[chunk] - mean_label)
            total += inputs.sum(axis=0)
        mean = total / len(rows)
        penalty = params["penalty"] * len(rows) * spread(changes[1:]) ** 2
        weights = np.linalg.solve(gram - len(rows) * np.outer(mean, mean) + penalty * np.eye(lookback), moments)
        return Linear(task, weights, mean_label - (mean + centre) @ weights)


@dataclass(frozen=True)
class Linear:
    task: Task
    weights: Floats  # lookback × horizons
    intercept: Floats

    def predict(self, history: Series, origins: Rows) -> Floats:
        windows = trailing(self.task.changes(history), len(self.weights))
        return np.concatenate([windows[chunk] @ self.weights for chunk in chunks(origins)]) + self.intercept
