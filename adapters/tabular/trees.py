"""What the libraries of gradient-boosted trees share: inputs, parameters and early stopping."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from leaderboard.arrays import Floats, Rows
from leaderboard.data.series import Series
from leaderboard.features.bars import OHLCV
from leaderboard.features.forecasters import WindowForecaster
from leaderboard.features.input_search import INPUT_SETTINGS, first_inputs, needs_inputs, suggest_inputs
from leaderboard.features.inputs import Examples as Windows
from leaderboard.features.inputs import Inputs, Table
from leaderboard.features.long_table import ANCHORS, long_table
from leaderboard.features.pooling import running_scale, shares, unit_bars
from leaderboard.features.seasonal import seasonally_adjusted
from leaderboard.features.tabular import table_features
from leaderboard.features.windows import split_for_early_stopping, spread
from leaderboard.protocol.adapter import Adapter, Forecaster, Params, PooledAdapter
from leaderboard.protocol.loss import Loss
from leaderboard.protocol.task import Task

if TYPE_CHECKING:
    import optuna

CHECK_EVERY = 5  # rounds
SAMPLED_SHARE = 0.5  # of the rows and of the columns, for each tree
BINS = 63
_MAX_ORIGINS, _ROWS_A_STEP = 40_000, 750  # a fit across horizons samples so many cells for each step of the budget
_MOST_GROWTH, _MIN_IN_LEAF = 3, 10

Trees = Callable[[Table], Floats]
"""One horizon's forecast for each row of features."""


@dataclass(frozen=True)
class Examples:
    features: Table
    labels: Floats  # rows × horizons, of about unit size
    weights: Floats | None = None


