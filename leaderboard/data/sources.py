"""Series that a suite names by source instead of by file."""

from collections.abc import Callable
from importlib import import_module

from leaderboard.data.reader import read_frame
from leaderboard.data.series import Series
from leaderboard.data.synthetic import PLANTED_STRENGTH, simulate
from leaderboard.errors import unknown


def fetch(source: str, name: str) -> Series:
    """Load the series that `source` stands for, under `name`."""
    if source not in _SOURCES:
        raise unknown("source", source, _SOURCES)
    return _SOURCES[source](name)


def _embedded(dataset: str, name: str) -> Series:
    return read_frame(import_module(f"arch.data.{dataset}").load(), name)


_SOURCES: dict[str, Callable[[str], Series]] = {
    "arch:sp500": lambda name: _embedded("sp500", name),
    "arch:nasdaq": lambda name: _embedded("nasdaq", name),
    "generated:random-walk": lambda name: simulate(name).series,
    "generated:planted-signal": lambda name: simulate(name, strength=PLANTED_STRENGTH).series,
}
