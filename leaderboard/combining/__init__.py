"""The entries `ensemble` and `auto`: weighted sums of a run's own models, chosen on its validation folds."""

from typing import TYPE_CHECKING

from leaderboard.errors import InputError, unknown

if TYPE_CHECKING:
    from leaderboard.results import Run


def weights(run: "Run", name: str) -> dict[str, dict[str, float]]:
    """For each series, each member's weight: as on the run's board, or as it would be there.

    Parameters
    ----------
    run : Run
    name : {"ensemble", "auto"}

    Returns
    -------
    dict
        By series, and then by model.

    Raises
    ------
    InputError
        If the run has no models from which to make that combination.

    Examples
    --------
    >>> import tempfile
    >>> import numpy as np
    >>> import pandas as pd
    >>> import leaderboard
    >>> from leaderboard.combining import weights
    >>> steps = np.random.default_rng(0).normal(0, 0.01, 400)
    >>> prices = pd.DataFrame({"close": 100 * np.exp(steps.cumsum())}, pd.date_range("2020-01-01", periods=400))
    >>> with tempfile.TemporaryDirectory() as out:
    ...     run = leaderboard.evaluate({"walk": prices}, "ridge", budget="quick", jobs=1, out=out, progress=False)
    ...     weights(run, "ensemble")
    {'walk': {'ridge': 1.0}}
    """
    from leaderboard.combining.entries import LACKING, candidate_members, choose_weights  # which imports this package

    if name not in LACKING:
        raise unknown("combination", name, LACKING)
    if (record := run.manifest.models.get(name)) and record.members:
        return record.members
    if not (candidates := candidate_members(run.manifest, name)):
        raise InputError(f"{run.folder} can have no {name}: {LACKING[name]}.")
    return choose_weights(run.manifest, name, run.panel("validation", list(candidates)))
