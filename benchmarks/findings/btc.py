"""Do wavelet TCNs beat the raw TCN, ridge and zero on BTC minutes when they are trained well?"""

from typing import TYPE_CHECKING

import pandas as pd

from leaderboard.protocol.task import Budget
from leaderboard.trading.ledger import BASIS_POINT

from .lab import Lab, Stored, Tables, stacked
from .showing import dot_plot, grid, share, shown, table, with_p

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SUITES = ("btc-minute-30", "btc-minute-60", "btc-minute-128")
RAW, WAVELETS = "tcn-raw", ("tcn-wavelet", "tcn-dual")
RIVALS = ("zero", "ridge", RAW)
TRAINING = {
    "width": {"choices": [16, 32, 64]},
    "learning_rate": {"low": 1e-4, "high": 1e-2, "log": True},
    "batch_size": 256,
    "patience": 10,
}
BUDGET = Budget(trials=6, seeds=3, steps=2000, width=64)  # 20 passes over the training windows
# The longer paths have nearly the same windows, so they get a lighter study.
LIGHT_TRAINING = TRAINING | {"width": {"choices": [16, 32]}, "batch_size": 128}
LIGHT_BUDGET = Budget(trials=2, seeds=3, steps=1200, width=32)  # 6 passes


def measure(lab: Lab) -> Tables:
    runs = {}
    for suite in lab.first_in_smoke(SUITES):
        training, budget = (TRAINING, BUDGET) if suite == SUITES[0] else (LIGHT_TRAINING, LIGHT_BUDGET)
        runs[suite] = lab.evaluate(suite, {"ridge": {}, **dict.fromkeys([RAW, *WAVELETS], training)}, budget)
    spreads = {
        suite: run.cells().groupby("model", as_index=False)["forecast_spread"].mean() for suite, run in runs.items()
    }
    return {
        "pairs": stacked({suite: run.pairs() for suite, run in runs.items()}, "run"),
        "seeds": stacked({suite: run.seeds() for suite, run in runs.items()}, "run"),
        "spreads": stacked(spreads, "run"),
    }


def blocks(stored: Stored) -> dict[str, str]:
    rows = _pairs(stored)
    boards = stored.rows("boards", model=[*RIVALS, *WAVELETS], status="ok")
    boards = boards.merge(stored.tables["spreads"], on=["run", "model"])
    return {
        "pairs": grid(rows, with_p(rows, form=_fine), {"run": "Suite", "model": "Model"}, "against", "Gain over {}"),
        "boards": table(
            {
                "Suite": boards["run"],
                "Model": boards["model"],
                "Verdict": boards["verdict"],
                "MAE, bp": shown(boards["mae"] / BASIS_POINT, "{:.3f}".format),
                "Skill": shown(boards["skill"], _fine),
                "Seed sd": shown(boards["seed_sd"], "{:.3%}".format),
                "Direction": shown(boards["direction"], share),
                "Correlation": shown(boards["correlation"], "{:+.3f}".format),
                "Forecasts' spread": shown(boards["forecast_spread"], share),
            },
            names=3,
        ),
    }


def draw(figure: "Figure", stored: Stored) -> None:
    """Each model's gain over zero, ridge and the raw TCN"""
    suites = _pairs(stored).groupby("run", sort=False)
    for axes, (suite, rows) in zip(figure.subplots(1, len(suites), squeeze=False)[0], suites, strict=True):
        dot_plot(axes, rows, "gain", "model", "against")
        axes.set(title=suite, xlabel="gain, %")


def _pairs(stored: Stored) -> pd.DataFrame:
    """Each model against the simpler ones."""
    rows, order = stored.rows("pairs", against=RIVALS, model=[*RIVALS, *WAVELETS]), [*RIVALS, *WAVELETS]
    return rows[rows["model"].map(order.index) > rows["against"].map(order.index)]


def _fine(value: float) -> str:
    """Gains here are hundredths of a percent."""
    return f"{value:+z.3%}"
