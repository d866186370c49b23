"""How fast is scoring? `python -m leaderboard_benchmarks.scoring [--shape daily|minute]`.

`daily` is 20 models of 3 seeds on 10 series of 2,500 origins and 4 horizons, and must take under 10 seconds with
all its tests. `minute` is 7 models of 3 seeds on 6,300 origins and 128 single steps. Exit status 1 is a miss.
"""

import argparse
import resource
import sys
import time
from collections.abc import Callable
from functools import partial

import numpy as np

from leaderboard.data.sources.synthetic import NOISE_SD, simulate
from leaderboard.protocol.task import Task
from leaderboard.protocol.transform import outcomes
from leaderboard.results.run import PAIRS_BY, STABILITY_BY
from leaderboard.scoring.board import score
from leaderboard.scoring.comparisons import pair_table
from leaderboard.scoring.losses import Losses
from leaderboard.scoring.panel import Panel, SeriesPanel
from leaderboard.scoring.stability import stability_table
from leaderboard.suites.suite import BASELINES

SHAPES = {  # the task, and the numbers of models, series and origins
    "daily": (Task((1, 3, 5, 10)), 20, 10, 2500),
    "minute": (Task(tuple(range(1, 129)), stepwise=True), 7, 1, 6300),
}
MAX_DAILY_SECONDS = 10


def noise_panel(task: Task, models: int, series: int, origins: range, seeds: tuple[int, ...]) -> Panel:
    """Random forecasts of random walks."""
    random, rows = np.random.default_rng(0), np.array(origins)
    names = [*BASELINES, *(f"model-{index}" for index in range(models - len(BASELINES)))]
    parts = []
    for index in range(series):
        walk = simulate(f"walk-{index}", 10_000).series
        actual = outcomes(task.levels(walk), rows, task.horizons)
        forecasts = {name: random.normal(0, NOISE_SD / 10, (len(seeds), *actual.shape)) for name in names}
        parts.append(SeriesPanel(walk, rows, actual, forecasts))
    return Panel(task, tuple(parts), dict.fromkeys(names, seeds))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shape", choices=SHAPES, default="daily")
    shape = parser.parse_args().shape
    task, models, series, origins = SHAPES[shape]
    validation = noise_panel(task, models, series, range(1000, 2000), (0,))
    test = noise_panel(task, models, series, range(2200, 2200 + origins), (0, 1, 2))
    steps: dict[str, Callable[[], object]] = {
        "board": partial(score, test, validation, BASELINES),
        "pairs": lambda: [pair_table(losses, by) for losses in [Losses.of(test)] for by in PAIRS_BY],
        "stability": lambda: [stability_table(test, losses, by) for losses in [Losses.of(test)] for by in STABILITY_BY],
    }
    total = 0.0
    for name, step in steps.items():
        wall, cpu = time.perf_counter(), time.process_time()
        step()
        total += (elapsed := time.perf_counter() - wall)
        print(f"{name:10}{elapsed:6.2f} s, {time.process_time() - cpu:.2f} s of CPU")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(f"{'all':10}{total:6.2f} s, in {peak / 1e9:.2f} GB")
    sys.exit(1 if shape == "daily" and total > MAX_DAILY_SECONDS else 0)


if __name__ == "__main__":
    main()
