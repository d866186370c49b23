"""Scores of part of a test. The part is chosen after the fact, so nothing here gives a verdict or a tie group."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from leaderboard.arrays import Times
from leaderboard.errors import InputError
from leaderboard.protocol.skill import skill
from leaderboard.scoring.cells import cell_table
from leaderboard.scoring.losses import Losses
from leaderboard.scoring.metric_inputs import Observed, Points
from leaderboard.scoring.metrics import computed_from, figures_of
from leaderboard.scoring.panel import Panel, SeriesPanel

PERIOD_METRICS = tuple(metric.name for metric in computed_from("pairs"))
Period = tuple[np.datetime64, np.datetime64]  # its first and last issue time


@dataclass(frozen=True)
class Subset:
    """One series, horizon or period, or any mix of them. None stands for all."""

    series: str | None = None
    horizon: int | None = None
    period: Period | None = None

    @property
    def whole(self) -> bool:
        return self == Subset()

    def holds(self, issued: Times) -> NDArray[np.bool_]:
        first, last = self.period or (issued.min(), issued.max())
        return np.asarray((first <= issued) & (issued <= last))

    def of(self, losses: Losses) -> Losses:
        if self.series is not None:
            losses = losses.in_series(self.series)
        if self.horizon is not None:
            losses = losses.at_horizon(self.horizon)
        if self.period:
            losses = losses.at_origins({part.name: self.holds(part.issued) for part in losses.parts})
        if not losses.parts:
            raise InputError(f"{self.series} has no test origin in this period.")
        return losses

    def cells_in(self, cells: pd.DataFrame) -> pd.DataFrame:
        """The rows of this series and horizon."""
        for label, wanted in [("series", self.series), ("horizon", self.horizon)]:
            cells = cells if wanted is None else cells[cells[label] == wanted]
        return cells


def periods(issued: Times) -> dict[str, Period]:
    """The halves of the test, and its calendar years."""
    dates = pd.Series(np.unique(issued))
    groups = {"first half": dates[: len(dates) // 2], "second half": dates[len(dates) // 2 :]}
    if (years := dates.dt.year).nunique() > 1:
        groups |= {str(year): group for year, group in dates.groupby(years)}
    return {label: (group.to_numpy()[0], group.to_numpy()[-1]) for label, group in groups.items() if len(group)}


def seed_losses(panel: Panel) -> tuple[pd.DataFrame, Losses]:
    """Each model and seed, and losses in which each of those rows stands as a model."""
    rows = [(model, seed, index) for model, seeds in panel.seeds.items() for index, seed in enumerate(seeds)]
    parts = tuple(
        replace(part, forecasts={f"{seed} {model}": part.forecasts[model][index, None] for model, seed, index in rows})
        for part in panel.parts
    )
    apart = Panel(panel.task, parts, dict.fromkeys(parts[0].forecasts, (0,)))
    return pd.DataFrame([row[:2] for row in rows], columns=["model", "seed"]), Losses.of(apart)


def cell_skills(losses: Losses) -> pd.DataFrame:
    """Each model's skill in each series and horizon."""
    cells = pd.MultiIndex.from_product(
        [losses.models, [part.name for part in losses.parts], losses.horizons], names=["model", "series", "horizon"]
    )
    return cells.to_frame(index=False).assign(
        skill=skill(losses.means[..., None], losses.zero_means[..., None]).ravel()
    )


def period_cells(panel: Panel, subset: Subset) -> pd.DataFrame:
    """The `PERIOD_METRICS` of each model, series and horizon, over the subset's origins."""
    parts = []
    for part in panel.parts:
        chosen = np.flatnonzero(subset.holds(part.issue_times))
        if subset.series in (None, part.series.name) and len(chosen):
            rows = slice(chosen[0], chosen[-1] + 1)
            forecasts = {model: forecast[:, rows] for model, forecast in part.forecasts.items()}
            parts.append(SeriesPanel(part.series, part.origins[rows], part.actual[rows], forecasts))
    within = replace(panel, parts=tuple(parts))
    figures = (
        [figures_of(Points(one.scored_forecast(model), one.scored, one), "pairs") for model in panel.seeds]
        for one in Observed.batches(within)
    )
    return cell_table(within, figures)
