"""On US cases: the lookback, the gain at seven days, and how much `reproduction_rate` would have flattered it."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import pandas as pd

from leaderboard import Budget, Run

from . import lookbacks
from .lab import Lab, LineUp, Stored, Tables, stacked
from .lookbacks import WEEK
from .pairing import across, pairs_of
from .showing import dot_plot, interval, share, shown, table, with_p

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SUITE, LEAK = "epidemic", "reproduction_rate"
READERS = ("lightgbm", "renewal-gru")  # of covariates
MODELS = ("ridge", *READERS)
BUDGET = Budget(trials=12, seeds=3, steps=1000, width=64)
HONEST, BARE = "the suite's", "none"


def measure(lab: Lab) -> Tables:
    run = lab.evaluate(SUITE, {name: {} for name in MODELS}, BUDGET)
    own = list(run.manifest.suite.covariates)
    # A run's label, its covariates, and the run that is the same without the rate.
    variants = {
        "rate": (f"{HONEST} and the rate", [*own, LEAK], HONEST),
        "late-rate": (f"{HONEST} and the rate a week late", [*own, f"{LEAK}@7"], HONEST),
        "no-covariates": (BARE, [], None),
        "rate-alone": ("the rate alone", [LEAK], BARE),
    }
    readers: LineUp = {name: {} for name in lab.first_in_smoke(READERS)}
    runs, without = {HONEST: run}, {}
    for variant, (label, covariates, twin) in variants.items():
        runs[label], without[label] = lab.evaluate(SUITE, readers, BUDGET, variant, covariates=covariates), twin
    flattery = {name: _tests(name, runs, without) for name in readers}
    return lookbacks.measure(lab, run, MODELS) | {"flattery": stacked(flattery, "model")}


def blocks(stored: Stored) -> dict[str, str]:
    skills, gains = _flattery(stored)
    return lookbacks.blocks(stored, SUITE, MODELS) | {
        "flattery": table(
            {
                "Model": skills["model"],
                "Covariates": skills["covariates"],
                "MAPE": shown(skills["mape"], share),
                "Skill": interval(skills, "gain"),
                "Gain over the same without the rate": with_p(gains),
            },
            names=2,
        )
    }


def draw(figure: "Figure", stored: Stored) -> None:
    """Skill by lookback, and skill at seven days by covariates"""
    left, right = figure.subplots(1, 2)
    lookbacks.draw(left, stored)
    dot_plot(right, _flattery(stored)[0], "gain", "covariates", "model")
    right.set(title="covariates", xlabel="skill at seven days, %")


def _tests(model: str, runs: Mapping[str, Run], without: Mapping[str, str | None]) -> pd.DataFrame:
    """One model under each set of covariates, against `zero` and against the same set without the rate."""
    scored = {label: run for label, run in runs.items() if model not in run.failures}
    entries = {label: (run, model) for label, run in scored.items()} | {"zero": (runs[HONEST], "zero")}
    tests = pairs_of(across(entries)).rename(columns={"model": "covariates"})
    tests = tests[(tests["against"] == "zero") | (tests["against"] == tests["covariates"].map(without))]
    cells = stacked({label: run.cells() for label, run in scored.items()}, "covariates")
    errors = cells.loc[cells["model"] == model, ["covariates", "horizon", "mape"]]
    return tests.astype({"horizon": str}).merge(errors.astype({"horizon": str}), "left", ["covariates", "horizon"])


def _flattery(stored: Stored) -> tuple[pd.DataFrame, pd.DataFrame]:
    """At seven days: each set of covariates against `zero`, and row for row against its twin if it has one."""
    rows, keys = stored.rows("flattery", horizon=WEEK), ["model", "covariates"]
    skills = rows[rows["against"] == "zero"]
    return skills, skills[keys].join(rows[rows["against"] != "zero"].set_index(keys), on=keys)
