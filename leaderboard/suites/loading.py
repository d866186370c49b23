"""From what the user points at to a suite and its series."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from leaderboard.data.notes import Reading
from leaderboard.data.readers.files import SUFFIXES
from leaderboard.data.readers.options import MAX_SERIES, ReadOptions, within_limit
from leaderboard.data.readers.reader import read_file, read_frame
from leaderboard.data.readers.synonyms import key
from leaderboard.data.series import Series
from leaderboard.data.sources.catalog import fetch, is_generated, is_source, lone_name, with_credit
from leaderboard.errors import InputError, unknown
from leaderboard.suites.baselines import default_baselines
from leaderboard.suites.categories import with_shared_levels
from leaderboard.suites.clocks import require_one_kind
from leaderboard.suites.defaults import default_test_start, frequency_defaults
from leaderboard.suites.selection import select_series, varying_series, within_dates
from leaderboard.suites.settings import Settings, SuiteOverrides
from leaderboard.suites.suite import (
    BASELINES,
    SeriesSpec,
    Suite,
    builtin_suites,
    load_suite,
    parse_suite,
    suite_name,
    validated,
)

InMemory: TypeAlias = pd.DataFrame | pd.Series | Series
Table: TypeAlias = InMemory | str | Path
Subject: TypeAlias = Suite | Table | Sequence[Table] | Mapping[str, Table]

_MANY_SERIES = 400  # under a holdout, so many give evidence enough at two origins
_OVERRIDES = tuple(SuiteOverrides.__annotations__)


@dataclass(frozen=True)
class Problem:
    """A suite, and the reading of each of its tables. `is_bare` if the data came without a suite."""

    suite: Suite
    readings: Mapping[str, Reading]
    is_bare: bool
    names_baselines: bool

    @property
    def series(self) -> list[Series]:
        return [one for reading in self.readings.values() for one in reading.series]

    @property
    def quotes(self) -> list[Series]:
        return [one for reading in self.readings.values() for one in reading.quotes.values()]

    def without(self, names: Collection[str]) -> "Problem":
        """The problem with only the other series."""
        return self.with_series([one for one in self.series if one.name not in names])

    def with_series(self, series: Sequence[Series]) -> "Problem":
        """The problem with only these, each in place of the series of its name."""
        kept = {one.name: one for one in series}
        readings = {
            label: replace(reading, series=[kept[one.name] for one in reading.series if one.name in kept])
            for label, reading in self.readings.items()
        }
        return replace(self, readings=readings)


def load_problem(subject: Subject, settings: Settings) -> Problem:
    """A suite (itself, its name or its TOML file), or tables, files and sources to make one from."""
    return apply_defaults(read_subject(subject, settings), settings)


def names_suite(subject: str | Path) -> bool:
    """Whether it is a suite's name or file, and not a data file or a source."""
    return not is_source(subject) and Path(subject).suffix.lower() in ("", ".toml")


def check_settings(settings: Settings) -> None:
    """Refuse the settings that are wrong whatever the data."""
    _with_checked_settings(parse_suite({"name": "any", "series": [{"name": "any"}]}, "data"), settings)


def _with_checked_settings(suite: Suite, settings: Settings) -> Suite:
    """The suite as it is to be read. A wrong option is refused here, before any download."""
    if strange := settings.keys() - Settings.__annotations__.keys():
        raise unknown("setting", min(strange), Settings.__annotations__)
    suite = _with_reading(suite, settings)
    suite.overridden(**{name: settings.get(name) for name in _OVERRIDES})
    return suite


