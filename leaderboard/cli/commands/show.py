"""`leaderboard show`."""

from enum import StrEnum
from typing import Annotated

from typer import Option

import leaderboard
from leaderboard.cli import options
from leaderboard.cli.app import app
from leaderboard.errors import InputError


class Format(StrEnum):
    table = "table"
    json = "json"
    csv = "csv"
    markdown = "markdown"
    latex = "latex"


class View(StrEnum):
    board = "board"
    cells = "cells"
    pairs = "pairs"
    seeds = "seeds"
    stability = "stability"
    intervals = "intervals"


@app.command(epilog="Example: leaderboard show results/runs/indices --metric rmse")
def show(
    run: options.RunFolder,
    metric: Annotated[
        str,
        Option(metavar="M", help="Rank by skill, gain, mae, rmse, direction, seed_sd, time_s, mape, crps, ..."),
    ] = "skill",
    form: Annotated[Format, Option("--format", help="JSON and CSV hold every column.")] = Format.table,
    view: Annotated[
        View,
        Option(metavar="V", help="board, or a closer look: cells, pairs, seeds, stability or intervals."),
    ] = View.board,
    by: Annotated[
        str | None,
        Option(
            metavar="GROUP", help="Pairs: horizon, series, cell. Stability: year, regime, series, horizon, held-out."
        ),
    ] = None,
    against: Annotated[
        str | None, Option(metavar="MODEL", help="Test pairs against this model. Default: each baseline.")
    ] = None,
    details: Annotated[bool, Option("--details", help="Add the size of the test, and what each model read.")] = False,
) -> None:
    """Print the verdict of a run, and its board."""
    if by and view not in (View.pairs, View.stability):
        raise InputError("--by goes with --view pairs or --view stability.")
    if against and view is not View.pairs:
        raise InputError("--against goes with --view pairs.")
    from leaderboard.cli.output.board import print_board
    from leaderboard.cli.output.views import print_view

    if view is View.board:
        print_board(leaderboard.load(run), metric, form.value, details)
    else:
        print_view(leaderboard.load(run), view.value, form.value, metric, by, against)
