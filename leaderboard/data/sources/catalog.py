"""Series that are named by source, as `yahoo:^GDAXI`, instead of by file."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime
from importlib import import_module

from leaderboard.data.notes import Note, Reading
from leaderboard.data.readers.options import ReadOptions
from leaderboard.data.readers.reader import read_table
from leaderboard.data.readers.table import Table, frame_table
from leaderboard.data.sources import benchmarks, binance, covid, yahoo
from leaderboard.data.sources.synthetic import PLANTED_STRENGTH, simulate
from leaderboard.errors import unknown

Dates = tuple[datetime | None, datetime | None]

_EMBEDDED = ("sp500", "nasdaq")
_STRENGTHS = {"random-walk": 0.0, "planted-signal": PLANTED_STRENGTH}


def _embedded_table(dataset: str, start: datetime | None, end: datetime | None) -> Table:
    if dataset not in _EMBEDDED:
        raise unknown("data set of arch named", dataset, _EMBEDDED)
    return frame_table(import_module(f"arch.data.{dataset}").load(), dataset)


_TABLES: dict[str, Callable[[str, datetime | None, datetime | None], Table]] = {
    "yahoo": yahoo.yahoo_table,
    "binance": binance.binance_table,
    "owid": covid.owid_table,
    "nyt": covid.nyt_table,
    "arch": _embedded_table,
    "benchmark": benchmarks.benchmark_table,
}
_CREDITS = {"yahoo": yahoo.CREDIT, "binance": binance.CREDIT, "owid": covid.OWID_CREDIT, "nyt": covid.NYT_CREDIT}


def fetch(source: str, name: str, dates: Dates, options: ReadOptions, covariates: Sequence[str] = ()) -> Reading:
    """Load what `source` stands for. The rows cover `dates` as far as the source has them, and may go beyond."""
    kind, _, item = source.partition(":")
    if is_generated(source):
        if item not in _STRENGTHS:
            raise unknown("generated series", item, _STRENGTHS)
        return Reading([simulate(name, strength=_STRENGTHS[item]).series])
    if kind not in _TABLES:
        raise unknown("source", kind, [*_TABLES, "generated"])
    return with_credit(read_table(_TABLES[kind](item, *dates), name, options, covariates), source)


def is_source(text: object) -> bool:
    return isinstance(text, str) and ":" in text and text.partition(":")[0] in (*_TABLES, "generated")


def is_generated(source: str | None) -> bool:
    return str(source).startswith("generated:")


def lone_name(source: str | None) -> str | None:
    """What the publisher calls the series of a source that has only one."""
    benchmark = benchmarks.named(source)
    return benchmark.lone_name if benchmark else None


def with_credit(reading: Reading, source: str | None) -> Reading:
    """With the credit that the source's licence asks for."""
    benchmark = benchmarks.named(source)
    credit = benchmark.credit if benchmark else _CREDITS.get(str(source).partition(":")[0])
    return replace(reading, notes=[*reading.notes, Note(credit, "credit")]) if credit else reading
