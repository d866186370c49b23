"""Making another library's estimator from a name and a suite's parameters."""

import inspect
from abc import abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np

from leaderboard.data.sources.synthetic import PLANTED_STRENGTH, simulate
from leaderboard.protocol.adapter import Bridge, Params
from leaderboard.protocol.parameter_checks import SettingError, require_known, require_single
from leaderboard.protocol.task import Task

from ..quiet import quiet

SEED_PARAMETERS = ("random_state", "random_seed", "seed")
_TRIAL_ROWS = (400, 3000)  # a few rows settle most cases, but may be too few for a tree to split


class EstimatorBridge(Bridge):
    """For a library whose estimators have `get_params` and `set_params`."""

    stochastic = True  # unless `is_stochastic` finds otherwise
    uses_device = False
    trial_origins: ClassVar[int] = 100
    estimator_class: ClassVar[type[Any]]
    parts: ClassVar[Mapping[str, Callable[[str], type[Any]]]]
    """For each library whose estimators a parameter may name, as `LIBRARY:Name`: how to find one's class."""
    own: ClassVar[tuple[str, ...]] = ()
    """The parameters that the bridge reads itself."""

    @abstractmethod
    def may_use_seed(self, estimator: Any) -> bool:
        """False if it is plain without a trial that no seed matters."""

    def describe(self, task: Task, params: Params) -> Mapping[str, Any]:
        self.estimator(params, 0)  # which refuses wrong parameters
        return {}

    def is_stochastic(self, task: Task, params: Params) -> bool:
        """Tried on generated rows: many estimators take a seed that they use under some settings only."""
        if not self.may_use_seed(self.estimator(params, 0)):
            return False
        try:
            return any(self._seeds_differ(rows + max(task.horizons), task, params) for rows in _TRIAL_ROWS)
        except Exception:  # noqa: BLE001 - its settings may suit only the real rows, where a failure is reported
            return True

    def _seeds_differ(self, rows: int, task: Task, params: Params) -> bool:
        series = simulate("seeds", rows + self.trial_origins, PLANTED_STRENGTH).series
        past, origins = series.cut(0, rows), np.arange(rows, len(series))
        first, second = (self.fit(past, task, params, seed).predict(series, origins) for seed in (0, 1))
        return not np.array_equal(first, second)

    def estimator(self, params: Params, seed: int) -> Any:
        """A new estimator. It has the seed, and so has every estimator inside it."""
        with quiet():
            return self._built(self.estimator_class, {k: v for k, v in params.items() if k not in self.own}, seed)

    def _built(self, kind: type[Any], params: Params, seed: int) -> Any:
        name, takes = kind.__name__, inspect.signature(kind).parameters
        if seeded := [label for label in params if label.rpartition("__")[2] in SEED_PARAMETERS]:
            raise SettingError(f"{seeded[0]} cannot be set: the run gives each fit its seed")
        require_known(name, "parameter", [label for label in params if "__" not in label], [*takes, *self.own])
        plain = {label: self._value(value, seed) for label, value in params.items() if label in takes}
        for label, parameter in takes.items():
            variadic = parameter.kind in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL)
            if parameter.default is parameter.empty and not variadic and label not in plain:
                raise SettingError(f"{name} needs the parameter {label!r}; give it under [parameters] in a suite file")
            if type(parameter.default) in (int, float):
                require_single(label, params.get(label))  # Ridge would take a list as one alpha for each horizon
        estimator = kind(**plain, **{label: seed for label in SEED_PARAMETERS if label in takes})
        if inner := {label: self._value(value, seed) for label, value in params.items() if label not in takes}:
            require_known(name, "parameter", inner, estimator.get_params())
            estimator.set_params(**inner)
        return estimator

    def _value(self, value: Any, seed: int) -> Any:
        if value == "None":  # a suite file has no such value
            return None
        if isinstance(value, list):
            # Pairs of a name and an estimator must be tuples, which a suite file cannot hold.
            items = [self._value(item, seed) for item in value]
            return [tuple(item) if isinstance(item, list) else item for item in items]
        library, colon, name = value.partition(":") if isinstance(value, str) else ("", "", "")
        return self._built(self.parts[library](name), {}, seed) if colon and library in self.parts else value
