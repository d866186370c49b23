"""Ridge regression on a window: of changes alone for a random walk, and otherwise on all the inputs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from leaderboard.arrays import Floats, Rows
from leaderboard.data.series import Series
from leaderboard.features.input_search import INPUT_SETTINGS, first_inputs, needs_inputs, suggest_inputs
from leaderboard.features.pooling import running_scale, shares, unit_changes
from leaderboard.features.seasonal import seasonally_adjusted
from leaderboard.features.windows import chunks, labelled_rows, spread, trailing
from leaderboard.protocol.adapter import Adapter, Forecaster, Params, PooledAdapter
from leaderboard.protocol.task import Task

from .linear_map import fitted_map

if TYPE_CHECKING:
    import optuna


class Penalised(Adapter):
    """The search that the ridge models share."""

    defaults: ClassVar[Params] = {"lookback": 64, "penalty": 1.0}

    def suggest(self, trial: "optuna.Trial", task: Task) -> Params:
        return {
            "lookback": trial.suggest_categorical("lookback", task.lookbacks),
            # For each row, on changes of unit size: one range runs from least squares to the mean alone.
            "penalty": trial.suggest_float("penalty", 1e-4, 1e3, log=True),
        }


@seasonally_adjusted
class Ridge(Penalised):
    """Multi-output ridge on a normalised window, the calendar and the covariates."""

    reads = ("close", "covariates")
    settable = INPUT_SETTINGS

    @classmethod
    def pooled(cls) -> type[PooledAdapter] | None:
        return PooledRidge if cls is Ridge else super().pooled()

    def suggest(self, trial: "optuna.Trial", task: Task) -> Params:
        if task.walks:
            return super().suggest(trial, task)
        return {**suggest_inputs(trial, task), "penalty": trial.suggest_float("penalty", 0.03, 300, log=True)}

    def first_trials(self, task: Task) -> Sequence[Params]:
        further: list[Params] = [{"penalty": 10.0}, {"half_life": 0.3}, *[{"form": "changes"}] * bool(task.seasons)]
        return [{}] if task.walks else [*first_inputs(task, isinstance(self, PooledAdapter)), *further]

    def fit(self, past: Series, task: Task, params: Params, seed: int) -> Forecaster:
        if needs_inputs([past], task, params):
            return fitted_map([past], task, params)
        lookback, steps = params["lookback"], np.array(task.horizons) - 1
        count = len(labelled_rows(past, task, first=lookback))
        changes = task.changes(past)[1:]
        # A label is a sum of the changes after its window, so one covariance of longer windows holds everything.
        mean, covariance = window_moments(changes, count)
        with_labels = covariance[:lookback, lookback:].cumsum(axis=1)[:, steps]
        penalty = params["penalty"] * spread(changes) ** 2 * np.eye(lookback)
        weights = np.linalg.solve(covariance[:lookback, :lookback] + penalty, with_labels)
        return Linear(task, weights, mean[lookback:].cumsum()[steps] - mean[:lookback] @ weights)


@seasonally_adjusted
class PooledRidge(PooledAdapter, Ridge):
    """Ridge fitted once over all series, each scaled by its own history."""

    def fit_pooled(self, pasts: Sequence[Series], task: Task, params: Params, seed: int) -> Forecaster:
        if needs_inputs(pasts, task, params):
            return fitted_map(pasts, task, params)
        lookback = params["lookback"]
        # Of the window and a constant, with themselves and with the labels.
        sums = np.zeros((lookback + 1, lookback + 1 + len(task.horizons)))
        for share in shares(pasts, task, first=lookback):
            windows = trailing(unit_changes(share.past, task), lookback)
            for rows in chunks(np.arange(lookback, len(share.labels))):
                table = np.column_stack([windows[rows], np.ones(len(rows)), share.labels[rows]])
                sums += table[:, : lookback + 1].T @ table
        weights = ridge_weights(sums, params["penalty"])
        return PooledLinear(task, weights[:-1], weights[-1])


def ridge_weights(sums: Floats, penalty: float) -> Floats:
    """Solve `[X'X, X'Y]`, or a stack of them, with a penalty for each row. The last input is 1, and goes free."""
    inputs = sums.shape[-2]
    gram, with_labels = sums[..., :inputs], sums[..., inputs:]
    penalties = penalty * gram[..., -1:, -1:] * np.diag(np.arange(inputs) < inputs - 1)
    return np.asarray(np.linalg.solve(gram + penalties, with_labels), np.float64)


def window_moments(values: Floats, count: int) -> tuple[Floats, Floats]:
    """The mean and covariance of the `count` sliding windows that cover `values`, without forming them.

    Each step down a diagonal of the Gram matrix drops one product and adds one, so its first row is enough.
    """
    # Centring first keeps the sums accurate for a series that is mostly trend.
    centre, size = values.mean(), len(values) - count + 1
    centred = np.concatenate([values - centre, np.zeros(size)])
    step, lag = np.arange(size - 1)[:, None], np.arange(size)
    changed = centred[count + step] * centred[count + step + lag] - centred[step] * centred[step + lag]
    diagonals = np.vstack([np.correlate(centred[:-size], centred[:count]), changed]).cumsum(axis=0)
    gram = diagonals[np.minimum(lag[:, None], lag), np.abs(lag[:, None] - lag)]
    mean = np.append(centred[:count].sum(), centred[count + step] - centred[step]).cumsum() / count
    return mean + centre, gram / count - np.outer(mean, mean)


@dataclass(frozen=True)
class Linear:
    task: Task
    weights: Floats  # lookback × horizons
    intercept: Floats

    def predict(self, history: Series, origins: Rows) -> Floats:
        start = max(0, origins.min() - len(self.weights))
        windows = trailing(self.task.changes(history.view(start, len(history))), len(self.weights))
        return np.concatenate([windows[chunk] @ self.weights for chunk in chunks(origins - start)]) + self.intercept


class PooledLinear(Linear):
    def predict(self, history: Series, origins: Rows) -> Floats:
        windows = trailing(unit_changes(history, self.task), len(self.weights))
        forecast = np.concatenate([windows[chunk] @ self.weights for chunk in chunks(origins)]) + self.intercept
        return np.asarray(forecast * running_scale(history, self.task)[origins, None])
