"""Putting newer rows after those that a run has."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from leaderboard.arrays import Floats, format_time
from leaderboard.data.channels import ahead_label, own_labels
from leaderboard.data.frequency import describe_frequency, step_s
from leaderboard.data.series import Series
from leaderboard.errors import InputError
from leaderboard.live.dates import schedule
from leaderboard.live.matching import Match, match, usual_step
from leaderboard.live.reading import NewData
from leaderboard.suites.categories import levels_of, with_channels
from leaderboard.suites.preparing import prepare_series
from leaderboard.suites.suite import Suite
from leaderboard.words import counted

_PRICES = ("close", "open", "high", "low")
_MIN_FOR_A_PACE = 5
_LEAP = 10  # usual one-step changes


def append_rows(old: Series, new_data: NewData, suite: Suite, notes: list[str]) -> Series:
    """The old rows before the arrival's first, then the arrival's: where they differ, the newer reading stands."""
    found: list[str] = []
    try:
        whole = _joined(old, new_data, suite, found)
    except InputError as error:
        raise InputError(f"{new_data.where} does not continue {old.name}: {error}") from None
    notes += found
    return whole


def _joined(old: Series, new_data: NewData, suite: Suite, notes: list[str]) -> Series:
    raw = _as_in_the_run(new_data.series, old, suite, notes)
    _require_lead_in(old, raw, suite, new_data.quotes is not None)
    new = prepare_series(raw, suite.model_copy(update={"start": None, "end": None}))
    # Earlier rows than the run's would change what an expanding fit learns from.
    new = new.view(new.rows_before(old.times[0]), len(new))
    if not len(new):
        raise InputError(f"it ends at {raw.when(-1)}, before the run's first row, {old.when(0)}.")
    if new.times[0] > old.times[-1]:
        _require_next(old, new, suite.calendars.get(old.name))
        notes.append(f"{new_data.where} has no row in common with {old.name}, so it is taken on trust to continue it.")
    else:
        found = match(old, new)
        old, new = _on_one_scale(old, new, found, new_data, notes)
        if revised := int((~np.isclose(old.values[found.old], new.values[found.new], rtol=1e-4, atol=0)).sum()):
            notes.append(
                f"{new_data.where} revises {counted(revised, 'value')} of {old.name}, and its values are used."
            )
    before, after = old.to_frame(), new.to_frame()
    frame = pd.concat([before[before.index < after.index[0]], after], join="inner")
    coming = new_data.coming and _as_in_the_run(new_data.coming, old, suite, notes)
    columns = {label: frame[label] for label in frame}
    for covariate in suite.covariates:
        for label in own_labels(old.channels, covariate.name):
            # A delay or a gap leaves the arrival's first rows without a value that the run knows.
            columns[label] = frame[label].fillna(before[label]).ffill()
            if covariate.known_in_advance:
                for ahead, column in _ahead(columns[label], coming.channels[label] if coming else [], suite).items():
                    columns[ahead] = pd.Series(column, frame.index).fillna(before[ahead])
    rows = Series.checked(old.name, frame.index, columns.pop("close"), columns)
    whole = replace(rows, unit=old.unit, season=old.season, utc_offsets=_utc_offsets(old, new))
    _check_added(old, whole, suite, notes)
    return whole


def _as_in_the_run(new: Series, old: Series, suite: Suite, notes: list[str]) -> Series:
    """New rows with the run's channels. A few rows may lack some values of a category, or any mark of a flag."""
    for name in (covariate.name for covariate in suite.covariates):
        labels, given = own_labels(old.channels, name), own_labels(new.channels, name)
        known = np.array([old.channels[label] for label in labels])
        known = known[:, ~np.isnan(known).any(axis=0)]
        if labels != [name]:
            table = levels_of(new, name, labels)
            unseen = [label for label in given if label not in (name, *labels) and new.channels[label].any()]
            notes += [f"The run never saw {label}, so it counts as none of the other values." for label in unseen]
            if known.size and not unseen and (known == known[:, :1]).all():  # a static attribute need not be repeated
                table = np.where(table.any(axis=0), table, known[:, :1])
            new = with_channels(new, name, labels, table)
        elif given != [name]:
            raise InputError(f"{name} holds words, where the run had numbers.")
        elif np.isnan(new.channels[name]).all() and np.isin(known, (0, 1)).all() and not known.all():
            new = with_channels(new, name, labels, np.zeros((1, len(new))))
    return new


def _utc_offsets(old: Series, new: Series) -> NDArray[np.timedelta64] | None:
    """The season was found on the run's clock, so new rows that do not give theirs keep its latest offset."""
    if old.utc_offsets is None:
        return None
    later = new.utc_offsets
    if later is None:
        later = old.utc_offsets[np.searchsorted(old.times, new.times, side="right") - 1]
    return np.append(old.utc_offsets[: old.rows_before(new.times[0])], later)


