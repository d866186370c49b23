"""`leaderboard suite`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import leaderboard
from leaderboard.cli.app import app
from leaderboard.errors import InputError


@app.command(epilog="Example: leaderboard suite results/runs/prices --to prices.toml")
def suite(
    run: Annotated[Path, Argument(metavar="RUN|NAME", help="A run folder, or a built-in suite.", show_default=False)],
    to: Annotated[Path | None, Option(metavar="FILE.toml", help="A new file. Default: standard output.")] = None,
) -> None:
    """Write the suite of a run, to edit and pass to --suite."""
    from leaderboard.disk import saving

    text = leaderboard.suite_text(run)
    if to is None:
        print(text, end="")
    elif to.exists() or to.suffix.lower() != ".toml":
        raise InputError(f"--to takes a name that ends in .toml and is not in use, which {to} is not.")
    else:
        with saving(to) as file:
            file.write(text.encode())
