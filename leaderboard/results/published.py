"""A run in a form that may be handed on: its forecasts, without the series or their outcomes.

It is a folder with the manifest under another name, the forecast tables and the Optuna storage. Unpacking reads
the series again from the suite's own source.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from leaderboard.arrays import Floats, digest
from leaderboard.data.series import Series
from leaderboard.disk import cache_folder, uncacheable, write_whole
from leaderboard.engine.discovery import registry
from leaderboard.errors import InputError
from leaderboard.protocol.table import table_rows
from leaderboard.results.run import Run
from leaderboard.store import run_folder
from leaderboard.store.manifest import Manifest, ModelRecord
from leaderboard.store.writer import write_copy
from leaderboard.suites.baselines import FURTHER_BASELINES
from leaderboard.suites.loading import load_problem
from leaderboard.suites.plan import PHASES, Phase, Plan
from leaderboard.suites.preparing import prepare_series

PUBLISHED = "published.json"
# Opening a published run must download nothing, and read no file that its manifest names.
_INSTALLED_SOURCES = ("arch:", "generated:", "benchmark:tourism-monthly")
# Their forecasts are the observed changes, thinly disguised, so they are left out and made again.
_REMADE = ("last", "historical-mean", "historical-median", *FURTHER_BASELINES)
_KEYS = ["series", "issue_time", "horizon"]


def publish(run: Run, to: Path) -> None:
    """Write a finished run into a folder, in place of the one that was published there."""
    manifest = run.manifest
    if lacking := [*manifest.unfinished, *run.failures]:
        raise InputError(f"Only a run in which every model has a rank is published, and {lacking[0]} has none.")
    if (to / run_folder.MANIFEST).exists():
        raise InputError(f"{to} is a run folder. Publish into another one.")
    _series_from_source(manifest)
    earlier = _tables(to, run_folder.read_manifest(to / PUBLISHED)) if (to / PUBLISHED).exists() else set()
    (to / "tables").mkdir(parents=True, exist_ok=True)
    tables = {}
    for name, record in manifest.models.items():
        tables[name] = {
            phase: run_folder.write_table(
                to, run_folder.read_table(run.folder, file).drop(columns=["target_time", "actual"])
            )
            for phase, file in record.tables.items()
            if _maker(record) not in _REMADE
        }
    _copy_studies(run.folder, to)
    copy = write_copy(to / PUBLISHED, manifest, tables)
    for stale in earlier - _tables(to, copy):
        stale.unlink(missing_ok=True)


def unpack(published: Path) -> Path:
    """The run folder of a published run. It is made in the user's cache folder on first use."""
    manifest = run_folder.read_manifest(published / PUBLISHED)
    folder = cache_folder() / "published" / f"{manifest.suite.name}-{digest(manifest.model_dump_json())[:8]}"
    if not _is_whole(folder):
        try:
            _unpack(published, manifest, folder)
        except OSError as error:
            raise uncacheable(folder, error) from error
    return folder


def _unpack(published: Path, manifest: Manifest, folder: Path) -> None:
    """Each file appears whole, and the manifest last, so two servers may do this at once."""
    series = _series_from_source(manifest)
    (folder / "tables").mkdir(parents=True, exist_ok=True)
    manifest = manifest.model_copy(update={"observed": run_folder.write_series(folder, series)})
    plan = run_folder.read_plan(folder, manifest)
    tables: dict[str, dict[Phase, str]] = {name: {} for name in manifest.models}
    for phase in PHASES:
        grid = _outcomes(plan, phase)
        for record in manifest.models.values():
            if (name := _maker(record)) in _REMADE:
                table = grid.assign(seed=record.seeds[0], forecast=_remade(name, plan, phase))
            else:
                given = run_folder.read_table(published, record.tables[phase])
                table = given.merge(grid[[*_KEYS, "target_time", "actual"]], on=_KEYS, how="left")
            columns = [*grid, *table.columns.drop(grid.columns)]
            tables[record.name][phase] = run_folder.write_table(folder, table[columns])
    _copy_studies(published, folder)
    note = "This run is published with the project. Its series were read again from their source."
    write_copy(folder / run_folder.MANIFEST, manifest, tables, [note])


def _maker(record: ModelRecord) -> str:
    """The model whose forecasts these are: a combination may hold only one."""
    held = {member for weights in (record.members or {}).values() for member in weights}
    return held.pop() if len(held) == 1 else record.name


def _series_from_source(manifest: Manifest) -> list[Series]:
    suite = manifest.suite
    if outside := [spec.name for spec in suite.series if not str(spec.source).startswith(_INSTALLED_SOURCES)]:
        raise InputError(f"A published run needs series that come with the installed packages, unlike {outside[0]}.")
    series = {one.name: prepare_series(one, suite) for one in load_problem(suite, {}).series}
    for record in manifest.series:
        if record.name in series:
            series[record.name] = run_folder.as_recorded(series[record.name], record, manifest)
        if record.name not in series or series[record.name].fingerprint != record.fingerprint:
            raise InputError(
                f"The installed data of {record.name} is not the data that this run was made on, so its forecasts "
                f"cannot be scored here. `leaderboard evaluate --suite {suite.name}` makes a run of your own."
            )
    return [series[record.name] for record in manifest.series]


def _outcomes(plan: Plan, phase: Phase) -> pd.DataFrame:
    """A forecast table with every origin and horizon, and no forecasts."""
    frames = [
        table_rows(part.series, rows, plan.task, 0, {"forecast": np.full((len(rows), len(plan.task.horizons)), np.nan)})
        for part in plan.parts
        if len(rows := part.origins(phase))
    ]
    names = pd.CategoricalDtype([part.series.name for part in plan.parts])
    return pd.concat(frames, ignore_index=True).astype({"series": names})


def _remade(name: str, plan: Plan, phase: Phase) -> Floats:
    (model,) = registry.resolve([name])
    with model.entry.loaded({}) as adapter:
        return np.concatenate(
            [
                adapter()
                .fit(part.series.view(fold.fit_start, fold.fit_stop), plan.task, {}, 0)
                .predict(part.series, fold.origins)
                .ravel()
                for part in plan.parts
                for fold in part.folds[phase]
            ]
        )


def _copy_studies(source: Path, to: Path) -> None:
    if (source / run_folder.STUDIES).is_file():
        write_whole(to / run_folder.STUDIES, (source / run_folder.STUDIES).read_bytes())


def _tables(folder: Path, manifest: Manifest) -> set[Path]:
    return {folder / file for record in manifest.models.values() for file in record.tables.values()}


def _is_whole(folder: Path) -> bool:
    """Any part of a cache may have been cleared away."""
    try:
        manifest = run_folder.read_manifest(folder / run_folder.MANIFEST)
    except InputError:
        return False
    return all(path.is_file() for path in [folder / manifest.observed, *_tables(folder, manifest)])
