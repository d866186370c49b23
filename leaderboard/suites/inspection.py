"""What a user is told about their data: all of it by `inspect`, and the gist under a board."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from leaderboard.data.frequency import describe_frequency
from leaderboard.data.notes import Note
from leaderboard.data.quality import gap_cautions, quality_notes
from leaderboard.data.readers.times import Stamps
from leaderboard.errors import InputError
from leaderboard.protocol.task import BUDGETS
from leaderboard.suites.coverage import coverage_notes
from leaderboard.suites.loading import Problem, Subject, apply_defaults, read_subject
from leaderboard.suites.plan import Plan, make_plan
from leaderboard.suites.settings import Settings
from leaderboard.suites.splitting import earliest_test
from leaderboard.suites.suite import BASELINES
from leaderboard.suites.transforms import transform_notes
from leaderboard.words import listed, some

_MAX_CAUTIONS = 3


@dataclass(frozen=True)
class Inspection:
    """How some data was read. `inspect` returns one.

    Attributes
    ----------
    series : DataFrame
        One row for each series: its `name`, `rows`, `frequency`, `first_time`, `last_time`, `first_value`,
        `last_value` and other `channels`.
    notes : list of str
        Sentences on how they were read and what is odd in them. The last says what an evaluation would do.

    Examples
    --------
    >>> import leaderboard
    >>> found = leaderboard.inspect("planted-signal")
    >>> found.series["name"].tolist()
    ['planted-1', 'planted-2', 'planted-3']
    >>> print(found.notes[-1])
    An evaluation would forecast log changes at horizons 1, 3, 5, 10 from 2015-06-15.
    """

    series: pd.DataFrame
    notes: list[str]


def inspection(subject: Subject, settings: Settings) -> Inspection:
    problem = read_subject(subject, settings)
    rows = []
    for reading in problem.readings.values():
        for one in reading.series:
            first, last = reading.spans.get(one.name) or (Stamps(one.times).iso(row) for row in (0, -1))
            rows.append(
                {
                    "name": one.name,
                    "rows": len(one),
                    "frequency": describe_frequency(one.times),
                    "first_time": first,
                    "last_time": last,
                    "first_value": one.values[0],
                    "last_value": one.values[-1],
                    "channels": list(one.channels),
                }
            )
    notes = [note.text for note in (*_reading_notes(problem), *quality_notes(problem.series))]
    return Inspection(pd.DataFrame(rows), [*notes, *_outlook(problem, settings)])


def board_notes(problem: Problem, plan: Plan) -> list[Note]:
    """The few notes that may bear on a result, and the credits that licences ask for."""
    # The rows as observed, since a trailing mean hides lumps, but only over the suite's dates.
    observed = []
    for one, part in zip(problem.series, plan.parts, strict=True):
        first, last = np.searchsorted(one.times, part.series.times[[0, -1]])
        observed.append(one.view(first, last + 1))
    notes = [*_reading_notes(problem), *quality_notes(observed, cautions_only=True)]
    series = [part.series for part in plan.parts]
    notes += gap_cautions(series)
    cautions = [note for note in notes if note.kind == "caution" and not note.channels]
    if len(cautions) > _MAX_CAUTIONS:
        cautions[_MAX_CAUTIONS:] = [Note("`leaderboard inspect` has more notes on the data.", "caution")]
    cutoff = earliest_test(series, plan.suite.split)
    cautions += map(Note, transform_notes(series, problem.suite, plan.task.transform, cutoff))
    return cautions + [note for note in notes if note.channels or note.kind in ("choice", "credit")]


def _reading_notes(problem: Problem) -> list[Note]:
    """Each once. Of several tables, a note names its own, unless it is a credit."""
    several = len(problem.readings) > 1
    notes = (
        Note(f"{name}: {note.text}", note.kind) if several and note.kind != "credit" else note
        for name, reading in problem.readings.items()
        for note in reading.notes
    )
    return list(dict.fromkeys(notes))


def _outlook(problem: Problem, settings: Settings) -> list[str]:
    try:
        plan = make_plan(apply_defaults(problem, settings).suite, problem.series, BUDGETS["quick"])
    except InputError as error:
        return [f"An evaluation would stop: {error}"]
    first = min(plan.parts, key=lambda part: part.series.times[part.folds["test"][0].start])
    further = [name for name in plan.suite.baselines if name not in BASELINES]
    extra = f", with {listed(further)} as {'baselines' if further[1:] else 'a baseline'}" if further else ""
    seasons = [f"{part.series.name} ({part.series.season})" for part in plan.parts if part.series.season]
    extra += f", and would follow the season of {some(seasons, shown=2)}" if seasons else ""
    horizons, start = ", ".join(map(str, plan.task.horizons)), first.series.when(first.folds["test"][0].start)
    target = plan.task.target_definition.describe(plan.task)
    outlook = f"An evaluation would forecast {target} at horizons {horizons} from {start}{extra}."
    return [*coverage_notes(plan, problem.series, max_names=len(problem.series)), outlook]
