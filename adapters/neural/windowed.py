"""Networks that read all the inputs where a series has a level or a season, and only its changes where it walks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from leaderboard.arrays import Floats
from leaderboard.data.series import Series
from leaderboard.features.bars import covariate_columns
from leaderboard.features.forecasters import WindowForecaster
from leaderboard.features.input_search import INPUT_SETTINGS, first_inputs, needs_inputs, suggest_inputs
from leaderboard.features.inputs import Examples, Inputs
from leaderboard.features.scaling import Standardiser
from leaderboard.features.windows import chunks
from leaderboard.protocol.adapter import Forecaster, Params, PooledAdapter
from leaderboard.protocol.parameter_checks import count
from leaderboard.protocol.task import Task

from .base import Encoder, NetworkAdapter
from .training import Member, Recipe, train

if TYPE_CHECKING:
    import optuna

_MIN_OUTCOMES = 25_600  # counted for the steps of a smaller fit: a season takes some hundreds, however few the rows
_HEAD_GAIN = 4.0  # a covariate's effect may be large, and must be learned at a rate that suits the deep network


class WindowAdapter(NetworkAdapter):
    """A subclass gives `network` for changes, and may give a `level_network` of its own."""

    reads: ClassVar[tuple[str, ...]] = ("close", "covariates")
    settable: ClassVar[tuple[str, ...]] = (
        *NetworkAdapter.settable,
        *INPUT_SETTINGS,
        "max_steps",
        "effort",
        "weight_decay",
    )
    level_defaults: ClassVar[Params] = {"learning_rate": 3e-3, "effort": 0.4}
    level_trials: ClassVar[tuple[Params, ...]] = ()  # further changes to try
    level_batch_size: ClassVar[int] = 64

    def level_network(self, task: Task, params: Params, others: int) -> nn.Module:
        """From batch × (the window, then `others` inputs) to batch × horizons."""
        return WithOthers(self.network(task, params, 1), others, len(task.horizons))

    def recipe(self, task: Task, params: Params) -> Recipe:
        steps = min(task.max_steps, count(params, "max_steps", task.max_steps))
        return replace(super().recipe(task, params), steps=steps)

    def level_lookbacks(self, task: Task) -> Sequence[int]:
        return task.long_lookbacks

    def level_widths(self, task: Task) -> Sequence[int]:
        return self.widths(task)

    def suggest(self, trial: "optuna.Trial", task: Task) -> Params:
        if task.walks:
            return super().suggest(trial, task)
        widths = self.level_widths(task)
        return {
            **suggest_inputs(trial, task, self.level_lookbacks(task)),
            **({"width": trial.suggest_categorical("width", widths)} if widths else {}),
            "learning_rate": trial.suggest_float("learning_rate", 5e-4, 1e-2, log=True),
            "effort": trial.suggest_float("effort", 0.05, 1.0, log=True),
        }

    def first_trials(self, task: Task) -> Sequence[Params]:
        if task.walks:
            return [{}]
        inputs, *changes = first_inputs(task, isinstance(self, PooledAdapter))
        # The longest training comes last, so that it is paid for once.
        return [{**inputs, **self.level_defaults}, {"effort": 0.12}, *changes, *self.level_trials, {"effort": 1.0}]

    def encoder(self, past: Series, task: Task, params: Params) -> Encoder:
        changes, scores = super().encoder(past, task, params), Standardiser.fitted(covariate_columns(past))
        return lambda series, start: np.hstack([changes(series, start), scores(covariate_columns(series)[start:])])

    def fit_many(
        self, pasts: Sequence[Series], task: Task, params: Params, seeds: Sequence[int]
    ) -> Sequence[Forecaster]:
        if not needs_inputs((), task, params):
            return super().fit_many(pasts, task, params, seeds)
        return self.fit_on_inputs([[past] for past in pasts], task, params, seeds)

    def fit_on_inputs(
        self, pools: Sequence[Sequence[Series]], task: Task, params: Params, seeds: Sequence[int]
    ) -> list[Forecaster]:
        """One network for each pool of series. No rows are set aside to stop early: the latest ones are worth most."""
        stacks: dict[tuple[Recipe, int], list[Member]] = {}
        forecasters: list[Forecaster] = []
        for pasts, seed in zip(pools, seeds, strict=True):
            inputs = Inputs.fitted(pasts, task, params)
            examples = inputs.training(pasts, params)
            standardise = Standardiser.fitted(inputs.flat(examples))
            table = inputs.table(examples, standardise)
            torch.default_generator.manual_seed(seed)
            network = self.level_network(task, params, table.shape[1] - inputs.lookback)
            sizes = (examples.sizes / (examples.sizes.mean() or 1)).astype(np.float32)[:, None]
            rows = np.arange(len(table))
            member = Member(_Sized(network), np.hstack([table, sizes]), examples.labels * sizes, rows, rows[:0], seed)
            stacks.setdefault((self._level_recipe(task, params, len(table)), table.shape[1]), []).append(member)
            forecasters.append(LevelNetwork(inputs, standardise, network, self.windows_at_once))
        for (recipe, _), members in stacks.items():
            train(members, recipe)
        return forecasters

    def _level_recipe(self, task: Task, params: Params, examples: int) -> Recipe:
        """The share `effort` of the steps that the budget allows. The size is rounded so that fits can stack."""
        size = 2 ** (round(2 * np.log2(examples)) / 2)
        batch_size = count(
            params, "batch_size", int(np.clip(2 ** round(np.log2(size / 32)), 16, self.level_batch_size))
        )
        allowed = task.steps_for(max(round(size * len(task.horizons)), _MIN_OUTCOMES))
        steps = min(allowed, count(params, "max_steps", max(1, round(params.get("effort", 1.0) * allowed))))
        changes: dict[str, Any] = {"steps": steps, "batch_size": batch_size, "lookback": 1, "patience": None}
        return replace(self.recipe(task, params), weight_decay=params.get("weight_decay", 0.0), **changes)


class WithOthers(nn.Module):
    """A network of the window alone, plus a small one of the other inputs that starts at zero."""

    def __init__(self, body: nn.Module, others: int, horizons: int, width: int = 32) -> None:
        super().__init__()
        self.body, self.others = body, others
        self.head = nn.Sequential(nn.Linear(others, width), nn.ReLU(), zero_layer(width, horizons)) if others else None

    def forward(self, table: Tensor) -> Tensor:
        length = table.shape[1] - self.others
        output: Tensor = self.body(table[:, :length, None])
        return output if self.head is None else output + _HEAD_GAIN * self.head(table[:, length:])


def zero_layer(inputs: int, outputs: int) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.zeros_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer


class _Sized(nn.Module):
    """For training: the last input is what an error at that origin is worth, which the labels carry too."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, windows: Tensor) -> Tensor:
        output: Tensor = self.network(windows[:, 0, :-1]) * windows[:, 0, -1:]
        return output


@dataclass(frozen=True)
class LevelNetwork(WindowForecaster):
    inputs: Inputs
    standardise: Standardiser
    network: nn.Module
    windows_at_once: int

    def outputs(self, examples: Examples) -> Floats:
        table = torch.from_numpy(self.inputs.table(examples, self.standardise))
        with torch.inference_mode():
            outputs = [self.network(table[rows]) for rows in chunks(np.arange(len(table)), self.windows_at_once)]
        return torch.cat(outputs).double().numpy()
