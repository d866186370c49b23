"""Whether each of neuralforecast's networks can learn a series that is plainly seasonal.

The season is left in, so that a network must find it in its window. The skill is against no change.
"""

import argparse
import sys

import numpy as np

from leaderboard.data.series import Series
from leaderboard.engine.jobs import Job, Proposal
from leaderboard.protocol.adapter import Adapter
from leaderboard.protocol.fold import Fold
from leaderboard.protocol.task import Task
from leaderboard.suites.preparing import with_season

_ROWS, _FIRST_ORIGIN, _WEEK = 760, 699, 7
_TASK = Task((1, 3, 7), "identity", lookbacks=(28,), seasons=(_WEEK,), long_lookbacks=(28,))
_FOLD = Fold(0, _FIRST_ORIGIN + 1, _FIRST_ORIGIN, _ROWS - _WEEK)


def weekly_sales() -> Series:
    pattern, noise = np.resize([0, 5, 10, 20, 50, 90, 30], _ROWS), np.random.default_rng(0).normal(0, 3, _ROWS)
    days = np.datetime64("2020-01-06") + np.arange(_ROWS)
    return with_season(Series.checked("sales", days, 200 + pattern + noise), "week/7", _WEEK)


def skill(adapter: type[Adapter], adjust: bool = False) -> float:
    """Of its first trial."""
    series, params = weekly_sales(), Proposal(_TASK).run(adapter).facts["trial"]["params"]
    job = Job(_TASK, {**params, "adjust": adjust} if params else {}, series.view(0, _FOLD.stop), (_FOLD,), 0)
    loss, of_zero = _TASK.total_losses(series, job.origins, job.run(adapter).arrays["forecast"]).sum(axis=1)
    return float(1 - loss / of_zero)


def main(arguments: list[str] | None = None) -> int:
    import torch
    from neuralforecast import models

    from leaderboard_adapters.bridges.nixtla_bridge import UNUSABLE, NeuralForecast
    from leaderboard_adapters.naive import SeasonalNaive

    parser = argparse.ArgumentParser("python -m leaderboard_benchmarks.seasonal", description=__doc__)
    parser.add_argument("names", nargs="*", default=sorted({*models.__all__} - {*UNUSABLE, "xLSTM"}))
    parser.add_argument("--adjust", action="store_true", help="Take the season out first, as a first trial does.")
    args = parser.parse_args(arguments)
    torch.set_num_threads(1)
    print(f"{'seasonal-naive':20}{skill(SeasonalNaive):+.1%}")
    for name in args.names:
        print(f"{name:20}{skill(NeuralForecast.of(name), args.adjust):+.1%}", flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
