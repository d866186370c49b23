"""How good each model's quantiles are."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from leaderboard.arrays import Floats
from leaderboard.protocol.adapter import QUANTILE_LEVELS
from leaderboard.protocol.prediction import QUANTILE_COLUMNS
from leaderboard.protocol.table import table_rows
from leaderboard.scoring.conformal import ConformalQuantiles
from leaderboard.scoring.metric_inputs import Quantiles
from leaderboard.scoring.metrics import figures_of
from leaderboard.scoring.panel import Panel, SeriesPanel
from leaderboard.scoring.standard_errors import LongRunVariance

INTERVALS = {80: (0.1, 0.9), 95: (0.025, 0.975)}


def quantile_scores(quantiles: Iterable[Floats], actual: Floats) -> tuple[dict[str, Floats], Floats]:
    """Scores for each horizon, and origins × intervals of how many horizons' outcomes each interval held."""
    pinball, bounds = [], {}
    for level, values in zip(QUANTILE_LEVELS, quantiles, strict=True):
        misses = actual - values
        pinball.append(np.maximum(level * misses, (level - 1) * misses).mean(axis=0).mean(axis=0))
        if any(level in pair for pair in INTERVALS.values()):
            bounds[level] = values
    intervals = {percent: (bounds[low], bounds[high]) for percent, (low, high) in INTERVALS.items()}
    kept = Quantiles(actual, np.array(pinball), intervals)
    held = [kept.inside(percent)[:, actual.any(axis=0)].sum(axis=1) for percent in INTERVALS]
    return figures_of(kept, "quantiles"), np.column_stack(held)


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
