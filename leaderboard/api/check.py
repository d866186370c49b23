"""`check_adapter`: the conformance suite."""

import pandas as pd

from leaderboard.audit.conformance import conformance
from leaderboard.engine.discovery.lineup import Models, adapters
from leaderboard.engine.evaluation import choose_device
from leaderboard.engine.workers.pool import Pool
from leaderboard.suites.suite import DEFAULT_MODELS_SUITE, load_suite


def check_adapter(models: Models, *, jobs: int | None = None, device: str = "auto") -> pd.DataFrame:
    """Check that a model keeps the rules of an adapter, on generated series of many kinds.

    Parameters
    ----------
    models : str, Adapter subclass, or a list of those
        Names, `FILE.py:Class` texts or classes, as `evaluate` takes them.
    jobs : int, optional
        The number of worker processes. By default, one for each core.
    device : {"auto", "cpu", "cuda"}, default "auto"
        Where networks train. `auto` takes a GPU if there is one.

    Returns
    -------
    DataFrame
        One row for each `model` and `check`, with `passed`, and the `reason` if it did not. A failed check raises
        nothing. `attrs["notes"]` says what `models` named that was not checked.

    Examples
    --------
    >>> import leaderboard
    >>> report = leaderboard.check_adapter("last", jobs=1)
    >>> report.loc[0, "check"], bool(report["passed"].all())
    ('forecasts bars', True)
    """
    chosen = adapters(load_suite(DEFAULT_MODELS_SUITE), models)
    with Pool(jobs) as pool:
        report = conformance(chosen.models, pool, choose_device(device, chosen.models, pool))
    report.attrs["notes"] = chosen.notes
    return report
