"""Sentences about figures that are right but easy to misread."""

from collections.abc import Collection, Iterator, Mapping
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from leaderboard.arrays import format_time
from leaderboard.scoring.losses import Losses
from leaderboard.words import named_horizons, some

NEARLY_CONSTANT = 0.01  # of the outcomes' standard deviation
NEARLY_ALWAYS = 0.95


class ScoreWarning(NamedTuple):
    """A `detail` does not bear on the answer. A `caution` follows each claim about its `model`, or about any."""

    text: str
    kind: Literal["detail", "note", "caution"] = "note"
    model: str | None = None


def model_warnings(
    models: pd.DataFrame, cells: pd.DataFrame, submitted: Collection[str] = ()
) -> Iterator[ScoreWarning]:
    """Each warning that these scores call for."""
    rivals = models[models["verdict"] != "baseline"].sort_values("skill", ascending=False, kind="stable")
    by_model = cells.assign(one_sign=cells[["forecast_up", "forecast_down"]].max(axis=1)).groupby("model")
    # The interval of skill takes the seeds as given, so it can exclude 0 on the strength of one.
    split = (rivals["seed_min"] < 0) & (rivals["seed_max"] > 0) & (rivals["skill_low"] * rivals["skill_high"] > 0)
    for text, applies in {
        "Forecasts are nearly constant": rivals["model"].map(by_model["forecast_spread"].max()) < NEARLY_CONSTANT,
        "Forecasts are nearly always of one sign": rivals["model"].map(by_model["one_sign"].mean()) >= NEARLY_ALWAYS,
        "Some seeds are ahead of zero and some behind, whatever the interval": split,
    }.items():
        if names := ", ".join(rivals["model"][applies]):
            yield ScoreWarning(f"{text}: {names}.", "note" if rivals["signal"][applies].any() else "detail")
    best = rivals["model"][~rivals["model"].isin(submitted)][:1]
    leaders = rivals[rivals["model"].isin(best) | (rivals["verdict"] == "better")]
    for row in leaders[(leaders["lead_share"] > 0.5) & leaders["skill_low"].notna()].itertuples():
        first, last = (format_time(time.to_datetime64()) for time in (row.lead_from, row.lead_to))
        text = f"{'All' if row.lead_share >= 1 else 'Most'} of the lead of {row.model} comes from {first} to {last}."
        yield ScoreWarning(text, "caution" if row.verdict == "better" else "detail", row.model)


def odd_series(losses: Losses, baseline_by_series: Mapping[str, str], best: str) -> Iterator[ScoreWarning]:
    """A sentence for each kind of series that does not count as the others do."""
    still, names = losses.zero_means == 0, np.array([part.name for part in losses.parts])
    reasons = [(still, "zero has no loss there"), (~losses.counts & ~still, "the series froze for much of the test")]
    if losses.scales is not None:
        unscaled = np.broadcast_to(losses.scales[:, None] == 0, still.shape)
        reasons = [(unscaled, "the rows before the test only repeat themselves, and so give no scale")]
    for cells, reason in reasons:
        places = [
            name if row.all() else f"{name} at {named_horizons(np.array(losses.horizons)[row].tolist())}"
            for name, row in zip(names.tolist(), cells, strict=True)
            if row.any()
        ]
        if places:
            yield ScoreWarning(f"Left out of skill and the verdict, because {reason}: {some(places)}.", "caution")
    if (outliers := losses.outliers).any():
        models = np.array(losses.models)
        places = [
            f"{name} ({some(models[row].tolist(), 3)})"
            for name, row in zip(names.tolist(), outliers.T, strict=True)
            if row.any()
        ]
        yield ScoreWarning(
            f"Far from the other series, and so given a limited say: {some(places, 4)}. See --view cells."
        )
    if len(set(baseline_by_series.values())) > 1:
        others = [f"{name} ({own})" for name, own in baseline_by_series.items() if own != best]
        yield ScoreWarning(
            f"A winner must also beat each series' own best baseline, which is not {best} for {some(others, 4)}."
        )
