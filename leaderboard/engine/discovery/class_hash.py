"""A hash of a class that was passed in Python, which is the same in every session while the class is."""

import dis
import io
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from leaderboard.arrays import digest
from leaderboard.engine.discovery.code_hash import OWN_PACKAGES, file_digest, is_installed

_INCIDENTAL = {"__dict__", "__weakref__", "__module__", "__doc__", "__firstlineno__", "__slotnames__", "_abc_impl"}


def class_digest(adapter: type) -> str:
    """Of the user's code and the values that it refers to. Libraries count by name, and line numbers not at all."""
    buffer = io.BytesIO()
    _Describer(buffer).dump(adapter)
    return digest(buffer.getvalue())


class _Describer(cloudpickle.Pickler):  # type: ignore[misc]
    """Writes a description, never to be loaded. A pickle itself has file names and a random id for each class."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self._described: set[object] = set()

    def persistent_id(self, one: Any) -> Any:
        if isinstance(one, str):  # or it would matter which equal strings are one object
            return one.encode(errors="replace")
        if isinstance(one, set | frozenset):
            return sorted(one, key=repr)
        if isinstance(one, CodeType):
            return one.co_code, one.co_consts, one.co_names
        if isinstance(one, ModuleType):
            return one.__name__, _is_users(one.__name__) and file_digest(Path(vars(one).get("__file__") or ""))
        if not isinstance(one, type | FunctionType):
            return None
        if one in self._described or not _is_users(one.__module__):
            return (one.__qualname__,)
        self._described.add(one)
        if isinstance(one, type):
            return one.__name__, one.__bases__, [item for item in vars(one).items() if item[0] not in _INCIDENTAL]
        named = [(name, one.__globals__[name]) for name in _globals(one.__code__) if name in one.__globals__]
        return one.__code__, one.__defaults__, one.__kwdefaults__, list(_enclosed(one)), named


def _is_users(module: str | None) -> bool:
    top = str(module).split(".")[0]
    if top in OWN_PACKAGES or top in sys.stdlib_module_names:
        return False
    file = getattr(sys.modules.get(top), "__file__", None)
    return top == "__main__" or not (file and is_installed(Path(file)))


def _globals(code: CodeType) -> Iterator[str]:
    yield from (step.argval for step in dis.get_instructions(code) if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"))
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _globals(constant)


def _enclosed(function: FunctionType) -> Iterator[object]:
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # not bound yet
            yield cell.cell_contents
