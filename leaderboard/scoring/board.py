"""Scores of every model in a panel."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from leaderboard.protocol.target import skill
from leaderboard.scoring.metrics import cell_metrics
from leaderboard.scoring.panel import Panel

HIGHER_IS_BETTER = {
    "skill": True,
    "mae": False,
    "rmse": False,
    "direction": True,
    "correlation": True,
    "seed_sd": False,
    "time_s": False,
}


@dataclass(frozen=True)
class Scores:
    """One row for each model, and one for each model, series and horizon."""

    models: pd.DataFrame
    cells: pd.DataFrame


def score(panel: Panel) -> Scores:
    """Skill, its spread over seeds, and the mean of each metric over the cells."""
    task = panel.task
    zero = np.concatenate([task.losses(part.actual).mean(axis=0) for part in panel.parts])
    models, cells = [], []
    for model, seeds in panel.seeds.items():
        loss = np.hstack([task.losses(part.forecasts[model] - part.actual).mean(axis=1) for part in panel.parts])
        frame = pd.concat(
            pd.DataFrame(
                {"model": model, "series": part.series.name, "horizon": task.horizons, "n": len(part.origins)}
                | cell_metrics(part, model, task)
            )
            for part in panel.parts
        ).assign(skill=skill(loss.mean(axis=0)[:, None], zero[:, None]))
        cells.append(frame)
        models.append(
            {
                "model": model,
                "skill": float(skill(loss.mean(axis=0), zero)),
                "seed_sd": skill(loss, zero).std(ddof=1) if len(seeds) > 1 else np.nan,
                **frame[["mae", "rmse", "direction", "correlation"]].mean(),
            }
        )
    return Scores(pd.DataFrame(models), pd.concat(cells, ignore_index=True))
