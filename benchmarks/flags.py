"""How often honest and cheating submissions are flagged: `python -m leaderboard_benchmarks.flags`."""

import argparse
from collections.abc import Callable

import numpy as np
import pandas as pd

from leaderboard.arrays import Floats, Rows, derived_seed
from leaderboard.data.series import Series
from leaderboard.data.sources.synthetic import PLANTED_STRENGTH, simulate
from leaderboard.protocol.task import Task
from leaderboard.protocol.transform import outcomes
from leaderboard.scoring.flags import flags
from leaderboard.scoring.panel import Panel, SeriesPanel

HORIZONS, HISTORY, SPARE = (1, 3, 5, 10), 1000, 5
RIDGE_LAGS = 50
HONEST = ("last", "trend", "seasonal", "ridge", "noisy ridge")
CHEATS = ("outcomes", "shrunken outcomes", "noisy outcomes", "last, a row ahead", "outcomes, 3 rows ahead")


def epidemic(name: str, rows: int) -> Series:
    """The 7-day mean of counts that come in waves, with fewer reported at weekends."""
    random = np.random.default_rng(derived_seed(name))
    days = np.arange(rows + 6)
    waves = sum(np.sin(2 * np.pi * days / random.uniform(90, 400) + random.uniform(0, 7)) for _ in range(3))
    counts = random.poisson(np.exp(8 + waves + random.normal(0, 0.1, len(days))) * np.where(days % 7 < 2, 0.6, 1))
    return _daily(name, np.convolve(counts, np.ones(7) / 7, "valid"))


def seasonal(name: str, rows: int) -> Series:
    """A walk with a strong pattern of 24 rows."""
    random = np.random.default_rng(derived_seed(name))
    pattern = np.resize(random.normal(0, 0.1, 24), rows)
    return _daily(name, np.exp(pattern + random.normal(0, 0.01, rows).cumsum() + random.normal(0, 0.01, rows)))


KINDS: dict[str, Callable[[str, int], Series]] = {
    "random walk": lambda name, rows: simulate(name, rows).series,
    "planted signal": lambda name, rows: simulate(name, rows, PLANTED_STRENGTH).series,
    "epidemic": epidemic,
    "seasonal": seasonal,
}


def flagged(kind: str, origins: int, seed: int) -> dict[str, str]:
    """The flags on a board that holds only `zero` beside the entries, so that no rival can vouch for one."""
    series, task = KINDS[kind](f"{kind} {seed}", HISTORY + origins + max(HORIZONS) + SPARE), Task(HORIZONS)
    rows, random = np.arange(HISTORY, HISTORY + origins), np.random.default_rng(seed)
    levels, changes, ahead = task.levels(series), task.changes(series), np.array(HORIZONS)
    actual, ridge = outcomes(levels, rows, HORIZONS), _ridge(levels, changes, rows)
    noise = (actual - ridge).std(axis=0) * random.normal(size=actual.shape)
    honest = [
        changes[rows, None] * ahead,
        (levels[rows] - levels[rows - 7])[:, None] / 7 * ahead,
        outcomes(levels, rows - 24, HORIZONS),
        ridge,
        ridge + 0.3 * noise,
    ]
    cheats = [
        actual,
        0.05 * actual,
        (actual + ridge + noise) / 2,
        changes[rows + 1, None] * ahead,
        outcomes(levels, rows + 3, HORIZONS),
    ]
    forecasts = dict(zip(("zero", *HONEST, *CHEATS), [0 * actual, *honest, *cheats], strict=True))
    part = SeriesPanel(series, rows, actual, {name: values[None] for name, values in forecasts.items()})
    return flags(Panel(task, (part,), dict.fromkeys(forecasts, (0,)), (*HONEST, *CHEATS)))


def _ridge(levels: Floats, changes: Floats, rows: Rows) -> Floats:
    """Fitted anew in each quarter of the test."""
    forecasts = []
    for fold in np.array_split(rows, min(4, len(rows))):
        fitted = np.arange(RIDGE_LAGS, fold[0] - max(HORIZONS))
        past, now = (changes[at[:, None] - np.arange(RIDGE_LAGS)] for at in (fitted, fold))
        gram = past.T @ past + 10 * changes[fitted].var() * np.eye(RIDGE_LAGS)
        forecasts.append(now @ np.linalg.solve(gram, past.T @ outcomes(levels, fitted, HORIZONS)))
    return np.vstack(forecasts)


def _daily(name: str, values: Floats) -> Series:
    return Series.checked(name, np.datetime64("2010-01-01") + np.arange(len(values)), values)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--boards", type=int, default=100)
    boards, shares = parser.parse_args().boards, {}
    for kind in KINDS:
        for origins in (240, 1000):
            found = [flagged(kind, origins, seed) for seed in range(boards)]
            shares[kind, origins] = {name: np.mean([name in one for one in found]) for name in (*HONEST, *CHEATS)}
    print(pd.DataFrame(shares).to_string(float_format="{:.0%}".format))


if __name__ == "__main__":
    main()
