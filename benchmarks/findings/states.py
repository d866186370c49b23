"""On the 50 states: the lookback, the gain at seven days, and pooled models on states that they never saw."""

from dataclasses import replace
from typing import TYPE_CHECKING

from leaderboard import Budget

from . import lookbacks
from .lab import Lab, Stored, Tables
from .lookbacks import WEEK
from .pairing import pairs_of
from .showing import dot_plot, interval, table, with_p

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SUITE = "epidemic-states"
POOLED = {"ridge-pooled": "ridge", "lightgbm-pooled": "lightgbm", "gru-pooled": "renewal-gru"}  # and fitted by state
MODELS = (*POOLED.values(), *POOLED)
BUDGET = Budget(trials=12, seeds=2, steps=300, width=32)


def measure(lab: Lab) -> Tables:
    models = [name for pair in lab.first_in_smoke(list(POOLED.items())) for name in reversed(pair)]
    run = lab.evaluate(SUITE, {name: {} for name in (*models, "auto")}, BUDGET)
    losses = run.test_losses
    unseen = replace(losses, parts=tuple(part for part in losses.parts if part.name in run.manifest.suite.held_out))
    held_out = {"held-out": run.stability("held-out"), "held-out-pairs": pairs_of(unseen)}
    return lookbacks.measure(lab, run, models) | held_out


def blocks(stored: Stored) -> dict[str, str]:
    pooled = list(POOLED)
    unseen, seen = (
        stored.rows("held-out", model=pooled, **{"held-out": one}).set_index("model") for one in ("yes", "no")
    )
    week = stored.rows("held-out-pairs", model=pooled, horizon=WEEK)
    rivals = {"its model by state": week["model"].map(POOLED), "log-linear": "log-linear"}
    gains = {label: week[week["against"] == rival].set_index("model") for label, rival in rivals.items()}
    columns = {
        "Model": seen.index.to_series(),
        "Skill, states in the fit": interval(seen, "skill"),
        "Skill, states held out": interval(unseen, "skill"),
    }
    columns |= {
        f"Held out, 7 days: gain over {label}": with_p(rows).reindex(seen.index) for label, rows in gains.items()
    }
    return lookbacks.blocks(stored, SUITE, MODELS) | {"held-out": table(columns)}


def draw(figure: "Figure", stored: Stored) -> None:
    """Skill by lookback, and skill in the states that pooled fits saw and did not see"""
    left, right = figure.subplots(1, 2)
    lookbacks.draw(left, stored)
    rows = stored.rows("held-out", model=["log-linear", *MODELS])
    states = rows["held-out"].map({"yes": "states held out", "no": "other states"})
    dot_plot(right, rows.assign(states=states), "skill", "model", "states")
    right.set(xlabel="skill, %")
