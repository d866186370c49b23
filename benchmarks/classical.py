"""The classical models beside statsforecast's loop, in CPU seconds: `python -m leaderboard_benchmarks.classical`.

Both sides forecast one fold of a generated series. statsforecast fits its automatic model once, and then runs
`forward` to each origin. It reads the same rows as the adapter, and searches its own default forms.
"""

import time

import numpy as np
import pandas as pd
from statsforecast.models import AutoARIMA, AutoETS, AutoTheta

from leaderboard.data.sources.synthetic import PLANTED_STRENGTH, simulate
from leaderboard.protocol.prediction import checked_forecasts
from leaderboard.protocol.task import Task
from leaderboard_adapters.quiet import quiet
from leaderboard_adapters.statistical.arima import ARIMA
from leaderboard_adapters.statistical.ets import ETS
from leaderboard_adapters.statistical.theta import Theta

TASK, ORIGINS = Task((1, 3, 5, 10)), np.arange(4000, 4250)


def main() -> None:
    series = simulate("speed", ORIGINS[-1] + 1, PLANTED_STRENGTH).series
    past, seconds = series.cut(0, ORIGINS[0] + 1), {}
    for adapter, library in ((ARIMA(), AutoARIMA()), (ETS(), AutoETS()), (Theta(), AutoTheta())):
        levels, first = TASK.levels(series), max(0, len(past) - adapter.plain_rows(TASK))
        started = time.process_time()
        checked_forecasts(adapter.fit(past, TASK, adapter.defaults, 0), series, ORIGINS, TASK)
        between = time.process_time()
        with quiet():
            library.fit(levels[first : len(past)])
            for origin in ORIGINS:
                library.forward(levels[first : origin + 1], max(TASK.horizons))
        seconds[type(adapter).__name__] = {"library_s": time.process_time() - between, "ours_s": between - started}
    table = pd.DataFrame(seconds).T
    print(table.assign(ratio=table["library_s"] / table["ours_s"]).to_string(float_format="{:.3g}".format))


if __name__ == "__main__":
    main()
