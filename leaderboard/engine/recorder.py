"""Writing an evaluation into its run folder, one model at a time."""

import platform
from collections.abc import Sequence
from dataclasses import astuple
from datetime import UTC, datetime
from importlib.metadata import version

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
from leaderboard.protocol.adapter import UnsupportedTaskError, channels_read
from leaderboard.protocol.table import forecast_table
from leaderboard.store import run_folder
from leaderboard.store.manifest import Attempt, Caution, Manifest, ModelRecord, SeriesRecord
from leaderboard.store.writer import RunWriter
from leaderboard.suites.plan import PHASES, Phase, Plan, SeriesPlan
from leaderboard.words import some


class Recorder:
    """Starts a board for a plan, and turns what each model gave into its tables and its record."""

    def __init__(self, writer: RunWriter, plan: Plan, chosen: LineUp, device: str, notes: Sequence[Note]) -> None:
        folder = writer.folder
        self._writer, self._folder, self._plan = writer, folder, plan
        packages = {name: release for model in chosen.models for name, release in model.sources.libraries.items()}
        quotes = [Series(p.series.name, p.series.times, p.quotes) for p in plan.parts if p.quotes is not None]
        manifest = Manifest(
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
        )
        self._earlier = writer.start_board(manifest)
        self._counter = AttemptCounter(folder, writer.manifest, {part.series.name: part.series for part in plan.parts})
        self._studies_are_sound = is_sound(folder / run_folder.STUDIES)
        self.changed = manifest.changed_series(self._earlier) if self._earlier else []

    def add(self, model: Model, outcome: Walk | ModelError, doubt: ModelError | None = None) -> str | None:
        """Store what a model gave, and what kept it from being checked. If it gets no rank, store and return why."""
        if isinstance(outcome, TooFewRowsError | UnsupportedTaskError) and model.optional:
            self._writer.leave_out(model.name, str(outcome))
            return f"is left out: {outcome}"
        record, attempt = self._record(model, outcome)
        self._writer.add_model(record, attempt, unchecked=str(doubt) if doubt else None)
        if isinstance(outcome, Walk) and (short := outcome.too_short):
            self._writer.add_note(
                f"{model.name} has too few rows to fit on in {some(short)}, and forecasts no change there."
            )
        return record.reason and f"{record.status}: {record.reason}"

    def _record(self, model: Model, outcome: Walk | ModelError) -> tuple[ModelRecord, Attempt | None]:
        if isinstance(outcome, ModelError):
            return ModelRecord(name=model.name, status=outcome.status, reason=str(outcome), code=model.code), None
        earlier = self._earlier and self._earlier.models.get(model.name)
        if earlier and earlier.code == model.code and earlier.audit == "leaks":
            return earlier, None
        record = self._finished(model, outcome)
        if earlier and (earlier.code, earlier.tables) == (record.code, record.tables):
            record.audit, record.explanation = earlier.audit, earlier.explanation
        return record, self._counter.identify(model, record)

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
            named=not model.optional,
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
        tested = [(part.series, part.origins(phase)) for part in self._plan.parts]
        return forecast_table(tested, self._plan.task, walk.answers[phase])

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
        folds={phase: [astuple(fold)[:4] for fold in folds] for phase, folds in part.folds.items()},
    )


def _test_period(part: SeriesPlan) -> tuple[datetime, datetime]:
    first, last = part.series.times[part.origins("test")[[0, -1]]].astype("datetime64[us]").tolist()
    return first, last
