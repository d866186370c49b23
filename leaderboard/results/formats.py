"""Numbers and verdicts as short text."""

import re
from collections.abc import Callable
from typing import Any

from leaderboard.scoring.metrics import Format
from leaderboard.words import spans

_MAX_SPANS = 3


def number(value: float) -> str:
    """Four significant digits, in eight characters or fewer."""
    if 1000 <= abs(value) < 1e7:
        return f"{value:.0f}"
    return re.sub(r"e\+?(-?)0?", r"e\1", f"{value:.3e}" if 0 < abs(value) < 0.001 else f"{value:#.4g}").rstrip(".")


def percent(value: float, sign: str = "") -> str:
    """In hundredths, to about three digits, without the percent sign."""
    size = abs(100 * value)
    if size >= 9999.5:
        return f"{100 * value:{sign}.0e}".replace("e+0", "e")
    return f"{100 * value:{sign}z.{2 if size < 9.995 else 1 if size < 99.95 else 0}f}"


def signed_percent(value: float) -> str:
    return percent(value, "+")


def duration(seconds: float) -> str:
    if seconds < 999.5:
        return f"{seconds:.{1 if seconds < 9.95 else 0}f}s"
    return f"{seconds / 60:.0f}m" if seconds < 36_000 else f"{seconds / 3600:.0f}h"


def chance(value: float) -> str:
    return f"{value:.3f}" if value >= 0.001 else "<0.001"


FORMATS: dict[Format, Callable[[float], str]] = {
    "number": number,
    "percent": percent,
    "signed_percent": signed_percent,
    "correlation": "{:+z.2f}".format,
    "duration": duration,
}


def verdict_label(row: Any) -> str:
    """A board's row in a word or two: `better`, `better at 1,3` or `tied, signal`."""
    if row.verdict != "better":
        return str(row.verdict + ", signal" * bool(row.signal))
    where = spans(row.better_at)
    return (
        "better"
        if row.better_overall
        else f"better at {','.join(where[:_MAX_SPANS])}{',…' * (len(where) > _MAX_SPANS)}"
    )
