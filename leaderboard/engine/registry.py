"""Finding models by name, without importing them."""

import pickle
import secrets
import sys
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path

from leaderboard.engine import sources
from leaderboard.engine.entry import FILE_MODULE, Entry
from leaderboard.engine.manifest import UNHASHED
from leaderboard.engine.sources import Sources
from leaderboard.errors import InputError, unknown
from leaderboard.protocol.adapter import Adapter

GROUP = "leaderboard.adapters"
# The engine's own code that runs in a job, which is part of every model's.
_JOB_FILES = {f"leaderboard.engine.{name}": Path(__file__).with_name(f"{name}.py") for name in ("calls", "permuting")}

ModelSpec = str | type[Adapter]


@dataclass(frozen=True)
class Model:
    """An entry, with what the engine must know about its code."""

    entry: Entry
    sources: Sources
    code: str  # changes whenever the code that computes its forecasts may have
    family: str  # whose code it is
    optional: bool = False  # not asked for by name, so left out where the series are too short for it

    @property
    def name(self) -> str:
        return self.entry.name

    @property
    def uses_torch(self) -> bool:
        return "torch" in self.sources.libraries

    def device(self, available: str) -> str:
        """Only torch models are offered a GPU, so the others' results are shared between devices."""
        return available if self.uses_torch else "cpu"

    @property
    def lane(self) -> tuple[str, bool]:
        """Models share workers only within a lane: torch and LightGBM crash in one process on macOS."""
        return self.family, self.uses_torch


def registered() -> dict[str, EntryPoint]:
    """Every installed adapter, by name."""
    return {point.name: point for point in entry_points(group=GROUP)}


def summary(point: EntryPoint) -> str:
    """What an installed adapter says of itself."""
    path = sources.module_file(point.module)
    return sources.class_summary(path, point.attr) if path else ""


def resolve(specs: Iterable[ModelSpec]) -> list[Model]:
    """The models that names, `FILE.py:Class` texts and classes stand for, each once."""
    points = registered()
    models: dict[str, Model] = {}
    for spec in dict.fromkeys(specs):
        model = _from_text(spec, points) if isinstance(spec, str) else _from_class(spec)
        if model.name in points and model.name != spec:
            raise InputError(f"{spec} has the name of an installed model. Rename the class.")
        if models.setdefault(model.name, model).entry != model.entry:
            raise InputError(f"Two models are named {model.name}. Rename one of the classes.")
    return list(models.values())


def _from_text(spec: str, points: dict[str, EntryPoint]) -> Model:
    if spec in points:
        return traced(Entry(spec, points[spec].module, points[spec].attr))
    file, _, attribute = spec.rpartition(":")
    if not file.endswith(".py"):
        raise unknown("model", spec, [*points, "FILE.py:Class"])
    path = Path(file).expanduser().resolve()
    if not path.is_file():
        raise InputError(f"The model file {file} does not exist.")
    if (names := sources.defined_names(path)) is not None and attribute not in names:
        raise unknown(f"class in {file} named", attribute, [name for name in names if name[0].isupper()] or names)
    return traced(Entry(attribute, path, attribute))


def _from_class(adapter: type[Adapter]) -> Model:
    import cloudpickle

    if not (isinstance(adapter, type) and issubclass(adapter, Adapter)):
        raise InputError(f"A model is a name or a subclass of leaderboard.Adapter, not {adapter!r}.")
    # The class travels as it is now, which need not be as its file has it. So nothing of it is ever reused.
    with ExitStack() as stack:
        if module := sys.modules.get(adapter.__module__):
            cloudpickle.register_pickle_by_value(module)
            stack.callback(cloudpickle.unregister_pickle_by_value, module)
        try:
            entry = Entry(adapter.__name__, cloudpickle.dumps(adapter), adapter.__name__)
        except (pickle.PicklingError, TypeError) as error:
            raise InputError(f"{adapter.__name__} cannot be sent to a worker: {error}. Use FILE.py:Class.") from error
    libraries = {"torch": sys.modules["torch"].__version__} if "torch" in sys.modules else {}
    return Model(entry, Sources({}, libraries), UNHASHED + secrets.token_hex(16), entry.name)


def traced(entry: Entry) -> Model:
    """The model of an entry that lives in a file or a module."""
    if isinstance(entry.home, Path):
        found = sources.trace(_JOB_FILES | {FILE_MODULE: entry.home}, entry.home.parent)
        return Model(entry, found, f"{found.files[entry.home]}:{entry.attribute}@{found.digest}", "files")
    module = str(entry.home)
    parents = [module.rsplit(".", depth)[0] for depth in range(module.count(".") + 1)]
    found = sources.trace(_JOB_FILES | {name: path for name in parents if (path := sources.module_file(name))})
    return Model(entry, found, f"{module}:{entry.attribute}@{found.digest}", parents[-1])
