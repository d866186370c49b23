"""`leaderboard inspect`."""

import json
from typing import Annotated, Literal

from typer import Argument, Option

import leaderboard
from leaderboard.cli import options
from leaderboard.cli.app import app
from leaderboard.suites.settings import ReadSettings

_MAX_SHOWN = 30
_IDLE_CLOCK = r"T00:00:00.*|(?<=T..:..):00(?![.])"  # midnight, or no seconds


@app.command(epilog="Example: leaderboard inspect prices.csv")
@options.bundled()
def inspect(
    files: Annotated[
        list[str], Argument(metavar="FILE...", help="Data files, or sources such as yahoo:^GDAXI.", show_default=False)
    ],
    form: Annotated[Literal["table", "json"], Option("--format", help="JSON lists every series.")] = "table",
    *,
    reading: ReadSettings,
) -> None:
    """Show how data is read, and what is odd in it."""
    from leaderboard.cli.output.text import console, print_table, printable

    found = leaderboard.inspect(files, **reading)
    if form == "json":
        print(json.dumps({"series": found.series.to_dict("records"), "notes": found.notes}, indent=1))
        return
    table = found.series.head(_MAX_SHOWN).drop(columns="channels")
    for end in ("first", "last"):
        table[end] = table.pop(f"{end}_time").str.replace(_IDLE_CLOCK, "", regex=True)
        table[f"{end} value"] = table.pop(f"{end}_value").map("{:.8g}".format)
    print_table(table.astype(str), figures=table.columns.drop("name").tolist())
    more = [f"and {len(found.series) - len(table):,} more series"] * (len(found.series) > len(table))
    console().print(*more, "", *map(printable, found.notes), sep="\n", soft_wrap=True)
