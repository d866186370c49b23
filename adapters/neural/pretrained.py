"""Chronos, a pretrained forecaster, used zero-shot."""

import hashlib
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import torch
from chronos import BaseChronosPipeline, Chronos2Pipeline, ForecastType
from huggingface_hub import snapshot_download
from huggingface_hub.utils.tqdm import disable_progress_bars
from scipy.interpolate import make_interp_spline
from scipy.special import ndtri
from transformers.utils import logging as transformers_logging

from leaderboard.arrays import Floats, Rows, digest
from leaderboard.data.seasons import Season
from leaderboard.data.series import Series
from leaderboard.errors import ModelError
from leaderboard.features.seasonal import Patterns
from leaderboard.protocol.adapter import Adapter, Params
from leaderboard.protocol.parameter_checks import SettingError, count
from leaderboard.protocol.task import Task

from ..clock import Cycle
from .one_pass import OnePass

if TYPE_CHECKING:
    import optuna

CHECKPOINT = "amazon/chronos-2"
_FILES = ["*.json", "*.safetensors"]  # no pickled weights, which could run code
_BATCH_SIZES = {"cpu": 8, "cuda": 128}
_LONG_LOOKBACK, _FEW_ORIGINS_LOOKBACK = 512, 2048

disable_progress_bars()
transformers_logging.disable_progress_bar()  # type: ignore[no-untyped-call]


