"""A model on the board: its name, and how a worker loads its adapter."""

import pickle
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import reduce
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

from leaderboard.engine.discovery.code_hash import OWN_PACKAGES, file_digest, is_installed
from leaderboard.errors import ModelError
from leaderboard.protocol.adapter import Adapter, Bridge, Params

FILE_MODULE = "leaderboard_user_adapter"


@dataclass(frozen=True)
class AdapterSource:
    """An adapter class in an installed module, in a file, or pickled from the caller's own process."""

    name: str
    home: str | Path | bytes
    attribute: str
    bridged: str | None = None  # the name of a model in the library that the class is a bridge to
    settings: Params = field(default_factory=dict)  # the suite's values and spaces for its parameters

    @property
    def package(self) -> str | None:
        """The installed package that holds the class, if one does."""
        return self.home.split(".")[0] if isinstance(self.home, str) else None

    @property
    def is_built_in(self) -> bool:
        return self.package in OWN_PACKAGES

    @contextmanager
    def loaded(self, files: dict[str, str]) -> Iterator[type[Adapter]]:
        """The adapter class, with a user's code run afresh: what one job kept would show another its future.

        Afterwards `files` holds the hash of each file of the user's that was imported.
        """
        home = self.home
        with user_module(home, files) if isinstance(home, Path) else _forgetting(files, also=home) as module:
            if isinstance(home, bytes):
                found = pickle.loads(home)
            else:
                found = reduce(getattr, self.attribute.split("."), module or import_module(str(home)))
            if not (isinstance(found, type) and issubclass(found, Adapter)):
                raise ModelError(f"{self.attribute} is not a subclass of leaderboard.Adapter")
            yield found.of(self.bridged) if self.bridged and issubclass(found, Bridge) else found


@contextmanager
def user_module(path: Path, files: dict[str, str] | None = None) -> Iterator[ModuleType]:
    """Run a user's file with its folder on the path, and afterwards forget it and what it imported of theirs."""
    # Under its own name where that is free, so that processes which it starts can import it.
    free = path.stem.isidentifier() and path.stem not in sys.modules and not find_spec(path.stem)
    module = ModuleType(path.stem if free else FILE_MODULE)
    module.__file__ = str(path)
    with _forgetting({} if files is None else files, also=module.__name__):
        sys.modules[module.__name__] = module
        sys.path.insert(0, str(path.parent))
        exec(compile(path.read_bytes(), path, "exec"), module.__dict__)
        yield module


@contextmanager
def _forgetting(files: dict[str, str], also: object) -> Iterator[None]:
    """On leaving, unload the module named `also` and every new one that is a user's own, and restore the path."""
    known, path, wrote_bytecode = set(sys.modules), list(sys.path), sys.dont_write_bytecode
    # Bytecode is reused by size and second, so a quick edit could run as the code before it.
    sys.dont_write_bytecode = True
    try:
        yield
    finally:
        new = {name: getattr(sys.modules[name], "__dict__", {}).get("__file__") for name in sys.modules.keys() - known}
        # A package with compiled parts cannot be loaded twice.
        kept = {
            *OWN_PACKAGES,
            *(name.split(".")[0] for name, file in new.items() if str(file).endswith((".so", ".pyd"))),
        }
        for name, file in new.items():
            own = isinstance(file, str) and Path(file).is_file() and not is_installed(Path(file))
            if name.split(".")[0] not in kept and (own or name == also):
                del sys.modules[name]
                files |= {str(file): file_digest(Path(str(file)))} if own else {}
        sys.path[:] = path + [folder for folder in sys.path if folder not in path and is_installed(Path(folder))]
        sys.dont_write_bytecode = wrote_bytecode
