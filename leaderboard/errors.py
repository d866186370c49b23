"""The exceptions that leaderboard raises on purpose."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Literal


class LeaderboardError(Exception):
    """The base of every error whose message is written for the user.

    Examples
    --------
    >>> import leaderboard
    >>> try:
    ...     leaderboard.load("no-such-folder")
    ... except leaderboard.LeaderboardError as error:
    ...     print(type(error).__name__)
    InputError
    """


class InputError(LeaderboardError, ValueError):
    """A file, suite or option cannot be used. The message says why, and what to change. It is a `ValueError` too.

    Examples
    --------
    >>> import leaderboard
    >>> try:
    ...     leaderboard.evaluate("planted-signal", budget="quik")
    ... except leaderboard.InputError as error:
    ...     print(error)
    There is no budget 'quik'. Did you mean 'quick'? Choose from: quick, standard, full.
    """


class ModelError(LeaderboardError):
    """One model could not be scored. The run goes on without it."""

    status: Literal["failed", "leaks"] = "failed"


class TooFewRowsError(ModelError):
    """The series is too short for this model."""


class LookAheadError(ModelError):
    """A forecast depended on rows after its origin."""

    status = "leaks"


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that is not among the known ones."""
    names = list(known)
    return InputError(f"There is no {kind} {name!r}.{did_you_mean(name, names)} Choose from: {', '.join(names)}.")


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A question to put after a sentence, or nothing if no known name is close."""
    lowered = {label.lower(): label for label in known}
    close = get_close_matches(name.lower(), lowered, n=1)
    return f" Did you mean {lowered[close[0]]!r}?" if close else ""
