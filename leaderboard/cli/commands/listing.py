"""`leaderboard list`."""

from enum import StrEnum
from typing import Annotated

from typer import Argument

import leaderboard
from leaderboard.cli.app import app


class Listing(StrEnum):
    models = "models"
    suites = "suites"


@app.command("list", epilog="Example: leaderboard list models")
def list_(what: Annotated[Listing, Argument(metavar="models|suites", show_default=False)]) -> None:
    """Show the installed models or the built-in suites."""
    from leaderboard.cli.output.text import print_table

    print_table(leaderboard.list_models() if what is Listing.models else leaderboard.list_suites())
