"""The work that runs an adapter's code. All of it happens in workers, and none of it touches the run folder."""

import json
import time
import traceback
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from leaderboard.arrays import Floats, Rows, derived_seed, digest
from leaderboard.data.series import BAR_CHANNELS, Series
from leaderboard.engine.discovery.code_hash import PACKAGE_FOLDER, is_installed
from leaderboard.errors import ModelError, TooFewRowsError
from leaderboard.protocol.adapter import (
    Adapter,
    Forecaster,
    Params,
    PooledAdapter,
    StackingAdapter,
    channels_read,
    require_support,
)
from leaderboard.protocol.fold import Fold, origins_of
from leaderboard.protocol.pooled_data import PooledData
from leaderboard.protocol.prediction import checked_forecasts
from leaderboard.protocol.seeding import seed_global_generators
from leaderboard.protocol.task import Task

MEMORY_ADVICE = "use fewer --jobs, a smaller --budget or fewer rows"
TOO_FEW_ROWS = "too_few_rows"  # among the facts of a job that gave the naive forecast for that reason
_TORCH_OUT_OF_MEMORY = ("can't allocate memory", "CUDA out of memory")  # both come as a RuntimeError
_CHANNELS = ("close", "covariates", *BAR_CHANNELS)


@dataclass(frozen=True)
class Result:
    """What a call gives back: JSON values and arrays, so that storing it needs no pickle."""

    facts: dict[str, Any]
    arrays: dict[str, Floats] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)  # the hash of each of the user's files that it imported


@dataclass(frozen=True)
class Proposal:
    """Ask for the parameters of the trial after `trials`, and for what the adapter declares."""

    task: Task
    trials: tuple[Mapping[str, Any], ...] = ()
    settings: Params = field(default_factory=dict)  # the entry's, and so already part of its model's code

    @property
    def key(self) -> str:
        return digest("proposal", vars(self.task), self.trials)

    def run(self, adapter: type[Adapter]) -> Result:
        from leaderboard.engine.trials import propose

        if isinstance(adapter.reads, str):
            raise ModelError(f"reads must be a tuple of channel names, such as ({adapter.reads!r},)")
        if miscased := [label for label in adapter.reads if label != label.lower() and label.lower() in _CHANNELS]:
            raise ModelError(f"reads has {miscased[0]!r}, but that channel is named {miscased[0].lower()!r}")
        require_support(adapter(), self.task)
        trial = propose(adapter(), self.task, self.trials, self.settings)
        declared = {
            "reads": list(adapter.reads),
            "stochastic": bool(adapter().is_stochastic(self.task, trial["params"])),
            "pretrained": bool(adapter.pretrained),
            "causal_twin": adapter.causal_twin,
            "pooled": issubclass(adapter, PooledAdapter),
            "uses_device": adapter.uses_device,
            "stacks": not issubclass(adapter, PooledAdapter) and issubclass(adapter, StackingAdapter),
            "about": dict(adapter().describe(self.task, trial["params"])),
        }
        return Result(json.loads(json.dumps({"trial": trial, **declared})))


@dataclass(frozen=True)
class ParameterCheck(Proposal):
    """Only find out whether the adapter takes its settings, which needs no fit."""

    def run(self, adapter: type[Adapter]) -> Result:
        from leaderboard.engine.trials import propose

        adapter().describe(self.task, propose(adapter(), self.task, (), self.settings)["params"])
        return Result({})


