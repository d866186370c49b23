"""Fitting a run's models once more, for the last row of each series."""

import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from leaderboard.arrays import Floats
from leaderboard.data.channels import comes_from
from leaderboard.data.series import Series
from leaderboard.engine.discovery.code_hash import file_digest
from leaderboard.engine.discovery.registry import Model, ModelSpec
from leaderboard.engine.evaluation import choose_device
from leaderboard.engine.folds import Setup, jobs_of
from leaderboard.engine.jobs import Job
from leaderboard.engine.refit import UnnamedCodeError, load_model
from leaderboard.engine.workers.pool import Pool
from leaderboard.engine.workers.scheduler import Routine, run_routines
from leaderboard.errors import InputError, ModelError
from leaderboard.protocol.fold import Fold
from leaderboard.store.manifest import Manifest, SeriesRecord
from leaderboard.suites.plan import Plan, SeriesPlan
from leaderboard.words import counted, some

LastRowForecasts = dict[str, dict[str, Floats]]
"""For each series, the forecast table's columns as seeds × horizons."""


class MissingCodeError(InputError):
    """A user's own models were not named again. `options` are the words that name them."""

    def __init__(self, names: Sequence[str], specs: Sequence[str]) -> None:
        self.cause = f"This forecast needs the code of {some(names)}, and no file is run unless you name it."
        self.options = [word for spec in specs for word in ("--code", spec)]
        super().__init__(f"{self.cause} Add {shlex.join(self.options)}, or in Python code={list(specs)!r}.")


@dataclass(frozen=True)
class Refit:
    """A finished model, as it is installed now."""

    model: Model
    setup: Setup


def load_models(manifest: Manifest, names: Iterable[str], given: Sequence[ModelSpec]) -> dict[str, Refit]:
    found, missing = {}, {}
    for name in dict.fromkeys(names):
        try:
            found[name] = Refit(*load_model(manifest, name, given))
        except UnnamedCodeError as error:
            missing[name] = f"{_scored_file(manifest, name, error.base)}:{error.attribute}"
    if missing:
        raise MissingCodeError(list(missing), list(dict.fromkeys(missing.values())))
    return found


def _scored_file(manifest: Manifest, name: str, base: str) -> str:
    """A file nearby whose content is what was scored."""
    named = [Path(spec.rpartition(":")[0]) for spec in (base, *(manifest.suite.models or ())) if ".py:" in spec]
    files = (path for path in (*sorted(Path().glob("*.py")), *named) if path.is_file())
    return next((str(path) for path in files if manifest.models[name].code.startswith(file_digest(path))), "FILE.py")


def last_row_plan(manifest: Manifest, series: Mapping[str, Series]) -> Plan:
    """The run's plan with one fold for each series, whose only origin is the last row."""
    parts = tuple(
        SeriesPlan(series[one.name], {"validation": (), "test": (_fold(manifest, one, series[one.name]),)})
        for one in manifest.series
    )
    return Plan(manifest.suite, manifest.budget, manifest.task, parts)


def _fold(manifest: Manifest, record: SeriesRecord, series: Series) -> Fold:
    folds = [Fold(*fold) for phase in record.folds.values() for fold in phase]
    split, rows = manifest.suite.split, len(series)
    if rows <= (first := min(fold.start for fold in folds)):
        raise InputError(
            f"{series.name} ends at {series.when(-1)}, {counted(first + 1 - rows, 'row')} before the run's first "
            "origin. A forecast needs the rows up to there."
        )
    # A suite may stop fitting early to keep its test apart. Past the test, that reason is gone.
    stops = [fold.fit_stop for fold in folds if split.fit_until != "origin" and fold.start < rows <= fold.stop]
    stop = min([rows, *stops])
    stop -= (stop - rows) % split.origin_every  # models learn from the origins that are in step with a fit's last row
    return Fold(max(0, stop - (split.window or stop)), stop, rows - 1, rows)


def require_inputs(manifest: Manifest, names: Iterable[str], series: Mapping[str, Series]) -> None:
    """Refuse to run a model on fewer inputs than it was scored with."""
    suite = manifest.suite
    ahead = [one.name for one in suite.covariates if one.known_in_advance]
    for name in names:
        for record in manifest.series:
            one = series[record.name]
            read = [label for label in record.channels if label in manifest.models[name].reads]
            if absent := [label for label in read if label not in one.channels]:
                raise InputError(f"{name} reads {some(absent)}, which the new rows of {one.name} lack.")
            blank = [label for label in read if np.isnan(one.channels[label][-1])]
            if unknown := [covariate for covariate in ahead if any(comes_from(label, covariate) for label in blank)]:
                raise InputError(
                    f"{name} reads {unknown[0]} in advance, which {one.name} does not have for the "
                    f"{counted(max(suite.horizons), 'row')} after {one.when(-1)}. Give --data with those rows at its "
                    f"end, each with a time and {unknown[0]} and an empty value, or choose another --model."
                )


def refit_models(
    manifest: Manifest, plan: Plan, refits: Mapping[str, Refit], jobs: int | None
) -> dict[str, LastRowForecasts]:
    """Each model's answers. Nothing is cached, so the run folder is neither locked nor written."""
    answers = {}
    with Pool(jobs) as pool:
        on_gpu = [refit.model for refit in refits.values() if refit.setup.task.device != "cpu"]
        device, routines = choose_device("auto", on_gpu, pool), []
        for name, refit in refits.items():
            task = refit.setup.task if refit.setup.task.device == "cpu" else replace(refit.setup.task, device=device)
            routines.append((refit.model, _answers(plan, replace(refit.setup, task=task), manifest.models[name].seeds)))
        for model, outcome in run_routines(routines, pool):
            if isinstance(outcome, ModelError):
                raise type(outcome)(f"{model.name} {outcome.status}: {outcome}")
            answers[model.name] = outcome
    return answers


def _answers(plan: Plan, setup: Setup, seeds: Sequence[int]) -> Routine[LastRowForecasts]:
    jobs: list[Job] = [job for seed in seeds for part in plan.parts for job in jobs_of(plan, part, "test", setup, seed)]
    results = yield jobs
    count = len(plan.parts)
    return {
        part.series.name: {
            label: np.concatenate([result.arrays[label] for result in results[at::count]])
            for label in results[at].arrays
        }
        for at, part in enumerate(plan.parts)
    }
