"""Choosing the rows after which to hide the future, when there are too many to try them all."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice, zip_longest

import numpy as np

from leaderboard.arrays import Floats, Rows, Times
from leaderboard.audit.noise import Columns

RUN = 32  # consecutive rows meet every phase of a five-level wavelet transform, a week and a trading month
_EXTREMES = 4


def chosen_rows(times: Times, columns: Columns, spans: Iterable[tuple[int, int]], count: int) -> Rows:
    """Up to `count` rows of the spans, each a start and a stop, in order.

    Four kinds take turns: the spans' edges, runs from their middles, odd rows, and a random spread.
    """
    spans = list(spans)
    allowed = np.concatenate([np.arange(start, stop) for start, stop in spans])
    if len(allowed) <= count:
        return allowed
    random = np.random.default_rng(0)
    shuffled = random.permutation(spans).tolist()
    edges = (row for start, stop in shuffled for row in (start, start + 1, stop - 2))
    runs = (row for start, stop in shuffled for row in range((start + stop) // 2, stop)[:RUN])
    odd = _in_turns(random.permutation(np.intersect1d(rows, allowed)) for rows in _odd_rows(times, columns, allowed))
    unseen = set(allowed.tolist())

    def new(rows: Iterable[int]) -> Iterator[int]:
        for row in rows:
            if row in unseen:
                unseen.remove(row)
                yield row

    kinds = [new(edges), new(runs), new(odd), new(random.permutation(allowed))]
    return np.sort(list(islice(_in_turns(kinds), count)))


def _odd_rows(times: Times, columns: Columns, allowed: Rows) -> Iterator[Rows]:
    """Each kind of row that code is likely to treat apart, and so to mend from the rows after it."""
    months = times.astype("datetime64[M]")
    yield np.flatnonzero(months[1:] != months[:-1])
    yield _largest(np.diff(times).astype(np.float64), allowed)
    for column in columns.values():
        if column.dtype.kind in "fiu":
            values = column.astype(np.float64)
            steps = np.diff(values, prepend=np.nan)
            for odd in (np.isnan(values), values <= 0, steps == 0):
                yield np.flatnonzero(odd[:-1] & ~odd[1:])  # the last of each stretch, whose mending reaches furthest
            with np.errstate(all="ignore"):
                yield _largest(np.abs(steps) / (np.abs(values) + np.abs(values - steps)), allowed)


def _largest(sizes: Floats, allowed: Rows) -> Rows:
    rows = allowed[allowed < len(sizes)]
    return np.asarray(rows[np.argsort(-sizes[rows], kind="stable")[:_EXTREMES]])


def _in_turns(kinds: Iterable[Iterable[int]]) -> Iterator[int]:
    return (row for row in chain.from_iterable(zip_longest(*kinds)) if row is not None)
