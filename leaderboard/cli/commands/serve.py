"""`leaderboard serve` and `leaderboard report`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import leaderboard
from leaderboard.cli import options
from leaderboard.cli.app import app
from leaderboard.errors import InputError


@app.command(epilog="Example: leaderboard serve results/runs/indices --port 8050")
def serve(
    run: Annotated[
        Path | None,
        Argument(
            metavar="[RUN]",
            help="A run folder, or a folder of runs. Default: results/runs, and the board in results/published.",
            show_default=False,
        ),
    ] = None,
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="0 takes any free port.")] = 8050,
    uploads: Annotated[bool, Option("--uploads", help="Let the page add submissions to a run.")] = False,
) -> None:
    """Open the web leaderboard, on this machine only."""
    if run and not run.is_dir():
        raise InputError(f"{run} is not a folder. Give a run folder, or a folder of runs.")
    from leaderboard.web import serving
    from leaderboard.web.app import create_app

    serving.serve(create_app(run, uploads=uploads), port)


@app.command(epilog="Example: leaderboard report results/runs/indices --to indices.html")
def report(
    run: options.RunFolder,
    to: Annotated[Path, Option(metavar="FILE.html", help="The page to write.", show_default=False)],
) -> None:
    """Write a run as one page that needs no server and no network."""
    opened = leaderboard.load(run)
    from leaderboard.web.report import write_report

    write_report(opened, to)
