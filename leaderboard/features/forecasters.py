"""From a model's outputs on `Inputs` to the task's forecasts."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from leaderboard.arrays import Floats, Rows
from leaderboard.data.series import Series
from leaderboard.features.inputs import Examples, Inputs
from leaderboard.features.windows import chunks
from leaderboard.protocol.adapter import Forecaster
from leaderboard.protocol.task import Task

_CELLS_AT_ONCE = 50_000  # origins × horizons of a forecast


class WindowForecaster(ABC):
    """A fitted model on `Inputs`. It remembers nothing of what it is asked, so one serves every series."""

    inputs: Inputs

    @abstractmethod
    def outputs(self, examples: Examples) -> Floats:
        """Origins × horizons, on the scale of the labels."""

    def predict(self, history: Series, origins: Rows) -> Floats:
        task, pieces = self.inputs.task, []
        for rows in chunks(origins, max(1, _CELLS_AT_ONCE // len(task.horizons))):
            examples = self.inputs.at(history, rows)
            pieces.append(examples.scaler.levels(self.outputs(examples)))
        return not_negative(history, origins, np.concatenate(pieces) - task.levels(history)[origins, None], task)

    def __deepcopy__(self, memo: Any) -> Self:
        return self


@dataclass(frozen=True)
class MeanForecaster:
    members: Sequence[Forecaster]

    def predict(self, history: Series, origins: Rows) -> Floats:
        return np.asarray(np.mean([member.predict(history, origins) for member in self.members], axis=0))


def not_negative(history: Series, origins: Rows, changes: Floats, task: Task) -> Floats:
    """Forecasts under which a series that has never been negative stays so."""
    if task.walks or task.transform == "log":
        return changes
    levels = task.levels(history)
    floor = np.where(np.minimum.accumulate(levels) >= 0, -levels, -np.inf)
    return np.asarray(np.maximum(changes, floor[origins, None]))