def located(checkpoint: str, revision: str | None = None) -> tuple[Path, str]:
    """A checkpoint's folder on this machine, and its revision: a hash of a folder's files, or the hub's commit."""
    folder = Path(checkpoint).expanduser()
    if folder.is_dir():
        if not (folder / "config.json").is_file():
            raise SettingError(f"the checkpoint folder {checkpoint} holds no config.json")
        files = sorted(path for pattern in _FILES for path in folder.glob(pattern))
        return folder, digest([(path.name, _content_hash(path)) for path in files])
    if folder.is_absolute() or checkpoint.startswith("."):
        raise SettingError(f"the checkpoint {checkpoint} is no folder")
    try:
        folder = Path(snapshot_download(checkpoint, revision=revision, allow_patterns=_FILES))
    except (OSError, ValueError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise ModelError(f"the checkpoint {checkpoint} is no folder, and the hub did not give it: {reason}") from error
    return folder, folder.name


def _content_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@lru_cache(maxsize=1)
def loaded(checkpoint: str, revision: str, device: str) -> Any:
    """The pipeline of exactly this revision, once for each worker."""
    folder, found = located(checkpoint, revision)
    if found != revision:
        raise ModelError(f"{checkpoint} is now at revision {found}, and this run needs {revision}")
    pipeline = BaseChronosPipeline.from_pretrained(str(folder), dtype=torch.float32, use_safetensors=True)
    if pipeline.forecast_type != ForecastType.QUANTILES:
        raise ModelError(f"{checkpoint} forecasts by sampling. Use a Chronos-2 or Chronos-Bolt checkpoint")
    pipeline.model.to(device)
    return pipeline


@dataclass
class ZeroShot(OnePass):
    """Shows the pipeline each origin's window of levels, less the origin's, and that of each covariate."""

    pipeline: Any
    task: Task
    lookback: int
    patterns: Patterns | None = None  # taken out of the windows, if the series has a season
    cycle: Cycle | None = None  # but not out of those whose rows keep step with this

    def distribution(self, history: Series, origins: Rows, levels: Floats) -> tuple[Floats, Floats]:
        raw = np.full(len(origins), self.patterns is None)
        if self.cycle:
            firsts = np.maximum(origins + 1 - self.lookback, 0)
            raw = self.cycle.is_kept(history, firsts, origins + max(self.task.horizons))
        own = np.empty((len(origins), len(self.task.horizons), len(self.pipeline.quantiles)))
        if raw.any():
            own[raw] = self._batched(history, origins[raw])
        if self.patterns and not raw.all():
            changes = self.patterns.changes(history, origins[~raw])
            own[~raw] = self._batched(self.patterns.removed(history), origins[~raw]) + changes[..., None]
        # Linear between normal scores, and so beyond its outermost levels too, where the pipeline would repeat them.
        curve = make_interp_spline(ndtri(self.pipeline.quantiles), own, k=1, axis=2)
        return curve(0.0), np.maximum.accumulate(curve(ndtri(levels)), axis=2)

    def _batched(self, history: Series, origins: Rows) -> Floats:
        """Origins × horizons × the checkpoint's levels."""
        levels = self.task.levels(history)
        own = np.empty((len(origins), len(self.task.horizons), len(self.pipeline.quantiles)))
        # Rounding depends on a batch's shape, by nearly all that the look-ahead check allows. So every batch has one
        # shape, and an origin always takes the same seat in it. Few origins go one by one, and need no padding.
        size = 1 if self.task.few_origins else _BATCH_SIZES[self.pipeline.model.device.type]
        for batch in _seated(origins % size):
            seats, rows = origins[batch] % size, np.full(size, origins[batch[0]])
            rows[seats] = origins[batch]
            length = min(self.lookback, rows[0] + 1) if size == 1 else self.lookback
            windows = rows[:, None] + np.arange(1 - length, 1)
            own[batch] = self._own_quantiles(_at(levels, windows), self._covariates(history, windows))[seats]
        return own

    def _covariates(self, history: Series, windows: Rows) -> list[dict[str, Any]]:
        """For each window, the covariates' past, and the coming values of those that are known in advance."""
        if not isinstance(self.pipeline, Chronos2Pipeline):
            return []
        columns, horizons = history.covariates, self.task.horizons
        ahead = [name for name in columns if all(f"{name}+{horizon}" in columns for horizon in horizons)]
        names = sorted(columns.keys() - {f"{name}+{horizon}" for name in ahead for horizon in horizons})
        # A step between two horizons was known at an earlier row, as the next horizon's value.
        sources = [(min(one for one in horizons if one >= step), step) for step in range(1, max(horizons) + 1)]
        coming = {
            name: np.column_stack([_at(columns[f"{name}+{one}"], windows[:, -1] + step - one) for one, step in sources])
            for name in ahead
        }
        return [
            {
                "past_covariates": {name: _at(columns[name], window) for name in names},
                "future_covariates": {name: values[seat] for name, values in coming.items()},
            }
            for seat, window in enumerate(windows if names else [])
        ]

    def _own_quantiles(self, windows: Floats, covariates: list[dict[str, Any]]) -> Floats:
        # Centred and scaled here, since float32 would round a small move of a large level away.
        centred = windows - windows[:, -1:]
        unit = np.nanmax(np.abs(centred), axis=1, keepdims=True)
        contexts = torch.from_numpy(centred / np.where(unit > 0, unit, 1)).float()
        inputs = [{"target": contexts[seat], **given} for seat, given in enumerate(covariates)] or list(contexts)
        answers = self.pipeline.predict(inputs, prediction_length=max(self.task.horizons))
        paths = torch.stack(list(answers)).view(len(windows), len(self.pipeline.quantiles), -1).double().numpy()
        return np.asarray(np.sort(paths[..., np.array(self.task.horizons) - 1].swapaxes(1, 2)) * unit[..., None])


def _at(column: Floats, rows: Rows) -> Floats:
    """NaN before the first row, which is the pipeline's mark for a row that was not observed."""
    return np.where(rows >= 0, column[np.maximum(rows, 0)], np.nan)


def _seated(seats: Rows) -> list[Rows]:
    """The positions in `seats`, in the fewest batches within which no seat is taken twice."""
    order = np.argsort(seats, kind="stable")
    turns = np.arange(len(seats)) - np.searchsorted(seats[order], seats[order])
    return np.split(order[np.argsort(turns)], np.cumsum(np.bincount(turns))[:-1])


class Chronos(Adapter):
    """Chronos, pretrained and not fitted here; its training data may hold the test period."""

    reads = ("close", "covariates")
    pretrained = True
    defaults: ClassVar[Params] = {"checkpoint": CHECKPOINT, "lookback": 64}

    def suggest(self, trial: "optuna.Trial", task: Task) -> Params:
        checkpoint = str(trial.suggest_categorical("checkpoint", [CHECKPOINT]))
        if task.walks:
            lookback = trial.suggest_categorical("lookback", [64, 128, 512])
        else:
            lookback = _FEW_ORIGINS_LOOKBACK if task.few_origins else max(_LONG_LOOKBACK, *task.long_lookbacks)
        # As a parameter, the revision is in the manifest and in the key of every cached forecast.
        return {"checkpoint": checkpoint, "revision": located(checkpoint)[1], "lookback": lookback}

    def fit(self, past: Series, task: Task, params: Params, seed: int) -> ZeroShot:
        pipeline = loaded(params["checkpoint"], params["revision"], task.device)
        lookback = min(count(params, "lookback"), pipeline.model_context_length)
        if not past.season:
            return ZeroShot(pipeline, task, lookback)
        cycle = None if task.walks else Cycle.of(past, Season.parse(past.season))
        return ZeroShot(pipeline, task, lookback, Patterns.fitted([past], task), cycle)
