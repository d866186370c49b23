"""Where and when a model's skill arises."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from leaderboard.arrays import Floats, Rows
from leaderboard.protocol.skill import PERFECT
from leaderboard.protocol.task import Task
from leaderboard.scoring.conformal import volatility
from leaderboard.scoring.losses import Losses
from leaderboard.scoring.panel import Panel, SeriesPanel

REGIMES = ("calm", "normal", "turbulent")
PERIODS = 10


def stability_table(panel: Panel, losses: Losses, by: str, held_out: Sequence[str] = ()) -> pd.DataFrame:
    """Each model's skill, with its interval, in each `series`, `horizon`, `year` or `regime`, or by `held-out`."""
    frames = [
        pd.DataFrame({"model": losses.models, by: label, "n": sum(len(p.issued) for p in group.parts)} | group.skills())
        for label, group in _groups(panel, losses, by, held_out)
    ]
    return pd.concat(frames, ignore_index=True)


def regimes(part: SeriesPanel, task: Task) -> Rows:
    """The third of the volatilities up to the first origin in which each origin's volatility lies."""
    scale = volatility(part.series, task)
    return np.searchsorted(np.quantile(scale[1 : part.origins[0] + 1], [1 / 3, 2 / 3]), scale[part.origins])


def leads(losses: Losses, against: str) -> Floats:
    """Dates × models: the loss saved on each date, as a share of the whole loss of `against`, averaged over cells."""
    index = losses.models.index(against)
    if losses.few_origins:
        weights = losses.slopes[0][index]
    else:
        whole = np.maximum(losses.means[index], PERFECT * losses.zero_means)
        weights = losses.counts / np.where(losses.counts, whole, 1) / (losses.cells or np.nan)
    parts = ((losses.parts[place], weights[place]) for place in losses.counted)
    return losses.long_run.terms([((part.values[index] - part.values) @ own).T for part, own in parts])


def lead_table(losses: Losses, against: str) -> pd.DataFrame:
    """The cumulative loss difference: one row for each model and date."""
    dates, running = losses.long_run.dates, leads(losses, against).cumsum(axis=0)
    columns = {"model": np.repeat(losses.models, len(dates)), "against": against}
    return pd.DataFrame(columns | {"time": np.tile(dates, len(losses.models)), "lead": running.T.ravel()})


def best_periods(losses: Losses, against: str) -> pd.DataFrame:
    """For each model ahead of `against`: the tenth of the test that gave most, and its share of the whole lead."""
    long_run, saved = losses.long_run, leads(losses, against)
    period = (PERIODS * (long_run.elapsed[:-1] + long_run.shares / 2)).astype(int)
    sums = pd.DataFrame(saved).groupby(period).sum()
    total = sums.sum().where(lambda lead: (lead > 1e-9) & (not losses.few_origins))
    spans = (
        pd.Series(long_run.dates)
        .groupby(period)
        .agg(["first", "last"])
        .loc[sums.fillna(0).idxmax()]
        .reset_index(drop=True)
    )
    return pd.DataFrame(
        {
            "model": losses.models,
            "lead_share": sums.max() / total,
            "lead_from": spans["first"].where(total.notna()),
            "lead_to": spans["last"].where(total.notna()),
        }
    )


def _groups(panel: Panel, losses: Losses, by: str, held_out: Sequence[str]) -> Iterator[tuple[str | int, Losses]]:
    if by == "series":
        yield from ((part.name, replace(losses, parts=(part,))) for part in losses.parts)
    elif by == "held-out":
        for label, wanted in [("yes", True), ("no", False)]:
            if parts := tuple(part for part in losses.parts if (part.name in held_out) == wanted):
                yield label, replace(losses, parts=parts)
    elif by == "horizon":
        yield from ((horizon, losses.at_horizon(horizon)) for horizon in losses.horizons)
    else:
        keys = {
            part.series.name: pd.DatetimeIndex(part.issue_times).year.to_numpy()
            if by == "year"
            else regimes(part, panel.task)
            for part in panel.parts
        }
        for key in np.unique(np.concatenate(list(keys.values()))).tolist():
            yield key if by == "year" else REGIMES[key], losses.at_origins({n: v == key for n, v in keys.items()})
