"""One linear map from all the inputs at an origin to every horizon."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from leaderboard.arrays import Floats
from leaderboard.data.series import Series
from leaderboard.features.forecasters import WindowForecaster
from leaderboard.features.inputs import Examples, Inputs, Table
from leaderboard.features.scaling import Standardiser
from leaderboard.protocol.adapter import Params
from leaderboard.protocol.task import Task

_REWEIGHTINGS = 2
_MIN_ERROR = 0.3  # of the mean one: a row that happens to be fitted exactly must not take all the weight
_MAX_EXAMPLES = 24_000


@dataclass(frozen=True)
class LinearMap(WindowForecaster):
    inputs: Inputs
    standardise: Standardiser
    weights: Floats  # the columns of `_table` × horizons

    def outputs(self, examples: Examples) -> Floats:
        return np.asarray(_table(self.inputs, examples, self.standardise) @ self.weights)


def fitted_map(pasts: Sequence[Series], task: Task, params: Params) -> LinearMap:
    """Least squares; under the absolute loss, reweighted so that each origin counts by its error and not its square."""
    inputs = Inputs.fitted(pasts, task, params)
    examples = inputs.training(pasts, params, _MAX_EXAMPLES, complete=True)
    standardise = Standardiser.fitted(inputs.flat(examples))
    table, labels = _table(inputs, examples, standardise).astype(np.float64), examples.labels.astype(np.float64)
    # Among walks, as in the plain ridge, the penalty is for each row. Elsewhere it fades as the rows grow.
    penalty = params["penalty"] * (1 if task.walks else table.shape[1] / len(table))
    shares = examples.sizes**2
    if task.loss == "absolute" and not task.walks:
        errors: Floats = labels
        for _ in range(_REWEIGHTINGS):
            errors = labels - table @ _solved(table, labels, _by_error(examples.sizes, errors), penalty)
        shares = _by_error(examples.sizes, errors)
    return LinearMap(inputs, standardise, _solved(table, labels, shares, penalty))


def _table(inputs: Inputs, examples: Examples, standardise: Standardiser) -> Table:
    constant = np.ones((len(examples), 1), np.float32)
    return np.hstack([inputs.table(examples, standardise), constant])


def _by_error(sizes: Floats, errors: Floats) -> Floats:
    losses = sizes * np.abs(errors).mean(axis=1)
    return np.asarray(sizes**2 / np.maximum(losses, _MIN_ERROR * losses.mean() or 1))


def _solved(table: Floats, labels: Floats, shares: Floats, penalty: float) -> Floats:
    """The last column is the constant, which goes free."""
    if not shares.any():
        return np.zeros((table.shape[1], labels.shape[1]))
    roots = np.sqrt(shares / shares.sum())[:, None]
    weighted = table * roots
    penalised = np.arange(table.shape[1]) < table.shape[1] - 1
    gram = weighted.T @ weighted + np.diag(max(penalty, 1e-9) * penalised)
    return np.asarray(np.linalg.solve(gram, weighted.T @ (labels * roots)), np.float64)
