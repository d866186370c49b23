"""The rows that a submission must fill, and their fingerprint."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from leaderboard.arrays import Floats, Rows, Times
from leaderboard.data.series import Series
from leaderboard.data.steps import shown_times
from leaderboard.protocol.adapter import QUANTILE_LEVELS
from leaderboard.protocol.prediction import QUANTILE_COLUMNS
from leaderboard.protocol.table import table_rows
from leaderboard.protocol.task import Task
from leaderboard.submissions.document import FORMAT, Submission, validated

_DROPPED_BITS = 22  # of a float's 52, which leaves nine digits


@dataclass(frozen=True)
class SubmittedForecasts:
    """For each series: seeds × origins × horizons × (the forecast, then any quantiles)."""

    seeds: Sequence[int]
    values: Mapping[str, Floats]


@dataclass(frozen=True)
class Grid:
    """The test origins of each series, at each of the task's horizons."""

    suite: str
    task: Task
    series: Mapping[str, Series]
    origins: Mapping[str, Rows]
    adjusted: Collection[str] = ()  # the series that carry dividends, whose values are not the quoted ones

    @property
    def scoring(self) -> dict[str, Any]:
        """The part of the task that scores depend on."""
        task = self.task
        task.require_change("A submission")
        return {
            "horizons": list(task.horizons),
            "transform": task.transform,
            "loss": task.loss,
            "stepwise": task.stepwise,
        }

    @cached_property
    def fingerprint(self) -> str:
        """A hash of what the scores depend on. It is part of the format, so its bytes must never change.

        Values are hashed untransformed and rounded, since the last bit of `log` and `exp` differs between CPUs.
        """
        task = self.task
        hasher = hashlib.sha256(f"{task.transform} {task.loss} {task.stepwise:d}".encode())
        hasher.update(b"" if task.forecasts_change else f" {task.target}".encode())
        arrays: list[Any] = [task.horizons]
        for name in sorted(self.series):
            series = self.series[name]
            bits = (series.values + 0.0).view(np.int64)  # adding zero turns -0.0 into 0.0
            rounded = (bits + (1 << (_DROPPED_BITS - 1))) >> _DROPPED_BITS
            arrays += [list(name.encode()), self.origins[name], series.times.astype("datetime64[ns]"), rounded]
            arrays += [list(f"{series.unit:.9g}".encode())] if series.unit != 1 else []
        for array in arrays:
            hasher.update(len(array).to_bytes(8, "little") + np.asarray(array).astype("<i8").tobytes())
        return hasher.hexdigest()[:32]

    def issue_times(self, name: str) -> Times:
        return self.series[name].times[self.origins[name]]

    def target_times(self, name: str) -> Times:
        """Every row from the one after the first origin to the last outcome."""
        first, last = self.origins[name][[0, -1]]
        return self.series[name].times[first + 1 : last + max(self.task.horizons) + 1]

    def blank(self) -> SubmittedForecasts:
        self.task.require_change("A submission")
        shapes = {name: (1, len(rows), len(self.task.horizons), 1) for name, rows in self.origins.items()}
        return SubmittedForecasts([0], {name: np.full(shape, np.nan) for name, shape in shapes.items()})

    def table(self, answers: SubmittedForecasts) -> pd.DataFrame:
        """The forecast table of some answers."""
        frames = []
        for name, rows in self.origins.items():
            for seed, values in zip(answers.seeds, answers.values[name], strict=True):
                columns = dict(zip(("forecast", *QUANTILE_COLUMNS), np.moveaxis(values, -1, 0), strict=False))
                frames.append(table_rows(self.series[name], rows, self.task, seed, columns))
        return pd.concat(frames, ignore_index=True).astype({"series": pd.CategoricalDtype(list(self.origins))})

    def submission(self, answers: SubmittedForecasts, model: Mapping[str, Any]) -> Submission:
        """The document that holds some answers."""
        has_quantiles = all(values.shape[-1] > 1 for values in answers.values.values())
        series = [
            {
                "name": name,
                "unit": None if self.series[name].unit == 1 else self.series[name].unit,
                "issue_times": _written(self.issue_times(name)),
                "target_times": _written(self.target_times(name)),
                "forecasts": values[..., 0].tolist(),
                "quantiles": values[..., 1:].tolist() if has_quantiles else None,
            }
            for name, values in answers.values.items()
        ]
        # In the first format wherever that will do, so that an earlier release can read it.
        is_plain = self.task.transform != "returns" and all(one.unit == 1 for one in self.series.values())
        header = {
            "format": 1 if is_plain else FORMAT,
            "suite": self.suite,
            "fingerprint": self.fingerprint,
            "task": self.scoring,
        }
        levels = list(QUANTILE_LEVELS) if has_quantiles else []
        return validated(
            header | {"model": dict(model), "seeds": list(answers.seeds), "quantile_levels": levels, "series": series}
        )


def _written(times: Times) -> list[str]:
    return list(map(str, shown_times(times)))