@dataclass(frozen=True)
class Job:
    """Consecutive folds of one series under one seed. `series` ends at the last origin."""

    task: Task
    params: Params
    series: Series
    folds: tuple[Fold, ...]
    seed: int
    checked: bool = True  # False lets a leaking model through, to measure what its leak is worth
    pooled_data: PooledData | None = None  # what a pooled model fits on; the job then has one fold

    @classmethod
    def of(cls, job: "Job", **changes: Any) -> Self:
        """The same work as a job of this kind."""
        return cls(**{one.name: getattr(job, one.name) for one in fields(Job)} | changes)

    @property
    def key(self) -> str:
        folds = [vars(fold) for fold in self.folds]
        rows = self.series.name, self.series.fingerprint
        return digest(vars(self.task), self.params, rows, folds, self.seed, self.checked, self.shared_fit)

    @cached_property
    def shared_fit(self) -> str | None:
        """Equal for the jobs of one pooled model that a single fit serves."""
        return (
            digest(self.pooled_data.fingerprint, vars(self.task), self.params, self.seed) if self.pooled_data else None
        )

    @property
    def origins(self) -> Rows:
        return origins_of(self.folds)

    def run(self, adapter: type[Adapter]) -> Result:
        started = time.perf_counter()
        answers, facts = [], {}
        for fold in self.folds:
            try:
                answers.append(self.forecast(adapter, self._fitted(adapter, fold), fold))
            except TooFewRowsError as error:
                answers.append(self.unfitted(fold, error))
                facts[TOO_FEW_ROWS] = str(error)
        return Result({"time_s": time.perf_counter() - started, **facts}, concatenate_folds(answers))

    def unfitted(self, fold: Fold, error: TooFewRowsError) -> dict[str, Floats]:
        """A competition scores every series, however short: with no change, of which the board tells."""
        if not self.task.few_origins:
            raise error
        return {"forecast": np.zeros((len(fold.origins), len(self.task.horizons)))}

    def _fitted(self, adapter: type[Adapter], fold: Fold) -> Forecaster:
        with self._blamed(fold):
            seed_global_generators(seed := self.fit_seed(fold))
            return adapter().fit(self.past(adapter, fold), self.task, dict(self.params), seed)

    def fit_seed(self, fold: Fold) -> int:
        return derived_seed(self.seed, self.series.name, self.series.when(fold.start))

    def past(self, adapter: type[Adapter], fold: Fold) -> Series:
        return self.declared(adapter).cut(fold.fit_start, fold.fit_stop)

    def forecast(self, adapter: type[Adapter], forecaster: Forecaster, fold: Fold) -> dict[str, Floats]:
        with self._blamed(fold):
            if not hasattr(forecaster, "predict"):
                raise ModelError(f"fit returned {type(forecaster).__name__}, which has no predict method")
            return checked_forecasts(forecaster, self.declared(adapter), fold.origins, self.task, self.checked)

    def declared(self, adapter: type[Adapter]) -> Series:
        return as_declared(adapter, self.series)

    @contextmanager
    def _blamed(self, fold: Fold) -> Iterator[None]:
        with as_model_error(f" ({self.series.name}, fold from {self.series.when(fold.start)})"):
            yield


Call = Proposal | Job


def concatenate_folds(answers: Sequence[Mapping[str, Floats]]) -> dict[str, Floats]:
    """The columns of consecutive folds, end to end."""
    if uneven := {label for answer in answers for label in answer.keys() ^ answers[0].keys()}:
        raise ModelError(f"it gives {min(uneven)} in some folds only")
    return {label: np.concatenate([answer[label] for answer in answers]) for label in answers[0]}


@contextmanager
def as_model_error(place: str = "") -> Iterator[None]:
    """Turn whatever an adapter raises into that model's reason for failing."""
    try:
        yield
    except ModelError as error:
        raise type(error)(f"{error}{place}") from error
    except (Exception, SystemExit) as error:
        if isinstance(error, MemoryError) or any(words in str(error) for words in _TORCH_OUT_OF_MEMORY):
            raise ModelError(f"it ran out of memory{place}; {MEMORY_ADVICE}") from error
        raise ModelError(f"{type(error).__name__}: {error}{_adapter_line(error)}{place}") from error


def as_declared(adapter: type[Adapter], series: Series) -> Series:
    """The series with only the channels that the adapter declares, so the board's account is true."""
    channels = {label: series.channels[label] for label in channels_read(adapter.reads, series)}
    return replace(series, channels=channels)


def _adapter_line(error: BaseException) -> str:
    """The innermost line of the traceback that is neither ours nor a library's."""
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        path = Path(frame.filename)
        if path.is_file() and not path.is_relative_to(PACKAGE_FOLDER) and not is_installed(path):
            return f", at {path.name} line {frame.lineno}"
    return ""
