"""Storing `ensemble` and `auto` in a run, as any model is stored."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from leaderboard.arrays import digest
from leaderboard.combining.blending import Weights, weighted_sum
from leaderboard.data.series import Series
from leaderboard.engine.discovery.code_hash import own_digest
from leaderboard.engine.discovery.lineup import groups
from leaderboard.engine.jobs import Result
from leaderboard.engine.workers.cache import Cache
from leaderboard.errors import InputError
from leaderboard.protocol.table import forecast_table
from leaderboard.scoring.panel import PANEL_COLUMNS, Panel, add_table, make_panel
from leaderboard.store import run_folder
from leaderboard.store.manifest import Manifest, ModelRecord
from leaderboard.store.writer import RunWriter
from leaderboard.suites.plan import PHASES, Phase
from leaderboard.suites.suite import AUTO, ENSEMBLE

Members = dict[str, Weights]
"""The weights in each series."""

LACKING = {
    ENSEMBLE: "it needs a learned model that was run here, has a rank and is not pretrained",
    AUTO: "it needs a naive baseline that has a rank",
}
_SOURCE = own_digest("combining/*.py", "data/*.py", "protocol/*.py", "scoring/*.py")


def add_combinations(writer: RunWriter) -> None:
    """Store each combination of the line-up as any model is stored."""
    manifest = writer.manifest
    forecasts = _Forecasts(writer.folder, manifest)
    for name in [name for name in manifest.line_up if name in LACKING]:
        if candidates := candidate_members(manifest, name):
            record = _record(manifest, name, *_stored(writer.folder, manifest, name, candidates, forecasts))
            writer.add_model(record, manifest.attempt(record))
        else:
            writer.leave_out(name, LACKING[name])


def candidate_members(manifest: Manifest, name: str) -> dict[str, ModelRecord]:
    """The models that may be members, by name; none if they cannot make this combination."""
    # A pretrained model may have been trained on the validation rows, so it joins only `auto`, and only if asked for.
    usable = {
        model: record
        for model, record in sorted(manifest.models.items())
        if record.status == "ok"
        and record.members is None
        and (not record.pretrained or (name == AUTO and record.named))
    }
    baselines = set(manifest.suite.baselines)
    if name == AUTO:
        return usable if baselines & set(usable) else {}
    naive = {*baselines, *groups(manifest.suite)["naive"]}
    return {model: record for model, record in usable.items() if model not in naive}


def choose_weights(manifest: Manifest, name: str, validation: Panel) -> Members:
    """The weights of a combination, from the validation forecasts of its candidates."""
    from leaderboard.combining import choice  # the statistics are slow to import

    seen = tuple(part for part in validation.parts if part.series.name not in manifest.suite.held_out)
    validation = Panel(validation.task, seen, validation.seeds)
    if name == ENSEMBLE:
        chosen = choice.ensemble(validation, list(validation.seeds))
    else:
        baselines = [model for model in manifest.suite.baselines if model in validation.seeds]
        tried = sum(max(manifest.models[model].trials, 1) for model in validation.seeds if model not in baselines)
        chosen = choice.auto(validation, baselines, tried)
    return chosen.of(record.name for record in manifest.series)


class _Forecasts:
    """Those of a run's models. Each table is read once, when a combination first needs it."""

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self._folder, self._manifest = folder, manifest
        self._panels: dict[Phase, Panel] = {}

    @cached_property
    def _series(self) -> dict[str, Series]:
        return run_folder.read_series(self._folder, self._manifest)

    def panel(self, phase: Phase, models: Collection[str]) -> Panel:
        manifest = self._manifest
        if phase not in self._panels:
            self._panels[phase] = make_panel([], self._series, manifest.origins(phase), manifest.task)
        panel = self._panels[phase]
        for model in (model for model in models if model not in panel.seeds):
            table = run_folder.read_table(self._folder, manifest.models[model].tables[phase], PANEL_COLUMNS)
            add_table(panel, model, table)
        return replace(panel, seeds={model: panel.seeds[model] for model in models})


def _stored(
    folder: Path, manifest: Manifest, name: str, candidates: Mapping[str, ModelRecord], forecasts: _Forecasts
) -> tuple[Members, dict[Phase, str]]:
    """The weights and the forecast tables: from the cache, unless something that they depend on has changed."""
    inputs = {model: (record.tables, record.trials) for model, record in candidates.items()}
    suite, cache = manifest.suite, Cache(folder / "cache")
    key = digest(name, inputs, suite.baselines, suite.held_out, asdict(manifest.task), manifest.observed, _SOURCE)
    if found := cache.get(key):
        with suppress(InputError):  # a damaged table is made again
            for table in found.facts["tables"].values():
                run_folder.read_table(folder, table)
            return found.facts["members"], found.facts["tables"]
    validation = forecasts.panel("validation", candidates)
    members = choose_weights(manifest, name, validation)
    panels = validation, forecasts.panel("test", _used(members))
    tables = {
        phase: run_folder.write_table(folder, _table(panel, members))
        for phase, panel in zip(PHASES, panels, strict=True)
    }
    cache.put(key, Result({"members": members, "tables": tables}, {}, {}))
    return members, tables


def _table(panel: Panel, members: Members) -> pd.DataFrame:
    seeds, answers = max((panel.seeds[model] for model in _used(members)), key=len), {}
    for part in panel.parts:
        blend = weighted_sum(members[part.series.name], part.forecasts)
        for seed, forecast in zip(seeds, np.broadcast_to(blend, (len(seeds), *part.actual.shape)), strict=True):
            answers[part.series.name, seed] = {"forecast": forecast}
    table = forecast_table([(part.series, part.origins) for part in panel.parts], panel.task, answers)
    return table.assign(series=table["series"].cat.set_categories(list(members)))


def _record(manifest: Manifest, name: str, members: Members, tables: dict[Phase, str]) -> ModelRecord:
    used = [manifest.models[model] for model in _used(members)]
    audits = {record.audit for record in used}
    return ModelRecord(
        name=name,
        status="ok",
        code=f"combination@{digest(members, [record.configuration for record in used])}",
        reads=list(dict.fromkeys(label for record in used for label in record.reads)),
        stochastic=any(record.stochastic for record in used),
        pretrained=any(record.pretrained for record in used),
        members=members,
        seeds=max((record.seeds for record in used), key=len),
        tuning_time_s=sum(record.tuning_time_s for record in used),
        test_time_s=sum(record.test_time_s for record in used),
        tables=tables,
        audit="clean" if audits == {"clean"} else "inconclusive" if "inconclusive" in audits else None,
    )


def _used(members: Members) -> list[str]:
    return sorted({model for own in members.values() for model in own})