def read_subject(subject: Subject, settings: Settings) -> Problem:
    """The first half of `load_problem`: the series, which may yet prove too short to split."""
    is_builtin = isinstance(subject, str | Path) and str(subject) in builtin_suites()
    if isinstance(subject, str | Path) and names_suite(subject):
        subject = load_suite(subject)
    suite, in_memory = (subject, {}) if isinstance(subject, Suite) else _bare_suite(subject)
    # A built-in suite of prices keeps the three of a random walk.
    names_baselines = "baselines" in suite.model_fields_set and BASELINES[0] in suite.baselines
    names_baselines |= is_builtin and not suite.season
    suite = _with_checked_settings(suite, settings)
    folder = settings.get("data_dir")
    if folder and not isinstance(subject, Suite) and not all(spec.source for spec in suite.series):
        raise InputError("A data folder stands in for a suite's series or a download, not for a data file.")
    files = _files_in(Path(folder)) if folder else None
    readings = {spec.name: _read(spec, suite, in_memory.get(spec.name), files) for spec in suite.series}
    problem = Problem(suite, readings, not isinstance(subject, Suite), names_baselines)
    within_limit(suite.name, len(problem.series), MAX_SERIES, "series")
    if twice := [name for name, count in Counter(one.name for one in problem.series).items() if count > 1]:
        raise InputError(f"Two tables have a series named {twice[0]!r}. Rename one, or leave it out with --series.")
    require_one_kind(problem.series)
    series = problem.series
    for covariate in suite.covariates:
        series = with_shared_levels(series, covariate.name)
    return problem.with_series(series)


def apply_defaults(problem: Problem, settings: Settings) -> Problem:
    """The second half: the user's split and horizons, and the defaults that depend on the data."""
    given: dict[str, Any] = {name: settings.get(name) for name in _OVERRIDES}
    suite = problem.suite.overridden(**given)
    if problem.is_bare:
        suite = _with_default_split(problem.series, suite, given)
    if not problem.names_baselines:
        suite = suite.model_copy(update={"baselines": _default_baselines(problem.series, suite)})
    # The suite is stored with the run, and must find its files from wherever it is written out.
    specs = [spec.model_copy(update={"file": spec.file and spec.file.absolute()}) for spec in suite.series]
    update = {"series": tuple(specs), **_named_series(problem, settings)}
    return replace(problem, suite=suite.model_copy(update=update))


def _with_default_split(observed: Sequence[Series], suite: Suite, given: Mapping[str, Any]) -> Suite:
    """The test start and horizons, chosen again without the series that the first choice leaves out."""
    if suite.split.holdout:
        folds = {"validation_folds": 2} if len(observed) >= _MANY_SERIES else {}
        return suite.model_copy(update={"split": suite.split.model_copy(update=folds)})

    def defaults(series: Sequence[Series]) -> Suite:
        split = suite.overridden(test_start=default_test_start(series) if given["test_start"] is None else None)
        return split.overridden(
            horizons=None if given["horizons"] else frequency_defaults(series, split.split).horizons
        )

    first = defaults(within_dates(observed, suite)[0])
    return defaults(select_series(observed, first).series) if len(observed) > 1 else first


def _default_baselines(observed: Sequence[Series], suite: Suite) -> tuple[str, ...]:
    """Those that the scored series call for, and then the user's own."""
    if len(observed) > 1:
        chosen = select_series(observed, suite)
        series, suite = varying_series(chosen.series, chosen.cutoff), suite.model_copy(update={"split": chosen.split})
    else:
        series = within_dates(observed, suite)[0]
    return tuple(dict.fromkeys([*default_baselines(series, suite), *suite.baselines]))


def _named_series(problem: Problem, settings: Settings) -> dict[str, Any]:
    """The suite's fields that name series, without those that the user left out. Any other name is a slip."""
    suite, names = problem.suite, [one.name for one in problem.series]
    given = settings.get("held_out") or ()
    asked = [given] if isinstance(given, str) else list(given)
    named = () if settings.get("series") else (*suite.held_out, *suite.tradable, *suite.calendars)
    if strange := {*asked, *named} - set(names):
        raise unknown("series", min(strange), names)
    return {
        "held_out": tuple(name for name in names if name in (asked or suite.held_out)),
        "tradable": tuple(name for name in names if name in suite.tradable),
        "calendars": {name: suite.calendars[name] for name in names if name in suite.calendars},
    }


