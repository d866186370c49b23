"""WaVeFuse as its paper frames it: from the bars that a denoiser gives, forecast the next close as a level.

Some of these forecasts read later rows or learn a denoised target, so none is made by the engine, stored in a run
folder or ranked.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, Literal

import numpy as np
import pandas as pd

from leaderboard import Params, Run, Series, Task
from leaderboard.arrays import Floats, derived_seed
from leaderboard.engine.workers.pool import Pool
from leaderboard.engine.workers.scheduler import MAX_STACK
from leaderboard.features.denoise import denoise_endpoint, denoise_offline, fit_thresholds
from leaderboard.features.wavelet_inputs import Denoiser
from leaderboard.protocol.fold import Fold

Target = Literal["raw", "denoised"]
INPUTS: tuple[Denoiser, ...] = ("offline", "endpoint", "none")
TARGETS: dict[Target, Denoiser] = {"denoised": "offline", "raw": "none"}
Fit = tuple[Series, Fold, int]  # and its seed


def log_closes(series: Series, denoiser: Denoiser, training: int) -> Floats:
    """The log closes as a denoiser gives them, with its threshold from the first `training` rows."""
    logs = np.log(series.values)[:, None]
    if denoiser != "none":
        logs = (denoise_endpoint if denoiser == "endpoint" else denoise_offline)(logs, fit_thresholds(logs[:training]))
    return logs[:, 0]


@dataclass(frozen=True)
class LevelTask(Task):
    """The label is the target's next close less the latest close among the inputs, so their sum is a level."""

    inputs: Denoiser = "none"
    learns: Target = "raw"

    def labels(self, series: Series) -> Floats:
        seen, wanted = (log_closes(series, one, len(series)) for one in (self.inputs, TARGETS[self.learns]))
        return (wanted[1:] - seen[:-1])[:, None]


def crossed(run: Run, model: str, jobs: int | None) -> pd.DataFrame:
    """Every input with every target, on the folds and with the parameters and seeds that a model of a run had.

    Each row is one forecast, as a level, with the gate's weight and each target's close then and on the next row.
    """
    record = run.manifest.models[model]
    fits = [
        (run.series[one.name], Fold(*rows), seed)
        for one in run.manifest.series
        for rows in one.folds["test"]
        for seed in record.seeds
    ]
    stacks = len(fits) if record.device == "cpu" else -(-len(fits) // MAX_STACK)
    settings: dict[str, Any] = vars(run.manifest.task) | {"device": record.device}
    with Pool(jobs) as pool:
        work = [
            pool.submit("torch", _forecasts, LevelTask(**settings, inputs=inputs, learns=target), record.params, stack)
            for inputs, target in product(INPUTS, TARGETS)
            for stack in (fits[first::stacks] for first in range(stacks))
        ]
        return pd.concat([one.result() for one in work], ignore_index=True)


def _forecasts(task: LevelTask, params: Params, fits: Sequence[Fit]) -> pd.DataFrame:
    from leaderboard_adapters.neural.wavefuse import NoDenoise, Offline, WaVeFuse

    adapter = {"offline": Offline, "endpoint": WaVeFuse, "none": NoDenoise}[task.inputs]
    pasts = [series.cut(fold.fit_start, fold.fit_stop) for series, fold, _ in fits]
    seeds = [derived_seed(seed, series.name, series.when(fold.start)) for series, fold, seed in fits]
    frames = []
    for (series, fold, seed), network in zip(fits, adapter().fit_many(pasts, task, params, seeds), strict=True):
        # To the series' last row: the offline denoiser takes one transform over the whole test, as in the paper.
        rows, origins = series.view(fold.fit_start, len(series)), fold.origins - fold.fit_start
        logs = {one: log_closes(rows, one, fold.fit_stop - fold.fit_start) for one in INPUTS}
        columns = {"inputs": task.inputs, "target": task.learns, "series": series.name, "seed": seed}
        columns |= {
            "fold": fold.start,
            "origin": fold.origins,
            "forecast": np.exp(logs[task.inputs][origins] + network.predict(rows, origins)[:, 0]),
            "gate": network.details(rows, origins)["gate"][:, 0],
        }
        for target, denoiser in TARGETS.items():
            closes = np.exp(logs[denoiser])
            columns |= {f"{target}_now": closes[origins], f"{target}_next": closes[origins + 1]}
        frames.append(pd.DataFrame(columns))
    return pd.concat(frames, ignore_index=True)
