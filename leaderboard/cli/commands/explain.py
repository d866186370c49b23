"""`leaderboard explain`."""

import json
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

import leaderboard
from leaderboard.cli import options
from leaderboard.cli.app import app

if TYPE_CHECKING:
    from leaderboard.api.explain import Explanation


@app.command(epilog="Example: leaderboard explain results/runs/indices lightgbm")
def explain(
    run: options.RunFolder,
    model: Annotated[str, Argument(metavar="MODEL", help="A name or FILE.py:Class.", show_default=False)],
    form: Annotated[Literal["table", "json"], Option("--format")] = "table",
    jobs: options.Jobs = None,
) -> None:
    """Show a model's lookback beside hindsight's, and the inputs that it relies on."""
    explanation = leaderboard.explain(run, model, jobs=jobs)
    if form == "json":
        print(json.dumps({"model": explanation.model, **explanation.records()}, indent=1))
    else:
        _print(explanation)


def _print(explanation: "Explanation") -> None:
    import pandas as pd

    from leaderboard.cli.output.text import console, print_table

    def percent(column: pd.Series, form: str = "{:+.2%}") -> pd.Series:
        return column.map(form.format, na_action="ignore").fillna("-")

    lookbacks, reliance = explanation.lookbacks, explanation.reliance
    if len(lookbacks):
        marks = lookbacks[["chosen", "best_in_hindsight"]].rename(columns=lambda label: label.replace("_", " "))
        figures = {"lookback": lookbacks["lookback"].astype(str)}
        figures |= {phase: percent(lookbacks[f"{phase}_skill"]) for phase in ("validation", "test")}
        print_table(pd.DataFrame({**figures, "": [", ".join(marks.columns[row]) for row in marks.to_numpy()]}), figures)
        console().print("\nSkill with the other parameters as tuned. Only the chosen lookback's is a fair test.\n")
    figures = {
        "loss rises": percent(reliance["loss_rise"]),
        "±": percent(reliance["loss_rise_sd"], "{:.2%}"),
        "share": percent(reliance["share"], "{:.0%}"),
    }
    print_table(pd.DataFrame({"input": reliance["input"], **figures}), figures)
    console().print(
        "\nHow the test loss rises when an input is displaced in time. "
        "It shows what this model relies on, not what causes the series to move."
    )
