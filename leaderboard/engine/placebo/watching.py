"""Watching a user's adapter for rows that it was not given: the files that it opens, and the numbers that it holds.

This finds slips. It is no sandbox, and code that means to hide a read can.
"""

import os
import sys
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from itertools import islice
from pathlib import Path
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any

import numpy as np

from leaderboard.arrays import Floats, digest
from leaderboard.engine.discovery.code_hash import OWN_PACKAGES, is_installed
from leaderboard.engine.jobs import Job
from leaderboard.engine.placebo.withheld import Withheld
from leaderboard.errors import ModelError

REMEDY = "Take every row from `past` and `history`, and name further columns with --covariates"

_SYSTEM_FOLDERS = ("/proc", "/sys", "/dev", "/etc", "/usr/share")
_TABLE_SUFFIXES = (".csv", ".tsv", ".gz", ".xlsx", ".parquet", ".feather", ".npy", ".npz", ".pkl", ".db", ".sqlite")
# Limits that keep the search cheap beside a fit: for each function, each of its returns, and each array.
_MAX_RETURNS, _MAX_OBJECTS, _MAX_COLUMNS = 2, 2000, 256
_MIN_ROWS = 6


class OutsideRowsError(ModelError):
    """A model took rows from somewhere other than its arguments, where no check can cut the future off."""

    status = "leaks"

    @classmethod
    def because(cls, evidence: str) -> "OutsideRowsError":
        return cls(f"it takes rows from somewhere else: {evidence}. {REMEDY}.")


@dataclass(frozen=True, kw_only=True)
class WatchedJob(Job):
    """A job that fails if its model opens one of `data_files`, or holds what was `withheld` from its series."""

    data_files: tuple[Path, ...]
    withheld: Withheld | None

    @property
    def key(self) -> str:
        return digest("watched", super().key, [str(path) for path in self.data_files])


@dataclass
class Watch:
    """What one run of a user's code has opened."""

    opened: dict[Path, None] = field(default_factory=dict)  # for reading, in order
    written: set[Path] = field(default_factory=set)

    @property
    def inputs(self) -> list[Path]:
        """The user's own files that it read and did not write."""
        return [path for path in self._own_files if path not in self.written]

    @property
    def keeps_a_cache(self) -> bool:
        return any(path in self.written for path in self._own_files)

    @property
    def _own_files(self) -> list[Path]:
        return [
            path
            for path in self.opened
            if path.suffix not in (".py", ".pyc")
            and not (is_installed(path) or any(map(path.is_relative_to, _SYSTEM_FOLDERS)))
            and os.access(path, os.R_OK)
            and path.is_file()
        ]


_active: list[Watch] = []


@contextmanager
def watching(jobs: Sequence[Job], package: str | None) -> Iterator[Watch]:
    """Run a user's code, from its import on. `package` is the installed one that holds the adapter, if any."""
    _add_audit_hook()
    watched = [job for job in jobs if isinstance(job, WatchedJob)]
    watch, tracer = Watch(), _Tracer([job.withheld for job in watched if job.withheld], package)
    earlier, failure = sys.gettrace(), None
    _active.append(watch)
    if tracer.withheld:
        sys.settrace(tracer.on_call)
    try:
        yield watch
    except ModelError as error:
        failure = error
    finally:
        sys.settrace(earlier)
        _active.pop()
    for path in {path for job in watched for path in job.data_files}:
        if any(_is_same_file(path, other) for other in watch.opened):
            raise OutsideRowsError.because(f"its code opens {path.name}")
    tables = [path.name for path in watch.inputs if path.suffix.lower() in _TABLE_SUFFIXES]
    # A cache that the model keeps itself may hold the rows that other jobs were given.
    if tracer.found and not watch.keeps_a_cache:
        source = f", perhaps from {tables[0]}" if tables else ""
        raise OutsideRowsError.because(f"{tracer.found} holds numbers from rows that it was not given{source}")
    if failure and tables and _is_failed_lookup(failure):
        raise type(failure)(f"{failure}. It may look its rows up in {tables[0]}. {REMEDY}.") from failure
    if failure:
        raise failure


@cache
def _add_audit_hook() -> None:
    """Once, since Python cannot remove a hook."""

    def on_event(event: str, args: tuple[Any, ...]) -> None:
        if _active and event in ("open", "os.rename", "sqlite3.connect"):
            with suppress(TypeError, OSError):  # a descriptor has no name
                path = Path(os.fsdecode(args[event == "os.rename"])).absolute()
                if event == "os.rename" or (event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR)):
                    _active[-1].written.add(path)
                elif path not in _active[-1].written:
                    _active[-1].opened[path] = None

    sys.addaudithook(on_event)