@seasonally_adjusted
class Boosted(Adapter):
    """For a random walk, one model a horizon on its changes and indicators. Otherwise one for all, on `Inputs`."""

    reads: ClassVar[tuple[str, ...]] = (*OHLCV, "covariates")
    targets: ClassVar[tuple[str, ...]] = ("any",)
    stochastic = True  # through row and column sampling
    defaults: ClassVar[Params] = {"lookback": 64, "learning_rate": 0.04, "num_leaves": 4, "leaf_share": 0.03}
    settable = ("patience", "anchor", "smooth", *INPUT_SETTINGS)
    library: ClassVar[str]  # its key among a loss's `objectives`

    @abstractmethod
    def boosted(
        self, training: Examples, stop: Examples | int, task: Task, params: Params, seed: int
    ) -> Iterator[Trees]:
        """The trees of each column of labels: so many rounds, or up to the one that does best on these rows."""

    @classmethod
    def pooled(cls) -> type[PooledAdapter]:
        return cls if issubclass(cls, PooledAdapter) else type(cls.__name__, (PooledBoosted, cls), {})

    def supports_loss(self, loss: Loss) -> bool:
        return self.library in loss.objectives and loss.degree is not None  # the labels are rescaled

    def suggest(self, trial: "optuna.Trial", task: Task) -> Params:
        most_leaves, least_share = (task.max_width // 2, 0.005) if task.walks else (4 * task.max_width, 0.0002)
        return {
            **suggest_inputs(trial, task),
            "learning_rate": trial.suggest_float("learning_rate", 0.02, 0.2, log=True),
            "num_leaves": trial.suggest_int("num_leaves", 2 if task.walks else 4, most_leaves, log=True),
            "leaf_share": trial.suggest_float("leaf_share", least_share, 20 * least_share, log=True),
        } | ({} if task.walks else self._suggest_across_horizons(trial, task))

    def _suggest_across_horizons(self, trial: "optuna.Trial", task: Task) -> dict[str, Any]:
        drawn: dict[str, Any] = {"anchor": trial.suggest_categorical("anchor", ANCHORS)}
        if f"{self.library}-smooth" in task.loss_definition.objectives:
            drawn["smooth"] = trial.suggest_categorical("smooth", [True, False])
        return drawn

    def first_trials(self, task: Task) -> Sequence[Params]:
        if task.walks:
            return [{}]
        inputs, *changes = first_inputs(task, isinstance(self, PooledAdapter))
        usual = {"learning_rate": 0.08, "num_leaves": 63, "leaf_share": 0.0005, "anchor": "level", "smooth": True}
        # Demand that is mostly zero has a median of exactly zero, which only the exact loss finds.
        sparse = {"anchor": "zero", "smooth": False}
        return [
            {**inputs, **usual},
            *[{"anchor": "season"}] * bool(task.seasons),
            {"num_leaves": 16, "learning_rate": 0.04},
            sparse,
            *changes,
        ]

    def objective(self, task: Task, params: Params) -> Mapping[str, Any]:
        objectives = task.loss_definition.objectives
        return objectives.get(self.library + "-smooth" * params.get("smooth", False), objectives[self.library])

    def fit_across_horizons(self, pasts: Sequence[Series], task: Task, params: Params, seed: int) -> Forecaster:
        """No rows are set aside to stop early: the latest ones are worth most."""
        inputs, anchor = Inputs.fitted(pasts, task, params), params.get("anchor", "level")
        examples = inputs.training(pasts, params, _MAX_ORIGINS)
        rows, columns = np.nonzero(~np.isnan(examples.labels) & (examples.sizes > 0)[:, None])
        if len(rows) < 2 * _MIN_IN_LEAF:
            return LongForest(inputs, anchor, lambda features: np.zeros(len(features)))
        rounds = min(task.steps_for(len(rows)), _MOST_GROWTH * task.max_steps)
        kept = np.sort(np.random.default_rng(seed).permutation(len(rows))[: _ROWS_A_STEP * task.max_steps])
        rows, columns = rows[kept], columns[kept]
        features, base = long_table(inputs, examples, rows, columns, anchor)
        weights = examples.sizes[rows] ** (task.loss_definition.degree or 1)
        training = Examples(features, (examples.labels[rows, columns] - base)[:, None], weights / weights.mean())
        (trees,) = self.boosted(training, rounds, task, {**params, "min_in_leaf": _MIN_IN_LEAF}, seed)
        return LongForest(inputs, anchor, trees)

    def fit(self, past: Series, task: Task, params: Params, seed: int) -> Forecaster:
        if needs_inputs((), task, params):
            return self.fit_across_horizons([past], task, params, seed)

        def features(series: Series) -> Table:
            return table_features(series, task.transform, params["lookback"])

        rows, labels = split_for_early_stopping(past, task, first=params["lookback"]), task.scored(task.labels(past))
        table, scale = features(past), spread(labels[rows[0]])
        training, stopping = (Examples(table[part], labels[part] / scale) for part in rows)
        return Forest(task, features, list(self.boosted(training, stopping, task, params, seed)), lambda *_: scale)


@seasonally_adjusted
class PooledBoosted(PooledAdapter, Boosted):
    """The same over all series, each in its own unit."""

    targets = ("change",)  # its labels are scaled and clipped by the size of the changes

    def fit_pooled(self, pasts: Sequence[Series], task: Task, params: Params, seed: int) -> Forecaster:
        if needs_inputs((), task, params):
            return self.fit_across_horizons(pasts, task, params, seed)

        covariates = list(max(pasts, key=len).covariates)

        def features(series: Series) -> Table:
            return table_features(unit_bars(series, task, covariates), "identity", params["lookback"])

        pool = shares(pasts, task, first=params["lookback"])
        tables, scale = [features(share.past) for share in pool], np.sqrt(task.scored(np.array(task.horizons, float)))
        training, stopping = (
            Examples(
                np.concatenate([table[rows] for table, rows in zip(tables, part, strict=True)]),
                task.scored(np.concatenate([one.labels[rows] for one, rows in zip(pool, part, strict=True)])) / scale,
            )
            for part in ([share.training for share in pool], [share.stopping for share in pool])
        )
        trees = list(self.boosted(training, stopping, task, params, seed))
        return Forest(
            task, features, trees, lambda history, origins: np.outer(running_scale(history, task)[origins], scale)
        )


def min_rows_in_leaf(training: Examples, params: Params) -> int:
    return int(max(params.get("min_in_leaf", 3), round(params["leaf_share"] * len(training.labels))))


def best_round(checks: Iterator[tuple[int, Floats]], labels: Floats, task: Task, params: Params) -> int:
    """The round that does best on the early-stopping rows, once `patience` checks bring no new best."""
    best, least = 0, np.inf
    for rounds, forecast in islice(checks, max(1, task.max_steps // CHECK_EVERY)):
        if (loss := task.loss_definition.function(forecast, labels).mean()) < least:
            best, least = rounds, loss
        elif rounds - best >= params.get("patience", 6) * CHECK_EVERY:
            break
    return best


@dataclass(frozen=True)
class Forest:
    task: Task
    features: Callable[[Series], Table]
    trees: list[Trees]
    scale: Callable[[Series, Rows], Floats]

    def predict(self, history: Series, origins: Rows) -> Floats:
        features = self.features(history)[origins]
        scored = np.column_stack([trees(features) for trees in self.trees]) * self.scale(history, origins)
        return self.task.from_scored(scored)


@dataclass(frozen=True)
class LongForest(WindowForecaster):
    inputs: Inputs
    anchor: str
    trees: Trees

    def outputs(self, examples: Windows) -> Floats:
        rows, columns = np.indices(examples.times.shape).reshape(2, -1)
        features, base = long_table(self.inputs, examples, rows, columns, self.anchor)
        return np.asarray((self.trees(features) + base).reshape(examples.times.shape))
