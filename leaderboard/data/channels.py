"""How a covariate's channels are named: `NAME`, or `NAME=VALUE` for a category, and either with `+h` for h rows on."""

import re
from collections.abc import Iterable

from leaderboard.errors import InputError
from leaderboard.words import some

HOLIDAY = "holiday"
MAX_LEVELS = 50
_AHEAD = re.compile(r"\+\d+$")


def level_label(name: str, value: str) -> str:
    """The channel of one value of a category. A space keeps the offer `2+1` from passing for a later row."""
    return f"{name}=" + _AHEAD.sub(lambda found: f"+ {found[0][1:]}", value)


def ahead_label(label: str, horizon: int) -> str:
    return f"{label}+{horizon}"


def comes_from(label: str, name: str) -> bool:
    """Whether a channel is the named one, a value of it, or one of those some rows on."""
    return name in (label, _AHEAD.sub("", label)) or label.startswith(f"{name}=")


def own_labels(labels: Iterable[str], name: str) -> list[str]:
    """The channels that hold a covariate at its own row: itself, or else one for each value of a category."""
    known = list(labels)
    return [name] if name in known else [one for one in known if one.startswith(f"{name}=") and not _AHEAD.search(one)]


def within_levels(name: str, values: list[str]) -> None:
    if len(values) > MAX_LEVELS:
        raise InputError(
            f"The covariate {name} has {len(values):,} different texts ({some(values, shown=3)}), and a category may "
            f"have {MAX_LEVELS}. Merge the rare ones, or leave it out of --covariates."
        )
