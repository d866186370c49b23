"""Optuna's part in a study. A study's state is its list of trials, as JSON, so any process can go on with it."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import Any, cast

import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
    check_distribution_compatibility,
    distribution_to_json,
    json_to_distribution,
)
from optuna.trial import FrozenTrial, TrialState

from leaderboard.arrays import derived_seed
from leaderboard.protocol.adapter import Adapter, Bridge, Params
from leaderboard.protocol.parameter_checks import SettingError, count, require_known, require_single
from leaderboard.protocol.task import Task
from leaderboard.suites.parameters import Choices, possible_values, space_of

TrialRecord = Mapping[str, Any]
"""`params` for the adapter; `drawn` and `space` for Optuna; then `skills` after each fold, and `pruned`."""

# Optuna's own start-up counts, 10 and 5, would leave a study of 8 trials a random search without pruning.
STARTUP_TRIALS = 3

optuna.logging.set_verbosity(optuna.logging.WARNING)


def propose(
    adapter: Adapter, task: Task, earlier: Sequence[TrialRecord], settings: Params | None = None
) -> TrialRecord:
    """The next trial: the adapter's own first trials, then TPE under a seed of the trial's own.

    A suite's `settings` take the place of the adapter's own values and spaces.
    """
    first, finished = adapter.first_trials(task), [one for one in earlier if not one["pruned"]]
    best = max(finished, key=lambda one: one["skills"][-1])["drawn"] if finished else {}
    sampler = (
        _Defaults({**adapter.defaults, **best, **first[len(earlier)]})
        if len(earlier) < len(first)
        else optuna.samplers.TPESampler(n_startup_trials=STARTUP_TRIALS, seed=derived_seed("trial", len(earlier)))
    )
    trial = _study(earlier, sampler).ask()
    settings = dict(sorted((settings or {}).items()))  # the order of a suite's lines must not change the draws
    chosen = {name: _drawn(trial, name, setting) for name, setting in settings.items()}
    own = {**adapter.defaults, **adapter.suggest(cast(optuna.Trial, _Overriding(trial, chosen, settings)), task)}
    if not (earlier or isinstance(adapter, Bridge)):
        require_known("it", "parameter", chosen, [*own, *adapter.settable])
    params = own | chosen
    # Optuna's storage would refuse a space that changes, and then for the whole run.
    for record in earlier:
        for name in record["space"].keys() & trial.distributions.keys():
            check_distribution_compatibility(json_to_distribution(record["space"][name]), trial.distributions[name])
    space = {name: distribution_to_json(distribution) for name, distribution in trial.distributions.items()}
    return {"params": params, "drawn": trial.params, "space": space}


def should_prune(earlier: Sequence[TrialRecord], skills: Sequence[float]) -> bool:
    """Whether the skill over the folds so far is under the median of finished trials at the same fold."""
    trial = _study(earlier, optuna.samplers.RandomSampler()).ask()
    # Only the latest figure is reported: it already covers the earlier folds.
    trial.report(skills[-1], step=len(skills) - 1)
    return trial.should_prune()


def frozen_trial(record: TrialRecord) -> FrozenTrial:
    """A finished trial as Optuna stores it."""
    return optuna.trial.create_trial(
        state=TrialState.PRUNED if record["pruned"] else TrialState.COMPLETE,
        value=record["skills"][-1],
        params=dict(record["drawn"]),
        distributions={name: json_to_distribution(text) for name, text in record["space"].items()},
        intermediate_values=dict(enumerate(record["skills"])),
    )


def _study(trials: Sequence[TrialRecord], sampler: optuna.samplers.BaseSampler) -> optuna.Study:
    pruner = optuna.pruners.MedianPruner(n_startup_trials=STARTUP_TRIALS)
    study = optuna.create_study(direction="maximize", sampler=sampler, pruner=pruner)
    study.add_trials([frozen_trial(record) for record in trials])
    return study


def _drawn(trial: optuna.Trial, name: str, setting: Any) -> Any:
    space = space_of(setting)
    if isinstance(space, Choices):
        if any(isinstance(choice, list | dict) for choice in space.choices):  # Optuna stores only plain values
            return json.loads(trial.suggest_categorical(name, [json.dumps(choice) for choice in space.choices]))
        return trial.suggest_categorical(name, cast(list[Any], space.choices))
    if space and isinstance(space.low, int) and isinstance(space.high, int):
        return trial.suggest_int(name, space.low, space.high, log=space.log)
    return trial.suggest_float(name, space.low, space.high, log=space.log) if space else setting


class _Overriding:
    """A trial that answers with the chosen value where there is one, and draws the others."""

    def __init__(self, trial: optuna.Trial, chosen: Params, settings: Params) -> None:
        self._trial, self._chosen, self._settings = trial, chosen, settings

    def __getattr__(self, attribute: str) -> Any:
        found = getattr(self._trial, attribute)

        def suggest(name: str, *args: Any, **kwargs: Any) -> Any:
            if name not in self._chosen:
                return found(name, *args, **kwargs)
            for value in possible_values(self._settings[name]):
                _require_kind(name, value, attribute, kwargs.get("log", False))
            return self._chosen[name]

        return suggest if attribute.startswith("suggest_") else found


def _require_kind(name: str, value: Any, method: str, log: bool) -> None:
    """A suite's value may lie outside the adapter's own space, but must be of the kind that `method` draws."""
    require_single(name, value)
    if name == "lookback":
        count({name: value}, name)
    elif method in ("suggest_int", "suggest_float"):
        kinds, wanted = ((int,), "a whole number") if method == "suggest_int" else ((int, float), "a number")
        if type(value) not in kinds or not math.isfinite(value) or (log and value < 0):
            raise SettingError(f"{name} must be {wanted}{' from 0' * log}, not {value!r}")


class _Defaults(optuna.samplers.RandomSampler):
    """Gives each default, or the nearest value that this task allows."""

    def __init__(self, defaults: Params) -> None:
        super().__init__()
        self._defaults = defaults

    def sample_independent(
        self, study: optuna.Study, trial: FrozenTrial, param_name: str, param_distribution: BaseDistribution
    ) -> Any:
        space = param_distribution
        if isinstance(space, CategoricalDistribution):
            wanted = self._defaults.get(param_name, space.choices[len(space.choices) // 2])
            if wanted in space.choices:
                return wanted
            numbers = all(isinstance(value, int | float) for value in (wanted, *space.choices))
            return min(space.choices, key=lambda choice: abs(choice - wanted)) if numbers else space.choices[0]
        assert isinstance(space, IntDistribution | FloatDistribution)
        middle = (space.low * space.high) ** 0.5 if space.log else (space.low + space.high) / 2
        value = min(max(self._defaults.get(param_name, middle), space.low), space.high)
        if space.step:
            value = min(space.low + round((value - space.low) / space.step) * space.step, space.high)
        return value
