"""ARIMA, ETS and Theta beside sktime's loop over origins, in CPU seconds: `python -m leaderboard_benchmarks.classical`.

Both sides forecast one fold of a generated series. sktime's ARIMA is updated row by row. Its ETS and Theta ignore
the rows of an update that keeps their parameters, so they are fitted at each origin.
"""

import time

import numpy as np
import pandas as pd

from leaderboard.data.sources.synthetic import PLANTED_STRENGTH, simulate
from leaderboard.features.adjustment import Adjustment
from leaderboard.protocol.prediction import checked_forecasts
from leaderboard.protocol.task import Task
from leaderboard_adapters.quiet import quiet
from leaderboard_adapters.statistical.classical import ARIMA, ETS, Theta

TASK, ORIGINS = Task((1, 3, 5, 10)), np.arange(4000, 4250)


def main() -> None:
    series = simulate("speed", ORIGINS[-1] + 1, PLANTED_STRENGTH).series
    past, steps = series.cut(0, ORIGINS[0] + 1), np.arange(1, max(TASK.horizons) + 1)
    levels = Adjustment.fitted(past, TASK).levels(series)
    changes, seconds = pd.Series(np.diff(levels)), {}
    for adapter in (ARIMA(), ETS(), Theta()):
        adapter.fit(past.cut(0, 100), TASK, adapter.defaults, 0)  # pays for the imports
        started = time.process_time()
        checked_forecasts(adapter.fit(past, TASK, adapter.defaults, 0), series, ORIGINS, TASK)
        between = time.process_time()
        with quiet():
            fitted = adapter.fitted(levels[: len(past)], adapter.defaults)
            fitted.predict(steps)
            for origin in ORIGINS[1:]:
                if isinstance(adapter, ARIMA):
                    fitted.update(changes[origin - 1 : origin], update_params=False).predict(steps)
                else:
                    adapter.fitted(levels[: origin + 1], adapter.defaults).predict(steps)
        seconds[type(adapter).__name__] = {"sktime_s": time.process_time() - between, "ours_s": between - started}
    table = pd.DataFrame(seconds).T
    print(table.assign(ratio=table["sktime_s"] / table["ours_s"]).to_string(float_format="{:.3g}".format))


if __name__ == "__main__":
    main()
