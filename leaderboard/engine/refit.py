"""Finding a run's finished model again, to fit it anew."""

from collections.abc import Iterable
from dataclasses import replace

from leaderboard.engine.discovery import registry
from leaderboard.engine.discovery.registry import Model, ModelSpec
from leaderboard.engine.folds import Setup
from leaderboard.errors import InputError, unknown
from leaderboard.store.manifest import Manifest
from leaderboard.suites.parameters import BASE_MODEL


class UnnamedCodeError(InputError):
    """A model is the user's own, and its file was not named again. `base` is what the suite made it from."""

    def __init__(self, name: str, base: str) -> None:
        self.base, self.attribute = base, base.rpartition(":")[2]
        super().__init__(f"{name} is not an installed model. Give its file too, as FILE.py:{self.attribute}.")


def runnable_baselines(manifest: Manifest, given: Iterable[ModelSpec] = ()) -> tuple[str, ...]:
    """The run's scored baselines, but for the user's own whose code is not among `given`."""
    points, named = registry.registered(), {registry.name_of(one) for one in given if one != registry.name_of(one)}
    bases = {
        name: str(manifest.suite.parameters.get(name, {}).get(BASE_MODEL, name))
        for name in manifest.suite.baselines
        if name in manifest.models and manifest.models[name].status == "ok"
    }
    return tuple(
        name for name, base in bases.items() if registry.point_name(base) in points or base.rpartition(":")[2] in named
    )


def load_model(manifest: Manifest, name: str, given: Iterable[ModelSpec] = ()) -> tuple[Model, Setup]:
    """The model as it is installed now, and the setup that the run chose for it, on the device that it had.

    A user's own code must be among `given`: a run may be a stranger's, so no path in its manifest is executed.
    """
    scored = {label: record for label, record in manifest.models.items() if record.status == "ok"}
    if name not in scored:
        raise unknown("scored model in this run named", name, scored)
    record, settings = scored[name], manifest.suite.parameters.get(name, {})
    if record.members is not None:
        raise InputError(f"{name} only combines other models' forecasts. Name one of those instead.")
    base = str(settings.get(BASE_MODEL, name))
    if registry.point_name(base) in registry.registered():
        spec: ModelSpec = base
    else:
        own = {registry.name_of(one): one for one in given if one != name}
        if (attribute := base.rpartition(":")[2]) not in own:
            raise UnnamedCodeError(name, base)
        spec = own[attribute]
    (found,) = registry.resolve([spec])
    setup = Setup(replace(manifest.task, device=record.device), record.params, record.pooled)
    return registry.with_parameters(found, name, settings), setup
