"""A model on the board: its name, and how a worker loads its adapter."""

import pickle
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import reduce
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from leaderboard.errors import ModelError
from leaderboard.protocol.adapter import Adapter

FILE_MODULE = "leaderboard_user_adapter"


@dataclass(frozen=True)
class Entry:
    """An adapter class in an installed module, in a file, or pickled from the caller's own process."""

    name: str
    home: str | Path | bytes
    attribute: str

    @contextmanager
    def loaded(self) -> Iterator[type[Adapter]]:
        """The adapter class. A user's file runs afresh each time, so no job inherits another's globals."""
        with self._found() as found:
            if not (isinstance(found, type) and issubclass(found, Adapter)):
                raise ModelError(f"{self.attribute} is not a subclass of leaderboard.Adapter")
            yield found

    @contextmanager
    def _found(self) -> Iterator[Any]:
        if isinstance(self.home, bytes):
            yield pickle.loads(self.home)
        elif isinstance(self.home, Path):
            with user_module(self.home) as module:
                yield reduce(getattr, self.attribute.split("."), module)
        else:
            yield reduce(getattr, self.attribute.split("."), import_module(self.home))


@contextmanager
def user_module(path: Path) -> Iterator[ModuleType]:
    """Run a user's file with its folder on the path, and afterwards forget it and its neighbours."""
    known, wrote_bytecode = set(sys.modules), sys.dont_write_bytecode
    module = sys.modules[FILE_MODULE] = ModuleType(FILE_MODULE)
    module.__file__ = str(path)
    sys.path.insert(0, str(path.parent))
    # Bytecode is reused by size and second, so a quick edit could run as the code before it.
    sys.dont_write_bytecode = True
    try:
        exec(compile(path.read_bytes(), path, "exec"), module.__dict__)
        yield module
    finally:
        sys.dont_write_bytecode = wrote_bytecode
        sys.path.remove(str(path.parent))
        for name in set(sys.modules) - known:
            top = path.parent / name.split(".")[0]
            file = Path(str(getattr(sys.modules[name], "__dict__", {}).get("__file__")))
            if file in (path, top.with_suffix(".py")) or (file.is_relative_to(top) and top.name != "leaderboard"):
                del sys.modules[name]
