"""Arguments and options that several commands share."""

import inspect
from collections.abc import Callable
from dataclasses import asdict, dataclass, fields, is_dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from leaderboard.errors import InputError

RunFolder = Annotated[Path, Argument(metavar="RUN", help="A run folder.", show_default=False)]
SuiteName = Annotated[str | None, Option("--suite", metavar="NAME|FILE.toml", help="A built-in suite, or your own.")]
DataFiles = Annotated[list[Path] | None, Option("--data", metavar="FILE", help="A data file. Repeat it for more.")]
DataDir = Annotated[Path | None, Option(metavar="DIR", help="Read DIR/<series>.csv instead of downloading.")]
ModelList = Annotated[
    list[str] | None,
    Option("--models", metavar="A,B", help="Names, FILE.py:Class, or groups: default, all, naive, fast, wavelet."),
]
Horizons = Annotated[str | None, Option(metavar="1,5", help="Rows ahead to forecast.")]
TransformName = Annotated[
    str | None,
    Option("--transform", metavar="log|signed-log|identity|returns", help="The scale on which changes are taken."),
]
TestStart = Annotated[str | None, Option(metavar="DATE", help="The first test origin, as 2015-01-31.")]
RefitEvery = Annotated[str | None, Option(metavar="ROWS", help="Rows between fits, or year, quarter, month, never.")]
Jobs = Annotated[int | None, Option(metavar="N", help="Workers at a time. Default: one for each core.")]
Device = Annotated[str, Option(metavar="auto|cpu|cuda", help="Where networks train.")]


def _text(metavar: str, help: str) -> Any:
    return Option(metavar=metavar, help=help)


@dataclass(frozen=True)
class Reading:
    """How to read a table, where it cannot be read in one way only."""

    covariates: Annotated[
        str | None, _text("A,B@2,C@ahead", "Further columns for models: known at once, 2 rows late, or in advance.")
    ] = None
    series: Annotated[list[str] | None, _text("NAME", "Keep only this series. Repeat it for more.")] = None
    time_column: Annotated[str | None, _text("NAME", "The column of times.")] = None
    value_column: Annotated[list[str] | None, _text("NAME", "The column to forecast. Repeat it for more.")] = None
    series_column: Annotated[list[str] | None, _text("NAME", "The column that names each row's series.")] = None
    bar_columns: Annotated[str | None, _text("open=A,high=B", "The columns of open, high, low and volume.")] = None
    date_order: Annotated[str | None, _text("dmy|mdy|ymd", "How to read 03/04/20.")] = None
    decimal: Annotated[str | None, _text("point|comma", "The decimal mark.")] = None
    duplicates: Annotated[str | None, _text("first|last", "The row to keep when a time has two values.")] = None
    sheet: Annotated[str | None, _text("NAME", "The sheet of a workbook.")] = None
    encoding: Annotated[str | None, _text("NAME", "The encoding of a text file that is not UTF-8.")] = None

    def settings(self) -> dict[str, Any]:
        """As keywords of the Python interface."""
        pairs = (pair.partition("=") for pair in self.bar_columns.split(",")) if self.bar_columns else ()
        return asdict(self) | {"bar_columns": {role.strip().lower(): name for role, _, name in pairs} or None}


@dataclass(frozen=True)
class Problem:
    """What to forecast, and over which rows."""

    suite: SuiteName = None
    data: DataFiles = None
    ticker: Annotated[
        list[str] | None, _text("SYMBOL", "A Yahoo symbol, or a source such as binance:BTCUSDT/1h. Repeat it for more.")
    ] = None
    horizons: Horizons = None
    transform: TransformName = None
    test_start: TestStart = None
    refit_every: RefitEvery = None
    start: Annotated[str | None, _text("DATE", "Leave out earlier rows.")] = None
    end: Annotated[str | None, _text("DATE", "Leave out later rows.")] = None
    held_out: Annotated[
        list[str] | None, _text("NAME", "Keep this series out of tuning and of pooled fits. Repeat it for more.")
    ] = None
    data_dir: DataDir = None

    @property
    def subject(self) -> str | list[Path | str]:
        return subject(self.suite, self.data, self.ticker)

    def settings(self, reading: Reading) -> dict[str, Any]:
        """As keywords of the Python interface."""
        own = {name: value for name, value in asdict(self).items() if name not in ("suite", "data", "ticker")}
        return own | {"horizons": whole_numbers(self.horizons, "--horizons")} | reading.settings()


def bundled(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command one option for each field of an argument that is a dataclass, such as `Problem`."""
    declared = inspect.signature(command).parameters
    bundles = {name: one.annotation for name, one in declared.items() if isinstance(one.annotation, type)}
    bundles = {name: kind for name, kind in bundles.items() if is_dataclass(kind)}

    @wraps(command)
    def unbundled(**given: Any) -> None:
        made = {name: kind(**{one.name: given.pop(one.name) for one in fields(kind)}) for name, kind in bundles.items()}
        command(**given, **made)

    parameters = [
        part.replace(kind=part.KEYWORD_ONLY)
        for name, one in declared.items()
        for part in (inspect.signature(bundles[name]).parameters.values() if name in bundles else [one])
    ]
    unbundled.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    unbundled.__annotations__ = {one.name: one.annotation for one in parameters}
    return unbundled


def subject(suite: str | None, data: list[Path] | None, tickers: list[str] | None = None) -> str | list[Path | str]:
    """What `--suite`, or `--data` and `--ticker`, point at."""
    tables: list[Path | str] = [*(data or []), *(one if ":" in one else f"yahoo:{one}" for one in tickers or [])]
    if suite and not tables:
        if Path(suite).suffix.lower() not in ("", ".toml"):
            raise InputError(f"--suite takes a suite's name or a .toml file. For a data file, use --data {suite}.")
        return suite
    if tables and not suite:
        return tables
    raise InputError("Give either --suite, or --data or --ticker, as in: leaderboard evaluate --suite indices")


def whole_numbers(text: str | None, option: str) -> list[int] | None:
    """Parse `1,5`."""
    try:
        return None if text is None else [int(part) for part in text.split(",")]
    except ValueError:
        raise InputError(f"{option} takes whole numbers with commas between, such as 1,5, not {text!r}.") from None


def listed(values: list[str] | None) -> str | None:
    """An option that takes commas, and may be repeated."""
    return ",".join(values) if values else None
