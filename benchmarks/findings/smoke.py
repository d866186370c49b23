"""A suite at a size that runs in seconds, and generated files that stand in for its data."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from leaderboard import Suite
from leaderboard.data.sources.synthetic import simulate
from leaderboard.protocol.task import Budget

BUDGET = Budget(trials=1, seeds=2, steps=2, width=16)
_SIZES = {"width": BUDGET.width, "batch_size": 8}
_DAYS, _MINUTES = 600, 2400
_COVARIATES = ("new_tests", "stringency_index", "people_fully_vaccinated", "total_boosters")


def shrunk(suite: Suite) -> Suite:
    """Two series at most, one fit each, or two on a sliding window, and narrow networks."""
    series, longest = suite.series[:2], max(suite.horizons)
    names = [spec.name for spec in series]
    sliding = {"window": 400, "refit_every": 100} if suite.split.window else {"refit_every": "never"}
    changes: dict[str, Any] = {
        "series": [spec.model_dump() for spec in series],
        "start": None,
        "end": None,
        "lookbacks": (8, 16),
        "split": {"validation_start": -30 - longest, "validation_folds": 1, "test_start": -150 - longest, **sliding},
        "held_out": suite.held_out[:1],
        "tradable": [name for name in suite.tradable if name in names],
        "calendars": {},
        "parameters": {
            model: {name: _SIZES.get(name, value) for name, value in params.items()}
            for model, params in suite.parameters.items()
        },
    }
    return Suite.model_validate(suite.model_dump() | changes)


def write_stand_ins(suite: Suite, folder: Path) -> None:
    """A file for each table of the suite, with the name and the columns of the real one."""
    folder.mkdir(parents=True, exist_ok=True)
    for spec in suite.series:
        kind = str(spec.source).partition(":")[0]
        if kind == "nyt":
            states = [*suite.held_out, "Erewhon", "Lilliput"]
            table = pd.concat(_cases(state)[["new_cases"]].assign(state=state) for state in states)
        elif kind == "owid":
            table = _cases(spec.name)
        elif kind == "binance":
            minutes = pd.date_range("2021-01-01", periods=_MINUTES, freq="min", name="timestamp")
            table = simulate(spec.name, _MINUTES).series.to_frame().set_axis(minutes)
        else:
            table = simulate(spec.name, _DAYS).series.to_frame()
        table.to_csv(folder / f"{spec.name}.csv")


def _cases(name: str) -> pd.DataFrame:
    """Waves of counts, covariates that say nothing, and a reproduction rate that knows the coming week."""
    days = pd.date_range("2020-03-01", periods=_DAYS, name="date")
    walk = pd.Series(np.log(simulate(name, _DAYS, strength=2).series.values), days)
    table = pd.DataFrame({label: simulate(label, _DAYS).series.values for label in _COVARIATES}, days)
    return table.assign(new_cases=(100 * np.exp(walk)).round(), reproduction_rate=np.exp(-walk.diff(-7)))
