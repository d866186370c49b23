"""Does DSTNet beat persistence and drift, and do its ablations matter beyond seed noise?"""

from typing import TYPE_CHECKING

import pandas as pd

from leaderboard.protocol.task import Budget
from leaderboard.suites.suite import BASELINES

from .lab import PUBLISHED_SIZES, Lab, Stored, Tables, require, stacked
from .pairing import ALL, as_penalty, over_seeds, pairs
from .showing import dot_plot, grid, interval, share, shown, signed, table, with_p

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MODEL, HOLD_OUT, YEARS, CONTROL = "dstnet", "dstnet", "world-indices", "planted-signal"
SIZES = {**PUBLISHED_SIZES, "patience": 16}  # checks, 50 steps apart: about ten passes over the training rows
# How much each raises the mean absolute error in the paper. The last is no ablation of theirs: it has their inputs.
ABLATIONS = {
    "dstnet-static": 0.0579,
    "dstnet-equal-gate": 0.0294,
    "dstnet-no-burn-in": 0.0092,
    "dstnet-joint": 0.0005,
    "dstnet-published": None,
}
BUDGET = Budget(trials=1, seeds=3, steps=2000, width=128)
MANY_SEEDS = Budget(trials=1, seeds=7, steps=2000, width=128)


def measure(lab: Lab) -> Tables:
    variants = [MODEL, *lab.first_in_smoke(list(ABLATIONS))]
    runs = {HOLD_OUT: lab.evaluate(HOLD_OUT, dict.fromkeys(variants, SIZES), MANY_SEEDS)}
    runs |= {suite: lab.evaluate(suite, {MODEL: SIZES}, BUDGET) for suite in (YEARS, CONTROL)}
    own = runs[HOLD_OUT]
    require(own, MODEL)
    scored = [name for name in variants[1:] if name not in own.failures]
    cells = ["model", "series", "horizon", "n", "skill", "mae", "mae_level", "direction", "forecast_spread"]
    return {
        "pairs": stacked({suite: pairs(run) for suite, run in runs.items()}, "run"),
        "cell-pairs": stacked(
            {suite: run.pairs("cell").query(f"model == '{MODEL}'") for suite, run in runs.items()}, "run"
        ),
        "cells": stacked({suite: run.cells()[cells] for suite, run in runs.items()}, "run"),
        "seeds": stacked({suite: run.seeds() for suite, run in runs.items()}, "run"),
        "seed-pairs": pd.DataFrame({"model": MODEL, "against": one, **over_seeds(own, MODEL, one)} for one in scored),
        "years": runs[YEARS].stability("year"),
    }


def blocks(stored: Stored) -> dict[str, str]:
    rows = _against_baselines(stored)
    boards = stored.rows("boards", model=MODEL)
    cells = stored.rows("cells", model=MODEL).groupby("run")["forecast_spread"].agg(["size", "mean"])
    boards = boards.join(cells, on="run")
    years = stored.rows("years", model=[MODEL, *BASELINES[1:]])
    return {
        "pairs": grid(rows, with_p(rows), {"run": "Suite", "horizon": "Days"}, "against", "Gain over {}"),
        "verdicts": table(
            {
                "Suite": boards["run"],
                "Verdict": boards["verdict"],
                "Skill": interval(boards, "skill"),
                "Seed sd": shown(boards["seed_sd"], share),
                "Cells": boards["size"],
                "Won": boards["cells_won"].astype(int),
                "Won by every seed": boards["cells_won_all_seeds"].astype(int),
                "Forecasts' spread": shown(boards["mean"], share),
            },
            names=2,
        ),
        "years": grid(years, interval(years, "skill"), {"year": "Year"}, "model", "Skill of {}"),
        "ablations": _ablations(stored),
    }


def draw(figure: "Figure", stored: Stored) -> None:
    """DSTNet's gain over each baseline, and each variant's skill under each seed"""
    *suites, variants = figure.subplots(1, 3)
    for axes, (suite, rows) in zip(suites, _against_baselines(stored).groupby("run", sort=False), strict=True):
        dot_plot(axes, rows, "gain", "horizon", "against")
        axes.set(title=suite, xlabel="gain of dstnet, %", ylabel="days ahead")
    seeds = stored.rows("seeds", run=HOLD_OUT, model=[*BASELINES, MODEL, *ABLATIONS])
    variants.plot(100 * seeds["skill"], seeds["model"], "o", markersize=4, alpha=0.5, color="black")
    variants.set(title=f"{HOLD_OUT}: a dot for each seed", xlabel="skill, %")
    variants.invert_yaxis()


def _against_baselines(stored: Stored) -> pd.DataFrame:
    return stored.rows("pairs", run=[HOLD_OUT, YEARS], model=MODEL, against=BASELINES)


def _ablations(stored: Stored) -> str:
    seeds = as_penalty(stored.tables["seed-pairs"]).set_index("against")
    dates = as_penalty(stored.rows("pairs", run=HOLD_OUT, model=MODEL, horizon=ALL)).set_index("against")
    names = seeds.index.to_series()
    return table(
        {
            "Variant": names,
            "Paper": shown(names.map(ABLATIONS).astype(float), signed),
            "More loss, tested over dates": with_p(dates.loc[names], "penalty"),
            "Tested over seeds": with_p(seeds, "penalty"),
            "Seeds in which it is worse": seeds["seeds_ahead"].astype(str) + " of " + seeds["seeds"].astype(str),
        }
    )
