"""`check_adapter`: the conformance suite."""

import pandas as pd

from leaderboard.audit.conformance import conformance
from leaderboard.engine.discovery.lineup import Models, adapters
from leaderboard.engine.evaluation import choose_device
from leaderboard.engine.workers.pool import Pool
from leaderboard.suites.suite import DEFAULT_MODELS_SUITE, load_suite


def check_adapter(models: Models, *, jobs: int | None = None, device: str = "auto") -> pd.DataFrame:
    """Run the conformance suite: one row for each model and check, with `passed` and a `reason`.

    The table's `attrs["notes"]` say what the list named that was not checked.
    """
    chosen = adapters(load_suite(DEFAULT_MODELS_SUITE), models)
    with Pool(jobs) as pool:
        report = conformance(chosen.models, pool, choose_device(device, chosen.models, pool))
    report.attrs["notes"] = chosen.notes
    return report
