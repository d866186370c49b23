"""Finding models by name, without importing them."""

import pickle
import secrets
import sys
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path

from packaging.requirements import Requirement

from leaderboard.arrays import digest
from leaderboard.engine.discovery import code_hash
from leaderboard.engine.discovery.code_hash import Sources
from leaderboard.engine.discovery.entry import FILE_MODULE, AdapterSource
from leaderboard.errors import InputError, unknown
from leaderboard.protocol.adapter import Adapter, Params
from leaderboard.store.manifest import UNHASHED
from leaderboard.suites.parameters import BASE_MODEL

GROUP = "leaderboard.adapters"
# The engine's own code that runs in a job, which is part of every model's.
_JOB_FILES = {
    f"leaderboard.engine.{name}": code_hash.PACKAGE_FOLDER / "engine" / f"{name}.py"
    for name in ("execution", "permuting")
}

COMBINATIONS = {  # entries that are made of the others' forecasts, and so have no adapter
    "ensemble": "A combination of the learned models on the board.",
    "auto": "What to deploy: the naive baseline, unless validation gives evidence for more.",
}

ModelSpec = str | type[Adapter]


@dataclass(frozen=True)
class Model:
    """An entry, with what the engine must know about its code."""

    entry: AdapterSource
    sources: Sources
    code: str  # changes whenever the code that computes its forecasts may have
    family: str  # whose code it is
    optional: bool = False  # not asked for by name, so left out where the series are too short for it
    given_class: type[Adapter] | None = None  # where one was passed in Python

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


def point_name(spec: str) -> str:
    """The name under which a model would be registered: for `sktime:Theta`, its bridge's, `sktime:`."""
    return "".join(spec.partition(":")[:2])


def name_of(spec: ModelSpec) -> str:
    """The name on the board of an installed model, a `FILE.py:Class` or a class."""
    if isinstance(spec, str):
        return spec.rpartition(".py:")[2]
    if not (isinstance(spec, type) and issubclass(spec, Adapter)):
        raise InputError(f"A model is a name or a subclass of leaderboard.Adapter, not {spec!r}.")
    return spec.__name__


def display_name(name: str) -> str:
    """A registered name as a user types it. A bridge's ends in a colon."""
    return f"{name}Name" if name.endswith(":") else name


def summary(point: EntryPoint) -> str:
    """What an installed adapter says of itself."""
    path = code_hash.module_file(point.module)
    return code_hash.class_summary(path, point.attr) if path else ""


def missing_extra(name: str, points: Mapping[str, EntryPoint]) -> str | None:
    """For a model that needs libraries which are not installed, how to get them."""
    point = points.get(name)
    if not (point and point.dist):
        return None
    for extra in point.extras:
        needs = [Requirement(line) for line in point.dist.requires or []]
        names = [need.name for need in needs if need.marker and need.marker.evaluate({"extra": extra})]
        if absent := [one for one in names if not code_hash.is_available(one)]:
            return f"it needs the `{extra}` extra. Install it with: pip install {' '.join(absent)}"
    return None


def resolve(
    specs: Iterable[ModelSpec], parameters: Mapping[str, Params] | None = None, groups: Iterable[str] = ()
) -> list[Model]:
    """The models that names, `FILE.py:Class` texts and classes stand for, each once, with a suite's parameters.

    The names of `groups` serve only to correct a misspelt one.
    """
    points, parameters = registered(), parameters or {}
    models: dict[str, Model] = {}
    offered = [*groups, *(name for name, settings in parameters.items() if BASE_MODEL in settings)]
    for spec in dict.fromkeys(specs):
        base = parameters.get(spec, {}).get(BASE_MODEL) if isinstance(spec, str) else None
        model = _from_text(base or spec, points, offered) if isinstance(spec, str) else _from_class(spec)
        name = str(spec) if base else model.name
        if name in (*points, *COMBINATIONS) and (base or name != spec):
            raise InputError(f"{spec} has the name of an installed model. Rename {'it' if base else 'the class'}.")
        model = with_parameters(model, name, parameters.get(name, {}))
        if models.setdefault(name, model).entry != model.entry:
            raise InputError(f"Two models are named {name}. Rename one of the classes.")
    return list(models.values())


def with_parameters(model: Model, name: str, parameters: Params) -> Model:
    """The model under a name, with a suite's parameters as part of its code."""
    settings = {label: value for label, value in parameters.items() if label != BASE_MODEL}
    code = f"{model.code}+{digest(settings)}" if settings else model.code
    return replace(model, entry=replace(model.entry, name=name, settings=settings), code=code)


def _from_text(spec: str, points: dict[str, EntryPoint], offered: Iterable[str]) -> Model:
    if point := points.get(point_name(spec)):
        _, colon, bridged = spec.partition(":")
        if colon and not bridged.isidentifier():
            raise InputError(f"{spec} needs the name of one of that library's classes after the colon.")
        if advice := missing_extra(point.name, points):
            raise InputError(f"Cannot run {spec}: {advice}")
        return hash_model(AdapterSource(spec, point.module, point.attr, bridged or None))
    if spec in COMBINATIONS:
        raise InputError(f"No entry can be made from {spec}, which only combines other models' forecasts.")
    file, _, attribute = spec.rpartition(":")
    if not file.endswith(".py"):
        raise unknown("model", spec, [*map(display_name, points), *COMBINATIONS, *offered, "FILE.py:Class"])
    path = Path(file).expanduser().resolve()
    if not path.is_file():
        raise InputError(f"The model file {file} does not exist.")
    if (names := code_hash.defined_names(path)) is not None and attribute not in names:
        raise unknown(f"class in {file} named", attribute, [name for name in names if name[0].isupper()] or names)
    return hash_model(AdapterSource(attribute, path, attribute))


def _from_class(adapter: type[Adapter]) -> Model:
    import cloudpickle

    name = name_of(adapter)
    # The class travels as it is now, which need not be as its file has it. So nothing of it is ever reused.
    with ExitStack() as stack:
        if module := sys.modules.get(adapter.__module__):
            cloudpickle.register_pickle_by_value(module)
            stack.callback(cloudpickle.unregister_pickle_by_value, module)
        try:
            entry = AdapterSource(name, cloudpickle.dumps(adapter), name)
        except (pickle.PicklingError, TypeError) as error:
            raise InputError(f"{name} cannot be sent to a worker: {error}. Use FILE.py:Class.") from error
    libraries = {"torch": sys.modules["torch"].__version__} if "torch" in sys.modules else {}
    return Model(entry, Sources({}, libraries), UNHASHED + secrets.token_hex(16), entry.name, given_class=adapter)


def hash_model(entry: AdapterSource) -> Model:
    """The model of an entry that lives in a file or a module."""
    if isinstance(entry.home, Path):
        found = code_hash.trace(_JOB_FILES | {FILE_MODULE: entry.home}, entry.home.parent)
        return Model(entry, found, f"{found.files[entry.home]}:{entry.attribute}@{found.digest}", "files")
    module, attribute = str(entry.home), ":".join(filter(None, [entry.attribute, entry.bridged]))
    parents = [module.rsplit(".", depth)[0] for depth in range(module.count(".") + 1)]
    found = code_hash.trace(_JOB_FILES | {name: path for name in parents if (path := code_hash.module_file(name))})
    return Model(entry, found, f"{module}:{attribute}@{found.digest}", parents[-1])
