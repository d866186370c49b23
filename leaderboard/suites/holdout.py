"""A competition's split: each series is tested on its own last rows, and validated on the stretches before those."""

from collections.abc import Sequence

from leaderboard.data.series import Series
from leaderboard.data.steps import are_steps
from leaderboard.errors import InputError
from leaderboard.protocol.fold import Fold, past_of
from leaderboard.protocol.task import Task
from leaderboard.suites.splitting import fold_of
from leaderboard.suites.structure import move_together
from leaderboard.suites.suite import Split
from leaderboard.words import counted

MIN_ROWS = 3  # before an origin
_MIN_SHARE = 0.4  # of the rows before the test: a much shorter fit says little about that one


def fold(series: Series, split: Split, earlier: int = 0) -> Fold:
    """The test's one origin, or the one so many holdouts before it."""
    known = len(series) - (1 + earlier) * (split.holdout or 0)
    return fold_of(split, known, known - 1, known)


def validation_folds(series: Series, split: Split) -> tuple[Fold, ...]:
    least = max(MIN_ROWS, _MIN_SHARE * fold(series, split).stop)
    folds = (fold(series, split, earlier) for earlier in range(split.validation_folds, 0, -1))
    return tuple(one for one in folds if one.stop >= least)


def too_short(all_series: Sequence[Series], rows: int) -> dict[str, str]:
    """The series that cannot be scored, with the reason."""
    names = [one.name for one in all_series if len(one) < rows + MIN_ROWS]
    if len(names) == len(all_series):
        raise too_few_to_validate(all_series, rows)
    return dict.fromkeys(names, f"too few rows, where a series needs {MIN_ROWS} before its last {rows}")


def too_few_to_validate(all_series: Sequence[Series], rows: int) -> InputError:
    if not all_series:
        return InputError("Every series is held out or left out, which leaves none to learn from.")
    longest = max(all_series, key=len)
    needed = next(count for count in range(MIN_ROWS, MIN_ROWS + rows) if count >= _MIN_SHARE * (count + rows))
    return InputError(
        f"A holdout of {counted(rows, 'row')} needs a series of at least {needed + 2 * rows}, to learn, validate and "
        f"test on. The longest, {longest.name}, has {len(longest)}. Hold out fewer rows."
    )


def is_aligned_at_ends(all_series: Sequence[Series], rows: int, task: Task) -> bool:
    """Whether the series end at different times, and nothing makes their clock worth keeping.

    It is if they move together: the later rows of one would then tell a pooled model the test of another.
    """
    if len({one.times[-1] for one in all_series}) == 1:
        return False
    return are_steps(all_series[0].times) or not move_together([past_of(one, rows) for one in all_series], task)
