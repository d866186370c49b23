"""Whether a column whose groups of rows share no times names separate series, or describes the rows of one."""

import re
from typing import Literal

import numpy as np
import pandas as pd

from leaderboard.arrays import Floats, Rows, Times
from leaderboard.data.readers.synonyms import CALENDAR, key, role
from leaderboard.data.readers.table import Column

LabelKind = Literal["names", "may name", "describes", "unknown"]
Finding = Literal["several", "one", "ambiguous"]

_NAMING = frozenset(
    """sensor station device meter probe gauge machine turbine well site plant building room host server node contract
    expiry ticker symbol stock fund security instrument asset currency company firm country region city county district
    location entity store shop branch outlet warehouse item product sku article customer account patient subject series
    """.split()  # noqa: SIM905
)
_IDENTIFIERS = frozenset(("id", "key", "code", "no", "nr"))
_VAGUE = _IDENTIFIERS | {"name", "number", "unit", "channel", "group"}
_DESCRIBING = frozenset(
    """weekday dow dayofweek dayname daytype weekend workday workingday season holiday event promo promotion campaign
    discount weather weathersit condition conditions sky wind direction status flag is has quality regime phase split
    shift session daypart tariff note notes comment remark signal side
    """.split()  # noqa: SIM905
) | frozenset(CALENDAR)
_FLAGS = frozenset(("yes", "no", "y", "n", "true", "false", "t", "f", "on", "off", "up", "down", "flat"))

_MIN_ROWS = 20
_MIN_ROWS_PER_NUMBER = 10
_MIN_SWITCHES = 10  # between the same two groups, to estimate the offset between them
_DRIFT = 2  # times a group's own step; one path with noise of any size in each group stays under √2
_APART = 3  # likewise, for the offset between groups
_JUMP = 8  # likewise, where a few switches are all the evidence


def label_kind(label: str) -> LabelKind:
    """What a column's label says. `store_id` names series; `promo_id` and `store_status` describe rows."""
    words = _words(label)
    if _DESCRIBING.intersection(words) or role(label) in CALENDAR:
        return "describes"
    nouns = [word for word in words if word not in _VAGUE]
    if role(label) == "series" or (nouns and nouns[-1].removesuffix("id") in _NAMING):
        return "names"
    return "may name" if role(label) == "group" or words[-1] in _VAGUE else "unknown"


def is_numbered_name(column: Column) -> bool:
    """Whether whole numbers name series: under `sensor_id`, or under `sensor` if they come in turn or in blocks.

    Under a bare noun they may as well be amounts, as what a `shop` sold.
    """
    if label_kind(column.label) not in ("names", "may name"):
        return False
    if not all(re.fullmatch(r"\d+(\.0+)?", cell) for cell in column.sample):
        return False
    codes, names = pd.factorize(column.values.to_pandas())
    if len(names) * _MIN_ROWS_PER_NUMBER > len(codes):
        return False
    if (last := _words(column.label)[-1]) in _IDENTIFIERS or last.endswith("id"):
        return True
    return len(names) > 1 and (int(np.count_nonzero(np.diff(codes))) < len(names) or _take_turns(codes, len(names)))


def count_series(label: str, names: list[str], codes: Rows, times: Times, values: Floats) -> Finding:
    """From the label, and else from how the values move where the group changes. Rows are in time order."""
    kind = label_kind(label)
    if kind == "describes" or {key(name) for name in names} <= _FLAGS:
        return "one"
    if kind == "names":
        return "several"
    if len(codes) < _MIN_ROWS or _follows_the_calendar(codes, times):
        return "one"
    switches = np.flatnonzero(np.diff(codes)) + 1
    own_steps = pd.Series(values).groupby(codes).diff().abs().to_numpy()
    crossings, own = np.abs(values[switches] - values[switches - 1]), np.nanmean(own_steps)
    if len(switches) < len(names):  # one after another
        if np.median(crossings) > max(_JUMP * own, np.nanquantile(own_steps, 0.99)):
            return "several"
        return "ambiguous" if kind == "may name" else "one"
    scales = [values, np.log(values)] if (values > 0).all() else [values]
    if all(_drift_apart(codes, scaled, switches) for scaled in scales):
        return "several"
    # What is left looks like one path with a step for each group, as does noise about a level for each series.
    has_own_levels = crossings.mean() > _APART * own
    takes_turns = _take_turns(codes, len(names))
    if kind == "may name" and has_own_levels:
        return "several" if takes_turns else "ambiguous"
    if takes_turns:
        return "ambiguous" if kind == "may name" or crossings.mean() > 1.2 * own else "one"
    # Series that are sampled at times of their own do not fill one even grid between them.
    gaps = np.diff(times).astype(np.float64)
    is_even = np.isclose(gaps, np.median(gaps), rtol=0.15).mean() > 0.6
    return "ambiguous" if has_own_levels and not is_even else "one"


def _words(label: str) -> list[str]:
    return [key(word) for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W_]+", label)] or [""]


def _take_turns(codes: Rows, groups: int) -> bool:
    """Whether the groups follow each other in one order, but for a missing row here and there."""
    return bool((codes[groups:] == codes[:-groups]).mean() > 0.8 and (np.diff(codes) != 0).mean() > 0.8)


def _drift_apart(codes: Rows, values: Floats, switches: Rows) -> bool:
    """Whether a row is much nearer to its own group's last value than to the row before, whatever their offset."""
    steps = pd.Series(values[switches] - values[switches - 1])
    pairs = steps.groupby(codes[switches - 1] * (codes.max() + 1) + codes[switches])
    own = pd.Series(values).groupby(codes).diff().abs().to_numpy()[switches]
    known = (pairs.transform("size") >= _MIN_SWITCHES).to_numpy() & ~np.isnan(own)
    if not known.any():
        return bool((~np.isnan(own)).any() and steps.abs().median() > _JUMP * np.nanmean(own))
    return bool((steps - pairs.transform("median")).abs()[known].mean() > _DRIFT * own[known].mean())


def _follows_the_calendar(codes: Rows, times: Times) -> bool:
    """Whether the weekday or the month all but tells the group, as it does their names in any language."""
    for unit, cycle in (("D", 7), ("M", 12)):
        periods = times.astype(f"datetime64[{unit}]").astype(np.int64)
        told = pd.Series(codes).groupby(periods % cycle).value_counts().groupby(level=0).max().sum()
        repeats = periods[-1] - periods[0] >= 1.5 * cycle
        if repeats and len(codes) - told < 0.2 * (len(codes) - np.bincount(codes).max()):
            return True
    return False
