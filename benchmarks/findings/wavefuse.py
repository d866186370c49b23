"""How much of WaVeFuse's accuracy, and of its gain from denoising, survives endpoint denoising?"""

from typing import TYPE_CHECKING

import pandas as pd

from leaderboard.protocol.task import Budget
from leaderboard.results.formats import number
from leaderboard.suites.suite import BASELINES

from . import levels
from .crossing import crossed
from .lab import PUBLISHED_SIZES, Lab, Stored, Tables, require
from .pairing import ALL, as_penalty, pairs
from .showing import dot_plot, interval, share, shown, table, with_p

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SUITE, MODEL, PLAIN = "wavefuse", "wavefuse", "wavefuse-no-denoise"
SIZES = {**PUBLISHED_SIZES, "patience": 6}  # checks, 50 steps apart: about ten passes over the training rows
BUDGET = Budget(trials=1, seeds=3, steps=1300, width=128)  # the paper's 50 passes


def measure(lab: Lab) -> Tables:
    run = lab.evaluate(SUITE, dict.fromkeys([MODEL, PLAIN], SIZES), BUDGET)
    require(run, MODEL)
    forecasts = crossed(run, MODEL, lab.jobs)
    gates, fifths = levels.gates(forecasts, run.series)
    return {
        "pairs": pairs(run),
        "accuracy": levels.accuracy(forecasts, run.series),
        "level-pairs": levels.level_pairs(forecasts, run.series),
        "gates": gates,
        "gate-fifths": fifths,
    }


def blocks(stored: Stored) -> dict[str, str]:
    fifths = stored.tables["gate-fifths"].pivot(index=levels.CELL, columns="fifth", values="gate")
    cells, gates = _cells(stored), stored.tables["gates"].join(fifths, on=levels.CELL)
    denoised = cells[cells["inputs"] != "none"]
    causal = stored.rows("pairs", model=MODEL, horizon=ALL, against=[*BASELINES, PLAIN])
    return {
        "accuracy": table(
            _names(cells)
            | {
                "MAE": shown(cells["mae_level"], number),
                "R²": shown(cells["r2_level"], "{:.3f}".format),
                "Direction": interval(cells, "direction", share),
                "Gain over persistence": with_p(_skills(stored, cells)),
            },
            names=3,
        ),
        "denoising": table(
            _names(denoised)
            | {
                "Raw inputs instead": _penalties(stored, denoised, _cell_names(denoised.assign(inputs="none"))),
                "No denoising anywhere": _penalties(stored, denoised, [levels.cell_name("none", "raw", "raw")]),
            },
            names=3,
        ),
        "causal": table({"Against": causal["against"], f"Gain of {MODEL}": with_p(causal)}),
        "gate": table(
            {
                "Inputs": gates["inputs"],
                "Trained on": gates["target"],
                "Weight, calmest fifth": shown(gates[1], "{:.3f}".format),
                "Most turbulent fifth": shown(gates[levels.FIFTHS], "{:.3f}".format),
                "Rank correlation with volatility": interval(gates, "correlation", "{:+.2f}".format),
                "The same within fits": interval(gates, "within", "{:+.2f}".format),
                "Fits in which it rises": gates["fits_rising"].astype(str) + " of " + gates["fits"].astype(str),
            },
            names=2,
        ),
    }


def draw(figure: "Figure", stored: Stored) -> None:
    """Each cell's gain over persistence, and the gate by volatility"""
    left, right = figure.subplots(1, 2)
    cells = _cells(stored)
    labels = {
        "cell": cells["inputs"].replace("none", "raw") + " inputs, " + cells["target"] + " target",
        "colour": "scored on " + cells["scored_on"] + " closes",
    }
    dot_plot(left, _skills(stored, cells).assign(**labels), "gain", "cell", "colour")
    left.set(xlabel="gain over persistence in the error of the level, %")
    for (inputs, target), rows in stored.tables["gate-fifths"].groupby(levels.CELL, sort=False):
        right.plot(rows["fifth"], rows["gate"], "o-" if target == "raw" else "s--", label=f"{inputs}, {target}")
    right.set(xlabel="fifth of the origins, from calm to turbulent", ylabel="weight of the spectral branch")
    right.set(xticks=range(1, levels.FIFTHS + 1), ylim=(0, 1))
    right.legend(title="inputs, target", ncols=2, frameon=False)


def _cells(stored: Stored) -> pd.DataFrame:
    """Every cell on the observed closes, and on the denoised ones if it learned those."""
    cells = stored.rows("accuracy", series=ALL)
    return cells[(cells["scored_on"] == "raw") | (cells["target"] == "denoised")]


def _names(cells: pd.DataFrame) -> dict[str, pd.Series]:
    return {"Inputs": cells["inputs"], "Trained on": cells["target"], "Scored on": cells["scored_on"]}


def _cell_names(cells: pd.DataFrame) -> list[str]:
    return [levels.cell_name(row.inputs, row.target, row.scored_on) for row in cells.itertuples()]


def _pairs(stored: Stored, cells: pd.DataFrame, against: list[str]) -> pd.DataFrame:
    """Each cell against its own rival, or all against one."""
    wanted = pd.DataFrame({"model": _cell_names(cells)}, cells.index)
    wanted["against"] = against if len(against) > 1 else against[0]
    return wanted.join(stored.tables["level-pairs"].set_index(["model", "against"]), on=["model", "against"])


def _skills(stored: Stored, cells: pd.DataFrame) -> pd.DataFrame:
    return _pairs(stored, cells, list(map(levels.persistence_name, cells["scored_on"])))


def _penalties(stored: Stored, cells: pd.DataFrame, against: list[str]) -> pd.Series:
    return with_p(as_penalty(_pairs(stored, cells, against)), "penalty")
