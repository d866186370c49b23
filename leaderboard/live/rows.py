"""The rows from which a forecast is made."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

import numpy as np
import pandas as pd

from leaderboard.arrays import digest
from leaderboard.data.calendars import with_holidays
from leaderboard.data.series import Series
from leaderboard.disk import replacing
from leaderboard.errors import InputError
from leaderboard.live.dates import schedule
from leaderboard.live.joining import append_rows, jump_notes
from leaderboard.live.reading import NewData
from leaderboard.store import run_folder
from leaderboard.store.manifest import Manifest
from leaderboard.suites.clocks import require_fitting_times
from leaderboard.suites.preparing import prepare_series
from leaderboard.suites.suite import Suite
from leaderboard.words import some


@dataclass(frozen=True)
class LatestData:
    """Each series up to its origin. `in_utc` names those whose times are known to be UTC."""

    series: Mapping[str, Series]
    latest: Mapping[str, np.datetime64]  # the last row known, which a cut leaves out
    in_utc: frozenset[str]
    quoted: Mapping[str, float]  # the value as quoted at the origin, which differs where a series carries dividends
    notes: list[str]


def latest_data(
    folder: Path,
    manifest: Manifest,
    stored: Mapping[str, Series],
    new_tables: Iterable[NewData],
    end: datetime | None,
    calendars: Mapping[str, str],
) -> LatestData:
    """The run's rows with the arrivals joined on, oldest first, and cut at `end`."""
    manifest.task.require_change("`forecast`")
    suite = manifest.suite.model_copy(update={"start": None, "end": None, "calendars": calendars})
    series, given, notes = dict(stored), dict[str, NewData](), list[str]()
    new_tables = sorted(new_tables, key=lambda new_data: new_data.series.times[-1])
    for new_data in new_tables:
        name = new_data.series.name
        try:
            series[name] = append_rows(series[name], new_data, suite, notes)
        except InputError:
            # It may instead continue the rows that an earlier forecast was given.
            if name in given or not (earlier := _remembered(folder, manifest, name)):
                raise
            series[name] = append_rows(earlier, new_data, suite, notes)
        given[name] = new_data
        notes += new_data.cautions
    if given and (left := [name for name in series if name not in given]):
        notes.append(f"No data was given for {some(left)}, so the run's own rows are used.")
    latest = {name: max(one.times[-1], stored[name].times[-1]) for name, one in series.items()}
    if end:
        require_fitting_times(next(iter(series.values())), suite.model_copy(update={"end": end}))
        if late := [one for one in series.values() if one.times[0] > np.datetime64(end)]:
            raise InputError(f"--end leaves nothing to fit on: {late[0].name} starts at {late[0].when(0)}.")
        only_dates = suite.model_copy(update={"end": end, "trailing_mean": 1, "covariates": ()})
        series = {name: one.cut(0, len(prepare_series(one, only_dates))) for name, one in series.items()}
    for one in series.values() if suite.transform == "log" else ():
        if len(one) > 2:  # every level is reckoned from the origin, whoever gave it
            notes += jump_notes(one.view(0, len(one) - 1), one.view(len(one) - 2, len(one)))
    for name, one in series.items():
        if one.season or suite.holidays:  # by the dates that the forecast will show, even where `end` hides true ones
            coming = schedule(one.times, max(suite.horizons), calendars.get(name), in_utc=False).times
            marked = with_holidays(one, suite.holidays, suite.horizons, coming) if suite.holidays else one
            series[name] = marked.with_season(one.season, coming)
    if manifest.task.few_origins:
        notes.append("The test had few origins in each series, so the intervals rest on few of this model's errors.")
    if odd := [name for name, one in series.items() if not _is_in_step(one, manifest)]:
        notes.append(
            f"The test forecast from one row in {suite.split.origin_every}, and the last row of {some(odd)} is not "
            "such a row. The models are fitted for this one, but the verdict and the intervals come from the test's."
        )
    in_utc = frozenset(name for name, new_data in given.items() if new_data.in_utc)
    quotes = run_folder.read_quotes(folder, manifest)
    if bare := [name for name, new_data in given.items() if name in quotes and not new_data.quotes]:
        notes.append(
            f"The run counted the dividends of {some(bare)}, but the new rows have no adjusted close. "
            "Unless their close is itself adjusted, the fit and the outcomes now leave dividends out."
        )
    quoted = {name: _quote(one, quotes.get(name), new_tables, suite) for name, one in series.items()}
    return LatestData(series, latest, in_utc, quoted, list(dict.fromkeys(notes)))


def _is_in_step(series: Series, manifest: Manifest) -> bool:
    """Whether the last row lies a whole number of `origin_every` rows from the test's origins."""
    first = np.datetime64(manifest.test_periods[series.name][0], "ns")
    return (len(series) - 1 - series.rows_before(first)) % manifest.suite.split.origin_every == 0


def _quote(series: Series, stored: Series | None, new_tables: Sequence[NewData], suite: Suite) -> float:
    """From the newest table that has the last row. One without an adjusted close is quoted as the series stands."""
    for new_data in reversed(new_tables):
        if new_data.series.name == series.name and series.times[-1] in new_data.series.times:
            stored = new_data.quotes and prepare_series(new_data.quotes, suite.model_copy(update={"covariates": ()}))
            break
    found = stored.values[stored.times == series.times[-1]] if stored else ()
    return float(next(iter(found), series.values[-1]))


def cache_rows(folder: Path, manifest: Manifest, stored: Mapping[str, Series], series: Mapping[str, Series]) -> None:
    """Keep rows that go past the run's, so that the next file need only reach back to them."""
    for name, one in series.items():
        if one.times[-1] > stored[name].times[-1]:
            with suppress(OSError):
                (folder / "cache").mkdir(exist_ok=True)
                if one.times[-1] >= (_remembered(folder, manifest, name) or one).times[-1]:
                    with replacing(_path(folder, manifest, name), durable=False) as file:
                        frame = pd.DataFrame(run_folder.stored_columns(one), one.times)
                        frame.attrs["unit"] = one.unit  # newer rows may be on another scale than the run's
                        frame.to_parquet(file, compression="zstd")


def _remembered(folder: Path, manifest: Manifest, name: str) -> Series | None:
    try:
        frame = pd.read_parquet(_path(folder, manifest, name))
        rows = run_folder.from_stored_columns(name, frame.index, frame)
    except (OSError, ValueError):
        return None
    rows = run_folder.as_recorded(rows, next(one for one in manifest.series if one.name == name), manifest)
    return replace(rows, unit=frame.attrs.get("unit", rows.unit))


def _path(folder: Path, manifest: Manifest, name: str) -> Path:
    return folder / "cache" / f"rows-{digest(manifest.observed, name)}.parquet"
