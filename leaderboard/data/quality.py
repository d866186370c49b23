"""What is odd in series that were read correctly. Nothing here changes a row."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from leaderboard.arrays import Floats
from leaderboard.data.frequency import DAY, has_weekends, step_s
from leaderboard.data.notes import Note
from leaderboard.data.overlap import rolling_window
from leaderboard.data.seasons import places_after, season_places, usual_places
from leaderboard.data.series import BAR_CHANNELS, Series
from leaderboard.words import counted, some

Flags = NDArray[np.bool_]

_SPLIT_RATIOS = np.log([1.5, 2, 3, 4, 5, 6, 7, 8, 10, 15, 20, 25, 30, 40, 50, 100, 1000])
_NINES = (-99, -99.9, -99.99, -999, -999.9, -999.99, -9999, -9999.9, -99999)
_LUMPED_WEEKS = 4
_COPY_LEADS = (0, 1, 2, 3, 5, 7, 10)
_MIN_COPIED = 20
_ACROSS_GAPS = " Horizons count rows, so a forecast across a gap reaches further."
_GAP_SHARE = 0.03  # of the time that a series spans


def _gaps(series: Series) -> Flags:
    """Rows after more than a step; for a market, after more than a long weekend or a night."""
    step, gaps = step_s(series.times), np.diff(series.times) / np.timedelta64(1, "s")
    if step > DAY or (has_weekends(series.times) and (step == DAY or (gaps > 1.5 * step).sum() * DAY < gaps.sum() / 2)):
        return np.append(False, gaps > 1.5 * step)
    days = series.times.astype("datetime64[D]")
    return np.append(False, (gaps > 5.5 * DAY) | ((gaps > 1.5 * step) & (days[1:] == days[:-1])))


def gap_cautions(all_series: Sequence[Series]) -> list[Note]:
    """The gaps that bear on a result: any in a seasonal series, and in another those that are many or long."""
    found = []
    for series in all_series:
        flags = _gaps(series)
        if (places := season_places(series)) is not None and step_s(series.times) <= DAY:
            # Of a shop that never opens on Sundays, a missing Tuesday.
            usual = usual_places(places)
            due = places_after(places[:-1], np.array([1]), usual)[:, 0]
            on_time = np.diff(series.times) <= np.timedelta64(round(1.5 * step_s(series.times)), "s")
            flags[1:] |= (places[1:] != due) & np.isin(places[1:], usual) & ~on_time
        if not flags.any():
            continue
        span = np.diff(series.times)[flags[1:]].sum() / (series.times[-1] - series.times[0])
        if series.season or span > _GAP_SHARE:
            first = series.when(flags.argmax())
            found.append(f"{series.name} ({counted(int(flags.sum()), 'gap')}, the first before {first})")
    return [Note(f"Missing rows: {some(found, shown=2)}.{_ACROSS_GAPS}", "caution")] if found else []


def _placeholders(series: Series) -> Flags:
    """Negative numbers that are all nines, and far below every other value."""
    nines = np.isin(series.values, _NINES)
    return np.asarray(nines & (2 * series.values[~nines].min(initial=0) > series.values))


def _broken_bars(series: Series) -> Flags:
    prices = [column for label, column in series.columns.items() if label in ("open", "high", "low", "close")]
    top, bottom = np.max(prices, axis=0), np.min(prices, axis=0)
    slack = 1e-6 * np.abs(series.values)  # vendors round each price on its own
    channels = series.channels
    return np.asarray((channels.get("high", top) < top - slack) | (channels.get("low", bottom) > bottom + slack))


def _equal(series: Series, first: str, second: str) -> Flags:
    columns = series.columns
    return columns[first] == columns[second] if {first, second} <= columns.keys() else np.zeros(0, bool)


def stale_opens(series: Series) -> Flags:
    # A market that never closes does open at its last close.
    if "open" not in series.channels or step_s(series.times) < DAY or has_weekends(series.times):
        return np.zeros(0, bool)
    stale = np.append(False, series.channels["open"][1:] == series.values[:-1])
    return stale if stale.mean() > 0.2 else np.zeros(0, bool)


def _jumps(series: Series) -> Flags:
    """Steps of a whole ratio, such as a half or a tenth, in a series that otherwise moves little, as a price does."""
    whole = (series.values == series.values.round()).all()
    is_price = "high" in series.channels or (not whole and step_s(series.times) >= DAY)
    if len(series) < 10 or not is_price or (series.values <= 0).any():
        return np.zeros(0, bool)
    sizes = np.abs(np.diff(np.log(series.values)))
    large = np.flatnonzero((sizes > 0.35) & (np.quantile(sizes, 0.9) < 0.1))
    flags = np.zeros(len(series), bool)
    flags[1 + large] = np.abs(sizes[large, None] - _SPLIT_RATIOS).min(axis=1) < 0.06
    # A rolling deviation leaps when a large value enters or leaves its window.
    return np.zeros(0, bool) if flags.any() and rolling_window(series.values) else flags


def _lumps(series: Series) -> Flags:
    """Weeks on end in which one day holds the whole count."""
    if step_s(series.times) != DAY:
        return np.zeros(0, bool)
    rows = np.flatnonzero(series.values)
    weekly = pd.Series(np.diff(series.times[rows]) == np.timedelta64(7, "D")) & (np.diff(rows) > 1)
    flags = np.zeros(len(series), bool)
    flags[rows[1:][weekly.rolling(_LUMPED_WEEKS).sum() == _LUMPED_WEEKS]] = True
    return flags


@dataclass(frozen=True)
class _Check:
    title: str
    flags: Callable[[Series], Flags]
    advice: str = ""
    kind: Literal["detail", "caution"] = "detail"


_CHECKS = (
    _Check("Gaps before a row", _gaps, _ACROSS_GAPS),
    _Check("Zero values", lambda series: series.values == 0),
    _Check("Negative values", lambda series: series.values < 0),
    _Check("Placeholders such as -999", _placeholders, " If these stand for no value, empty the cells.", "caution"),
    _Check("Broken bars, whose high or low is not the extreme", _broken_bars),
    _Check("Flat bars", lambda series: _equal(series, "high", "low")),
    _Check("Zero volume", lambda series: series.channels.get("volume", np.ones(0)) == 0),
    _Check("Opens that repeat the previous close", stale_opens),
    _Check("Split-like jumps", _jumps, " If these are splits, use adjusted prices.", "caution"),
    _Check("Weekly lumping, a week's count on one day", _lumps, " Daily changes mean little there.", "caution"),
)


def quality_notes(all_series: Sequence[Series], cautions_only: bool = False) -> list[Note]:
    """One note for each kind of oddity, with a count and its first time."""
    notes = []
    for check in _CHECKS:
        if cautions_only and check.kind != "caution":
            continue
        found = [(one, rows) for one in all_series if (rows := np.flatnonzero(check.flags(one))).size]
        places = [f"{one.name} ({counted(len(rows), 'row')}, first {one.when(rows[0])})" for one, rows in found]
        if places:
            notes.append(Note(f"{check.title}: {some(places, shown=2)}.{check.advice}", check.kind))
    windows = {one.name: rolling_window(one.values, len(all_series)) for one in all_series}
    if rolling := [f"{name} ({rows} rows)" for name, rows in windows.items() if rows]:
        advice = "Part of each coming value is already known, so skill within that window is no proof of foresight."
        notes.append(Note(f"Values overlap, as in a rolling window: {some(rolling, shown=2)}. {advice}", "caution"))
    if copied := [copy for one in all_series for copy in _copies_within(one)]:
        labels, places = tuple(dict(copied)), [place for _, place in copied]
        notes.append(Note(f"Copied columns: {some(places, shown=2)}.", "caution", labels))
    if not cautions_only and (copies := [copy for label in ("close", "volume") for copy in _copies(all_series, label)]):
        notes.append(Note(f"Columns copied between series: {some(copies, shown=3)}."))
    return notes


def _is_copy(column: Floats, original: Floats) -> bool:
    moved = np.append(False, original[1:] != original[:-1])  # two flat stretches agree by themselves
    return bool(moved.sum() >= _MIN_COPIED and (column[moved] == original[moved]).mean() > 0.9)


def _copies_within(series: Series) -> Iterator[tuple[str, str]]:
    for label, column in series.channels.items():
        for lead in (0,) if label in BAR_CHANNELS else _COPY_LEADS:
            if lead < len(series) and _is_copy(column[: len(series) - lead], series.values[lead:]):
                yield label, f"{label} of {series.name} is its value" + f" {counted(lead, 'row')} later" * bool(lead)
                break


def _copies(all_series: Sequence[Series], label: str) -> Iterator[str]:
    """Series that mostly repeat an earlier one, found by one pass over all rows instead of over all pairs."""
    having = [one for one in all_series if label in one.columns]
    if len(having) < 2:
        return
    rows = pd.DataFrame(
        {
            "owner": np.repeat(np.arange(len(having)), [len(one) for one in having]),
            "time": np.concatenate([one.times for one in having]),
            "number": np.concatenate([one.columns[label] for one in having]),
        }
    )
    rows = rows[(rows["number"] != 0) & (rows["number"].diff() != 0)]
    sizes = rows["owner"].value_counts()
    rows = rows.assign(first=rows.groupby(["time", "number"], sort=False)["owner"].transform("first"))
    for (owner, first), count in rows[rows["owner"] != rows["first"]].groupby(["owner", "first"]).size().items():
        if count >= max(_MIN_COPIED, min(sizes[owner], sizes[first]) / 2):
            yield f"{'value' if label == 'close' else label} of {having[owner].name} repeats {having[first].name}"
