"""The table with a row for each series, model and horizon."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from leaderboard.arrays import Floats
from leaderboard.scoring.panel import Panel


def cell_table(panel: Panel, batches: Iterable[Sequence[Mapping[str, Floats]]]) -> pd.DataFrame:
    """From the figures of each of `Observed.batches`, and in it of each model."""
    found, names = list(batches), [part.series.name for part in panel.parts]
    labels = {
        "model": np.array(list(panel.seeds), object)[:, None, None],
        "series": np.array(names, object)[:, None],
        "horizon": np.array(panel.task.horizons),
    }
    figures = {
        label: np.hstack([[own[label] for own in batch] for batch in found]).reshape(len(panel.seeds), len(names), -1)
        for label in found[0][0]
    }
    return pd.DataFrame({label: in_rows(panel, grid) for label, grid in (labels | figures).items()}, copy=False)


def in_rows(panel: Panel, grid: NDArray[Any]) -> NDArray[Any]:
    """A column of that table, from what broadcasts to models × series × horizons."""
    shape = len(panel.seeds), len(panel.parts), len(panel.task.horizons)
    return np.broadcast_to(grid, shape).transpose(1, 0, 2).flatten()