def named_tables(data: Subject) -> list[tuple[str, Table]]:
    """One table or several, each with its key or else the name that it suggests."""
    if isinstance(data, Mapping):
        tables: list[tuple[str, Any]] = [(str(name), table) for name, table in data.items()]
    else:
        tables = [(_name(table), table) for table in (data if isinstance(data, list | tuple) else [data])]
    if not tables:
        raise InputError("No data was given: name a file or a DataFrame.")
    if strange := [table for _, table in tables if not isinstance(table, Table)]:
        raise InputError(f"Expected a file or a DataFrame, but got a {type(strange[0]).__name__}.")
    return tables


def _bare_suite(subject: Subject) -> tuple[Suite, dict[str, InMemory]]:
    tables = named_tables(subject)
    specs, in_memory = [], {}
    for name, table in tables:
        if isinstance(table, InMemory):
            specs.append({"name": name})
            in_memory[name] = table
        else:
            specs.append({"name": name, "source" if is_source(table) else "file": str(table)})
    names = [name for name, _ in tables]
    title = "+".join(map(suite_name, names[:3])) + (f"+{len(names) - 3}" if len(names) > 3 else "")
    return parse_suite({"name": suite_name(title), "series": specs}, "data"), in_memory


def _name(table: object) -> str:
    if is_source(table):
        return str(table).partition(":")[2].partition("/")[0]
    if isinstance(table, str | Path):
        return Path(table).stem or str(table)
    return str(table.name or "series") if isinstance(table, pd.Series | Series) else "series"


def _with_reading(suite: Suite, settings: Settings) -> Suite:
    """The suite with the settings that bear on what is read."""
    given: dict[str, Any] = {name: value for name, value in settings.items() if value is not None}
    if isinstance(given.get("covariates"), str):
        given["covariates"] = [name.strip() for name in given["covariates"].split(",") if name.strip()]
    reading = {name: given[name] for name in ReadOptions.model_fields if name in given}
    chosen = set(validated(ReadOptions, reading, "options").series)
    fields = suite.model_dump() | {name: given[name] for name in ("start", "end", "covariates") if name in given}
    if len(suite.series) > 1 and chosen and chosen <= {spec.name for spec in suite.series}:
        fields["series"] = [spec for spec in fields["series"] if spec["name"] in chosen]
        del reading["series"]
    return parse_suite(fields | {"series": [spec | reading for spec in fields["series"]]}, "options")


def _read(spec: SeriesSpec, suite: Suite, table: InMemory | None, files: Sequence[Path] | None) -> Reading:
    covariates = [covariate.name for covariate in suite.covariates]
    if isinstance(table, Series):
        return Reading([Series.checked(spec.name, table.times, table.values, table.channels)])
    if table is not None:
        return read_frame(table, spec.name, spec, covariates)
    name = lone_name(spec.source) or spec.name
    if files is not None and not is_generated(spec.source):
        return with_credit(read_file(_stand_in(spec.name, files), name, spec, covariates), spec.source)
    if spec.file:
        return read_file(spec.file, spec.name, spec, covariates)
    if spec.source:
        return fetch(spec.source, name, (suite.start, suite.end), spec, covariates)
    raise InputError(f"The series {spec.name} has no file or source. Put {spec.name}.csv in a --data-dir.")


def _files_in(folder: Path) -> list[Path]:
    """The data files of a folder, then those of the folders in it."""
    if not folder.is_dir():
        raise InputError(f"The data folder {folder} does not exist.")
    return [path for depth in ("*", "*/*") for path in sorted(folder.glob(depth)) if path.suffix.lower() in SUFFIXES]


def _stand_in(name: str, files: Sequence[Path]) -> Path:
    found = [path for path in files if path.stem == name] or [path for path in files if key(path.stem) == key(name)]
    if not found:
        raise InputError(f"The data folder has no {name}.csv, nor a Parquet or Excel file of that name.")
    if found[1:] and len(found[0].parts) == len(found[1].parts):
        raise InputError(f"Both {found[0]} and {found[1]} could be the series {name}. Move one away.")
    return found[0]
