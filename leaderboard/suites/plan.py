"""A suite applied to its data: everything about a run that no model can change."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np

from leaderboard.arrays import Floats, Rows
from leaderboard.data.series import Series
from leaderboard.protocol.fold import Fold, origins_of, past_of
from leaderboard.protocol.pooled_data import PooledData
from leaderboard.protocol.task import Budget, Task
from leaderboard.suites.holdout import is_aligned_at_ends
from leaderboard.suites.line_up import LineUpChoice, suited_models
from leaderboard.suites.preparing import prepare_series, with_seasons
from leaderboard.suites.selection import select_series, varying_series
from leaderboard.suites.structure import cycle_rows, long_lookbacks
from leaderboard.suites.suite import Suite
from leaderboard.suites.target_check import check_target
from leaderboard.suites.transforms import with_transform
from leaderboard.suites.typical import evenly, typical_rows

Phase = Literal["validation", "test"]
PHASES: tuple[Phase, ...] = ("validation", "test")
MAX_TUNING_SERIES = 200  # of a model that is fitted to each series by itself
_MAX_SHARED_TIMES = 10  # series whose own validation dates get pooled fits
_FEW_ORIGINS = 10


@dataclass(frozen=True)
class SeriesPlan:
    """One series and its folds."""

    series: Series
    folds: Mapping[Phase, tuple[Fold, ...]]
    quotes: Floats | None = None  # the close as quoted, where dividends have moved the series from it; no model sees it
    _histories: dict[int, Series] = field(default_factory=dict, init=False, repr=False)

    def history(self, stop: int) -> Series:
        """The rows before `stop`: one object for every model and trial, so that they are hashed once."""
        return self._histories.setdefault(stop, self.series.view(0, stop))

    def origins(self, phase: Phase) -> Rows:
        return origins_of(self.folds[phase])


@dataclass(frozen=True)
class Plan:
    """The matched rows and the task that every model gets."""

    suite: Suite
    budget: Budget
    task: Task
    parts: tuple[SeriesPlan, ...]
    left_out: Mapping[str, str] = field(default_factory=dict)  # the series that are not scored, with the reasons
    line_up: LineUpChoice | None = None  # why the suite has its models, where the data chose them
    _pooled_data: dict[np.datetime64 | int, PooledData] = field(default_factory=dict, init=False, repr=False)

    @property
    def seeds(self) -> tuple[int, ...]:
        return self.suite.seed_list(self.budget.seeds)

    @cached_property
    def tuning_parts(self) -> list[SeriesPlan]:
        """The series that studies see, by name: all that move in their validation folds."""
        parts = sorted((part for part in self._seen if part.folds["validation"]), key=lambda p: p.series.name)
        return [part for part in parts if self.task.few_origins or _moves(part)] or parts

    def tuned_on(self, pooled: bool) -> list[SeriesPlan]:
        """All of `tuning_parts` where one fit serves them, and otherwise an even sample of a large panel."""
        return self.tuning_parts if pooled else evenly(self.tuning_parts, MAX_TUNING_SERIES)

    @cached_property
    def is_aligned_at_ends(self) -> bool:
        """Whether rows from the end of each series stand in for a clock that they do not share."""
        rows = self.suite.split.holdout or 0
        return bool(rows) and is_aligned_at_ends([part.series for part in self.parts], rows, self.task)

    def pooled_data(self, part: SeriesPlan, fold: Fold) -> PooledData:
        """What a pooled model learns from for this fold. Folds whose fits end at one time share it."""
        split = self.suite.split
        if self.is_aligned_at_ends:
            if (rows := len(part.series) - fold.fit_stop) not in self._pooled_data:
                self._pooled_data[rows] = PooledData.before_ends(rows, (one.series for one in self._seen), split.window)
            return self._pooled_data[rows]
        time, phase = part.series.times[fold.fit_stop - 1], PHASES[fold not in part.folds["validation"]]
        if len(self.parts) > _MAX_SHARED_TIMES and (phase == "validation" or split.holdout):
            # Series that start or end on different days would each need fits of their own, every one over all series.
            time = max((shared for shared in self._shared_times[phase] if shared <= time), default=time)
        if time not in self._pooled_data:
            # Under a holdout, one series' test may lie before another's origin.
            known = (one.history(one.folds["test"][0].stop) if split.holdout else one.series for one in self._seen)
            late = self.task.origin_every if len(self.parts) > 1 else 0
            self._pooled_data[time] = PooledData.at(time, known, split.window, late)
        return self._pooled_data[time]

    @cached_property
    def _shared_times(self) -> dict[Phase, set[np.datetime64]]:
        """When the fits of some of the series end, and the first fit of all."""

        def ends(parts: Sequence[SeriesPlan], phase: Phase) -> set[np.datetime64]:
            return {part.series.times[fold.fit_stop - 1] for part in parts for fold in part.folds[phase]}

        some = evenly(self.tuning_parts or self.parts, _MAX_SHARED_TIMES)
        return {phase: {*sorted(ends(self._seen, phase))[:1], *ends(some, phase)} for phase in PHASES}

    @cached_property
    def _seen(self) -> list[SeriesPlan]:
        held_out = set(self.suite.held_out)
        return [part for part in self.parts if part.series.name not in held_out]


def make_plan(suite: Suite, observed: Sequence[Series], budget: Budget, quotes: Iterable[Series] = ()) -> Plan:
    """Fix the folds of every series that can be scored."""
    chosen = select_series(observed, suite)
    held_out = tuple(name for name in suite.held_out if name not in chosen.left_out)
    suite = suite.model_copy(update={"split": chosen.split, "held_out": held_out})
    transform = suite.transform or with_transform(varying_series(chosen.series, chosen.cutoff), suite, chosen.cutoff)[0]
    suite = suite.model_copy(update={"transform": transform})
    series = with_seasons(with_transform(chosen.series, suite, chosen.cutoff)[1], suite, chosen.cutoff)
    quoted = {one.name: one for one in quotes}
    parts = tuple(
        SeriesPlan(
            one,
            {"validation": chosen.validation[one.name], "test": chosen.test[one.name]},
            _quotes(one, quoted.get(one.name), suite),
        )
        for one in series
    )
    sizes = chosen.lookbacks, budget.steps, budget.width
    task = Task(suite.horizons, transform, suite.loss, suite.stepwise, *sizes, target=suite.target)
    pasts = [past for one in series if one.name not in held_out and len(past := past_of(one, chosen.cutoff))]
    origins, split = typical_rows([len(part.origins("test")) for part in parts]), chosen.split
    few_origins = bool(split.holdout) or (split.origin_every > 1 and origins < _FEW_ORIGINS)
    task = replace(task, seasons=cycle_rows(pasts, suite), origin_every=split.origin_every, few_origins=few_origins)
    task = replace(task, long_lookbacks=long_lookbacks(pasts, task, suite))
    if not task.forecasts_change:
        for part in parts:
            check_target(part.series, part.origins("test"), task)
    forecasts = len(task.horizons) * sum(len(part.origins("test")) for part in parts)
    if line_up := None if suite.models else suited_models(pasts, task, forecasts):
        suite = suite.model_copy(update={"models": line_up.models})
    return Plan(suite, budget, task, parts, chosen.left_out, line_up)


def _moves(part: SeriesPlan) -> bool:
    folds = part.folds["validation"]
    return bool(np.ptp(part.series.values[folds[0].start : folds[-1].stop]))


def _quotes(series: Series, quoted: Series | None, suite: Suite) -> Floats | None:
    if quoted is None:
        return None
    values = prepare_series(quoted, suite.model_copy(update={"covariates": ()})).values
    return None if np.array_equal(values, series.values) else values
