"""The kinds of value in a suite's fields."""

import re
from datetime import UTC, date, datetime, time
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, PlainSerializer, PlainValidator

from leaderboard.arrays import MAX_STEP, is_step
from leaderboard.data.steps import step_numbers, step_times
from leaderboard.protocol.loss import loss_named
from leaderboard.protocol.targets import target_named

CALENDAR_UNITS = {"year": 12, "quarter": 3, "month": 1}  # in months


def _moment(value: Any) -> datetime:
    """A date, or the stand-in time of a step. Eight digits of text are a date."""
    if (type(value) is int and 0 <= value <= MAX_STEP) or (isinstance(value, str) and re.fullmatch(r"\d{1,7}", value)):
        step: datetime = step_times(int(value)).astype("datetime64[us]").item()
        return step
    if isinstance(value, str):
        try:
            value = datetime.fromisoformat(value)
        except ValueError:
            raise ValueError(f"{value!r} is not a date like 2015-01-31") from None
    if not isinstance(value, date):
        raise ValueError(f"{value!r} is not a date like 2015-01-31")
    moment = value if isinstance(value, datetime) else datetime.combine(value, time())
    if not 1678 <= moment.year <= 2261:
        raise ValueError(f"the year {moment.year} is outside 1678 to 2261")
    return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment


def _boundary(value: Any) -> datetime | float | int:
    if not isinstance(value, int | float) or (type(value) is int and value >= 0):
        return _moment(value)
    if 0 < value < 1 or (isinstance(value, int) and value < 0):
        return value
    raise ValueError(f"{value} is not a date, a step, a share between 0 and 1, or a negative count of rows")


def _schedule(value: Any) -> int | str:
    if isinstance(value, str) and value in (*CALENDAR_UNITS, "never"):
        return value
    if str(value).isdecimal() and int(value) > 0:
        return int(value)
    raise ValueError(f"{value!r} is not a positive number of rows, year, quarter, month or never")


def _range(value: Any) -> Any:
    """`1-30` stands for every number from 1 to 30, alone or among others, as in `1-6,12`."""
    if not isinstance(value, str | list | tuple):
        return value
    numbers: list[Any] = []
    for item in value.split(",") if isinstance(value, str) else value:
        ends = re.fullmatch(r"\s*(\d{1,4})(?:-(\d{1,4}))?\s*", item) if isinstance(item, str) else None
        if ends and int(ends[1]) > int(ends[2] or ends[1]):
            raise ValueError(f"the range {item} runs backwards")
        numbers += range(int(ends[1]), int(ends[2] or ends[1]) + 1) if ends else [item]
    return numbers


def _country(code: str) -> str:
    from holidays import list_supported_countries

    countries, (country, _, part) = list_supported_countries(), code.upper().partition("-")
    if country not in countries:
        raise ValueError(f"{code!r} is not a country's code, such as US or DE")
    if part and part not in countries[country]:
        raise ValueError(f"{country} has no part {part!r}; it has {', '.join(countries[country]) or 'none'}")
    return code.upper()


def _as_json(value: Any) -> Any:
    if not isinstance(value, datetime):
        return value
    stamp = np.array(value, "datetime64[us]")
    return int(step_numbers(stamp)) if is_step(np.datetime64(value)) else value.isoformat()


Count = Annotated[int, Field(gt=0, strict=True)]
Counts = Annotated[
    tuple[Count, ...], Field(min_length=1), BeforeValidator(_range), AfterValidator(lambda all: tuple(sorted(set(all))))
]
Country = Annotated[str, AfterValidator(_country)]
LossName = Annotated[str, AfterValidator(lambda name: loss_named(name).name)]
TargetName = Annotated[str, AfterValidator(lambda name: target_named(name).name)]
Moment = Annotated[datetime, PlainValidator(_moment), PlainSerializer(_as_json)]
Boundary = Annotated[datetime | float | int, PlainValidator(_boundary), PlainSerializer(_as_json)]
Schedule = Annotated[int | str, PlainValidator(_schedule), PlainSerializer(_as_json)]
