"""`leaderboard check`."""

from typing import Annotated

from typer import Argument, Exit

import leaderboard
from leaderboard.cli import options
from leaderboard.cli.app import app


@app.command(epilog="Example: leaderboard check my_model.py:Momentum")
def check(
    models: Annotated[str, Argument(metavar="MODELS", help="Names or FILE.py:Class, with commas between.")],
    jobs: options.Jobs = None,
    device: options.Device = "auto",
) -> None:
    """Run the conformance suite on adapters.

    Exit status 1 means that a check failed.
    """
    from leaderboard.cli.output.text import printable

    report = leaderboard.check_adapter(models, jobs=jobs, device=device)
    for row in report.itertuples():
        outcome = f"ok      {row.model} {row.check}" if row.passed else f"FAILED  {row.model} {row.check}: {row.reason}"
        print(printable(outcome))
    for note in report.attrs["notes"]:
        print(printable(note))
    raise Exit(0 if report["passed"].all() else 1)
