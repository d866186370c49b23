"""Writing an evaluation into its run folder, one model at a time."""

import platform
from collections.abc import Sequence
from dataclasses import astuple
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

import pandas as pd

from leaderboard.arrays import digest
from leaderboard.data.notes import Note
from leaderboard.data.series import Series
from leaderboard.engine.attempts import AttemptCounter
from leaderboard.engine.discovery.lineup import LineUp
from leaderboard.engine.discovery.registry import Model
from leaderboard.engine.studies import is_sound, write_study
from leaderboard.engine.tuning import Study
from leaderboard.engine.walk_forward import Walk
from leaderboard.errors import ModelError, TooFewRowsError
from leaderboard.protocol.adapter import channels_read
from leaderboard.protocol.table import table_rows
from leaderboard.store import run_folder
from leaderboard.store.manifest import Caution, Manifest, ModelRecord, SeriesRecord
from leaderboard.suites.plan import PHASES, Phase, Plan, SeriesPlan


class Recorder:
    """Keeps the manifest of a folder, whose lock the caller holds, up to date."""

    def __init__(self, folder: Path, plan: Plan, chosen: LineUp, device: str, notes: Sequence[Note]) -> None:
        self._folder, self._plan = folder, plan
        path = folder / run_folder.MANIFEST
        self._earlier = run_folder.read_manifest(path) if path.exists() else None
        packages = {name: release for model in chosen.models for name, release in model.sources.libraries.items()}
        quotes = [Series(p.series.name, p.series.times, p.quotes) for p in plan.parts if p.quotes is not None]
        self.manifest = Manifest(
            started=datetime.now(UTC),
            suite=plan.suite,
            budget=plan.budget,
            task=plan.task,
            device=device,
            packages={"python": platform.python_version(), "leaderboard": version("leaderboard"), **packages},
            series=[_series_record(part) for part in plan.parts],
            left_out=dict(plan.left_out),
            observed=run_folder.write_series(folder, [part.series for part in plan.parts]),
            quotes=run_folder.write_series(folder, quotes) if quotes else None,
            test_periods={part.series.name: _test_period(part) for part in plan.parts},
            line_up=chosen.names,
            notes=[*(note.text for note in notes), *chosen.notes],
            cautions=[Caution(text=note.text, channels=note.channels) for note in notes if note.kind == "caution"],
            attempts=self._earlier.attempts if self._earlier else run_folder.earlier_attempts(folder),
        )
        self._counter = AttemptCounter(folder, self.manifest, {part.series.name: part.series for part in plan.parts})
        self._studies_are_sound = is_sound(folder / run_folder.STUDIES)
        before = {one.name: one.fingerprint for one in self._earlier.series} if self._earlier else {}
        self.changed = [one.name for one in self.manifest.series if before.get(one.name) not in (None, one.fingerprint)]
        if self._earlier and (self.changed or not self._earlier.unfinished):
            run_folder.archive_board(folder, self._earlier)
        run_folder.write_manifest(folder, self.manifest)

    def add(self, model: Model, outcome: Walk | ModelError, doubt: ModelError | None = None) -> str | None:
        """Store what a model gave, and what kept it from being checked. If it gets no rank, store and return why."""
        manifest, trouble = self.manifest, None
        if isinstance(outcome, TooFewRowsError) and model.optional:
            trouble = f"is left out: {outcome}"
            manifest.line_up.remove(model.name)
            manifest.notes.append(f"{model.name} {trouble}.")
        else:
            record = self._record(model, outcome)
            trouble = record.reason and f"{record.status}: {record.reason}"
            manifest.put(record)
        if doubt:
            text = f"{model.name} could not be checked for rows from somewhere else"
            manifest.notes.append(f"{text}: {doubt}.")
            manifest.cautions.append(Caution(text=f"{text}.", model=model.name))
        run_folder.write_manifest(self._folder, manifest)
        return trouble

    def _record(self, model: Model, outcome: Walk | ModelError) -> ModelRecord:
        if isinstance(outcome, ModelError):
            return ModelRecord(name=model.name, status=outcome.status, reason=str(outcome), code=model.code)
        earlier = self._earlier and self._earlier.models.get(model.name)
        if earlier and earlier.code == model.code and earlier.audit == "leaks":
            return earlier
        record = self._finished(model, outcome)
        if earlier and (earlier.code, earlier.tables) == (record.code, record.tables):
            record.audit, record.explanation = earlier.audit, earlier.explanation
        self._counter.count(model, record)
        return record

    def _finished(self, model: Model, walk: Walk) -> ModelRecord:
        study, declared = walk.study, walk.study.declared
        present = (label for part in self._plan.parts for label in channels_read(declared["reads"], part.series))
        return ModelRecord(
            name=model.name,
            status="ok",
            code=model.code,
            reads=["close", *dict.fromkeys(present)],
            stochastic=declared["stochastic"],
            pretrained=declared["pretrained"],
            pooled=declared["pooled"],
            device=study.task.device,
            seeds=list(walk.seeds),
            params=dict(study.params),
            about=declared["about"],
            trials=len(study.trials),
            pruned=sum(trial["pruned"] for trial in study.trials),
            study=self._store_study(model.name, study) if study.trials else None,
            tuning_time_s=study.time_s,
            test_time_s=walk.test_time_s,
            tables={phase: run_folder.write_table(self._folder, self._table(walk, phase)) for phase in PHASES},
        )

    def _table(self, walk: Walk, phase: Phase) -> pd.DataFrame:
        parts = {part.series.name: part for part in self._plan.parts}
        frames = [
            table_rows(parts[name].series, parts[name].origins(phase), self._plan.task, seed, answers)
            for (name, seed), answers in walk.answers[phase].items()
        ]
        return pd.concat(frames).astype({"series": pd.CategoricalDtype(list(parts))})

    def _store_study(self, name: str, study: Study) -> str:
        """Only this process writes to the storage, so SQLite never sees two writers."""
        content, path = digest(study.trials), self._folder / run_folder.STUDIES
        earlier = self._earlier and self._earlier.models.get(name)
        if not (earlier and earlier.study == content and self._studies_are_sound):
            write_study(path, name, study.trials)
        return content


def _series_record(part: SeriesPlan) -> SeriesRecord:
    return SeriesRecord(
        name=part.series.name,
        fingerprint=part.series.fingerprint,
        rows=len(part.series),
        channels=list(part.series.channels),
        unit=part.series.unit,
        season=part.series.season,
        folds={phase: [astuple(fold) for fold in folds] for phase, folds in part.folds.items()},
    )


def _test_period(part: SeriesPlan) -> tuple[datetime, datetime]:
    first, last = part.series.times[part.origins("test")[[0, -1]]].astype("datetime64[us]").tolist()
    return first, last
