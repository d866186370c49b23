"""The settings of the data and its split, listed once: each is a keyword in Python and an option of the commands.

The command line imports this to print its help, so it imports no library.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal, TypedDict

from leaderboard.errors import InputError


@dataclass(frozen=True)
class Syntax:
    """How a value is typed on the command line, and held in JSON."""

    typed: Any  # what the command line's parser makes of the option
    json: Any
    parse: Callable[[Any], Any] = lambda typed: typed  # raises a ValueError that says what the option takes
    words: Callable[[Any], list[str]] = lambda value: [str(value)]  # from a JSON value, one for each use of the option


def _names(value: str | list[str]) -> list[str]:
    return [str(name) for name in (value if isinstance(value, list) else [value])]


def _with_commas(parts: Iterable[object]) -> list[str]:
    words = [str(part) for part in parts]
    if split := [word for word in words if "," in word]:
        raise InputError(f"A command would split {split[0]!r} at its comma. Rename it, or run this from Python.")
    return [",".join(words)]


def _listed(value: str | list[Any]) -> list[str]:
    return [value] if isinstance(value, str) else _with_commas(value)


def _whole_numbers(text: str) -> list[int] | str:
    if "-" in text and re.fullmatch(r"\d+([-,] ?\d+)*", text):  # ranges, as in a suite
        return text
    try:
        return [int(part) for part in text.split(",")]
    except ValueError:
        raise ValueError("whole numbers with commas between, such as 1,5 or 1-24") from None


def _boundary(text: str) -> str | int | float:
    if re.fullmatch(r"-\d+", text):
        return int(text)
    return float(text) if re.fullmatch(r"0?\.\d+", text) else text


def _pairs(text: str) -> dict[str, str] | None:
    pairs = (pair.partition("=") for pair in text.split(",")) if text else ()
    return {role.strip().lower(): name for role, _, name in pairs} or None


TEXT = Syntax(str, str)
COUNT = Syntax(int, int)
NUMBER = Syntax(float, float)
SWITCH = Syntax(bool, bool)
PATH = Syntax(Path, str)
REPEATED = Syntax(list[str], str | list[str], words=_names)
COMMAS = Syntax(str, str | list[str], words=_listed)
REPEATED_COMMAS = Syntax(list[str], str | list[str], ",".join, _listed)
_WHOLE_NUMBERS = Syntax(str, str | list[int], _whole_numbers, _listed)
_BOUNDARY = Syntax(str, str | int | float, _boundary)
_SCHEDULE = _MOMENT = Syntax(str, str | int)
_PAIRS = Syntax(str, dict[str, str], _pairs, lambda pairs: _with_commas(map("=".join, pairs.items())))


@dataclass(frozen=True)
class Flag:
    """The option that stands for a setting, and has its name."""

    metavar: str | None
    help: str
    syntax: Syntax = TEXT


def flags_of(owner: type) -> dict[str, Flag]:
    """The flag of each field that is annotated with one."""
    extras = {name: getattr(kind, "__metadata__", ()) for name, kind in owner.__annotations__.items()}
    return {name: one for name, metadata in extras.items() for one in metadata if isinstance(one, Flag)}


def option_name(setting: str) -> str:
    return "--" + setting.replace("_", "-")


class SuiteOverrides(TypedDict, total=False):
    """Each takes the place of a suite's own field, or of the default that bare data would get."""

    horizons: Annotated[Sequence[int] | str | None, Flag("1,5|1-24", "Rows ahead to forecast.", _WHOLE_NUMBERS)]
    transform: Annotated[str | None, Flag("log|signed-log|identity|returns", "The scale on which changes are taken.")]
    test_start: Annotated[
        str | date | float | None, Flag("DATE|STEP", "The first test origin, as 2015-01-31.", _BOUNDARY)
    ]
    refit_every: Annotated[
        int | str | None, Flag("ROWS", "Rows between fits, or year, quarter, month, never.", _SCHEDULE)
    ]
    origin_every: Annotated[int | None, Flag("ROWS", "Forecast from every Nth row only.", COUNT)]
    holdout: Annotated[int | None, Flag("ROWS", "Test on the last rows of each series, from one origin.", COUNT)]
    season: Annotated[int | None, Flag("ROWS", "Rows in a season, where the times do not tell it.", COUNT)]
    holidays: Annotated[str | None, Flag("US|DE-BY", "Give models the public holidays of this country.")]


class ProblemSettings(SuiteOverrides, total=False):
    """What to forecast, and over which rows."""

    start: Annotated[str | date | int | None, Flag("DATE|STEP", "Leave out earlier rows.", _MOMENT)]
    end: Annotated[str | date | int | None, Flag("DATE|STEP", "Leave out later rows.", _MOMENT)]
    held_out: Annotated[
        str | Sequence[str] | None,
        Flag("NAME", "Keep this series out of tuning and of pooled fits. Repeat it for more.", REPEATED),
    ]
    data_dir: Annotated[str | Path | None, Flag("DIR", "Read DIR/<series>.csv instead of downloading.", PATH)]


class ReadSettings(TypedDict, total=False):
    """How to read a table, where it cannot be read in one way only."""

    covariates: Annotated[
        str | Sequence[str] | None,
        Flag("A,B@2,C@ahead", "Further columns for models: known at once, 2 rows late, or in advance.", COMMAS),
    ]
    series: Annotated[str | Sequence[str] | None, Flag("NAME", "Keep only this series. Repeat it for more.", REPEATED)]
    time_column: Annotated[str | None, Flag("NAME", "The column of times.")]
    value_column: Annotated[
        str | Sequence[str] | None, Flag("NAME", "The column to forecast. Repeat it for more.", REPEATED)
    ]
    series_column: Annotated[
        str | Sequence[str] | None, Flag("NAME", "The column that names each row's series.", REPEATED)
    ]
    bar_columns: Annotated[
        Mapping[str, str] | None, Flag("open=A,high=B", "The columns of open, high, low and volume.", _PAIRS)
    ]
    steps: Annotated[bool | None, Flag(None, "The times are step numbers, though they look like dates.", SWITCH)]
    date_order: Annotated[Literal["dmy", "mdy", "ymd"] | None, Flag("dmy|mdy|ymd", "How to read 03/04/20.")]
    decimal: Annotated[Literal["point", "comma"] | None, Flag("point|comma", "The decimal mark.")]
    duplicates: Annotated[
        Literal["first", "last"] | None, Flag("first|last", "The row to keep when a time has two values.")
    ]
    sheet: Annotated[str | None, Flag("NAME", "The sheet of a workbook.")]
    encoding: Annotated[str | None, Flag("NAME", "The encoding of a text file that is not UTF-8.")]


class Settings(ProblemSettings, ReadSettings, total=False):
    """What a user may set about the data and its split. None leaves a setting as it is."""