def _require_lead_in(old: Series, raw: Series, suite: Suite, adjusted: bool) -> None:
    """The run keeps its rows as models see them, so what goes into the first new one must come with it."""
    needs = {f"the mean of {suite.trailing_mean} rows": suite.trailing_mean if suite.trailing_mean > 1 else 0}
    needs |= {f"the delay of {covariate.name}": covariate.delay for covariate in suite.covariates}
    needs["placing an adjusted close"] = int(adjusted)
    reason = max(needs, key=needs.__getitem__)
    if (held := raw.rows_until(old.times[-1])) < needs[reason]:
        raise InputError(
            f"{reason} needs {counted(needs[reason], 'row')} up to {old.when(-1)}, and it has {held}. Start it earlier."
        )


def _require_next(old: Series, new: Series, calendar: str | None) -> None:
    """With no row in common, only the very next row at about the same level can be told to follow on."""
    advice = f"Start it at {old.when(-1)} or earlier."
    if new.times[0] > (due := schedule(old.times, 1, calendar, False).times[0]):
        raise InputError(f"it starts at {new.when(0)}, but the next row was due at {format_time(due)}. {advice}")
    if abs(new.values[0] - old.values[-1]) > _LEAP * usual_step(old)[-1]:
        raise InputError(f"it leaps from {old.values[-1]:.6g} to {new.values[0]:.6g}, with no row in common. {advice}")


def _on_one_scale(old: Series, new: Series, found: Match, new_data: NewData, notes: list[str]) -> tuple[Series, Series]:
    """A split or a dividend rescales all earlier prices, and a split the volumes too."""
    if (scale := found.first_scale) == 1:
        return old, new
    if new_data.quotes:
        new = _scaled(new, dict.fromkeys(_PRICES, 1 / scale))
    else:
        old = replace(_scaled(old, dict.fromkeys(_PRICES, scale)), unit=old.unit * scale)
        notes.append(
            f"{new_data.where} has {old.name} at {scale:.4g} times the run's scale. Levels are on the new one."
        )
    if "volume" in old.channels and "volume" in new.channels:
        before, after = old.channels["volume"][found.old], new.channels["volume"][found.new]
        if (traded := np.flatnonzero(before * after)[:3]).size:
            old = _scaled(old, {"volume": float(np.median(after[traded] / before[traded]))})
    return old, new


def _scaled(series: Series, factors: Mapping[str, float]) -> Series:
    columns = {label: column * factors.get(label, 1) for label, column in series.columns.items()}
    return replace(series, values=columns.pop("close"), channels=columns)


def _ahead(column: pd.Series, later: ArrayLike, suite: Suite) -> dict[str, Floats]:
    values = np.concatenate([column, later, np.full(max(suite.horizons), np.nan)])
    return {ahead_label(column.name, horizon): values[horizon : horizon + len(column)] for horizon in suite.horizons}


def _check_added(old: Series, whole: Series, suite: Suite, notes: list[str]) -> None:
    if suite.transform == "log" and (bad := np.flatnonzero(whole.values <= 0)).size:
        raise InputError(
            f"it is {whole.values[bad[0]]:g} at {whole.when(bad[0])}, which has no logarithm. "
            "If that is right, evaluate again with these rows."
        )
    added = whole.view(max(0, whole.rows_until(old.times[-1]) - 1), len(whole))
    if len(added) < 2:
        return
    if len(added) > _MIN_FOR_A_PACE and not 2 / 3 < step_s(added.times) / step_s(old.times) < 1.5:
        raise InputError(
            f"its new rows are {describe_frequency(added.times)}, and the run's {describe_frequency(old.times)}."
        )
    gaps = np.diff(added.times)
    if gaps.max() > 2 * np.diff(old.times).max():
        row = gaps.argmax()
        notes.append(f"{old.name} has no rows between {added.when(row)} and {added.when(row + 1)}: are some missing?")
    if suite.transform == "log":
        notes += jump_notes(old, added)


def jump_notes(old: Series, added: Series) -> Iterator[str]:
    """A note if prices move within `added` far more than they did in `old`."""
    known, moves = (np.abs(np.diff(np.log(one.values))) for one in (old, added))
    if moves.max() > max(1.5 * known.max(), _LEAP * known.mean()):
        row = moves.argmax() + 1
        yield (
            f"{old.name} goes from {added.values[row - 1]:.6g} to {added.values[row]:.6g} at {added.when(row)}, "
            "far more than ever before: is it a split or an error?"
        )
