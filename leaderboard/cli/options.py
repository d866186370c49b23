"""Arguments and options that several commands share."""

import inspect
from collections.abc import Callable, Collection
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, TypeAlias, is_typeddict

from typer import Argument, Option

from leaderboard.api.request import EvaluationRequest
from leaderboard.errors import InputError
from leaderboard.suites.settings import Flag, Settings, flags_of, option_name

Command = Callable[..., None]
RequestFields: TypeAlias = dict[str, Any]
"""The fields of an `EvaluationRequest`, but for its subject and its settings."""

_FLAGS = flags_of(EvaluationRequest) | flags_of(Settings)


def _option(name: str, hidden: bool = False) -> Any:
    return Option(option_name(name), metavar=_FLAGS[name].metavar, help=_FLAGS[name].help, hidden=hidden)


RunFolder = Annotated[Path, Argument(metavar="RUN", help="A run folder.", show_default=False)]
SuiteName = Annotated[str | None, Option("--suite", metavar="NAME|FILE.toml", help="A built-in suite, or your own.")]
DataFiles = Annotated[list[Path] | None, Option("--data", metavar="FILE", help="A data file. Repeat it for more.")]
Tickers = Annotated[
    list[str] | None,
    Option(metavar="SYMBOL", help="A Yahoo symbol, or a source such as binance:BTCUSDT/1h. Repeat it for more."),
]
DataDir = Annotated[Path | None, _option("data_dir")]
ModelList = Annotated[list[str] | None, _option("models")]
Jobs = Annotated[int | None, _option("jobs")]
Device = Annotated[str, _option("device")]


def bundled(hidden: Collection[str] = ()) -> Callable[[Command], Command]:
    """Give a command an option for each setting of an argument such as `ReadSettings`, or of `RequestFields`.

    The argument gets those that were set, as keywords of the Python interface.
    """

    def decorate(command: Command) -> Command:
        declared = inspect.signature(command).parameters
        bundles = {name: flags for name, one in declared.items() if (flags := _flags_in(one.annotation))}

        @wraps(command)
        def unbundled(**given: Any) -> None:
            made = {name: _parsed({one: given.pop(one) for one in flags}) for name, flags in bundles.items()}
            command(**given, **made)

        parameters = [
            part.replace(kind=part.KEYWORD_ONLY)
            for name, one in declared.items()
            for part in ([_parameter(flag, flag in hidden) for flag in bundles[name]] if name in bundles else [one])
        ]
        unbundled.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        unbundled.__annotations__ = {one.name: one.annotation for one in parameters}
        return unbundled

    return decorate


def _flags_in(annotation: Any) -> dict[str, Flag]:
    if annotation is RequestFields:
        return flags_of(EvaluationRequest)
    return flags_of(annotation) if is_typeddict(annotation) else {}


def _parameter(name: str, hidden: bool) -> inspect.Parameter:
    annotation = Annotated[_FLAGS[name].syntax.typed | None, _option(name, hidden)]  # type: ignore[valid-type]
    default = getattr(EvaluationRequest, name, None)
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def _parsed(typed: dict[str, Any]) -> dict[str, Any]:
    values = {}
    for name, value in typed.items():
        try:
            if value not in (None, []):
                values[name] = _FLAGS[name].syntax.parse(value)
        except ValueError as error:
            raise InputError(f"{option_name(name)} takes {error}, not {value!r}.") from None
    return values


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


def listed(values: list[str] | None) -> str | None:
    """An option that takes commas, and may be repeated."""
    return ",".join(values) if values else None
