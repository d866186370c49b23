"""The command line. Commands import what they need when they run, so that `--help` is quick."""

import io
import os
import signal
import sys

from leaderboard.cli.app import app
from leaderboard.cli.commands import (  # noqa: F401
    audit,
    backtest,
    check,
    evaluate,
    explain,
    export,
    forecast,
    inspect,
    listing,
    serve,
    show,
    submission,
    suite,
)
from leaderboard.disk import cache_folder
from leaderboard.errors import LeaderboardError


def main() -> None:
    """Run a command. Bad input gets one message and exit status 2."""
    # Leave through the usual clean-up, as on Ctrl-C.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name that the terminal cannot show is no reason to stop
    # arch imports matplotlib where it is installed, which then writes a list of fonts.
    os.environ.setdefault("MPLCONFIGDIR", str(cache_folder() / "matplotlib"))
    try:
        app(prog_name="leaderboard")
    except (LeaderboardError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
