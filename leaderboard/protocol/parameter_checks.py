"""Refusing a name or a parameter that a model cannot take."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any

from leaderboard.errors import ModelError

_MAX_LISTED = 40


class SettingError(ModelError):
    """The fault is in what the user typed, so a command that finds it before any fit stops there."""


def require_known(owner: str, kind: str, names: Iterable[str], known: Iterable[str]) -> None:
    """Refuse a strange name, with the close ones; without any, with all of them if they are few."""
    lowered = {label.lower(): label for label in known}
    if not (strange := sorted(set(names) - {*lowered.values()})):
        return
    name = strange[0]
    begun = sorted((label for label in lowered if name and label.startswith(name.lower())), key=len)
    if close := (begun or get_close_matches(name.lower(), lowered))[:3]:
        advice = f"; did you mean {' or '.join(repr(lowered[label]) for label in close)}?"
    else:
        advice = f"; it has {', '.join(lowered.values()) or 'none'}" if len(lowered) <= _MAX_LISTED else ""
    raise SettingError(f"{owner} has no {kind} {name!r}{advice}")


def require_single(name: str, value: Any) -> None:
    """Refuse a list or a table, which is how other tools write a search."""
    if isinstance(value, list | dict):
        search = "{ choices = [...] } or { low = ..., high = ... }"
        raise SettingError(f"{name} takes one value, not {value!r}. To search, write {search}")


def count(params: Mapping[str, Any], name: str, default: int | None = None) -> int:
    """A parameter that a suite may have set, and that must be a whole number above 0."""
    require_single(name, value := params.get(name, default))
    if type(value) is not int or value < 1:
        raise SettingError(f"{name} must be a whole number above 0, not {value!r}")
    return value
