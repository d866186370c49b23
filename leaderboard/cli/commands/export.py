"""`leaderboard export`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

import leaderboard
from leaderboard.cli import options
from leaderboard.cli.app import app


class Phase(StrEnum):
    test = "test"
    validation = "validation"


@app.command(epilog="Example: leaderboard export results/runs/indices --to forecasts.csv")
def export(
    run: options.RunFolder,
    to: Annotated[Path, Option(metavar="FILE.csv|.parquet", help="The file to write.", show_default=False)],
    phase: Annotated[Phase, Option(help="Which folds.")] = Phase.test,
) -> None:
    """Write the forecast table of a run."""
    leaderboard.load(run).export(to, phase.value)
