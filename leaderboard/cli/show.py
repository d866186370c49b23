"""`leaderboard show`."""

from enum import StrEnum
from typing import Annotated

from typer import Option

import leaderboard
from leaderboard.cli import options
from leaderboard.cli.app import app


class Format(StrEnum):
    table = "table"
    json = "json"
    csv = "csv"
    markdown = "markdown"


@app.command(epilog="Example: leaderboard show results/runs/indices --metric rmse")
def show(
    run: options.RunFolder,
    metric: Annotated[
        str, Option(metavar="M", help="Rank by skill, mae, rmse, direction, correlation, seed_sd or time_s.")
    ] = "skill",
    form: Annotated[Format, Option("--format", help="JSON also holds each series and horizon.")] = Format.table,
) -> None:
    """Print the board of a run."""
    from leaderboard.cli.board import print_board

    print_board(leaderboard.load(run), metric, form.value)
