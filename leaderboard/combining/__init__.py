"""The entries `ensemble` and `auto`: weighted sums of a run's own models, chosen on its validation folds."""

from typing import TYPE_CHECKING

from leaderboard.errors import InputError, unknown

if TYPE_CHECKING:
    from leaderboard.results import Run


def weights(run: "Run", name: str) -> dict[str, dict[str, float]]:
    """For each series, each member's weight: as on the run's board, or as it would be there."""
    from leaderboard.combining.entries import LACKING, candidate_members, choose_weights  # which imports this package

    if name not in LACKING:
        raise unknown("combination", name, LACKING)
    if (record := run.manifest.models.get(name)) and record.members:
        return record.members
    if not (candidates := candidate_members(run.manifest, name)):
        raise InputError(f"{run.folder} can have no {name}: {LACKING[name]}.")
    return choose_weights(run.manifest, name, run.panel("validation", list(candidates)))
