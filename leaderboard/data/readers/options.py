"""What a user may say about a table, where reading it unaided would be a guess, and how large one may be."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict

from leaderboard.errors import InputError

MAX_BYTES = 2**30
MAX_WORKBOOK_BYTES = 100 * 2**20
MAX_ROWS = 10_000_000
MAX_SERIES = 5_000


def _listed(value: Any) -> Any:
    return (str(value),) if isinstance(value, str | int) else value


Names = Annotated[tuple[str, ...], BeforeValidator(_listed)]
DateOrder = Literal["dmy", "mdy", "ymd"]


class ReadOptions(BaseModel):
    """Each field has a flag of the same name. None is needed for a file that can be read in one way only."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    time_column: str | None = None
    value_column: Names = ()
    series_column: Names = ()
    bar_columns: dict[Literal["open", "high", "low", "volume"], str] = {}
    series: Names = ()
    steps: bool = False
    date_order: DateOrder | None = None
    decimal: Literal["point", "comma"] | None = None
    duplicates: Literal["first", "last"] | None = None
    sheet: str | None = None
    encoding: str = "utf-8-sig"


def within_limit(where: str, count: int, most: int, unit: str) -> None:
    """Refuse input that is too large."""
    if count > most:
        raise InputError(f"{where} has {count:,} {unit}, and the limit is {most:,}. Use a part of it.")
