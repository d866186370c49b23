"""Long form: which rows belong to which series."""

import shlex
import unicodedata
from collections.abc import Callable, Collection, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from leaderboard.arrays import Floats, Rows, Times
from leaderboard.data.readers.interleaving import count_series, is_numbered_name, label_kind
from leaderboard.data.readers.numbers import holds_numbers
from leaderboard.data.readers.options import MAX_SERIES, within_limit
from leaderboard.data.readers.table import Column, Table, ranked
from leaderboard.errors import InputError
from leaderboard.words import some

ONE_SERIES = "none"  # as the --series-column: no column names series
_REPEATED_SHARE = 0.05


def stated_names(table: Table, labels: Sequence[str]) -> list[Column]:
    """The columns that the user says name the series."""
    return [] if tuple(labels) == (ONE_SERIES,) else [table.named(label, "--series-column") for label in labels]


def find_names(table: Table, taken: Collection[Column], times: Times, values: Callable[[], Floats]) -> list[Column]:
    """The columns that name each row's series. The rows' `values` are read only if labels and times do not tell."""
    free = [column for column in table.columns if column not in taken and column.sample]
    possible = [one for one in free if (one.is_text and not holds_numbers(one)) or is_numbered_name(one)]
    return _by_label_or_repeats(free, possible, times) or _without_shared_times(table, possible, times, values)


def _by_label_or_repeats(free: Sequence[Column], possible: Sequence[Column], times: Times) -> list[Column]:
    """A column that says that it names the series, or one that tells apart rows of the same time."""
    moments, distinct = pd.factorize(times)
    repeats = len(times) - len(distinct)
    candidates = ranked(free, "series")
    if repeats > _REPEATED_SHARE * len(times):
        candidates += [*ranked(free, "group"), *possible]
    best: list[Column] = []
    left = len(times)
    for column in candidates:
        if column.values.null_count and pc.count_distinct(column.values).as_py() == 1 and not repeats:
            continue  # a lone series, named on some of its rows
        codes, names = pd.factorize(column.values.cast(pa.string()).to_pandas(), use_na_sentinel=False)
        still = len(times) - len(pd.unique(codes * len(distinct) + moments))
        if 2 * len(names) <= len(times) and still < left and (still < repeats or column in ranked(free, "series")):
            best, left = [column], still
        if not left:
            break
    return best


def _without_shared_times(
    table: Table, possible: Sequence[Column], times: Times, values: Callable[[], Floats]
) -> list[Column]:
    """A column that names series which take turns, or follow one another."""
    doubtful: list[tuple[Column, list[str]]] = []
    rows = numbers = None
    for column in sorted(possible, key=lambda one: label_kind(one.label) != "names"):
        # What is blank on many rows is a remark on the others.
        if label_kind(column.label) == "describes" or column.values.null_count > _REPEATED_SHARE * len(times):
            continue
        if not 2 <= pc.count_distinct(column.values).as_py() <= len(times) / 2:
            continue
        if rows is None or numbers is None:
            numbers, rows = values(), np.argsort(times, kind="stable")
        named = rows[~np.isnan(numbers[rows]) & column.present[rows]]
        codes, found = pd.factorize(column.values.cast(pa.string()).take(named).to_pandas())
        if not 2 <= len(found) <= len(named) / 2:
            continue
        finding = count_series(column.label, list(found), codes, times[named], numbers[named])
        if finding == "several":
            return [column]
        doubtful += [(column, list(found))] if finding == "ambiguous" else []
    if doubtful:
        column, names = doubtful[0]
        raise InputError(
            f"{table.name}: the column {column.label} ({some(names, shown=4)}) may name separate series, or describe "
            f"the rows of one. Say which, with --series-column {shlex.quote(column.label)} or "
            f"--series-column {ONE_SERIES}."
        )
    return []


def rows_by_name(table: Table, columns: Sequence[Column], times: Times) -> dict[str, Rows]:
    """The rows of each series, in the order of the table. Without a naming column, all rows under ""."""
    if not columns:
        return {"": np.arange(len(table.lines))}
    # Not the cells' `values`: NA is a country and NAN a fund.
    texts = [pc.utf8_trim_whitespace(column.cells.cast(pa.string())).fill_null("") for column in columns]
    for column, text in zip(columns, texts, strict=True):
        if (blank := np.asarray(pc.equal(text, ""))).any():
            raise table.fault(column, blank.argmax(), "names no series, but the row has a value.")
    names = pc.binary_join_element_wise(*texts, "/").dictionary_encode()
    within_limit(table.name, len(names.dictionary), MAX_SERIES, "series")
    plain = pa.array([unicodedata.normalize("NFKC", name) for name in names.dictionary.to_pylist()]).dictionary_encode()
    codes = np.asarray(plain.indices)[np.asarray(names.indices)]
    parts = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    stacks = dict(zip(plain.dictionary.to_pylist(), parts, strict=True))
    spellings: dict[str, str] = {}
    for name, rows in stacks.items():
        first = spellings.setdefault(name.casefold().rstrip("."), name)
        if first != name and not np.isin(times[rows], times[stacks[first]]).any():
            raise table.fault(columns[0], rows[0], f"looks like the series {first!r}, spelled another way. Use one.")
    return stacks
