"""Naming the series that a board leaves out, or scores on a part of the test."""

from collections.abc import Mapping, Sequence
from shlex import quote

import numpy as np

from leaderboard.data.frequency import DAY, step_s
from leaderboard.data.series import Series
from leaderboard.suites.plan import Plan, SeriesPlan
from leaderboard.suites.splitting import first_test_row
from leaderboard.words import counted, some

_MAX_DETAILED = 3
_WHOLE_TEST = 0.9  # of the median test's span


def coverage_notes(plan: Plan, observed: Sequence[Series], max_names: int = 12) -> list[str]:
    """One sentence for each reason to leave series out, and one for those that cover only a part of the test."""
    by_reason: dict[str, list[Series]] = {}
    for one in observed:
        if one.name in plan.left_out:
            by_reason.setdefault(plan.left_out[one.name], []).append(one)
    notes = []
    for reason, group in by_reason.items():
        spans = {one.name: f"{counted(len(one), 'row')}, {one.when(0)} to {one.when(-1)}" for one in group}
        subject, them = ("are", "them") if group[1:] else ("is", "it")
        notes.append(
            f"{_listed(spans, max_names)} {subject} left out: {reason}. To score {them} apart, use "
            f"--series {quote(group[0].name)}{' and so on' if group[1:] else ''}."
            + (" `leaderboard inspect` names them all." if len(group) > max_names else "")
        )
    if plan.is_aligned_at_ends:
        notes.append(
            "The series end at different times, so they are aligned at their ends, as in a competition. A model that "
            "is fitted across them, and every choice of parameters, may have seen rows of one series that are later "
            "than another's test."
        )
    if drifting := [part.series.name for part in plan.parts if _drifts(part, plan.task.origin_every)]:
        notes.append(
            f"Origins are {plan.task.origin_every} rows apart, but missing rows or a clock change in "
            f"{some(drifting, max_names)} move them off their time of day or week."
        )
    if partial := _partly_tested(plan):
        spans = {
            part.series.name: " to ".join(map(part.series.when, part.origins("test")[[0, -1]])) for part in partial
        }
        notes.append(
            "Scored on a part of the test, the same for every model, for lack of earlier or later rows: "
            f"{_listed(spans, max_names)}."
        )
    return notes


def _partly_tested(plan: Plan) -> list[SeriesPlan]:
    """The series that wait for rows to learn from, or that start or end well within the others' test."""
    split = plan.suite.split
    spans = [part.series.times[[part.folds["test"][0].start, -1]] for part in plan.parts]
    usual = sorted(last - first for first, last in spans)[len(spans) // 2]
    is_dated = not isinstance(split.test_start, int | float)
    return [
        part
        for part, (first, last) in zip(plan.parts, spans, strict=True)
        if part.folds["test"][0].start > first_test_row(part.series, split) + split.warm_up
        or (is_dated and last - first < _WHOLE_TEST * usual)
    ]


def _drifts(part: SeriesPlan, step: int) -> bool:
    """Whether origins that are a day or a week apart by their rows leave their place in it."""
    times = part.series.local_times
    if step == 1 or (span_s := step * step_s(times)) not in (DAY, 7 * DAY):
        return False
    gaps = np.diff(times[np.concatenate([part.origins(phase) for phase in part.folds])]) / np.timedelta64(1, "s")
    return bool((gaps % span_s).any())


def _listed(details: Mapping[str, str], max_names: int) -> str:
    is_detailed = len(details) <= _MAX_DETAILED
    return some([f"{name} ({detail})" if is_detailed else name for name, detail in details.items()], max_names)
