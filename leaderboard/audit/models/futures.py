"""The plan that the same past gives with another future."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from leaderboard.arrays import format_time
from leaderboard.audit.cuts import chosen_rows
from leaderboard.audit.noise import with_noise
from leaderboard.data.channels import own_labels
from leaderboard.data.series import Series
from leaderboard.suites.plan import Plan, SeriesPlan, make_plan
from leaderboard.suites.splitting import earliest_test_time

_PLAN_ONLY_CUTS = 128

Moment = np.datetime64 | Mapping[str, np.datetime64]
"""One time for all series, or each one's own."""


@dataclass(frozen=True)
class AlteredFuture:
    """A plan made from observed rows that are true up to `time`. Its test folds start no later."""

    plan: Plan
    time: Moment
    fate: str  # of the later rows

    def __str__(self) -> str:
        time = format_time(self.time) if isinstance(self.time, np.datetime64) else "each series' origin"
        return f"when the rows after {time} are {self.fate}"


def altered_futures(plan: Plan, observed: Sequence[Series]) -> list[AlteredFuture]:
    """Noise and a cut-off at the eve of the test, at the edges and middles of some folds, and where a plan leaks."""
    made = []
    for draw, time in enumerate(_moments(plan, observed)):
        noisy = _replanned(plan, observed, time, draw)
        made.append(AlteredFuture(_until(noisy, time, cut=False), time, "replaced with noise"))
        made.append(AlteredFuture(_until(noisy, time, cut=True), time, "cut off"))
    return made


def last_row(series: Series, time: Moment) -> int:
    """The last row at or before `time`; −1 if there is none."""
    return series.rows_until(time if isinstance(time, np.datetime64) else time[series.name]) - 1


def _moments(plan: Plan, observed: Sequence[Series]) -> Sequence[Moment]:
    if plan.suite.split.holdout:
        return [{part.series.name: part.series.times[part.folds["test"][0].start] for part in plan.parts}]
    folds = sorted(
        tuple(part.series.times[[fold.start, (fold.start + fold.stop) // 2, fold.stop - 1]])
        for part in plan.parts
        for fold in part.folds["test"]
    )
    test_start = earliest_test_time([part.series for part in plan.parts], plan.suite.split)
    eve = max(time for part in plan.parts for time in part.series.times[part.series.times < test_start][-1:])
    return sorted({eve, folds[0][0], *folds[len(folds) // 2], folds[-1][0], *_leak_in_the_rows(plan, observed)})


def _leak_in_the_rows(plan: Plan, observed: Sequence[Series]) -> Iterator[np.datetime64]:
    """The first time, if any, up to which the prepared rows depend on later ones. No fit is needed to look."""
    times: set[np.datetime64] = set()
    for part, raw in zip(plan.parts, observed, strict=True):
        first, last = (last_row(raw, time) for time in part.series.times[part.origins("test")[[0, -1]]])
        count = max(1, _PLAN_ONLY_CUTS // len(observed))
        times.update(raw.times[chosen_rows(raw.times, raw.columns, [(first, last + 1)], count)])
    for draw, time in enumerate(sorted(times)[:: 1 + len(times) // (_PLAN_ONLY_CUTS + 1)]):
        for part, other in zip(plan.parts, _replanned(plan, observed, time, draw).parts, strict=True):
            stop = last_row(part.series, time) + 1
            if part.series.view(0, stop).fingerprint != other.series.view(0, stop).fingerprint:
                yield time
                return


def _replanned(plan: Plan, observed: Sequence[Series], time: Moment, draw: int) -> Plan:
    rewritten = []
    for series in observed:
        row = last_row(series, time)
        noisy = with_noise(series, row, draw)
        if plan.task.transform == "log":  # raw counts may be zero where their trailing mean is not
            later = noisy.values[row + 1 :]
            later[later <= 0] = series.values.max()
        # A covariate's future starts where its publication stands at that time.
        channels = dict(noisy.channels)
        for covariate in plan.suite.covariates:
            known = row + max(plan.task.horizons) if covariate.known_in_advance else row - covariate.delay
            unknown = with_noise(series, known, draw).channels
            channels |= {label: unknown[label] for label in own_labels(unknown, covariate.name)}
        rewritten.append(replace(noisy, channels=channels))
    return make_plan(plan.suite, rewritten, plan.budget)


def _until(plan: Plan, time: Moment, cut: bool) -> Plan:
    """The plan without the test folds that start after `time`, and if `cut`, without the rows after it either.

    The rows go only now, since a test start given as a share or a count would move with them.
    """
    parts = []
    for part in plan.parts:
        stop = last_row(part.series, time) + 1
        test = tuple(fold for fold in part.folds["test"] if fold.start < stop)
        if cut:
            test = tuple(replace(fold, stop=min(fold.stop, stop)) for fold in test)
        parts.append(SeriesPlan(part.series.cut(0, stop) if cut else part.series, {**part.folds, "test": test}))
    return replace(plan, parts=tuple(parts))
