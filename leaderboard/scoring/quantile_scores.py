"""How good each model's quantiles are."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
from scoringrules import quantile_score

from leaderboard.arrays import Floats
from leaderboard.protocol.adapter import QUANTILE_LEVELS
from leaderboard.protocol.prediction import QUANTILE_COLUMNS
from leaderboard.protocol.table import table_rows
from leaderboard.scoring.conformal import ConformalQuantiles
from leaderboard.scoring.panel import Panel, SeriesPanel
from leaderboard.scoring.standard_errors import LongRunVariance

INTERVALS = {80: (0.1, 0.9), 95: (0.025, 0.975)}
# Each level stands for the probabilities that are nearer to it than to any other.
_WEIGHTS = np.diff([0, *np.convolve(QUANTILE_LEVELS, [0.5, 0.5], "valid"), 1])


def quantile_scores(quantiles: Iterable[Floats], actual: Floats) -> tuple[dict[str, Floats], Floats]:
    """Scores for each horizon, and origins × intervals of how many horizons' outcomes each interval held."""
    # Any interval holds a series that never moves, so such a horizon has no coverage.
    pinball, bounds, moves = [], {}, actual.any(axis=0)
    for level, values in zip(QUANTILE_LEVELS, quantiles, strict=True):
        pinball.append(quantile_score(actual, values, level, backend="numpy").mean(axis=0).mean(axis=0))
        if any(level in pair for pair in INTERVALS.values()):
            bounds[level] = values
    scores, held = {"pinball": np.mean(pinball, axis=0), "crps": 2 * _WEIGHTS @ pinball}, []
    for percent, (low, high) in INTERVALS.items():
        inside = ((bounds[low] <= actual) & (actual <= bounds[high])).mean(axis=0)
        scores[f"coverage_{percent}"] = np.where(moves, inside.mean(axis=0), np.nan)
        scores[f"width_{percent}"] = (bounds[high] - bounds[low]).mean(axis=0).mean(axis=0)
        held.append(inside[:, moves].sum(axis=1))
    return scores, np.column_stack(held)


def uncertainty_tables(panel: Panel, validation: Panel | None) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The scores of each cell, and for each model the sampling interval of its coverage."""
    cells, held = [], []
    for part, bands in _bands(panel, validation):
        by_model = {model: quantile_scores(bands.of(model), part.actual) for model in panel.seeds}
        labels = {"series": part.series.name, "horizon": panel.task.horizons}
        cells += [pd.DataFrame({"model": model, **labels, **scores}) for model, (scores, _) in by_model.items()]
        held.append(np.hstack([shares for _, shares in by_model.values()]))
    matured = [part.series.times[part.origins + max(panel.task.horizons)] for part in panel.parts]
    long_run = LongRunVariance([part.issue_times for part in panel.parts], matured)
    terms = long_run.terms(held) / (sum(part.actual.any(axis=0).sum() for part in panel.parts) or np.nan)
    coverage, margin = (
        figures.reshape(-1, len(INTERVALS)).T for figures in (terms.sum(axis=0), long_run.margin(terms))
    )
    own = [any(model in part.quantiles for part in panel.parts) for model in panel.seeds]
    models = pd.DataFrame({"model": list(panel.seeds), "own_quantiles": own})
    for percent, share, half in zip(INTERVALS, coverage, margin, strict=True):
        models[f"coverage_{percent}_low"] = np.maximum(share - half, 0)
        models[f"coverage_{percent}_high"] = np.minimum(share + half, 1)
    return pd.concat(cells, ignore_index=True), models


def quantile_table(panel: Panel, validation: Panel | None, model: str) -> pd.DataFrame:
    """A model's forecast table, with the quantiles on which it is scored."""
    frames = []
    for part, bands in _bands(panel, validation):
        columns = {"forecast": part.forecasts[model], **dict(zip(QUANTILE_COLUMNS, bands.of(model), strict=True))}
        for index, seed in enumerate(panel.seeds[model]):
            answers = {label: values[index] for label, values in columns.items()}
            frames.append(table_rows(part.series, part.origins, panel.task, seed, answers))
    table = pd.concat(frames, ignore_index=True)
    table.insert(0, "model", model)
    return table


def _bands(panel: Panel, validation: Panel | None) -> Iterator[tuple[SeriesPanel, ConformalQuantiles]]:
    earlier = {part.series.name: part for part in validation.parts} if validation else {}
    return ((part, ConformalQuantiles(part, earlier.get(part.series.name), panel.task)) for part in panel.parts)
