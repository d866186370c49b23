"""Scores of the forecasts of `crossing`, in the paper's own measures. A figure is the mean over seeds."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from leaderboard import Series
from leaderboard.arrays import Floats
from leaderboard.scoring.comparisons import pair_table
from leaderboard.scoring.losses import Losses, SeriesLosses
from leaderboard.scoring.standard_errors import LongRunVariance

from .crossing import TARGETS
from .pairing import ALL, mean_over_dates

CELL = ["inputs", "target"]
VOLATILITY_ROWS = 20  # the paper's
FIFTHS = 5
_FIT = ["series", "seed", "fold"]


def cell_name(inputs: str, target: str, scored_on: str) -> str:
    return f"{inputs}/{target}/{scored_on}"


def persistence_name(scored_on: str) -> str:
    return f"persistence/{scored_on}"


def accuracy(forecasts: pd.DataFrame, series: Mapping[str, Series]) -> pd.DataFrame:
    """Each cell against both targets' closes, in each series and in `all`."""
    rows = []
    for (inputs, target, scored_on), scored in _scored(forecasts):
        for name, part in [*scored.groupby("series", sort=False), (ALL, scored)]:
            figures = part.groupby("series")[["error", "persistence", "squared"]].mean()
            variance = part.groupby("series")["next"].var(ddof=0)
            hits = _by_origin(part, "hit")
            rows.append(
                {"inputs": inputs, "target": target, "scored_on": scored_on, "series": name}
                | {"mae_level": figures["error"].mean(), "mae_level_persistence": figures["persistence"].mean()}
                | {"r2_level": (1 - figures["squared"] / variance).mean()}
                | mean_over_dates("direction", _long_run(hits, series, 1), [one.to_numpy() for one in hits.values()])
            )
    return pd.DataFrame(rows)


def level_pairs(forecasts: pd.DataFrame, series: Mapping[str, Series]) -> pd.DataFrame:
    """Paired tests of the absolute error of the level, among all cells and each target's persistence."""
    errors = {}
    for (inputs, target, scored_on), scored in _scored(forecasts):
        errors[cell_name(inputs, target, scored_on)] = _by_origin(scored, "error")
        if inputs == "none":
            errors[persistence_name(scored_on)] = _by_origin(scored, "persistence")
    parts = []
    for name, zero in errors[persistence_name("raw")].items():
        times, origins = series[name].times, zero.index.to_numpy()
        values = np.stack([one[name].to_numpy() for one in errors.values()])[..., None]
        parts.append(
            SeriesLosses(name, times[origins], times[origins + 1, None], zero.to_numpy()[:, None], values, np.zeros(1))
        )
    return pair_table(Losses(tuple(errors), (1,), tuple(parts)), ALL)


def gates(forecasts: pd.DataFrame, series: Mapping[str, Series]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each cell's rank correlation of gate and volatility, and its mean gate in each fifth of the origins.

    Every refit has a gate of its own, so `within` takes each fit's mean from both first, and `fits_rising`
    counts the fits in which the two move together.
    """
    forecasts = forecasts.assign(volatility=np.nan)
    for name, one in series.items():
        own = forecasts["series"] == name
        recent = pd.Series(np.log(one.values)).diff().rolling(VOLATILITY_ROWS).std().to_numpy()
        forecasts.loc[own, "volatility"] = recent[forecasts.loc[own, "origin"]]
    both = ["gate", "volatility"]
    rows, fifths = [], []
    for (inputs, target), cell in forecasts.groupby(CELL, sort=False):
        within = cell[both] - cell.groupby(_FIT)[both].transform("mean")
        row = {"inputs": inputs, "target": target, "gate": cell["gate"].mean(), "gate_sd": within["gate"].std()}
        moves = (within["gate"] * within["volatility"]).groupby([cell[key] for key in _FIT]).sum()
        row |= {"fits": len(moves), "fits_rising": int((moves > 0).sum())}
        for label, figures in {"correlation": cell[both], "within": within}.items():
            ranks = figures.groupby([cell["series"], cell["seed"]]).transform(_standard_ranks)
            products = _by_origin(cell.assign(product=ranks["gate"] * ranks["volatility"]), "product")
            # Origins that share most of their volatility's rows are not separate evidence.
            long_run = _long_run(products, series, VOLATILITY_ROWS)
            row |= mean_over_dates(label, long_run, [one.to_numpy() for one in products.values()])
        rows.append(row)
        fifth = np.ceil(FIFTHS * cell.groupby("series")["volatility"].rank(pct=True)).astype(int).rename("fifth")
        fifths.append(cell.groupby([*CELL, fifth])["gate"].mean().reset_index())
    return pd.DataFrame(rows), pd.concat(fifths, ignore_index=True)


def _scored(forecasts: pd.DataFrame) -> Iterator[tuple[tuple[Any, ...], pd.DataFrame]]:
    for keys, cell in forecasts.groupby(CELL, sort=False):
        for scored_on in TARGETS:
            now, then = cell[f"{scored_on}_now"], cell[f"{scored_on}_next"]
            error = cell["forecast"] - then
            hit = (1 + np.sign(cell["forecast"] - now) * np.sign(then - now)) / 2  # no move counts half
            figures = {"error": error.abs(), "squared": error**2, "persistence": (then - now).abs(), "hit": hit}
            yield (*keys, scored_on), cell.assign(next=then, **figures)


def _by_origin(rows: pd.DataFrame, label: str) -> dict[str, pd.Series]:
    return {name: part.groupby("origin")[label].mean() for name, part in rows.groupby("series")}


def _long_run(figures: Mapping[str, pd.Series], series: Mapping[str, Series], overlap: int) -> LongRunVariance:
    spans = [(series[name].times, one.index.to_numpy()) for name, one in figures.items()]
    return LongRunVariance(
        [times[origins] for times, origins in spans],
        [times.take(origins + overlap, mode="clip") for times, origins in spans],
    )


def _standard_ranks(values: pd.Series) -> Floats:
    """With mean 0 and variance 1; all 0 for a constant."""
    centred = (values.rank() - (len(values) + 1) / 2).to_numpy()
    return np.asarray(centred / (centred.std() or 1))
