"""From a user's list of models and groups to the entries of a board."""

import tomllib
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.resources import files
from pathlib import Path

from leaderboard.engine.discovery import registry
from leaderboard.engine.discovery.registry import COMBINATIONS, Model, ModelSpec
from leaderboard.errors import InputError, did_you_mean
from leaderboard.suites.parameters import BASE_MODEL
from leaderboard.suites.suite import DEFAULT_MODELS_SUITE, Suite, load_suite, parse_suite

Models = ModelSpec | Sequence[ModelSpec]


@dataclass(frozen=True)
class LineUp:
    models: list[Model]
    combinations: list[str]
    notes: list[str]  # of what a group leaves out

    @property
    def names(self) -> list[str]:
        return [*(model.name for model in self.models), *self.combinations]


def groups(suite: Suite) -> dict[str, Sequence[str]]:
    """The names that each group stands for. `all` is whatever is installed, but for bridges and variants."""
    listed: dict[str, list[str]] = tomllib.loads((files("leaderboard_benchmarks") / "groups.toml").read_text("utf-8"))
    installed = [name for name in registry.registered() if not name.endswith(":") and name not in listed["variants"]]
    default = suite.models or load_suite(DEFAULT_MODELS_SUITE).models or ()
    others = {"all": [*installed, *COMBINATIONS], **listed}
    return {"default": [one for name in default for one in others.get(name, [name])], **others}


def with_baselines(suite: Suite, baselines: Models | None) -> tuple[Suite, list[ModelSpec]]:
    """The suite with further baselines, and what to run for all that it then has."""
    members = groups(suite)
    added = _expanded(_listed(() if baselines is None else baselines), members)
    names = [registry.name_of(spec) for spec in added]
    if combined := [name for name in (*suite.baselines, *names) if name in COMBINATIONS]:
        raise InputError(f"{combined[0]} only combines other models' forecasts, so it cannot be a baseline.")
    # What is named now takes the place of the file that the suite has for it.
    own = {name: spec for name, spec in zip(names, added, strict=True) if spec != name}
    if len(own) < len({*added} - {*names}):
        raise InputError("Two baselines have one name. Rename one of the classes.")
    parameters = {name: one for name, one in suite.parameters.items() if name not in own or one.keys() - {BASE_MODEL}}
    files = {name: _absolute(spec) for name, spec in own.items() if isinstance(spec, str)}
    listed = dict.fromkeys([*suite.baselines, *names])
    fields = {"baselines": [files.get(name, name) for name in listed], "parameters": parameters}
    suite = parse_suite(suite.model_dump() | fields, "options")
    return suite, [name if name in files else own.get(name, name) for name in listed]


def line_up(suite: Suite, models: Models | None, always: Sequence[ModelSpec] = ()) -> LineUp:
    """The entries that a user's list stands for, after those that always run."""
    asked = ["default"] if models is None else _listed(models)
    if not asked:
        raise InputError("The list of models is empty. `leaderboard list models` shows what there is.")
    members, points = groups(suite), registry.registered()
    specs = [*always, *_expanded(asked, members)]
    unnamed = {spec for spec in specs if isinstance(spec, str)} - {*always, *asked}
    lacking = {name: advice for name in sorted(unnamed) if (advice := registry.missing_extra(name, points))}
    runnable = [spec for spec in specs if spec not in (*COMBINATIONS, *lacking)]
    found = registry.resolve(runnable, suite.parameters, members)
    unused = _unused_parameters(suite, {model.name for model in found}, points)
    return LineUp(
        [replace(model, optional=model.name in unnamed) for model in found],
        [name for name in COMBINATIONS if name in specs],
        [*(f"{name} is left out: {advice}" for name, advice in lacking.items()), *unused],
    )


def adapters(suite: Suite, models: Models | None) -> LineUp:
    """The models of a list that have code of their own to check, with a note for each that has none."""
    chosen = line_up(suite, models)
    if not chosen.models:
        raise InputError(f"{chosen.combinations[0]} only combines other models' forecasts. Name those models instead.")
    skipped = [f"{name} is not checked: it only combines other models' forecasts." for name in chosen.combinations]
    return LineUp(chosen.models, [], [*chosen.notes, *skipped])


def _listed(models: Models) -> list[ModelSpec]:
    if isinstance(models, str):
        return [name.strip() for name in models.split(",") if name.strip()]
    return list(models) if isinstance(models, Sequence) else [models]


def _expanded(specs: Sequence[ModelSpec], members: Mapping[str, Sequence[str]]) -> list[ModelSpec]:
    return [one for spec in specs for one in (members.get(spec, [spec]) if isinstance(spec, str) else [spec])]


def _absolute(spec: str) -> str:
    """A `FILE.py:Class` that holds from any folder."""
    file, _, attribute = spec.rpartition(":")
    return f"{Path(file).expanduser().resolve()}:{attribute}"


def _unused_parameters(suite: Suite, on_board: set[str], installed: Collection[str]) -> Iterator[str]:
    """Parameters under a misspelt name must not be ignored in silence. Only its library knows a bridge's names."""
    known = {*on_board, *installed, *suite.baselines, *map(registry.name_of, suite.models or ())}
    for name, settings in suite.parameters.items():
        if name in COMBINATIONS:
            raise InputError(f"{name} only combines other models' forecasts, and takes no parameters.")
        if name in known:
            continue
        if BASE_MODEL in settings or registry.point_name(name) in installed:
            yield f"The suite's parameters for {name} are not used: it is not on this board."
        elif f"{name}:" in installed:
            raise InputError(f'A model of {name} takes its parameters as [parameters."{name}:Name"], with the quotes.')
        else:
            hint = did_you_mean(name, known)
            raise InputError(f"The suite has parameters for {name}, which is not one of its models.{hint}")
