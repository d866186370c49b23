"""`leaderboard forecast`."""

import shlex
import sys
from typing import Annotated, Any, Literal

from typer import Option

import leaderboard
from leaderboard.cli import options
from leaderboard.cli.app import app
from leaderboard.errors import InputError
from leaderboard.suites.settings import ReadSettings


@app.command(epilog="Example: leaderboard forecast results/runs/prices --data latest.csv")
@options.bundled(hidden=("covariates", "series", "steps"))  # they are the run's
def forecast(
    *,
    run: options.RunFolder,
    model: Annotated[str, Option(metavar="M", help="A model of the run, or FILE.py:Class.")] = "auto",
    form: Annotated[Literal["table", "json", "csv"], Option("--format")] = "table",
    data: options.DataFiles = None,
    data_dir: options.DataDir = None,
    refresh: Annotated[bool, Option("--refresh", help="Read the suite's own files and sources again.")] = False,
    end: Annotated[str | None, Option(metavar="DATE|STEP", help="Leave out later rows.")] = None,
    calendar: Annotated[str | None, Option(metavar="XNYS", help="The exchange whose sessions give the dates.")] = None,
    code: Annotated[
        list[str] | None,
        Option(metavar="FILE.py:Class", help="A model of your own that auto holds. Repeat it for more."),
    ] = None,
    jobs: options.Jobs = None,
    reading: ReadSettings,
) -> None:
    """Refit a model on all the rows, and forecast the coming ones.

    Each forecast is logged in the run folder, and scored once later rows bring its outcome.
    """
    from leaderboard.cli.output.live import print_forecast
    from leaderboard.live.fitting import MissingCodeError

    settings: dict[str, Any] = {**reading, "data": data or None, "data_dir": data_dir, "refresh": refresh, "end": end}
    try:
        made = leaderboard.forecast(run, model, calendar=calendar, code=code or (), jobs=jobs, **settings)
    except MissingCodeError as error:
        raise InputError(
            f"{error.cause} Run:\n  {shlex.join(['leaderboard', *sys.argv[1:], *error.options])}"
        ) from None
    print_forecast(made, form)
