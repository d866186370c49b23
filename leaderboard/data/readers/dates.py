"""Calendar dates as people write them, and the order of day, month and year in a column of them."""

import re
from collections.abc import Sequence
from datetime import date
from functools import cache
from typing import NamedTuple

import numpy as np

from leaderboard.arrays import Times
from leaderboard.data.readers.options import DateOrder
from leaderboard.data.readers.synonyms import key

_LANGUAGES = "de fr es pt it nl sv da nb fi pl cs hu ro tr ru uk el id"
YEARS = range(1678, 2262)  # what nanoseconds since 1970 can hold
_MIN_FOR_SPACING = 13
_YEAR = "(?P<year>[0-9]{4})"
_QUARTER = "(?i:[QTK]0?(?P<after>[1-4])|(?P<before>[1-4])[QT])"  # also trimestre and kvartal
# By the digits of each number. Two numbers stand around a month's name.
_ORDERS: dict[str, tuple[DateOrder, ...]] = {
    "422": ("ymd",),
    "224": ("dmy", "mdy"),
    "222": ("dmy", "mdy", "ymd"),
    "42": ("ymd",),
    "24": ("dmy",),
    "22": ("dmy", "ymd"),
}


class Written(NamedTuple):
    """The three numbers of a date as they stand, the orders that its spelling allows, and how long it lasts."""

    numbers: tuple[str, str, str]
    orders: tuple[DateOrder, ...]
    span: str = "day"


def written(text: str) -> Written | None:
    """The parts of a date, or None if the text is not shaped like one. A period is its first day."""
    if len(text) > 40 or not re.fullmatch(r"[\w ./,'()-]+", text):
        return None
    text = re.sub(r"(?<=^\d{4}-\d\d-\d\d) ?[/-] ?\d{4}-\d\d-\d\d$", "", text)  # a range
    if period := _period(text):
        return period
    numbers, words = re.findall("[0-9]+", text), re.findall(r"[^\W\d_]+", text)
    sizes = "".join(str(min(max(len(number), 2), 9)) for number in numbers)
    if sizes == "222" and re.match(r"[^\W\d_]+\d", text):
        return None  # the year of an era, as in H24.1.4
    if sizes in ("422", "224", "222") and (words or "," not in text):
        return Written((numbers[0], numbers[1], numbers[2]), _ORDERS[sizes])
    if sizes in ("42", "24") and re.fullmatch(r"\d+ ?(?:[/.年년-]|-?[mM]{1,2}) ?\d+[月월]?", text):
        return Written((max(numbers, key=len), min(numbers, key=len), "1"), ("ymd",), "month")
    if sizes not in ("2", "4", "22", "24", "42") or not (month := month_named(words)):
        return None
    if len(numbers) == 1:
        return Written((numbers[0], month, "1"), ("ymd",), "month") if len(numbers[0]) > 1 else None
    return Written((numbers[0], month, numbers[1]), _ORDERS["24" if sizes == "22" and text[0].isalpha() else sizes])


def _period(text: str) -> Written | None:
    if re.fullmatch("[12][0-9]{3}([0-9]{2}){0,2}", text):
        span = {4: "year", 6: "month", 8: "day"}[len(text)]
        return Written((text[:4], text[4:6] or "1", text[6:] or "1"), ("ymd",), span)
    if found := re.fullmatch(f"{_YEAR}[ /-]?{_QUARTER}", text) or re.fullmatch(f"{_QUARTER}[ /-]?{_YEAR}", text):
        return Written((found["year"], str(3 * int(found["after"] or found["before"]) - 2), "1"), ("ymd",), "quarter")
    if week := re.fullmatch("([12][0-9]{3})[ -]?K?W(0?[1-9]|[1-4][0-9]|5[0-3])", text):
        monday = date.fromordinal(date.fromisocalendar(int(week[1]), 1, 1).toordinal() + 7 * (int(week[2]) - 1))
        return Written((str(monday.year), str(monday.month), str(monday.day)), ("ymd",), "week")
    return None


def month_named(words: Sequence[str]) -> str | None:
    """The number of the month that one of the words names."""
    # From the end, since a weekday comes first and may be spelled like a month.
    keys = [key(word) for word in reversed(words) if len(word) > 2]
    return next((_months(among)[word] for among in ("en", _LANGUAGES) for word in keys if word in _months(among)), None)


@cache
def _months(languages: str) -> dict[str, str]:
    """Month numbers by name, without any name that the languages disagree on."""
    from babel.dates import get_month_names

    found: dict[str, set[int]] = {"sept": {9}, "mrz": {3}}
    for language in languages.split():
        for width, context in [("wide", "format"), ("wide", "stand-alone"), ("abbreviated", "format")]:
            for number, name in get_month_names(width, context, language).items():  # type: ignore[arg-type]
                for spelling in (key(name), key(name)[:3]):
                    found.setdefault(spelling, set()).add(number)
    return {name: str(min(numbers)) for name, numbers in found.items() if len(numbers) == 1}


def in_order(dates: Sequence[Written | None], order: DateOrder) -> Times:
    """The dates when read in one order, NaT where that gives none. A spelling with one order keeps its own."""
    fields = np.zeros((len(dates), 3), int)
    latest = date.today().year + 10
    for row, one in enumerate(dates):
        if one and (order in one.orders or len(one.orders) == 1):
            parts = dict(zip(order if order in one.orders else one.orders[0], one.numbers, strict=True))
            year = int(parts["y"])
            fields[row] = latest - (latest - year) % 100 if len(parts["y"]) == 2 else year, parts["m"], parts["d"]
    years, month, day = fields.T
    months = (12 * (years - 1970) + month - 1).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + (day - 1)
    real = (years >= YEARS.start) & (years < YEARS.stop) & (month >= 1) & (month <= 12)
    return np.where(real & (days.astype("datetime64[M]") == months), days, np.datetime64("NaT"))


def likely_orders(readings: dict[DateOrder, Times]) -> list[DateOrder]:
    """Of orders that each give a date for every cell, those that the spacing of the dates leaves possible."""
    gaps = {order: np.diff(np.unique(days)).astype(int) for order, days in readings.items()}
    if min(map(len, gaps.values())) < _MIN_FOR_SPACING - 1:
        return list(readings)
    even = [order for order, steps in gaps.items() if steps.max() <= 7 * np.median(steps)]
    # Days taken for two-digit years scatter the rows over three decades.
    shortest = min(steps.sum() for steps in gaps.values())
    return even or [order for order, steps in gaps.items() if steps.sum() <= max(3 * shortest, 3653)]
