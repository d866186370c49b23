"""Which columns hold the value and the bar, of one series or of several side by side."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import permutations

import numpy as np

from leaderboard.data.notes import Note
from leaderboard.data.readers.dates import month_named
from leaderboard.data.readers.interleaving import is_numbered_name
from leaderboard.data.readers.numbers import holds_numbers, is_ordered, parse_numbers
from leaderboard.data.readers.options import ReadOptions
from leaderboard.data.readers.synonyms import CALENDAR, key, meaning, role
from leaderboard.data.readers.table import Column, Table, ranked
from leaderboard.data.readers.times import is_date
from leaderboard.data.series import BAR_CHANNELS
from leaderboard.errors import InputError
from leaderboard.words import some

_PRICES = ("open", "high", "low", "close")
_PART = r"(?P<part>(?i:adj(?:usted)?[ ._]?close)|[^\W_]+)"
_NEVER_VALUES = ("time", "clock", "counter", "series", "group", *CALENDAR)
_ALSO_VALUES = ("index", "level", "market", "stock", "asset", "data")
_MAX_BAR_COLUMNS = 12

Roles = dict[str, Column]
"""One series' columns: `close`, and any of `adjusted` and the bar's channels."""


def find_values(table: Table, taken: Collection[Column], options: ReadOptions, notes: list[Note]) -> dict[str, Roles]:
    """The columns of each series that the table has side by side. The name is "" if there is one."""
    free = [column for column in table.columns if column not in taken]
    stated: Roles = {name: table.named(label, "--bar-columns") for name, label in options.bar_columns.items()}
    groups = _grouped(free)
    if len(groups) > 1 and any(column.group for column in free):
        return {name: _of_group(replace(table, columns=columns), options) for name, columns in groups.items()}
    if len(options.value_column) > 1:
        return {column.label: {"close": column} for column in _named_values(table, options)}
    if not options.value_column and len(bars := _by_affix(free)) > 1:
        return bars
    roles = _by_name(free) or _by_letter(free) or next(iter(_by_affix(free).values()), {})
    if not table.headed:
        roles = _by_place(table, free)
    if options.value_column:
        return {"": _around(_named_values(table, options)[0], roles) | stated}
    numeric = [one for one in free if holds_numbers(one)]
    numeric = [one for one in numeric if not _is_bookkeeping(one)] or numeric
    if "close" in roles and (_is_whole(roles) or not _is_ticker(roles["close"]) or len(numeric) < 2):
        return {"": _confirm_roles(table, numeric, roles, notes) | stated}
    priced = [one for one in numeric if role(one.label) not in BAR_CHANNELS]
    if len(priced) == 1 and (_is_whole(roles) or roles.keys() <= {"volume"}):
        return {"": roles | {"close": priced[0]} | stated}
    return _side_by_side(table, numeric, notes)


def _side_by_side(table: Table, numeric: Sequence[Column], notes: list[Note]) -> dict[str, Roles]:
    """Wide form: each column of numbers is a series, unless they look like one bar whose close has no known name."""
    named = sum(role(one.label) in BAR_CHANNELS and not _is_ticker(one) for one in numeric)
    is_bar = len(numeric) <= _MAX_BAR_COLUMNS and (named > 1 or _has_extremes(table, numeric[:5]))
    if not numeric or is_bar or not table.headed:
        raise InputError(
            f"{table.name} has no column that is plainly the close or the value. "
            f"Name it with --value-column, from: {table.labels}."
        )
    if len({column.label for column in numeric}) < len(numeric):
        raise InputError(f"{table.name} has columns of the same name: {table.labels}. Give each its own.")
    if len({month_named([column.label]) for column in numeric} - {None}) == 12:
        raise InputError(f"{table.name} has a column for each month. Give each month a row: its date, then its value.")
    if len(numeric) > 1:
        names = some([column.label for column in numeric], shown=4)
        notes.append(Note(f"Each of the columns {names} is a series; --value-column picks one.", "choice"))
    return {column.label: {"close": column} for column in numeric}


def _is_whole(roles: Roles) -> bool:
    return roles.keys() >= {"open", "high", "low"}


def _is_ticker(column: Column) -> bool:
    """LOW, SON and Y are companies as well as names of columns."""
    return bool(re.fullmatch("[A-Z]{1,3}", column.label))


def _named_values(table: Table, options: ReadOptions) -> list[Column]:
    return [table.named(label, "--value-column") for label in options.value_column]


def _around(value: Column, roles: Roles) -> Roles:
    """A named value is taken as it stands. It keeps the bar only if it is the bar's close."""
    is_close = roles.get("close", value) is value and all(roles.get(name) is not value for name in BAR_CHANNELS)
    return {name: roles[name] for name in BAR_CHANNELS if is_close and name in roles} | {"close": value}


def _of_group(group: Table, options: ReadOptions) -> Roles:
    roles = _by_name(group.columns)
    if options.value_column:
        return _around(_named_values(group, options)[0], roles)
    if "close" not in roles:
        raise InputError(f"{group.name} has no close for {group.columns[0].group}. Name it with --value-column.")
    return roles


