"""From a user's list of models and groups to the entries of a board."""

import tomllib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from importlib.resources import files

from leaderboard.engine import registry
from leaderboard.engine.registry import COMBINATIONS, Model, ModelSpec
from leaderboard.errors import InputError, did_you_mean
from leaderboard.protocol.parameters import BASE_MODEL
from leaderboard.protocol.suite import DEFAULT_MODELS_SUITE, Suite, load_suite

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


def line_up(suite: Suite, models: Models | None, always: Sequence[str] = ()) -> LineUp:
    """The entries that a user's list stands for, after those that always run."""
    if isinstance(models, str):
        models = [name.strip() for name in models.split(",") if name.strip()]
    asked = ["default"] if models is None else list(models) if isinstance(models, Sequence) else [models]
    if not asked:
        raise InputError("The list of models is empty. `leaderboard list models` shows what there is.")
    members, points = groups(suite), registry.registered()
    specs = [
        *always,
        *(one for spec in asked for one in (members.get(spec, [spec]) if isinstance(spec, str) else [spec])),
    ]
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


def _unused_parameters(suite: Suite, on_board: set[str], installed: Collection[str]) -> Iterator[str]:
    """Parameters under a misspelt name must not be ignored in silence. Only its library knows a bridge's names."""
    known = {*on_board, *installed, *map(registry.name_of, suite.models or ())}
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
