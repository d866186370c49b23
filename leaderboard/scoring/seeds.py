"""How much of a model's showing is the luck of its seed."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from leaderboard.arrays import Floats
from leaderboard.protocol.skill import panel_skill
from leaderboard.scoring.losses import Losses
from leaderboard.scoring.panel import Panel


def seed_tables(panel: Panel, losses: Losses, baselines: Sequence[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """One row for each model and seed, and one for each model. A cell is won by beating every baseline in it."""
    naive = np.isin(losses.models, baselines)
    to_beat = losses.means[naive].min(axis=0, initial=np.inf).clip(max=losses.zero_means) * losses.counts * (1 - 1e-9)
    rows, models = [], []
    for model, seeds in panel.seeds.items():
        means = _cell_losses(panel, model)
        skills, won = panel_skill(means, losses.zero_means, losses.counts, losses.scales), means < to_beat
        rows.append(pd.DataFrame({"model": model, "seed": seeds, "skill": skills, "cells_won": won.sum(axis=(1, 2))}))
        models.append(
            {
                "model": model,
                "seed_sd": skills.std(ddof=1) if len(seeds) > 1 else np.nan,
                "seed_min": skills.min(),
                "seed_max": skills.max(),
                "cells_won": int((means.mean(axis=0) < to_beat).sum()),
                "cells_won_all_seeds": int(won.all(axis=0).sum()),
            }
        )
    table = pd.concat(rows, ignore_index=True)
    # A model that did not run under some seed stands there with its skill on the board.
    grid = table.pivot(index="seed", columns="model", values="skill")
    ranks = grid.fillna(dict(zip(losses.models, losses.skill, strict=True))).rank(axis=1, ascending=False, method="min")
    table["rank"] = pd.array([ranks.at[row.seed, row.model] for row in table.itertuples()], dtype="Int64")
    return table, pd.DataFrame(models)


def seed_errors(seeds: pd.DataFrame) -> dict[str, float]:
    """From the table of models and seeds: the standard error of each model's mean loss, as a share of it."""
    ratios = (1 - seeds["skill"]).groupby(seeds["model"])
    return dict((ratios.sem() / ratios.mean()).fillna(0))


def _cell_losses(panel: Panel, model: str) -> Floats:
    """Seeds × series × horizons."""
    return panel.series_means(panel.task.losses(panel.stacked(model), panel.actual))
