"""Long form: which rows belong to which series."""

import unicodedata
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from leaderboard.arrays import Rows, Times
from leaderboard.data.numbers import holds_numbers
from leaderboard.data.options import MOST_SERIES, within_limit
from leaderboard.data.table import Column, Table, ranked

_REPEATED_SHARE = 0.05


def find_names(table: Table, taken: Collection[Column], times: Times) -> list[Column]:
    """The column that names each row's series: one that says so, or one that tells apart rows of the same time."""
    free = [column for column in table.columns if column not in taken and column.sample]
    moments, distinct = pd.factorize(times)
    repeats = len(times) - len(distinct)
    candidates = ranked(free, "series")
    if repeats > _REPEATED_SHARE * len(times):
        candidates += ranked(free, "group") + [one for one in free if one.is_text and not holds_numbers(one)]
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
    within_limit(table.name, len(names.dictionary), MOST_SERIES, "series")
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
