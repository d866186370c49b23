"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from leaderboard.errors import InputError

RunFolder = Annotated[Path, Argument(metavar="RUN", help="A run folder.", show_default=False)]
SuiteName = Annotated[str | None, Option("--suite", metavar="NAME|FILE.toml", help="A built-in suite, or your own.")]
DataFiles = Annotated[list[Path] | None, Option("--data", metavar="FILE", help="A data file. Repeat it for more.")]
DataDir = Annotated[Path | None, Option(metavar="DIR", help="Read a suite's series from DIR/<series>.csv.")]
ModelList = Annotated[
    str | None, Option("--models", metavar="A,B", help="Names, FILE.py:Class, or default for the suite's line-up.")
]
Horizons = Annotated[str | None, Option(metavar="1,5", help="Rows ahead to forecast.")]
TransformName = Annotated[
    str | None, Option("--transform", metavar="log|signed-log|identity", help="The scale on which changes are taken.")
]
TestStart = Annotated[str | None, Option(metavar="DATE", help="The first test origin, as 2015-01-31.")]
RefitEvery = Annotated[str | None, Option(metavar="ROWS", help="Rows between fits, or year, quarter, month, never.")]
Jobs = Annotated[int | None, Option(metavar="N", help="Workers at a time. Default: one for each core.")]
Device = Annotated[str, Option(metavar="auto|cpu|cuda", help="Where networks train.")]


def subject(suite: str | None, data: list[Path] | None) -> str | list[Path]:
    """What `--suite` or `--data` points at."""
    if suite and not data:
        if Path(suite).suffix.lower() not in ("", ".toml"):
            raise InputError(f"--suite takes a suite's name or a .toml file. For a data file, use --data {suite}.")
        return suite
    if data and not suite:
        return data
    raise InputError("Give either --suite or --data, as in: leaderboard evaluate --suite indices")


def whole_numbers(text: str | None, option: str) -> list[int] | None:
    """Parse `1,5`."""
    try:
        return None if text is None else [int(part) for part in text.split(",")]
    except ValueError:
        raise InputError(f"{option} takes whole numbers with commas between, such as 1,5, not {text!r}.") from None
