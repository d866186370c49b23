"""What both epidemic studies ask: which lookback validation chooses, and what is gained at seven days."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import leaderboard
from leaderboard import Run

from .lab import Lab, Stored, Tables, stacked
from .pairing import ALL, across, pairs, pairs_of
from .showing import grid, share, shown, signed, table, with_p

if TYPE_CHECKING:
    from matplotlib.axes import Axes

WEEK = "7"
RIVALS = ("zero", "last", "log-linear")


def measure(lab: Lab, run: Run, models: Sequence[str]) -> Tables:
    """The run's scores, each model's skill at each lookback, and a test of the chosen one against the best."""
    scored = lab.first_in_smoke([name for name in models if name not in run.failures])
    explained = {name: leaderboard.explain(run, name, jobs=lab.jobs) for name in scored}
    lookbacks = stacked({name: one.lookbacks for name, one in explained.items()}, "model")
    best = lookbacks[lookbacks["best_in_hindsight"]].groupby("model")["lookback"].min()
    fixed = {name: {**run.manifest.models[name].params, "lookback": int(best[name])} for name in scored}
    later = lab.evaluate(run.manifest.suite.name, fixed, run.manifest.budget, "hindsight")
    regrets = {
        name: pairs_of(across({"hindsight": (later, name), "chosen": (run, name)})).query("model == 'hindsight'")
        for name in scored
        if name not in later.failures
    }
    figures = ["mape", "mdape", "mse_skill_level"]
    return {
        "pairs": pairs(run),
        "horizons": run.cells().groupby(["model", "horizon"], as_index=False, sort=False)[figures].median(),
        "lookbacks": lookbacks,
        "hindsight": stacked(
            {name: rows.drop(columns=["model", "against"]) for name, rows in regrets.items()}, "model"
        ),
        "reliance": stacked({name: one.reliance for name, one in explained.items()}, "model"),
    }


def blocks(stored: Stored, suite: str, models: Sequence[str]) -> dict[str, str]:
    chosen = stored.rows("lookbacks", chosen=True).set_index("model")
    best = stored.rows("lookbacks", best_in_hindsight=True).drop_duplicates("model").set_index("model")
    regrets = with_p(stored.rows("hindsight", horizon=ALL).set_index("model"))
    week = stored.rows("pairs", horizon=WEEK, model=models, against=RIVALS)
    boards = stored.rows("boards", run=suite, model=[*RIVALS, *models], status="ok").set_index("model")
    errors = stored.rows("horizons", horizon=WEEK).set_index("model").loc[boards.index]
    return {
        "lookbacks": table(
            {
                "Model": chosen.index.to_series(),
                "Chosen": chosen["lookback"],
                "Its test skill": shown(chosen["test_skill"], signed),
                "Best in hindsight": best["lookback"],
                "Its skill": shown(best["test_skill"], signed),
                "Gain of hindsight": regrets.reindex(best.index).where(best["lookback"] != chosen["lookback"]),
            }
        ),
        "week": grid(week, with_p(week), {"model": "Model"}, "against", "Gain over {}"),
        "errors": table(
            {
                "Model": boards.index.to_series(),
                "Verdict": boards["verdict"],
                "MAPE": shown(errors["mape"], share),
                "MdAPE": shown(errors["mdape"], share),
                "MSE skill of the level": shown(errors["mse_skill_level"], signed),
            },
            names=2,
        ),
    }


def draw(axes: "Axes", stored: Stored) -> None:
    for model, rows in stored.tables["lookbacks"].groupby("model", sort=False):
        (line,) = axes.plot(rows["lookback"], 100 * rows["test_skill"], ".-", label=model)
        axes.plot(rows["lookback"], 100 * rows["validation_skill"], ".:", color=line.get_color())
        chosen = rows[rows["chosen"]]
        axes.plot(chosen["lookback"], 100 * chosen["test_skill"], "o", ms=10, mfc="none", color=line.get_color())
    axes.set(xlabel="lookback, days", ylabel="skill, %", xticks=stored.tables["lookbacks"]["lookback"].unique())
    axes.set_title("test (solid), validation (dotted), chosen (ring)")
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.16), ncols=3, frameon=False)