def _is_same_file(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except (OSError, ValueError):
        return False


def _is_failed_lookup(error: BaseException | None) -> bool:
    return error is not None and (isinstance(error, LookupError) or _is_failed_lookup(error.__cause__))


class _Tracer:
    """Searches the variables of the user's functions as they return, so it does not matter how the rows got there."""

    def __init__(self, withheld: Sequence[Withheld], package: str | None) -> None:
        self.withheld, self._package = withheld, package
        self.found: str | None = None
        self._calls: Counter[CodeType] = Counter()
        self._is_users: dict[str, bool] = {}
        self._searched: dict[int, object] = {}  # each table is kept, so that no other gets its id

    def on_call(self, frame: FrameType, event: str, value: object) -> Any:
        code = frame.f_code
        if (is_users := self._is_users.get(code.co_filename)) is None:
            is_users = self._is_users[code.co_filename] = self._is_users_code(frame)
        if self.found or not is_users or self._calls[code] >= _MAX_RETURNS:
            return None
        self._calls[code] += 1
        frame.f_trace_lines = False
        return self._on_return

    def _is_users_code(self, frame: FrameType) -> bool:
        top, file = str(frame.f_globals.get("__name__")).split(".")[0], frame.f_code.co_filename
        if top in OWN_PACKAGES or file.startswith("<frozen"):
            return False
        return top == self._package or not is_installed(Path(frame.f_globals.get("__file__") or file))

    def _on_return(self, frame: FrameType, event: str, value: object) -> Any:
        if event == "return" and not self.found:
            code = frame.f_code
            named = {name: frame.f_globals[name] for name in code.co_names if name in frame.f_globals}
            variables = {name: one for name, one in (named | dict(frame.f_locals)).items() if name[:2] != "__"}
            place = Path(code.co_filename).name if code.co_name == "<module>" else f"{code.co_name}()"
            for name, root in [*variables.items(), ("the result", value)]:
                if self._holds_rows(root, code.co_names):
                    self.found = f"{name} in {place}"
                    break
        return self._on_return

    def _holds_rows(self, root: object, names: Sequence[str]) -> bool:
        pending = deque([root])
        seen: set[int] = set()
        while pending and len(seen) < _MAX_OBJECTS:
            if id(one := pending.popleft()) in seen or id(one) in self._searched:
                continue
            seen.add(id(one))
            # The objects are the user's and may raise anything, which must not fail an honest model.
            with suppress(Exception), np.errstate(all="ignore"):
                if not (columns := list(islice(_columns(one), _MAX_COLUMNS))):
                    pending += islice(_parts(one, names), _MAX_OBJECTS)
                    continue
                self._searched[id(one)] = one
                if any(rows.is_in(column) for column in columns for rows in self.withheld):
                    return True
        return False


def _columns(table: Any) -> Iterator[Floats]:
    """The numeric columns of an array, a list, a mapping, or a table of pandas, Arrow or Polars."""
    library = type(table).__module__.split(".")[0]
    if isinstance(table, dict | list | tuple):
        items = list(table.values()) if isinstance(table, dict) else table
        if len(items) >= _MIN_ROWS and isinstance(items[0], int | float):
            yield np.array(items, dtype=np.float64)
        elif len(items) >= _MIN_ROWS and isinstance(items[0], tuple) and np.isscalar(items[0][-1]):  # a query's rows
            for column in zip(*items, strict=False):
                yield from _columns(column)
    elif library in ("pandas", "pyarrow", "polars") and hasattr(type(table), "columns"):
        for column in (column for _, column in table.items()) if library == "pandas" else table.columns:
            yield from _columns(table[column] if isinstance(column, str) else column)
    elif isinstance(table, np.ndarray) or (library in ("pandas", "pyarrow", "polars") and hasattr(table, "to_numpy")):
        array = np.asarray(table)
        for name in array.dtype.names or ():
            yield from _columns(array[name])
        if array.dtype.kind in "fiu" and array.ndim in (1, 2) and array.size >= _MIN_ROWS:
            wide = array.ndim == 1 or array.shape[0] < array.shape[1]
            yield from (column.astype(np.float64) for column in (np.atleast_2d(array) if wide else array.T))


def _parts(one: object, names: Sequence[str]) -> Iterable[object]:
    """What a container holds, or an object's attributes with those of its class that the code names."""
    if isinstance(one, dict):
        return list(one.values())
    if isinstance(one, list | tuple):
        return one
    if isinstance(one, ModuleType | FunctionType):
        return [vars(one)[name] for name in names if name in vars(one)]
    classes = (one if isinstance(one, type) else type(one)).__mro__
    shared = [vars(kind)[name] for kind in classes for name in names if name in vars(kind)]
    return shared if isinstance(one, type) else [*shared, *getattr(one, "__dict__", {}).values()]
