"""Counts and lists in sentences."""

import re
from collections.abc import Sequence
from itertools import groupby


def counted(count: int, noun: str) -> str:
    plural = re.sub(r"(?<=[^aeiou])y$", "ie", noun) + "s"
    return f"{count:,} {noun if count == 1 else plural}"


def some(names: Sequence[str], shown: int = 8) -> str:
    """A list that stays short."""
    return ", ".join(names[:shown]) + (f" and {len(names) - shown:,} more" if len(names) > shown else "")


def listed(names: Sequence[str]) -> str:
    """`a, b and c`."""
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def spans(numbers: Sequence[int]) -> list[str]:
    """Whole numbers in order, with three or more in a row as a range: `1-4`, `7`, `8`."""
    runs = ([number for _, number in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]))
    return [text for run in runs for text in ([f"{run[0]}-{run[-1]}"] if len(run) > 2 else map(str, run))]


def named_horizons(horizons: Sequence[int]) -> str:
    """`horizon 1`, or `horizons 1-4 and 7`."""
    return f"horizon{'s' * (len(horizons) > 1)} {listed(spans(horizons))}"
