"""How good each model's quantiles are."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd

from leaderboard.arrays import Floats
from leaderboard.protocol.adapter import QUANTILE_LEVELS
from leaderboard.protocol.prediction import QUANTILE_COLUMNS
from leaderboard.protocol.table import forecast_table
from leaderboard.scoring.cells import cell_table
from leaderboard.scoring.conformal import ConformalQuantiles
from leaderboard.scoring.metric_inputs import Observed, Quantiles, side_by_side
from leaderboard.scoring.metrics import figures_of
from leaderboard.scoring.panel import Panel
from leaderboard.scoring.pooled_errors import PooledErrors, PooledQuantiles
from leaderboard.scoring.standard_errors import LongRunVariance

INTERVALS = {80: (0.1, 0.9), 95: (0.025, 0.975)}
DECILES = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)


def quantile_scores(
    quantiles: Iterable[Floats], actual: Floats, observed: Observed | None = None
) -> tuple[dict[str, Floats], Floats]:
    """Scores for each cell, and origins × cells × intervals of whether each interval held the outcome.

    `observed` leads to the series' own units.
    """
    pinball, of_values, bounds = [], [], {}
    valued = observed if observed and observed.task.forecasts_change else None
    for level, values in zip(QUANTILE_LEVELS, quantiles, strict=True):
        pinball.append(_pinball(values, actual, level))
        if valued and level in DECILES:
            is_shift = valued.task.transform in ("identity", "returns")
            of_values.append(pinball[-1] if is_shift else _pinball(valued.values_after(values), valued.values, level))
        if any(level in pair for pair in INTERVALS.values()):
            bounds[level] = values
    intervals = {percent: (bounds[low], bounds[high]) for percent, (low, high) in INTERVALS.items()}
    loss = size = np.full(actual.shape[1], np.nan)
    if valued:
        loss, size = 2 * len(actual) * np.mean(of_values, axis=0), np.abs(valued.values).sum(axis=0)
    moves = observed.moves if observed else np.asarray(actual.any(axis=0))
    kept = Quantiles(
        actual, np.array(pinball), intervals, moves, loss, size, bool(observed and observed.task.few_origins)
    )
    return figures_of(kept, "quantiles"), np.stack([kept.inside[percent] * moves for percent in INTERVALS], axis=-1)


def _pinball(quantiles: Floats, actual: Floats, level: float) -> Floats:
    """The mean over seeds and origins."""
    misses = (actual - quantiles).reshape(-1, actual.shape[-1])
    with np.errstate(invalid="ignore"):
        return np.asarray(level * misses.mean(axis=0) - np.minimum(misses, 0, out=misses).mean(axis=0))


def uncertainty_tables(panel: Panel, validation: Panel | None) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The scores of each cell, and for each model the sampling interval of its coverage."""
    cells, held, moving = [], [], 0
    for observed, bands in _bands(panel, validation):
        scores, counts = [], []
        for model in panel.seeds:
            figures, inside = quantile_scores(bands(model), observed.actual, observed)
            scores.append(figures)
            counts.append(inside.reshape(len(inside), len(observed.parts), -1, len(INTERVALS)).sum(axis=2))
        cells.append(scores)
        held += list(np.concatenate(counts, axis=-1).transpose(1, 0, 2))
        moving += observed.moves.sum()
    matured = [part.series.times[part.origins + max(panel.task.horizons)] for part in panel.parts]
    long_run = LongRunVariance([part.issue_times for part in panel.parts], matured)
    terms = long_run.terms(held) / (moving or np.nan)
    coverage, margin = (
        figures.reshape(-1, len(INTERVALS)).T for figures in (terms.sum(axis=0), long_run.margin(terms))
    )
    own = [any(model in part.quantiles for part in panel.parts) for model in panel.seeds]
    models = pd.DataFrame({"model": list(panel.seeds), "own_quantiles": own})
    for percent, share, half in zip(INTERVALS, coverage, margin, strict=True):
        models[f"coverage_{percent}_low"] = np.maximum(share - half, 0)
        models[f"coverage_{percent}_high"] = np.minimum(share + half, 1)
    return cell_table(panel, cells), models


def quantile_table(panel: Panel, validation: Panel | None, model: str) -> pd.DataFrame:
    """A model's forecast table, with the quantiles on which it is scored."""
    answers = {}
    for observed, bands in _bands(panel, validation):
        columns = {"forecast": observed.forecast(model), **dict(zip(QUANTILE_COLUMNS, bands(model), strict=True))}
        apart = {label: np.split(values, len(observed.parts), axis=-1) for label, values in columns.items()}
        for place, part in enumerate(observed.parts):
            for index, seed in enumerate(panel.seeds[model]):
                answers[part.series.name, seed] = {label: values[place][index] for label, values in apart.items()}
    table = forecast_table([(part.series, part.origins) for part in panel.parts], panel.task, answers)
    table.insert(0, "model", model)
    return table.astype({"series": str})


def _bands(panel: Panel, validation: Panel | None) -> Iterator[tuple[Observed, Callable[[str], Iterator[Floats]]]]:
    """Some series at a time, and what gives a model's quantiles in them, level by level."""
    pooled = PooledErrors(panel, validation) if panel.task.few_origins else None
    for observed in Observed.batches(panel, validation):
        if pooled:
            yield observed, PooledQuantiles(observed, pooled).of
        else:
            own = [ConformalQuantiles(p, observed.validation.get(p.series.name), panel.task) for p in observed.parts]
            yield observed, partial(_joined, own)


def _joined(bands: Sequence[ConformalQuantiles], model: str) -> Iterator[Floats]:
    return map(side_by_side, zip(*(one.of(model) for one in bands), strict=True))
