"""What can be forecast. A new target is one more definition at the end of this file."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, ClassVar, TypeVar

import numpy as np

from leaderboard.arrays import Floats, Rows
from leaderboard.data.series import Series
from leaderboard.errors import unknown

if TYPE_CHECKING:
    from leaderboard.protocol.task import Task

CHANGE = "change"


class Target(ABC):
    """A quantity to forecast, stated as its departure from a naive forecast, so that 0 is always the naive guess.

    Attributes
    ----------
    name : str
        As written in a suite's `target` field, and stored with a run.
    baselines : tuple of str
        The naive models that every board of this target has. `zero` comes first.

    Examples
    --------
    >>> import numpy as np
    >>> import leaderboard
    >>> series = leaderboard.Series.checked("sales", np.datetime64("2024-01-01") + np.arange(4), [10.0, 12, 11, 15])
    >>> task = leaderboard.Task(horizons=(1, 2), transform="identity")
    >>> change, origins = task.target_definition, np.array([1])
    >>> change.observed(series, origins, task), change.naive(series, origins, task)
    (array([[11., 15.]]), array([[12.]]))
    >>> change.outcomes(series, origins, task)
    array([[-1.,  3.]])
    """

    name: ClassVar[str]
    baselines: ClassVar[tuple[str, ...]] = ("zero",)

    @abstractmethod
    def observed(self, series: Series, origins: Rows, task: "Task") -> Floats:
        """The quantity itself. At horizon `h` it may read rows up to `origin + h`.

        Parameters
        ----------
        series : Series
            Its rows reach the longest horizon of every origin. Only its times and values may be read.
        origins : array of int
            Rows of `series`. There may be none.
        task : Task
            Gives the horizons and the transform.

        Returns
        -------
        array of float
            Origins × horizons, all finite.
        """

    @abstractmethod
    def naive(self, series: Series, origins: Rows, task: "Task") -> Floats:
        """The naive forecast of `observed`, from rows up to each origin.

        Parameters
        ----------
        series, origins, task
            As for `observed`.

        Returns
        -------
        array of float
            Origins × horizons, or origins × 1.
        """

    def outcomes(self, series: Series, origins: Rows, task: "Task") -> Floats:
        """What models forecast and are scored on: `observed` less `naive`.

        Parameters
        ----------
        series, origins, task
            As for `observed`.

        Returns
        -------
        array of float
            Origins × horizons.
        """
        return np.asarray(self.observed(series, origins, task) - self.naive(series, origins, task))

    def no_departure(self, outcomes: Floats) -> Floats:
        """The naive forecast on the scale of the outcomes, against which skill is measured.

        Parameters
        ----------
        outcomes : array of float
            Only their shape is used.

        Returns
        -------
        array of float
            Zeros.
        """
        return np.zeros_like(outcomes)

    def describe(self, task: "Task") -> str:
        """Name what is forecast, for the terminal and the pages.

        Parameters
        ----------
        task : Task

        Returns
        -------
        str
            Words that can follow "forecast", such as "log changes".
        """
        return self.name


TARGETS: dict[str, Target] = {}
_Defined = TypeVar("_Defined", bound=type[Target])


def target_named(name: str) -> Target:
    if name not in TARGETS:
        raise unknown("target", name, TARGETS)
    return TARGETS[name]


def _define(target: _Defined) -> _Defined:
    """Only for this file, which every worker imports and every cache key hashes."""
    if target.name in TARGETS:
        raise ValueError(f"two targets are named {target.name!r}")
    TARGETS[target.name] = target()
    return target


@_define
class Change(Target):
    """The transformed value at the horizon. Its naive forecast is the value at the origin."""

    name = CHANGE
    baselines = ("zero", "historical-mean", "historical-median")

    def observed(self, series: Series, origins: Rows, task: "Task") -> Floats:
        return np.asarray(task.levels(series)[origins[:, None] + np.array(task.horizons)])

    def naive(self, series: Series, origins: Rows, task: "Task") -> Floats:
        return task.levels(series)[origins, None]

    def describe(self, task: "Task") -> str:
        return "summed returns" if task.transform == "returns" else f"{task.transform} changes"
