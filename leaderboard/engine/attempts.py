"""Telling a new try from a repeat.

A try is what the user chose: the model, its parameters, covariates, task and budget. What tuning then picked, the
rows that have come since and the release that ran it are no part of it.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from leaderboard.arrays import digest
from leaderboard.data.channels import own_labels
from leaderboard.data.series import Series
from leaderboard.engine.discovery.code_hash import own_code_digest
from leaderboard.engine.discovery.registry import POOLED, Model, registered
from leaderboard.errors import InputError
from leaderboard.store import run_folder
from leaderboard.store.manifest import Attempt, Manifest, ModelRecord, Periods
from leaderboard.suites.parameters import BASE_MODEL

_FILE_CODE = re.compile(r"[0-9a-f]{32}:\w+")
# Any other field of a suite is a setting of every model, so one that is added later cannot be varied for free.
_NO_BEARING = {"name", "description", "end", "baselines", "models", "tradable", "calendars"}
_COUNTED_APART = {"series", "covariates", "parameters", "split", "seeds", "horizons", "transform", "lookbacks"}


class AttemptCounter:
    """Counts the models of one evaluation among the attempts that its folder has seen."""

    def __init__(self, folder: Path, manifest: Manifest, series: Mapping[str, Series]) -> None:
        self._folder, self._manifest, self._series = folder, manifest, series

    def identify(self, model: Model, record: ModelRecord) -> Attempt | None:
        """Give a scored model its `configuration`: that of the attempt which it repeats, or else a new one.

        The result is the attempt to count, unless the model counts as none.
        """
        manifest, suite, periods = self._manifest, self._manifest.suite, self._manifest.test_periods
        choice = digest(_identity(model), _settings(manifest, record), suite.transform, suite.lookbacks)
        covariates = _covariates(self._series, _read(manifest, record), periods)
        folds = [one.folds for one in manifest.series]
        libraries = manifest.packages["leaderboard"], model.sources.digest
        inputs = digest(manifest.observed, folds, record.device, libraries)
        # Other forecasts from the same inputs: it has a setting that we cannot see, such as a file of weights.
        outputs = record.tables["test"] if not model.entry.is_built_in else None
        repeats = (
            one.configuration
            for one in manifest.attempts
            if one.choice == choice
            and self._has_only_grown(one.periods)
            and one.covariates == _covariates(self._series, _read(manifest, record), one.periods)
            and (one.inputs != inputs or one.outputs == outputs)
        )
        new = digest(choice, covariates, inputs, outputs)
        record.configuration = next(repeats, None) or next(self._repeats_of_format_1(record), new)
        # Which baselines suit the data is not the user's choice, and may change with it.
        if model.entry.is_built_in and record.name in suite.baselines:
            return None
        facts = {"choice": choice, "covariates": covariates, "inputs": inputs, "outputs": outputs}
        return manifest.attempt(record).model_copy(update=facts)

    def _has_only_grown(self, earlier: Periods) -> bool:
        """Whether the test's start has moved no further than its end, as a default start does when rows are added."""
        now = self._manifest.test_periods
        rows = [
            np.searchsorted(self._series[name].times, np.array([now[name], earlier[name]], "datetime64[ns]"))
            for name in now.keys() & earlier.keys()
        ]
        if not rows:
            return False
        start, end = np.abs(np.diff(rows, axis=1)).max(axis=(0, 1))
        # Rows that are gone again cannot be counted.
        return bool(start <= end or any(earlier[name][1] > now[name][1] for name in now.keys() & earlier.keys()))

    def _repeats_of_format_1(self, record: ModelRecord) -> Iterator[str]:
        """Format 1 did not store the choice behind an attempt, so it is read from the board that made the attempt."""
        manifest = self._manifest
        unclaimed = {one.configuration for one in manifest.attempts if one.model == record.name and not one.choice}
        for board in self._earlier_boards if unclaimed else ():
            old = board.models.get(record.name)
            if not (old and old.configuration in unclaimed and self._has_only_grown(board.test_periods)):
                continue
            old = old.model_copy(update={"reads": record.reads})  # which a release may add to, and the user did not
            if (_file_code(old), _settings(board, old)) != (_file_code(record), _settings(manifest, record)):
                continue
            with suppress(InputError):
                names, periods = _read(manifest, record), board.test_periods
                before = run_folder.read_series(self._folder, board) if names else {}
                if _covariates(before, names, periods) == _covariates(self._series, names, periods):
                    yield str(old.configuration)

    @cached_property
    def _earlier_boards(self) -> list[Manifest]:
        boards = []
        for path in sorted(self._folder.glob(f"{run_folder.EARLIER}/*.json"), reverse=True):
            with suppress(InputError):
                boards.append(run_folder.read_manifest(path))
        return boards


def _identity(model: Model) -> Any:
    """A user's own model is its code. An installed one is its name, wherever a release keeps it."""
    entry = model.entry
    if model.given_class:
        from leaderboard.engine.discovery.class_hash import class_digest

        return class_digest(model.given_class)
    if isinstance(entry.home, Path):
        return entry.attribute, own_code_digest(model.sources)
    target = entry.home, entry.attribute
    names = (name for name, point in registered().items() if (point.module, point.attr) == target)
    return min(names, default=entry.name) + POOLED * entry.pooled, entry.bridged


def _file_code(record: ModelRecord) -> str | None:
    """The hash of a user's file and the name of its class, with which the model's `code` starts."""
    found = _FILE_CODE.match(record.code)
    return found[0] if found else None


def _settings(manifest: Manifest, record: ModelRecord) -> str:
    """Only what bears on this model. Defaults are left out, so that a release may add a setting."""
    suite, task = manifest.suite, manifest.task
    dumped = suite.model_dump(mode="json", exclude_defaults=True)
    read, parameters = _read(manifest, record), dumped.get("parameters", {}).get(record.name, {})
    return digest(
        {label: value for label, value in parameters.items() if label != BASE_MODEL},
        sorted((one.name, one.delay, one.known_in_advance) for one in suite.covariates if one.name in read),
        sorted((spec.name, spec.value_column, spec.series, sorted(spec.bar_columns.items())) for spec in suite.series),
        {label: value for label, value in dumped.get("split", {}).items() if label != "test_start"},
        {label: value for label, value in dumped.items() if label not in _NO_BEARING | _COUNTED_APART},
        (task.horizons, task.max_steps, task.max_width, record.trials, record.seeds),
    )


def _read(manifest: Manifest, record: ModelRecord) -> list[str]:
    """The covariates that a model reads."""
    return sorted(one.name for one in manifest.suite.covariates if record.reads_any([one.name]))


def _covariates(series: Mapping[str, Series], names: list[str], periods: Periods) -> str | None:
    """A hash of the values of some covariates over a test period, which later rows leave as it is."""
    if not names:
        return None
    columns = []
    for name in sorted(periods.keys() & series.keys()):
        one, (first, last) = series[name], np.array(periods[name], "datetime64[ns]")
        rows = slice(one.rows_before(first), one.rows_until(last))
        columns += [
            np.nan_to_num(one.channels[label][rows]) for own in names for label in own_labels(one.channels, own)
        ]
    return digest(*columns)
