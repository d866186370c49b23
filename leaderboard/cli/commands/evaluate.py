"""`leaderboard evaluate`."""

import sys
from shlex import quote

from typer import Exit

from leaderboard.api.request import EvaluationRequest
from leaderboard.cli import options
from leaderboard.cli.app import app
from leaderboard.suites.settings import ProblemSettings, ReadSettings, Settings


@app.command(epilog="Example: leaderboard evaluate --data prices.csv --models ridge,lightgbm --horizons 1,5")
@options.bundled()
def evaluate(
    *,
    suite: options.SuiteName = None,
    data: options.DataFiles = None,
    ticker: options.Tickers = None,
    problem: ProblemSettings,
    fields: options.RequestFields,
    reading: ReadSettings,
) -> None:
    """Tune, walk forward and rank.

    The naive baselines always run. Run the same command again to resume. Exit status 1 means that a model
    failed or leaked; the others' results are stored.
    """
    from leaderboard.api.evaluate import run_evaluation
    from leaderboard.api.terminal_progress import TerminalProgress
    from leaderboard.cli.output.board import print_board

    request = EvaluationRequest(options.subject(suite, data, ticker), **fields, settings=Settings(**problem, **reading))
    run = run_evaluation(request, TerminalProgress())
    print_board(run)
    if not suite:
        print(f"To edit these settings: leaderboard suite {quote(str(run.folder))} --to suite.toml", file=sys.stderr)
    raise Exit(1 if run.failures else 0)