def _grouped(columns: Sequence[Column]) -> dict[str, list[Column]]:
    groups: dict[str, list[Column]] = {}
    for column in columns:
        if column.sample or role(column.label):
            groups.setdefault(column.group, []).append(column)
    return groups


def _by_name(columns: Sequence[Column]) -> Roles:
    roles = {name: found[0] for name in ("adjusted", *BAR_CHANNELS) if (found := ranked(columns, name))}
    if closes := ranked(columns, "close") or ranked(columns, "value"):
        return roles | {"close": closes[0]}
    # An adjusted close on its own has no raw one to be anchored to, and the bar beside it is on another scale.
    return {"close": roles["adjusted"]} if "adjusted" in roles else roles


def _confirm_roles(table: Table, numeric: Sequence[Column], roles: Roles, notes: list[Note]) -> Roles:
    close = roles["close"]
    if len(twins := [one.label for one in numeric if meaning(one.label) == meaning(close.label) != ("", 0)]) > 1:
        raise InputError(f"{table.name} has several columns of values: {some(twins)}. Choose with --value-column.")
    if role(close.label) != "value" or _is_whole(roles):
        return roles
    # Beside a value that is no close, a lone "min" or "open" is not part of a bar.
    roles = {name: roles[name] for name in ("close", "adjusted", "volume") if name in roles}
    if close.label != "y" and any(one not in roles.values() for one in numeric):
        notes.append(Note(f"The column {close.label} is forecast; --value-column picks another.", "choice"))
    return roles


def _by_letter(columns: Sequence[Column]) -> Roles:
    letters = {key(column.label): column for column in columns}
    roles = {name: letters[name[0]] for name in (*_PRICES, "volume") if name[0] in letters}
    return roles if roles.keys() >= set(_PRICES) and len(columns) <= _MAX_BAR_COLUMNS else {}


def _by_affix(columns: Sequence[Column]) -> dict[str, Roles]:
    """Whole bars whose labels carry the series' name, as in ACME.Close or close_ACME."""
    groups: dict[str, Roles] = {}
    for column in columns:
        for pattern in (f"(?P<name>.+?)(?:[ ._-]+|(?<=[a-z])(?=[A-Z])){_PART}", f"{_PART}[ ._-]+(?P<name>.+)"):
            found = re.fullmatch(pattern, column.label)
            if (
                found
                and role(column.label) in ("", "volume")
                and role(found["part"]) in (*_PRICES, "volume", "adjusted")
            ):
                groups.setdefault(found["name"], {})[role(found["part"])] = column
                break
    whole = {name: roles for name, roles in groups.items() if roles.keys() >= set(_PRICES)}
    return {} if ranked(columns, "close") else whole


def _by_place(table: Table, columns: Sequence[Column]) -> Roles:
    """Without a header: open, high, low, close and volume, if the numbers bear that out."""
    numeric = [column for column in columns if holds_numbers(column)]
    if len(numeric) < len(_PRICES) or not _is_bar(*_heads(table, numeric[:4])):
        return {}
    # Of two further columns, the first is as likely to be an adjusted close as a volume.
    return dict(zip(_PRICES if len(numeric) == 6 else (*_PRICES, "volume"), numeric, strict=False))


def _has_extremes(table: Table, columns: Sequence[Column]) -> bool:
    """Whether four of the columns are a bar under names that are not in the table of synonyms."""
    heads = _heads(table, columns) if len(columns) >= len(_PRICES) else []
    for opening, high, low, close in permutations(heads, 4):
        # Four unrelated series at different levels nest as well, but do not stay within a few steps of each other.
        # The maturities of a yield curve do, but keep their order, while a close is on either side of its open.
        near = _is_bar(opening, high, low, close) and np.nanmedian(high - low) < 8 * np.nanmedian(abs(np.diff(close)))
        if near and np.diff(close > opening).mean() > 0.2:
            return True
    return False


def _heads(table: Table, columns: Sequence[Column]) -> list[np.ndarray]:
    return [parse_numbers(table, replace(column, cells=column.cells[:200]), None, []) for column in columns]


def _is_bar(opening: np.ndarray, high: np.ndarray, low: np.ndarray, close: np.ndarray) -> bool:
    inside = (high >= np.maximum(opening, close)) & (low <= np.minimum(opening, close))
    return bool(inside.sum() > 0.9 * np.isfinite(opening + high + low + close).sum())


def _is_bookkeeping(column: Column) -> bool:
    """A row number, an identifier or a part of the date. A label is not enough: Index and Market may be prices."""
    if is_numbered_name(column):
        return True
    named, sample = role(column.label), column.sample
    if not all(map(str.isdecimal, sample)):
        return column.mostly(is_date) or (named in ("time", "clock") and is_ordered(column))
    if key(column.label) in _ALSO_VALUES:
        return 2 * len(set(sample)) < len(sample) or is_ordered(column)
    if named:
        return named in _NEVER_VALUES and not _is_ticker(column)
    return sample[0] in ("0", "1") and sample == [str(int(sample[0]) + n) for n in range(len(sample))]
